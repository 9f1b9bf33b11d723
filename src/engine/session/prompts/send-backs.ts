export const FINISH_AGAIN =
  "Then run `git add -A`, call cosaw_report_complete with a summary of the whole phase, which replaces your last, and " +
  "end with ===PHASE_COMPLETE=== as before. If this cannot be put right honestly, call cosaw_report_failed instead.";
const NAMED_IN_A_SENTENCE = 5;
const NAMED_IN_A_LIST = 50;

function firstFew(items: readonly string[], count: number): string[] {
  return items.length > count ? [...items.slice(0, count), `${items.length - count} more`] : [...items];
}

export function listed(items: readonly string[]): string {
  return firstFew(items, NAMED_IN_A_SENTENCE).join(", ");
}

function bullets(items: readonly string[]): string {
  return `- ${firstFew(items, NAMED_IN_A_LIST).join("\n- ")}`;
}

/** What an agent is told when part of its work would not be merged, or must not be. */
export const SEND_BACKS = {
  interrupted: (command: string): string =>
    `A \`git ${command}\` is still under way in your worktree, so part of your work would not be merged. Finish or ` +
    `abort it. ${FINISH_AGAIN}`,

  offBranch: (branch: string, commits: readonly string[]): string =>
    `HEAD is not on your branch, and lacks these commits of it:\n\n${bullets(commits)}\n\nRun ` +
    `\`git switch ${branch}\`, and bring along whatever else you want merged. ${FINISH_AGAIN}`,

  stashed: (entries: readonly string[]): string =>
    `Work of yours is in the stash, from where it would not be merged:\n\n${bullets(entries)}\n\nPop each, or drop it ` +
    `if you do not want it. Leave other entries alone: they are other people's. ${FINISH_AGAIN}`,

  leftBehind: (commits: readonly string[]): string =>
    `You made these commits and then moved HEAD away, so they will not be merged:\n\n${bullets(commits)}\n\nMerge or ` +
    `cherry-pick those that belong to your work. If you meant to drop them, change nothing. ${FINISH_AGAIN}`,

  borrowedStash: (commits: readonly string[]): string =>
    "All worktrees share one stash, and your work holds the changes of entries that are not yours " +
    `(see \`git stash show -p <entry>\`):\n\n${bullets(commits)}\n\nUnless your brief asks for them, take those ` +
    `changes out again. ${FINISH_AGAIN}`,

  outwardLinks: (links: readonly string[]): string =>
    `These links lead out of the repo to files that only this machine has:\n\n${bullets(links)}\n\nReplace each ` +
    `with something that a fresh clone would have. ${FINISH_AGAIN}`,

  ignored: (files: readonly string[]): string =>
    `You wrote these files, but git ignores them, so they will not be merged:\n\n${bullets(files)}\n\nAdd those that ` +
    "belong to your work with `git add -f`, or correct the ignore rule. Leave scratch files and build output as they are.",

  unchanged: (): string =>
    "You reported your phase complete, but your worktree has no change to merge. If work remains, do it. If the repo " +
    `already does what the brief asks, say how you know in the no_changes field of your report. ${FINISH_AGAIN}`,

  redChecks: (named: string): string =>
    `Your phase's ${named} failed on your work merged with the other phases'. Your worktree now holds that ` +
    `merged tree, and the output is below. Checks are fixed by the plan: make the work meet them. ${FINISH_AGAIN}`,

  weakened: (files: readonly string[], base: string): string =>
    `Your work passes only with your changes to the files that judge it:\n\n${bullets(files)}\n\nWith their earlier ` +
    `version (\`git diff ${base.slice(0, 12)} -- <file>\`), it fails as shown below. If your code broke that, mend the code and ` +
    "put those files back. If the brief really does outdate them, keep your change, and say why in the test_changes " +
    `field of your report: a reviewer or a person then decides. ${FINISH_AGAIN}`,

  privateValues: (findings: readonly string[]): string =>
    `Your work holds values that are private to this machine, and must not be committed:\n\n${bullets(findings)}\n\n` +
    `Read them when the program runs, or use a placeholder. ${FINISH_AGAIN}`,

  setupFailed: (): string =>
    "The repo's setup failed in your worktree, which holds earlier work on this phase. The end of its output is below. " +
    "If that work is the cause, as a manifest that no longer matches its lockfile would be, put it right first.",
};
