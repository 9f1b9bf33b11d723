import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { listFolder } from "../../../host/files.ts";
import { branchTip, deleteBranch, isAncestor, listRefs } from "../../../host/git/refs.ts";
import { endMarked } from "../../../host/processes/index.ts";
import { isDealtWith } from "../../contract/attention.ts";
import { clearQueue } from "../../integration/queue/queue.ts";
import { isOpen } from "../../model/task.ts";
import { statusOf, tasksOf } from "../../model/workflow.ts";
import { findPane } from "../../session/observe.ts";
import { stopProcess } from "../../session/process.ts";
import { type Engine, MARK, Runtime } from "../../session/runtime.ts";
import { retireWorktree } from "../../session/worktree/retire.ts";
import { localOwner } from "../../store/owner.ts";
import type { Repo } from "../../store/repo.ts";
import { AGENT_STATE } from "../../store/sessions.ts";
import { TRANSCRIPT_FILES } from "../../store/transcript.ts";
import { uncollectedStores } from "../../store/workflow-store.ts";
import { rescueStranded } from "../../supervisor/stranded.ts";
import { viewWorkflow } from "../../supervisor/views.ts";
import { workflowEnvironment } from "./create.ts";

export interface Collected {
  worktrees: string[];
  branches: string[];
  processes: number[];
  /** What was left, and why. */
  kept: string[];
}

/** What a closed session no longer needs. Its index entry, last screen and context history stay. */
const SPENT_FILES = [
  "deliveries",
  "plugin",
  "settings.json",
  "mcp.json",
  "no-push.gitconfig",
  "relay.json",
  "order.json",
  AGENT_STATE,
];

async function collectSessions(runtime: Runtime, collected: Collected, spent: readonly string[]): Promise<void> {
  for (const { session } of tasksOf(runtime.store.read()).filter((task) => !isOpen(task))) {
    await runtime.holding(session, async () => {
      if (!tasksOf(runtime.store.read()).some((task) => task.session === session && !isOpen(task))) return;
      collected.processes.push(...(await endMarked(MARK, runtime.markOf(session))));
      if (await findPane(runtime, session)) await stopProcess(runtime, session);
      for (const file of spent) rmSync(join(runtime.folderOf(session), file), { recursive: true, force: true });
      const worktree = runtime.worktreeOf(session);
      if (!existsSync(worktree)) return;
      const why = await retireWorktree(runtime, session);
      if (why) collected.kept.push(`${session}: ${why}`);
      else collected.worktrees.push(worktree);
    });
  }
}

async function collectBranches({ git, store }: Runtime, collected: Collected): Promise<void> {
  const record = store.read();
  const { target, config } = record;
  const landed = await branchTip(git, target);
  for (const ref of await listRefs(git, `refs/heads/cosaw/${store.id}/`)) {
    const branch = ref.slice("refs/heads/".length);
    const isRecord = config.record === "branch" && branch.endsWith("/checkpoint");
    // An open workflow needs its integration branch, however empty.
    if (statusOf(record) !== "open" && !isRecord && landed && (await isAncestor(git, ref, landed))) {
      await deleteBranch(git, branch);
    }
    if (await branchTip(git, branch)) {
      collected.kept.push(`${branch}: it is not merged into ${target}, or is still in use.`);
    } else collected.branches.push(branch);
  }
}

/** Removes what this host's ended workflows left behind. It never removes work, a record, or another host's things. */
export async function collectGarbage(engine: Engine, repo: Repo): Promise<Collected> {
  const collected: Collected = { worktrees: [], branches: [], processes: [], kept: [] };
  const env = await workflowEnvironment(repo);
  for (const store of uncollectedStores(repo).filter((each) => each.readIfAble())) {
    if (!localOwner(store)) {
      const { processes, kept } = await rescueStranded({ ...engine, env }, store);
      collected.processes.push(...processes);
      collected.kept.push(...kept);
      continue;
    }
    const keptBefore = collected.kept.length;
    const runtime = new Runtime({ ...engine, env }, store);
    const workflow = viewWorkflow({ store, record: store.read() });
    const awaitsLook = workflow.status === "failed" && !isDealtWith(repo.home, workflow);
    if (awaitsLook)
      collected.kept.push(`${store.id}: its transcripts and logs, since it failed and has not been dismissed.`);
    await collectSessions(runtime, collected, awaitsLook ? SPENT_FILES : [...SPENT_FILES, ...TRANSCRIPT_FILES]);
    if (store.isActive()) continue;
    await clearQueue(runtime);
    await collectBranches(runtime, collected);
    const spent = listFolder(store.localPath()).filter(
      (name) => (name === "logs" && !awaitsLook) || name.startsWith("snapshot-"),
    );
    for (const name of spent) rmSync(store.localPath(name), { recursive: true, force: true });
    if (collected.kept.length === keptBefore) store.markCollected(workflow.updated_at);
  }
  return collected;
}
