import { branchOf, sideRef } from "../model/branches.ts";
import { taskOf } from "../model/workflow.ts";
import { patchSignals } from "../store/signals.ts";
import { releaseAgent } from "../store/slots.ts";
import { restart } from "./lifecycle.ts";
import { stopProcess } from "./process.ts";
import { settleReceipt } from "./receipt.ts";
import type { Runtime } from "./runtime.ts";
import { commitUnfinished } from "./worktree/save.ts";
import { openWorktree } from "./worktree/task-worktree.ts";

/** Ends an agent's process and frees its room. Its worktree and its conversation stay. Safe to repeat. */
export async function park(runtime: Runtime, session: string): Promise<void> {
  const { store } = runtime;
  const folder = runtime.folderOf(session);
  patchSignals(folder, { parking: "begun" });
  await stopProcess(runtime, session);
  settleReceipt(runtime, session);
  const record = store.read();
  const open = taskOf(record, session).role === "task" && openWorktree(runtime, session);
  if (open) {
    // If the worktree is lost meanwhile, its branch is recovered from this ref.
    const saved = await commitUnfinished(open.git, branchOf(record, session), open.leaveOut);
    await open.git.run(["update-ref", sideRef(record, session, "reopened"), saved]);
  }
  releaseAgent(store.repo.home, runtime.worktreeOf(session));
  patchSignals(folder, { parking: "done" });
  store.log({ type: "parked", session });
}

/** The caller has found room for it. */
export function unpark(runtime: Runtime, session: string, signal?: AbortSignal): Promise<void> {
  return restart(runtime, session, "it had been parked while it waited", { signal });
}
