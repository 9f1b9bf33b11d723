import { FINISH_AGAIN } from "./send-backs.ts";

function bullets(items: readonly string[]): string {
  return items.map((item) => `- ${item}`).join("\n");
}

/** What the engine says to a running agent. */
export const INSTRUCTIONS = {
  conflict: (files: readonly string[]): string =>
    "Your work conflicts with work that merged before it. That work is now being merged into your worktree, with " +
    `conflict markers in:\n\n${bullets(files)}\n\nResolve them so that both changes survive. ${FINISH_AGAIN}`,

  unresolved: (files: readonly string[]): string =>
    `A merge conflict is still unresolved in:\n\n${bullets(files)}\n\nRemove every marker. ${FINISH_AGAIN}`,

  redGate: (gate: string): string =>
    `The gate (${gate}) failed on your work merged with the other phases'; it passes without yours. Your worktree now ` +
    `holds that merged tree, and the failures are below. Fix the cause, not the check. ${FINISH_AGAIN}`,

  rejectedCommit: (): string =>
    "The repo's commit hooks rejected your work; their output is below. Fix the cause, and do not bypass them. If it is " +
    `the message that they object to, give a better one as commit_message. ${FINISH_AGAIN}`,

  touchedRecord: (files: readonly string[], base: string): string =>
    `You changed files under .cosaw/, which a task may not do:\n\n${bullets(files)}\n\nDelete those that you added, and ` +
    `restore the others with \`git checkout ${base} -- <file>\`. ${FINISH_AGAIN}`,

  nestedRepo: (folders: readonly string[]): string =>
    `These folders are git repositories of their own, so none of their files would be merged:\n\n${bullets(folders)}\n\n` +
    `Delete the .git in each, and run \`git rm --cached -f <folder>\`. ${FINISH_AGAIN}`,

  longMessage: (): string =>
    "A message for you is too long to be shown here. End your turn now to receive it, and then carry on.",

  nudge: (): string =>
    "Your turn ended, but your phase is not reported complete. If work remains, carry on. If you need an answer, call " +
    "cosaw_report_blocked. If you are done, run `git add -A` and call cosaw_report_complete. If it cannot be done, " +
    "call cosaw_report_failed.",

  nudgeReviewer: (): string => "Your turn ended with no verdict. Finish your review, and call cosaw_report_review.",

  nudgeBackground: (): string =>
    "You reported that you are done, but background work of yours is still running, so nothing can merge. Stop it or " +
    `wait for it. ${FINISH_AGAIN}`,

  nudgePlanner: (): string =>
    "Your turn ended with no new phases. Add them with cosaw_phase_add. If none is needed, or the goal cannot be planned, say why in a sentence.",

  restarted: (cause: string): string =>
    `Your process was restarted because ${cause}. Your files are as you left them, but a command that was running ` +
    "may not have finished. Check where you were, and carry on.",

  carryOn: (): string =>
    "Your last request failed with an API error, which should have passed by now. Carry on from where you were.",

  handoff: (tool: string): string =>
    `Your context is nearly full, so a fresh session will take over in this worktree. Call ${tool} with notes for it: ` +
    "what is done, what remains, what you decided and why, and what you tried that failed. Then end your turn.",
};
