import { isRunning } from "../../host/processes/index.ts";
import type { Pane } from "../../host/tmux.ts";
import { Alarm } from "../../host/watch.ts";
import type { Delivery } from "../drivers/driver.ts";
import type { Parcel } from "../model/signals.ts";
import { formatMessages, isFromPerson } from "../store/bus.ts";
import { WAKE_FILE } from "../store/repo.ts";
import { changeSignals, currentSignals, ringOnOutbox } from "./intake.ts";
import { inboxOf } from "./observe.ts";
import { briefOf, openingPrompt } from "./opening.ts";
import { offerUnread, openParcel } from "./parcels.ts";
import { fill, paragraphs } from "./prompts/compose.ts";
import { confirmReceipt, haltDelivery, logDelivery } from "./receipt.ts";
import { runningAgent } from "./running-agent.ts";
import type { Runtime } from "./runtime.ts";

const POLL_MS = 100;

type Prompt = Pick<Delivery, "id" | "what" | "text" | "exact">;

/** The driver gets the prompt to the agent in its own way. The receipt is the engine's to check. */
async function deliver(
  runtime: Runtime,
  session: string,
  pane: Pane,
  prompt: Prompt,
  signal?: AbortSignal,
): Promise<void> {
  using alarm = new Alarm(runtime.store.repo.live, WAKE_FILE);
  ringOnOutbox(alarm, runtime.folderOf(session));
  const isDecided = (): boolean => currentSignals(runtime, session).receipts.includes(prompt.id);

  async function awaitDecision(limitMs: number): Promise<boolean> {
    const deadline = performance.now() + limitMs;
    while (!isDecided()) {
      signal?.throwIfAborted();
      if (performance.now() > deadline || !isRunning(pane.pid)) return false;
      await alarm.sleep(POLL_MS);
    }
    return true;
  }

  const log = (step: string): void => logDelivery(runtime, session, prompt, step);
  const agent = runningAgent(runtime, session, pane);
  const failure = await runtime.driverOf(session).deliver(agent, { ...prompt, log, isDecided, awaitDecision });
  if (failure) haltDelivery(runtime, session, `Its ${prompt.what} cannot be sent: ${failure.obstacle}`);
  await confirmReceipt(runtime, session, pane, signal);
}

/** What people have written to this session: all that earlier conversations read, and what is waiting. */
function messagesSoFar({ bus, store }: Runtime, session: string): { text: string; inbox: Parcel["inbox"] } {
  const recipient = inboxOf(store.read(), session);
  const { messages: waiting, ...inbox } = bus.unread(recipient);
  const read = bus.alreadyRead(recipient).filter(isFromPerson);
  // The engine's instructions speak of work under way, so they follow the brief, and what came with them keeps its place.
  const carried = waiting.every(isFromPerson) ? waiting : [];
  const messages = formatMessages([...read, ...carried]);
  return { text: messages && fill("messages", { messages }), inbox: carried.length > 0 ? inbox : undefined };
}

export async function deliverBrief(runtime: Runtime, session: string, pane: Pane, signal?: AbortSignal): Promise<void> {
  const opening = await openingPrompt(runtime, session);
  const { text: messages, inbox } = messagesSoFar(runtime, session);
  const parcel = changeSignals(runtime, session, (_, locked) => openParcel(locked, { what: "brief", inbox }));
  if (!parcel) return;
  const exact = briefOf(runtime, runtime.store.read(), session);
  await deliver(
    runtime,
    session,
    pane,
    { id: parcel.id, what: "brief", text: paragraphs(opening, messages), exact },
    signal,
  );
}

/** Turns the offer of the unread messages into a prompt. The agent can still take them in the middle of a turn. */
export function promptWithUnread(runtime: Runtime, session: string): Prompt | undefined {
  return changeSignals(runtime, session, (signals, locked) => {
    const unread = offerUnread(locked);
    if (!unread || !signals.expected) return undefined;
    signals.expected.unprompted = undefined;
    const text = formatMessages(unread.messages);
    return { id: signals.expected.id, what: "message", text, exact: text };
  });
}

/** For an idle agent. One that is working takes its messages itself. */
export async function deliverMessages(
  runtime: Runtime,
  session: string,
  pane: Pane,
  signal?: AbortSignal,
): Promise<void> {
  const prompt = promptWithUnread(runtime, session);
  if (prompt) await deliver(runtime, session, pane, prompt, signal);
}
