import { lstatSync, readFileSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { readJsonIfWhole, writeJson } from "../../../host/files.ts";
import { changedFiles } from "../../../host/git/commits.ts";
import type { Git, GitOptions } from "../../../host/git/git.ts";
import { checkoutOf, fastForward, readRef } from "../../../host/git/refs.ts";
import { restoreFiles, stageFrom } from "../../../host/git/trees.ts";
import { listed } from "../../session/prompts/send-backs.ts";

/** Moves a target that a person may have checked out. Git does not undo a checkout that fails halfway, so this does. */

export interface Move {
  target: string;
  from: string;
  to: string;
  /** Notes the checkout's state while git writes to it, for whoever comes after a crash. */
  journal: string;
  limits?: GitOptions & { hooks?: boolean };
}

/** Why the target did not move, and how the checkout stands. */
export interface Obstacle {
  /** What happened, as a sentence. */
  cause: string;
  /** What to do before landing again, as a clause that begins a sentence. */
  remedy: string;
}

interface Journal {
  checkout: string;
  from: string;
  to: string;
  /** Each file that the move writes, as it was before. */
  stamps: Record<string, string>;
}

function stampOf(checkout: string, file: string): string {
  try {
    const stats = lstatSync(join(checkout, file));
    return stats.isDirectory() ? "" : `${stats.ino} ${stats.size} ${stats.ctimeMs}`;
  } catch {
    return "";
  }
}

/** What git wrote is all or the start of the new file. Anything else is the person's, written since. */
async function isGitsWriting(checkout: Git, to: string, file: string): Promise<boolean> {
  const path = join(checkout.folder, file);
  if (!stampOf(checkout.folder, file) || lstatSync(path).isSymbolicLink()) return true;
  const written = readFileSync(path, "utf8").replace(/\ufffd$/, "");
  return (await checkout.attempt(["cat-file", "--filters", `${to}:${file}`])).stdout.startsWith(written);
}

function removeWithEmptyFolders(checkout: string, file: string): void {
  if (stampOf(checkout, file)) rmSync(join(checkout, file));
  try {
    for (let folder = dirname(file); folder !== "."; folder = dirname(folder)) rmdirSync(join(checkout, folder));
  } catch {
    // The folder holds something else, and so do those above it.
  }
}

interface Damage {
  touched: string[];
  /** Those that could not be put back. */
  left: string[];
}

async function putBack(git: Git, { checkout: folder, from, to, stamps }: Journal): Promise<Damage> {
  const checkout = git.in(folder);
  const touched: string[] = [];
  // A file that is not as it was may as well have been changed by a commit or a switch since.
  if ((await readRef(checkout, "HEAD")) !== from) return { touched, left: [] };
  for (const [file, stamp] of Object.entries(stamps)) {
    if (stampOf(folder, file) !== stamp && (await isGitsWriting(checkout, to, file))) touched.push(file);
  }
  if (touched.length === 0) return { touched, left: [] };
  const existed = touched.filter((file) => stamps[file]);
  // All are removed first, which frees the space that a full disk needs for the rest.
  for (const file of touched) removeWithEmptyFolders(folder, file);
  try {
    await stageFrom(checkout, from, touched);
    await restoreFiles(checkout, existed);
    return { touched, left: [] };
  } catch {
    const differing = await checkout.ask(["diff", "--name-only", "-z", from]);
    return { touched, left: touched.filter((file) => differing?.split("\0").includes(file) ?? true) };
  }
}

function remedyFor(objection: string): string {
  const lock = objection.match(/'([^']+\.lock)'/)?.[1];
  if (/No space left|quota exceeded|unable to write/i.test(objection)) return "Free some disk space";
  if (lock) return `If no git is running, delete ${lock}`;
  // Git calls an ignored file untracked too, and would neither stash nor commit that one.
  if (/untracked working tree file/i.test(objection)) return "Move those files out of the way";
  return /would be overwritten|would be removed/.test(objection) ? "Commit or stash those files" : "Put that right";
}

function describe(target: string, objection: string, { touched, left }: Damage): Obstacle {
  const said = /\.lock': File exists/.test(objection)
    ? "git is locked"
    : objection
        .replace(/\s*(Please .*|Aborting)/g, "")
        .replace(/\s+/g, " ")
        .slice(0, 1000);
  const remedy = remedyFor(objection);
  if (touched.length === 0)
    return { cause: `${target} could not move, and nothing of yours was touched (${said}).`, remedy };
  const began = `${target} could not move (${said}). Git had begun to write to your checkout`;
  if (left.length === 0) return { cause: `${began}, and those files have been put back.`, remedy };
  return {
    cause: `${began}, and left ${listed(left)} damaged. Do not commit that: landing again repairs it, as does git restore.`,
    remedy,
  };
}

export async function moveTarget(git: Git, { target, from, to, journal, limits }: Move): Promise<Obstacle | undefined> {
  const interrupted = readJsonIfWhole<Journal>(journal);
  // The lock that a killed git leaves also keeps its files from being put back. They must not pass for the person's.
  const unrepaired = interrupted ? (await putBack(git, interrupted)).left : [];
  const checkout = await checkoutOf(git, target);
  const files = checkout ? await changedFiles(git, from, to) : [];
  const before: Journal | undefined = checkout && {
    checkout: checkout.folder,
    from,
    to,
    stamps: Object.fromEntries([
      ...files.map((file) => [file, stampOf(checkout.folder, file)]),
      ...unrepaired.map((file) => [file, interrupted?.stamps[file]]),
    ]),
  };
  if (before) writeJson(journal, before, { durable: true });

  const objection = await fastForward(git, target, to, limits);
  const damage = objection && before ? await putBack(git, before) : { touched: [], left: [] };
  if (damage.left.length === 0) rmSync(journal, { force: true });
  return objection ? describe(target, objection, damage) : undefined;
}

/** For a landing that was killed as git wrote to the checkout, and will not be tried again. */
export async function undoInterruptedMove(git: Git, journal: string): Promise<void> {
  const interrupted = readJsonIfWhole<Journal>(journal);
  if (interrupted && (await putBack(git, interrupted)).left.length === 0) rmSync(journal, { force: true });
}
