import { messageOf } from "../../host/refusal.ts";
import type { Pane } from "../../host/tmux.ts";
import type { NeedKind } from "../contract/statuses.ts";
import { agentOf, successorOf } from "../model/agents.ts";
import { amend } from "../model/amend.ts";
import { LIMITS } from "../model/limits.ts";
import type { Signals } from "../model/signals.ts";
import { isAtRest, isReady } from "../model/signals.ts";
import { phaseOf, taskOf } from "../model/workflow.ts";
import { ENGINE } from "../store/bus.ts";
import { recordTokens } from "../store/readings.ts";
import { patchSignals } from "../store/signals.ts";
import { releaseAgent } from "../store/slots.ts";
import { changeSignals, currentSignals } from "./intake.ts";
import { gatherKnowledge } from "./knowledge.ts";
import { quoteLastWords } from "./last-words.ts";
import { inboxOf } from "./observe.ts";
import { handoffName } from "./opening.ts";
import { LAST_OUTPUT, startProcess, stopProcess } from "./process.ts";
import { INSTRUCTIONS } from "./prompts/instructions.ts";
import { settleReceipt } from "./receipt.ts";
import type { Runtime } from "./runtime.ts";
import { describeUnread, unreceived } from "./unread.ts";
import { retireWorktree } from "./worktree/retire.ts";
import { clearStaleLock, ensureWorktree } from "./worktree/task-worktree.ts";

/** The engine speaks over the bus like anyone else, so what it says is audited and survives a crash. */
export function instruct({ bus, store }: Runtime, session: string, text: string, output?: string): void {
  bus.send({ from: ENGINE, to: inboxOf(store.read(), session), kind: "instruction", text, output });
}

export function failTask({ store }: Runtime, session: string, reason: string): void {
  store.apply({ type: "task_failed", session, reason });
}

export function holdTask({ store }: Runtime, session: string, cause: string, kind: NeedKind = "fault"): void {
  store.apply({ type: "task_held", session, kind, cause });
}

/** From `starting` to `live`: the worktree, then the agent. Safe to repeat after a crash at any point. */
export async function launch(
  runtime: Runtime,
  session: string,
  pane: Pane | undefined,
  signal?: AbortSignal,
): Promise<void> {
  const { store, bus } = runtime;
  const phase = phaseOf(store.read(), session);
  if (pane) await stopProcess(runtime, session);
  settleReceipt(runtime, session);
  await ensureWorktree(runtime, session, signal);
  bus.register(session, { role: taskOf(store.read(), session).role, phase: phase?.phase });
  await startProcess(runtime, session);
  // While the agent boots, so it costs the launch nothing.
  if (phase) await gatherKnowledge(runtime, phase, session);
  store.apply({ type: "agent_started", session });
}

interface Restart {
  fresh?: boolean;
  /** Tell it to carry on even though it was at rest. */
  prompt?: boolean;
  signal?: AbortSignal;
}

/** Replaces the agent's process. It resumes its conversation if there is one, and is otherwise briefed afresh. */
export async function restart(runtime: Runtime, session: string, cause: string, options: Restart = {}): Promise<void> {
  const { store } = runtime;
  const driver = runtime.driverOf(session);
  const before = currentSignals(runtime, session);
  await stopProcess(runtime, session);
  await clearStaleLock((await ensureWorktree(runtime, session, options.signal)).git);

  settleReceipt(runtime, session);
  const { briefed, transcript } = currentSignals(runtime, session);
  const isRecorded = transcript !== undefined && (driver.transcripts?.hasConversation(transcript) ?? true);
  const isSameProgram = runtime.driverFor(agentOf(store.read(), session)) === driver;
  const resume = isSameProgram && driver.resumes && !options.fresh && briefed && isRecorded;
  if (resume && (options.prompt || !isAtRest(before) || before.failure)) {
    instruct(runtime, session, INSTRUCTIONS.restarted(cause));
  }
  store.log({
    type: "restart",
    session,
    status: resume ? "resumed" : "fresh",
    detail: `Restarted because ${cause}.`,
  });
  await startProcess(runtime, session, resume);
}

const SIGNAL_EXITS_FROM = 128;

/**
 * The last words of an agent that exited by itself before it was ready, and would only do so again. A busy tmux can
 * close a pane before reading its last output, so an agent that seems to have said nothing gets to start again.
 */
async function lastWordsOfQuitter(runtime: Runtime, pane: Pane, signals: Signals): Promise<string[] | undefined> {
  if (pane.exitStatus === undefined || pane.exitStatus >= SIGNAL_EXITS_FROM || isReady(signals)) return undefined;
  const screen = (await runtime.tmux.capture(pane.id, LAST_OUTPUT)) ?? "";
  const lines = screen.split("\n").filter((line) => line.trim() && !line.startsWith("Pane is dead"));
  return lines.length > 0 || signals.crashes >= LIMITS.falseStarts ? lines : undefined;
}

/** Deals with an agent that is gone, or never came up. */
export async function revive(
  runtime: Runtime,
  session: string,
  pane: Pane | undefined,
  signal?: AbortSignal,
): Promise<void> {
  const folder = runtime.folderOf(session);
  const signals = currentSignals(runtime, session);
  const lines = pane && (await lastWordsOfQuitter(runtime, pane, signals));
  const cause = lines && runtime.driverOf(session).explainExit(lines.join("\n"));
  const fresh = signals.resumed && cause?.is === "lost_conversation";
  if (lines && !fresh) {
    if (cause?.is === "for_a_person") return holdTask(runtime, session, cause.remedy);
    const exit = `${runtime.driverOf(session).name} exited with status ${pane.exitStatus} before it was ready.`;
    return failTask(runtime, session, `${exit} ${quoteLastWords(runtime.store, lines)}`);
  }
  if (!isReady(signals) || !isAtRest(signals)) patchSignals(folder, { crashes: signals.crashes + 1 });
  runtime.store.apply({ type: "remedy_tried", session, remedy: "restarts" });
  await restart(runtime, session, "it had crashed or been killed", { fresh, signal });
}

/** A fresh conversation in the same worktree, which opens with the brief, the handoff and the diff so far. */
export async function migrate(runtime: Runtime, session: string, signal?: AbortSignal): Promise<void> {
  const { store } = runtime;
  const folder = runtime.folderOf(session);
  const migration = taskOf(store.read(), session).migrations + 1;
  store.writeDocument("handoffs", handoffName(session, migration), currentSignals(runtime, session).handoff ?? "");
  store.apply({ type: "migrated", session, migration });
  changeSignals(runtime, session, (signals) => {
    // From here on, a crash also leads to a fresh conversation.
    amend(signals, { briefed: false, handoff: undefined, transcript: undefined });
    recordTokens(folder, signals, 0, "migration");
  });
  store.log({ type: "migration", session, detail: `handoffs/${handoffName(session, migration)}.md` });
  await restart(runtime, session, "its context was handed over", { fresh: true, signal });
}

/** Another agent goes on in the same worktree. It opens with the brief, the messages and the diff so far. */
export async function handOver(runtime: Runtime, session: string, signal?: AbortSignal): Promise<void> {
  const { store } = runtime;
  const record = store.read();
  const { handed_to = [] } = taskOf(record, session);
  const successor = successorOf(record, session, currentSignals(runtime, session));
  if (!successor) return;
  if (handed_to.at(-1) !== successor) store.note(session, { handed_to: [...handed_to, successor] });
  store.log({ type: "handed_over", session, detail: successor });
  await restart(runtime, session, "its agent had reached its usage limit", { fresh: true, signal });
}

/** Ends the agent and its processes, saves its work on its branch, and removes its worktree. */
export async function close(runtime: Runtime, session: string): Promise<void> {
  const { store, bus } = runtime;
  await stopProcess(runtime, session);
  settleReceipt(runtime, session);
  const kept = await retireWorktree(runtime, session).catch(
    (error) => `Its worktree could not be removed: ${messageOf(error)}`,
  );
  if (kept) releaseAgent(store.repo.home, runtime.worktreeOf(session));
  bus.register(session, undefined);
  const left = unreceived(bus, inboxOf(store.read(), session), runtime.folderOf(session));
  const unread = describeUnread(left, store.id);
  if (unread) store.log({ type: "delivery", session, status: "unread", detail: unread });
  store.log({ type: "closed", session, detail: kept });
  store.apply([
    { type: "task_noted", session, facts: { cost_usd: currentSignals(runtime, session).cost_usd } },
    { type: "task_closed", session, remark: [unread, kept].filter(Boolean).join(" ") },
  ]);
}
