import { Refusal } from "../../host/refusal.ts";
import { didYouMean } from "../../operation/suggest.ts";
import { amend } from "../amend.ts";
import { Bus, MAIN } from "../bus/bus.ts";
import { checkSize } from "../contract/fields.ts";
import type { Message } from "../contract/shapes.ts";
import { taskHasEnded } from "../contract/statuses.ts";
import { inboxOf } from "../session/observe.ts";
import { taskOf, tasksOf } from "../store/record.ts";
import { wake } from "../store/repo.ts";
import type { WorkflowStore } from "../store/workflow-store.ts";
import { locateSession, locateWorkflow } from "../workflow/locate.ts";
import type { Caller, Handlers } from "./handler.ts";
import { currentTask } from "./watching.ts";

function send(store: WorkflowStore, caller: Caller, draft: { to: string; text: string; from?: string }): Message {
  const { to, text, from = caller.viaTool ? MAIN : "user" } = draft;
  checkSize("message", text);
  const inbox = inboxOf(store.read(), to);
  store.requireLive();
  // Before the record changes, or the supervisor would see finished work with nothing to read, and queue it again.
  const message = new Bus(store.folder).send({ from, to: inbox, kind: "message", text });
  store.update((record) => {
    const task = tasksOf(record).find(({ session }) => inboxOf(record, session) === inbox);
    if (!task || task.closed) return;
    // Someone has stepped in, so the agent gets its remedies back, and its work too if the queue was stuck on it.
    amend(task.healing, { nudges: 0, stalls: 0 });
    if (task.stage === "merging" && task.halt) amend(task, { stage: "live", halt: undefined });
  });
  wake(store.repo.live);
  return message;
}

export const messagingHandlers: Handlers<"task_send" | "bus_send" | "bus_read"> = {
  async task_send({ session, text, repo }, caller) {
    const store = await locateSession(caller, { session, repo });
    const { stage, halt, closed, status } = taskOf(store.read(), session);
    const isAway = taskHasEnded(stage) || (closed && stage !== "starting") || (stage === "merging" && !halt);
    if (isAway) {
      throw new Refusal(
        "conflict",
        `${session} is ${status}, and has no agent that could act on a message. Nothing was sent.`,
      );
    }
    send(store, caller, { to: session, text });
    return currentTask(caller, store, session);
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
