import { spyOn } from "bun:test";
import { cpSync, lstatSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Git } from "../../src/host/git/git.ts";
import { scratchFolder } from "./scratch.ts";

const EXACTLY = { recursive: true, preserveTimestamps: true, verbatimSymlinks: true };

export interface Crash {
  /** Such as "after git commit-tree …". */
  moment: string;
  /** Puts the folder back as it was at that moment. */
  restore(): void;
}

function fingerprint(folder: string) {
  const entries = readdirSync(folder, { recursive: true }).sort();
  const stamps = entries.map((entry) => {
    const stats = lstatSync(join(folder, entry));
    return stats.isDirectory() ? entry : `${entry} ${stats.ino} ${stats.size} ${stats.mtimeMs}`;
  });
  return stamps.join("\n");
}

/**
 * Runs `act`, and copies the folder before and after each of its git calls. A copy is what `kill -9` would have left:
 * unlike a thrown error, it gives no `catch` or `finally` a chance to tidy up. A moment at which nothing has changed
 * since the one before is the same crash, and is left out. It watches all of this process, so use it in serial tests.
 */
export async function crashesDuring(folder: string, act: () => Promise<unknown>) {
  const crashes: Crash[] = [];
  let last: string;

  function note(moment: string) {
    const now = fingerprint(folder);
    if (now === last) return;
    last = now;
    const copy = scratchFolder("crash");
    cpSync(folder, copy, EXACTLY);
    const restore = () => {
      rmSync(folder, { recursive: true });
      cpSync(copy, folder, EXACTLY);
    };
    crashes.push({ moment, restore });
  }

  const { attempt } = Git.prototype;
  // One call at a time, so that no git is writing while the folder is copied.
  let previous = Promise.resolve();
  using _watch = spyOn(Git.prototype, "attempt").mockImplementation(function (args, options) {
    const call = previous.then(async () => {
      note(`before git ${args.join(" ")}`);
      const result = await attempt.call(this, args, options);
      note(`after git ${args.join(" ")}`);
      return result;
    });
    previous = call.catch(() => {});
    return call;
  });
  await act();
  return crashes;
}
