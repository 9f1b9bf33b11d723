import { lstatSync } from "node:fs";
import { join } from "node:path";
import type { Git } from "../../../host/git/git.ts";
import type { LoggedResult } from "../../../host/logged-command.ts";
import type { Runtime } from "../runtime.ts";
import { copyFromCheckout, generatedHooks, personalFiles, runIn, submoduleCommands } from "./set-up.ts";

/** Files by their modification times, which tell whether the agent has changed them since. */
export type Stamps = Record<string, number | undefined>;

/** What was put into a worktree for its agent. */
export interface Furnishings {
  copied: string[];
  /** The files that setup made and git does not ignore. */
  made: Stamps;
  /** The tracked files that setup changed. */
  changed?: Stamps;
}

export function modifiedAt(worktree: string, file: string): number | undefined {
  return lstatSync(join(worktree, file), { throwIfNoEntry: false })?.mtimeMs;
}

export async function filesToCopy(git: Git): Promise<string[]> {
  return (await Promise.all([personalFiles(git), generatedHooks(git)])).flat();
}

interface Furnishing {
  session: string;
  /** The commit that its work begins from. */
  base: string;
  /** From the main checkout. */
  files: readonly string[];
  signal?: AbortSignal;
}

export async function furnish(
  runtime: Runtime,
  { session, base, files, signal }: Furnishing,
): Promise<Furnishings & { failure?: LoggedResult }> {
  const { git } = runtime.checkoutOf(session);
  const { setup, timeouts } = runtime.store.read().config;
  const copied = copyFromCheckout(runtime, git.folder, files);
  const commands = [...submoduleCommands(git.folder), ...setup];
  if (commands.length === 0) return { copied, made: {} };
  const untracked = (): Promise<string[]> => git.fields(["ls-files", "-z", "--others", "--exclude-standard"]);
  const edited = (since: string): Promise<string[]> =>
    git.fields(["diff", "--name-only", "--no-renames", "--ignore-submodules", "-z", since]);
  const before = new Set((await Promise.all([untracked(), edited(base)])).flat());
  const timeoutSeconds = timeouts.setup;
  const result = await runIn(runtime, { name: session, purpose: "setup", commands, timeoutSeconds, signal });
  const stampNew = async (listing: Promise<string[]>): Promise<Stamps> => {
    const added = (await listing).filter((file) => !before.has(file));
    return Object.fromEntries(added.map((file) => [file, modifiedAt(git.folder, file)]));
  };
  const [made, changed] = await Promise.all([stampNew(untracked()), stampNew(edited("HEAD"))]);
  return { copied, made, changed, failure: result.ok ? undefined : result };
}
