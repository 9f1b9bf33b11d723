import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Git } from "../../../host/git/git.ts";
import { listed, SEND_BACKS } from "../../session/prompts/send-backs.ts";
import { findAbandoned, reclaimStash } from "../../session/worktree/abandoned.ts";
import type { TaskWorktree } from "../../session/worktree/task-worktree.ts";

/** The ways in which an agent can finish with part of its work somewhere that would not be merged. */

/** Why work goes back to its agent. */
export interface Setback {
  /** For people. */
  reason: string;
  instruction: string;
  output?: string;
  /** What it is being warned of. If it then reports again with these as they were, the work merges without them. */
  warning?: string[];
}

/** What git leaves in its folder while each command is under way. */
const UNDER_WAY: [file: string, command: string][] = [
  ["rebase-merge", "rebase"],
  ["rebase-apply/applying", "am"],
  ["rebase-apply", "rebase"],
  ["sequencer", "cherry-pick"],
  ["BISECT_LOG", "bisect"],
];

/** Before anything is committed. */
export async function misplacedHead(git: Git, branch: string): Promise<Setback | undefined> {
  const [folder, missing] = await Promise.all([
    git.pathOf("HEAD").then(dirname),
    git.fields([
      "log",
      "-z",
      "--no-show-signature",
      "--ignore-missing",
      "--format=%h %s",
      `refs/heads/${branch}`,
      "^HEAD",
      "--",
    ]),
  ]);
  const [, command] = UNDER_WAY.find(([file]) => existsSync(join(folder, file))) ?? [];
  if (command) {
    return { reason: `It finished in the middle of a git ${command}.`, instruction: SEND_BACKS.interrupted(command) };
  }
  if (missing.length === 0) return undefined;
  return {
    reason: `It finished away from its branch, without ${listed(missing)}.`,
    instruction: SEND_BACKS.offBranch(branch, missing),
  };
}

export async function abandonedWork(
  git: Git,
  branch: string,
  work: string,
  warned: readonly string[],
): Promise<Setback | undefined> {
  const { stashed, leftBehind } = await findAbandoned(git, branch, work);
  if (stashed.length > 0) {
    const entries = stashed.map(({ label, commit }) => `${label} (${commit.slice(0, 12)})`);
    return {
      reason: `It finished with work in the stash: ${listed(entries)}.`,
      instruction: SEND_BACKS.stashed(entries),
    };
  }
  const unheard = leftBehind.filter(({ commit }) => !warned.includes(commit));
  if (unheard.length === 0) return undefined;
  const commits = unheard.map(({ commit, label }) => `${commit.slice(0, 12)} ${label}`);
  return {
    reason: `It left commits off its branch: ${listed(commits)}.`,
    instruction: SEND_BACKS.leftBehind(commits),
    warning: unheard.map(({ commit }) => commit),
  };
}

export function ignoredFiles(files: readonly string[], warned: readonly string[]): Setback | undefined {
  const unheard = files.filter((file) => !warned.includes(file));
  if (unheard.length === 0) return undefined;
  return {
    reason: `It wrote files that git ignores: ${listed(unheard)}.`,
    instruction: SEND_BACKS.ignored(unheard),
    warning: unheard,
  };
}

/** The converse: work that is somebody else's. */
export async function borrowedStash(
  { git, stash }: TaskWorktree,
  base: string,
  work: string,
  warned: readonly string[],
): Promise<Setback | undefined> {
  const unheard = (await reclaimStash(git, stash, base, work)).filter(({ commit }) => !warned.includes(commit));
  if (unheard.length === 0) return undefined;
  return {
    reason: `Its work holds changes from somebody else's stash: ${listed(unheard.map(({ label }) => label))}.`,
    instruction: SEND_BACKS.borrowedStash(unheard.map(({ commit }) => commit)),
    warning: unheard.map(({ commit }) => commit),
  };
}
