import { Refusal } from "../../host/refusal.ts";
import { didYouMean } from "../../operation/suggest.ts";
import { checkSize } from "../contract/fields.ts";
import type { Message } from "../contract/shapes.ts";
import { hasEnded, taskHasEnded } from "../contract/statuses.ts";
import { amend } from "../model/amend.ts";
import { inboxOf } from "../session/observe.ts";
import { unreceived } from "../session/unread.ts";
import { Bus, MAIN } from "../store/bus.ts";
import { type TaskRecord, taskOf, tasksOf, type WorkflowRecord } from "../store/record.ts";
import { wake } from "../store/repo.ts";
import { sessionFolder } from "../store/sessions.ts";
import { readSignals } from "../store/signals.ts";
import type { WorkflowStore } from "../store/workflow-store.ts";
import { type Current, readCurrent } from "../supervisor/views.ts";
import type { Caller, Handlers } from "./handler.ts";
import { markDriven } from "./user-session/driven.ts";
import { taskIn } from "./watching.ts";
import { locateSession, locateWorkflow } from "./workflow/locate.ts";
import { follow } from "./workflow/wait.ts";

function noAgent({ session, status }: TaskRecord): Refusal {
  return new Refusal(
    "conflict",
    `${session} is ${status}, and has no agent that could act on a message. Nothing was sent.`,
  );
}

/** One that is starting will have an agent, and the merge queue returns work to an agent that has been written to. */
function willRead({ stage, closed }: TaskRecord): boolean {
  return stage === "starting" || stage === "merging" || (stage === "live" && !closed);
}

/** The recipient's task, unless it is a person's own session. */
function requireReader(record: WorkflowRecord, inbox: string): TaskRecord | undefined {
  const task = tasksOf(record).find(({ session }) => inboxOf(record, session) === inbox);
  if (task && !willRead(task)) throw noAgent(task);
  if (!task && hasEnded(record.status)) {
    throw new Refusal(
      "conflict",
      `Workflow ${record.id} is ${record.status}, so no main session would read a message. Nothing was sent.`,
    );
  }
  return task;
}

function send(store: WorkflowStore, caller: Caller, draft: { to: string; text: string; from?: string }): Message {
  const { to, text, from = caller.viaTool ? MAIN : "user" } = draft;
  checkSize("message", text);
  const inbox = inboxOf(store.read(), to);
  let message!: Message;
  // Under the record's lock, so a task either ends first and this is refused, or ends later and says what it left unread.
  store.update((record) => {
    const task = requireReader(record, inbox);
    message = new Bus(store.folder).send({ from, to: inbox, kind: "message", text });
    if (!task || task.closed) return;
    // Someone has stepped in, so the agent gets its remedies back, and its work too if the queue was stuck on it.
    amend(task.healing, { nudges: 0, stalls: 0 });
    if (task.stage === "merging" && task.halt) amend(task, { stage: "live", halt: undefined });
    // These may be the other words that a hook will let pass.
    if (readSignals(sessionFolder(store.repo.home, task.session)).blocked_messages) task.halt = undefined;
  });
  wake(store.repo.live);
  return message;
}

function isReceived(store: WorkflowStore, session: string, message: Message): boolean {
  const folder = sessionFolder(store.repo.home, session);
  return !unreceived(new Bus(store.folder), message.to, folder).some(({ id }) => id === message.id);
}

/** Waiting longer would not get a message to it. */
function isOutOfReach({ record }: Current, session: string): boolean {
  const { status, closed } = taskOf(record, session);
  return status === "needs_input" || (closed && (taskHasEnded(status) || status === "complete"));
}

export const messagingHandlers: Handlers<"task_send" | "bus_send" | "bus_read"> = {
  async task_send({ session, text, repo, wait, timeout }, caller, { signal }) {
    const store = await locateSession(caller, { session, repo });
    const before = taskOf(store.read(), session);
    if (before.stage === "merging" && (before.closed || !before.halt)) throw noAgent(before);
    const message = send(store, caller, { to: session, text });
    if (caller.viaTool) markDriven(store);

    const isOver = (seen: Current): boolean => isReceived(store, session, message) || isOutOfReach(seen, session);
    const current = await (wait ? follow(caller, store, isOver, { timeout, signal }) : readCurrent(caller, store));
    const task = taskIn(current, session);
    const received = isReceived(store, session, message);
    if (wait && !received && isOutOfReach(current, session)) {
      const problem = `The message is queued, so do not send it again, but ${session} has not received it`;
      throw new Refusal("conflict", `${problem} and is ${task.status}. ${task.reason ?? ""}`.trim());
    }
    return { ...task, message: { id: message.id, status: received ? "received" : "queued" } };
  },

  async bus_send(input, caller) {
    const store = await locateWorkflow(caller, input);
    const known = [MAIN, ...tasksOf(store.read()).map(({ session }) => session)];
    if (!known.includes(input.to)) {
      const hint = didYouMean(input.to, known) || ` Its recipients: ${known.join(", ")}.`;
      throw new Refusal("not_found", `Workflow ${store.id} has no session ${input.to}, so nothing was sent.${hint}`);
    }
    return send(store, caller, input);
  },

  async bus_read(input, caller) {
    const store = await locateWorkflow(caller, input);
    return new Bus(store.folder).read(input.limit ?? 100, input.session && inboxOf(store.read(), input.session));
  },
};
