import { DRIVER } from "../../drivers/index.ts";
import type { AgentEvent } from "../../model/agent-events.ts";
import { LIMITS } from "../../model/limits.ts";
import type { UserSessionSignals } from "../../model/signals.ts";
import { messagesMark } from "../../session/outbox.ts";
import { newParcelId } from "../../session/parcels.ts";
import { Bus, formatMessages, MAIN } from "../../store/bus.ts";
import type { WorkflowStore } from "../../store/workflow-store.ts";

/**
 * Messages that came with a prompt are dropped with it, if another of the person's hooks blocks that prompt. False while
 * the transcript has yet to show what became of them.
 */
function settleLastPrompt(stores: readonly WorkflowStore[], { sent_with_prompt: sent }: UserSessionSignals): boolean {
  if (!sent) return true;
  const trace = DRIVER.transcripts?.trace(sent.transcript, { ...sent, pasted: true });
  if (trace?.kind === "absent") return Date.now() - sent.at > LIMITS.transcriptLagMs;
  if (trace?.kind !== "refused" || trace.kept) return true;
  for (const store of stores) {
    const from = sent.inboxes[store.id];
    if (from !== undefined) new Bus(store.folder).moveCursor(MAIN, from);
  }
  return true;
}

/** What the agents of the workflows that a person's own window drives have said, for its hook to hand over. */
export function takeMessagesForUser(
  stores: readonly WorkflowStore[],
  signals: UserSessionSignals,
  event: AgentEvent,
): string | undefined {
  if (!settleLastPrompt(stores, signals)) return undefined;
  signals.sent_with_prompt = undefined;
  const taken = stores.map(({ id, folder }) => ({ id, ...new Bus(folder).take(MAIN) }));
  const text = formatMessages(taken.flatMap(({ messages }) => messages));
  if (!text) return undefined;
  const mark = messagesMark(newParcelId());
  if (event.type === "prompt" && event.transcript) {
    const { transcript } = event;
    const inboxes = Object.fromEntries(taken.map(({ id, from }) => [id, from]));
    const offset = DRIVER.transcripts?.end(transcript) ?? 0;
    signals.sent_with_prompt = { mark, transcript, offset, inboxes, at: Date.now() };
  }
  return `${mark}\n\n${text}`;
}
