import { setBranch } from "../../host/git/refs.ts";
import { targetTip } from "../integration/destinations/upstream.ts";
import { integrationBranch } from "../model/branches.ts";
import type { Event } from "../model/transition.ts";
import { isQueued } from "../model/workflow.ts";
import { claimName } from "../session/names.ts";
import type { Runtime } from "../session/runtime.ts";
import { releaseSessionName } from "../store/sessions.ts";

/** Takes a workflow out of the backlog, and starts it from its target as that is now. */
export async function begin(runtime: Runtime): Promise<void> {
  const { store, git, tmux } = runtime;
  const record = store.read();
  if (!isQueued(record)) return;
  const base = await targetTip(git, record);
  await setBranch(git, integrationBranch(record.id), base);
  const holds = record.backlog?.holds;
  const session = holds === "plan" ? undefined : claimName(runtime, await tmux.listPanes());
  const first: Event = session
    ? { type: "planning_began", session, plan_only: holds === "goal_to_plan_only" }
    : { type: "run_began" };
  const { main } = store.apply((now) =>
    isQueued(now) && !now.pause ? [{ type: "backlog_left", base }, first] : undefined,
  );
  if (session && main?.session !== session) releaseSessionName(store.repo.home, session);
}
