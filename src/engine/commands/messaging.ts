import { acquireLock } from "../../host/flock.ts";
import { Refusal } from "../../host/refusal.ts";
import { didYouMean } from "../../operation/suggest.ts";
import { checkSize } from "../contract/fields.ts";
import type { Message } from "../contract/shapes.ts";
import type { TaskRecord } from "../model/task.ts";
import { holdOf, isOutstanding, isUnderway, standingOf } from "../model/task.ts";
import type { WorkflowRecord } from "../model/workflow.ts";
import { statusOf, taskOf, tasksOf } from "../model/workflow.ts";
import { inboxOf } from "../session/observe.ts";
import { unreceived } from "../session/unread.ts";
import { Bus, idFor, MAIN } from "../store/bus.ts";
import { wake } from "../store/repo.ts";
import { sessionFolder } from "../store/sessions.ts";
import type { WorkflowStore } from "../store/workflow-store.ts";
import { type Current, readCurrent } from "../supervisor/views.ts";
import type { Caller, Handlers } from "./handler.ts";
import { requireNeed } from "./needs.ts";
import { markDriven } from "./user-session/driven.ts";
import { currentTask, taskIn } from "./watching.ts";
import { locateSession, locateWorkflow } from "./workflow/locate.ts";
import { follow } from "./workflow/wait.ts";

function noAgent(task: TaskRecord): Refusal {
  return new Refusal(
    "conflict",
    `${task.session} is ${standingOf(task).status}, and has no agent that could act on a message. Nothing was sent.`,
  );
}

/** The recipient's task, unless it is a person's own session. */
function requireReader(record: WorkflowRecord, inbox: string): TaskRecord | undefined {
  const task = tasksOf(record).find(({ session }) => inboxOf(record, session) === inbox);
  // One that is starting will have an agent, and the merge queue returns work to an agent that has been written to.
  if (task && !isUnderway(task)) throw noAgent(task);
  if (!task && record.state.is === "ended") {
    throw new Refusal(
      "conflict",
      `Workflow ${record.id} is ${statusOf(record)}, so no main session would read a message. Nothing was sent.`,
    );
  }
  return task;
}

interface Sending {
  to: string;
  text: string;
  from?: string;
  idempotency_key?: string;
}

/** An agent that runs the command line is not the user, whatever name it gives. */
function senderOf({ env, viaTool }: Caller, record: WorkflowRecord): string {
  if (env.COSAW_SESSION) return inboxOf(record, env.COSAW_SESSION);
  return viaTool ? MAIN : "user";
}

/** The message that an earlier call with this key sent. */
function sentBefore(store: WorkflowStore, { to, text, idempotency_key: key }: Sending): Message | undefined {
  const earlier = key === undefined ? undefined : new Bus(store.folder).sentUnder(key, inboxOf(store.read(), to));
  if (!earlier || earlier.text === text) return earlier;
  throw new Refusal("conflict", `That idempotency key was used for another message to ${to}. Nothing was sent.`);
}

/** `check` runs once no other message can get in first, and not at all for a message that has been sent already. */
async function send(
  store: WorkflowStore,
  caller: Caller,
  sending: Sending,
  check?: () => Promise<void>,
): Promise<Message> {
  const { to, text, idempotency_key: key } = sending;
  checkSize("message", text);
  store.requireLive();
  using _lock = await acquireLock(store.localPath("sending.lock"));
  const earlier = sentBefore(store, sending);
  if (earlier) return earlier;
  await check?.();
  let message!: Message;
  // Under the record's lock, so a task either ends first and this is refused, or ends later and says what it left unread.
  store.apply((record) => {
    const inbox = inboxOf(record, to);
    const task = requireReader(record, inbox);
    const sender = senderOf(caller, record);
    const { from = sender } = sending;
    const draft = { from, sent_by: from === sender ? undefined : sender, to: inbox, kind: "message" as const, text };
    message = new Bus(store.folder).send(draft, key === undefined ? undefined : idFor(key, inbox));
    return task && { type: "task_messaged", session: task.session };
  });
  wake(store.repo.live);
  return message;
}

function isReceived(store: WorkflowStore, session: string, message: Message): boolean {
  const folder = sessionFolder(store.repo.home, session);
  return !unreceived(new Bus(store.folder), message.to, folder).some(({ id }) => id === message.id);
}

/** Waiting longer would not get a message to it. */
function isOutOfReach({ record, observations }: Current, session: string): boolean {
  const task = taskOf(record, session);
  // An agent can take a message and ask its next question before its transcript shows the message.
  const isBeingConfirmed = !holdOf(task) && observations?.get(session)?.signals.handed !== undefined;
  return (standingOf(task).status === "needs_input" && !isBeingConfirmed) || !isOutstanding(task);
}

export const messagingHandlers: Handlers<"task_send" | "bus_send" | "bus_read"> = {
  async task_send({ session, text, repo, wait, timeout, need_id, idempotency_key }, caller, { signal }) {
    const store = await locateSession(caller, { session, repo });
    const message = await send(store, caller, { to: session, text, idempotency_key }, async () => {
      if (need_id !== undefined) requireNeed(await currentTask(caller, store, session), need_id, "nothing was sent");
      const before = taskOf(store.read(), session);
      if (before.state.is === "merging" && !(before.state.open && before.state.hold)) throw noAgent(before);
    });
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
