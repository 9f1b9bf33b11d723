import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { listFolder, readText } from "../../host/files.ts";
import { endMarked, hostProcessTable } from "../../host/processes/index.ts";
import { messageOf } from "../../host/refusal.ts";
import { realLocation } from "../drivers/guard/checkouts.ts";
import { endQueueProcesses, lanesOf, scratchName } from "../integration/queue/scratch.ts";
import { branchOf } from "../model/branches.ts";
import { tasksOf } from "../model/workflow.ts";
import { findPane } from "../session/observe.ts";
import { endProcesses } from "../session/process.ts";
import { type Engine, MARK, Runtime } from "../session/runtime.ts";
import { saveWork } from "../session/worktree/retire.ts";
import { openWorktree } from "../session/worktree/task-worktree.ts";
import { localOwner, ownerOf } from "../store/owner.ts";
import type { WorkflowStore } from "../store/workflow-store.ts";

export interface Rescue {
  processes: number[];
  /** Where each agent's work now is. */
  kept: string[];
}

/** Its processes name this COSAW_HOME, which no longer has the id in their mark. Another home's agents name theirs. */
async function isStranded(runtime: Runtime, session: string): Promise<boolean> {
  const table = hostProcessTable();
  const marked = await table.findByVariable(MARK, runtime.markOf(session));
  if (marked.length === 0) return false;
  return (await table.findByVariable("COSAW_HOME", runtime.store.repo.home)).some((pid) => marked.includes(pid));
}

/** A worktree goes with the home that it was in. What was staged is still in the repo, and the agent may have written more since. */
async function restoreWorktree(runtime: Runtime, session: string): Promise<void> {
  const { store } = runtime;
  const path = runtime.worktreeOf(session);
  const checkout = runtime.checkoutOf(session);
  const admins = join(store.repo.gitDir, "worktrees");
  const link = join(realLocation(path), ".git");
  const name = listFolder(admins).find((each) => readText(join(admins, each, "gitdir"))?.trim() === link);
  if (!(name || checkout.remains) || existsSync(link)) return;
  mkdirSync(path, { recursive: true });
  if (name) writeFileSync(link, `gitdir: ${join(admins, name)}\n`);
  else await checkout.relink();
  await checkout.git.attempt(["checkout-index", "--all", "--quiet"]);
}

async function rescueWork(runtime: Runtime, session: string): Promise<string> {
  const path = runtime.worktreeOf(session);
  const branch = branchOf(runtime.store.read(), session);
  try {
    await restoreWorktree(runtime, session);
    const open = openWorktree(runtime, session);
    if (!open) throw new Error("its worktree is not whole");
    await saveWork(runtime, session, open);
    return `What was left of its work is on ${branch}.`;
  } catch (error) {
    return `What is left in ${path} could not be saved, because ${messageOf(error)}.`;
  }
}

/** Ends the agents of a workflow whose COSAW_HOME was deleted, which nothing supervises any more, and saves their work. */
export async function rescueStranded(engine: Engine, store: WorkflowStore): Promise<Rescue> {
  const rescue: Rescue = { processes: [], kept: [] };
  const owner = ownerOf(store);
  const record = store.readIfAble();
  if (!record || owner?.host !== hostname() || localOwner(store)) return rescue;
  const runtime = new Runtime(engine, store, owner);
  for (const { session } of tasksOf(record)) {
    if (!(await isStranded(runtime, session))) continue;
    rescue.processes.push(...(await endProcesses(runtime, session, await findPane(runtime, session))));
    const next = `To go on, run: cosaw-mcp workflow-resume ${store.id}`;
    const detail = `Its agent was ended, because COSAW_HOME had been deleted. ${await rescueWork(runtime, session)} ${next}`;
    store.log({ type: "closed", session, detail });
    rescue.kept.push(`${session}: ${detail}`);
  }
  if (rescue.kept.length === 0) return rescue;
  for (const lane of lanesOf(runtime)) {
    await endQueueProcesses(lane);
    rescue.processes.push(...(await endMarked(MARK, runtime.markOf(scratchName(lane)))));
  }
  return rescue;
}
