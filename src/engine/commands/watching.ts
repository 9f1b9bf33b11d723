import { Git } from "../../host/git/git.ts";
import type { Task } from "../contract/shapes.ts";
import { type TaskStatus, taskHasEnded } from "../contract/statuses.ts";
import { phaseKey } from "../model/branches.ts";
import { isOpen, standingOf } from "../model/task.ts";
import { phaseOf, taskOf } from "../model/workflow.ts";
import { briefOf } from "../session/opening.ts";
import { lastScreen } from "../session/process.ts";
import { type Engine, Runtime } from "../session/runtime.ts";
import { sessionFolder } from "../store/sessions.ts";
import { readSignals } from "../store/signals.ts";
import { allStores, type WorkflowStore } from "../store/workflow-store.ts";
import { type Current, readAllCurrent, readCurrent, viewReport, viewTask } from "../supervisor/views.ts";
import { diffOf } from "./changes/diff.ts";
import { rangeOfTask } from "./changes/ranges.ts";
import type { Handlers } from "./handler.ts";
import { transcriptOf } from "./transcript.ts";
import { locateRepo, locateSession, locateWorkflow, ownWorkflowId } from "./workflow/locate.ts";
import { follow } from "./workflow/wait.ts";

export function taskIn(current: Current, session: string): Task {
  return viewTask(current, taskOf(current.record, session));
}

export async function currentTask(engine: Engine, store: WorkflowStore, session: string): Promise<Task> {
  return taskIn(await readCurrent(engine, store), session);
}

export function isWorking(status: TaskStatus): boolean {
  return status === "starting" || status === "running" || status === "merging";
}

export const watchingHandlers: Handlers<
  "task_list" | "task_status" | "task_brief" | "task_wait" | "task_diff" | "task_transcript"
> = {
  async task_list(input, caller) {
    const isOne = input.workflow_id ?? ownWorkflowId(caller);
    const stores = isOne ? [await locateWorkflow(caller, input)] : allStores(await locateRepo(caller, input.repo));
    return (await readAllCurrent(caller, stores))
      .flatMap((current) => viewReport(current).tasks)
      .filter(({ role }) => role === "task");
  },

  async task_status(input, caller) {
    const { session, colour } = input;
    const store = await locateSession(caller, input);
    const current = await readCurrent(caller, store);
    const pane = current.observations?.get(session)?.pane;
    const live = pane && (await new Runtime(caller, store).tmux.capture(pane.id, { colour }));
    const screen = live ?? lastScreen(sessionFolder(store.repo.home, session));
    return { ...taskIn(current, session), screen: (colour ? screen : Bun.stripANSI(screen)).trimEnd() };
  },

  async task_brief(input, caller) {
    const { session } = input;
    const store = await locateSession(caller, input);
    const { record } = await readCurrent(caller, store);
    const phase = phaseOf(record, session);
    const document = (kind: "knowledge" | "reports"): string | undefined =>
      phase && store.readDocument(kind, phaseKey(phase));
    const { receipt, report } = taskOf(record, session);
    const claimed = report ?? readSignals(sessionFolder(store.repo.home, session)).claim?.report;
    return {
      session,
      brief: briefOf({ store }, record, session),
      receipt,
      knowledge: document("knowledge"),
      report: document("reports") ?? claimed?.summary,
    };
  },

  async task_wait(input, caller, { signal }) {
    const { session } = input;
    const isOver = ({ record }: Current): boolean => {
      const task = taskOf(record, session);
      const { status } = standingOf(task);
      return taskHasEnded(status) ? !isOpen(task) : !isWorking(status) && !(status === "complete" && task.auto_merge);
    };
    return taskIn(await follow(caller, await locateSession(caller, input), isOver, { ...input, signal }), session);
  },

  async task_diff(input, caller) {
    const store = await locateSession(caller, input);
    const range = await rangeOfTask(caller, store, input.session);
    return diffOf(new Git(store.repo.root, caller.env), range, { ...input, viaTool: caller.viaTool });
  },

  async task_transcript(input, caller) {
    return transcriptOf(caller, await locateSession(caller, input), input);
  },
};
