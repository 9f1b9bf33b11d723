import { rmSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../../host/files.ts";
import { isRunning } from "../../host/processes/index.ts";
import type { Pane } from "../../host/tmux.ts";
import { Alarm } from "../../host/watch.ts";
import { keybindingsPath, keysFor } from "../drivers/claude-code/keybindings.ts";
import type { Handover } from "../model/signals.ts";
import { closeExpected } from "../model/signals.ts";
import { formatMessages, isFromPerson } from "../store/bus.ts";
import { WAKE_FILE } from "../store/repo.ts";
import { readSignals, updateSignals } from "../store/signals.ts";
import { body, isOurDraft, leadIn, newDeliveryId } from "./envelope.ts";
import { inboxOf } from "./observe.ts";
import { briefOf, openingPrompt } from "./opening.ts";
import { fill, paragraphs } from "./prompts/compose.ts";
import { confirmHandover, haltDelivery } from "./receipt.ts";
import type { Runtime } from "./runtime.ts";
import { Terminal } from "./terminal.ts";

/** How long to wait for a receipt before each look at the screen. A busy host takes two seconds. */
const PATIENCE_MS = [1500, 3000, 3000, 5000, 5000, 10_000, 10_000, 20_000];
/** Resending Enter is harmless, so it is tried this often before the text is pasted again. */
const ENTERS_PER_PASTE = 2;

interface Parcel extends Pick<Handover, "what" | "inbox"> {
  text: string;
  /** The user's bytes, which the lead-in points to because a paste alters tabs and control bytes. */
  exact: string;
}

/** One delivery by self-injection: paste, Enter, and escalation until the agent's own hook has the prompt. */
class Delivery {
  private readonly terminal: Terminal;
  private readonly folder: string;
  private readonly id: string;

  constructor(
    private readonly runtime: Runtime,
    private readonly session: string,
    private readonly pane: Pane,
    private readonly parcel: Parcel,
  ) {
    this.terminal = new Terminal(runtime, session, pane);
    this.folder = runtime.folderOf(session);
    this.id = updateSignals(this.folder, (signals) => {
      // An attempt that was interrupted may yet arrive. Under the same id, the hook lets only one of the two through.
      const { what, inbox } = parcel;
      if (signals.expected?.what !== what || signals.expected.inbox?.to !== inbox?.to) closeExpected(signals);
      signals.expected ??= { id: newDeliveryId(), what, inbox };
      return signals.expected.id;
    });
  }

  private log(step: string): void {
    this.runtime.store.log({
      type: "delivery",
      session: this.session,
      status: step,
      detail: `${this.parcel.what} ${this.id}`,
    });
  }

  private hookHasIt(): boolean {
    return readSignals(this.folder).receipts.includes(this.id);
  }

  private async paste(step: "pasted" | "repasted"): Promise<boolean> {
    if (!(await this.terminal.clearComposer()) || this.hookHasIt()) return false;
    const exactFile = join(this.folder, "deliveries", `${this.parcel.what}-${this.id}.md`);
    const pasteFile = join(this.folder, "paste.txt");
    writeAtomically(exactFile, this.parcel.exact);
    writeAtomically(pasteFile, body(this.id, this.parcel.text));
    await this.terminal.pasteText(leadIn(this.id, this.parcel.what, exactFile), pasteFile);
    await this.terminal.submit();
    rmSync(pasteFile);
    this.log(step);
    return true;
  }

  private async awaitHook(alarm: Alarm, patienceMs: number, signal?: AbortSignal): Promise<boolean> {
    const deadline = performance.now() + patienceMs;
    while (!this.hookHasIt()) {
      signal?.throwIfAborted();
      if (performance.now() > deadline || !isRunning(this.pane.pid)) return false;
      await alarm.sleep(100);
    }
    return true;
  }

  /** Returns early if a dialog or a death gets in the way; the supervisor sees to those, then delivers again. */
  private async submit(signal?: AbortSignal): Promise<void> {
    const { runtime, session, parcel } = this;
    if (!keysFor("submit", runtime.env)) {
      const cause = `${keybindingsPath(runtime.env)} leaves no key that submits a prompt`;
      return haltDelivery(runtime, session, `Its ${parcel.what} cannot be sent: ${cause}. Bind one to chat:submit`);
    }
    using alarm = new Alarm(this.runtime.store.repo.live, WAKE_FILE);
    if (!(await this.paste("pasted"))) return;
    let enters = 0;
    for (const patience of PATIENCE_MS) {
      if (await this.awaitHook(alarm, patience, signal)) return;
      const screen = await this.terminal.look();
      if (screen.kind === "dialog" || screen.kind === "overlay" || !isRunning(this.pane.pid)) return;
      // Anything but a waiting composer means that the prompt is on its way to a slow hook.
      if (screen.kind !== "composer" || screen.working || this.hookHasIt()) continue;
      const holdsTheirDraft = screen.draft !== "" && !isOurDraft(screen.draft);
      if (!holdsTheirDraft && enters++ < ENTERS_PER_PASTE) {
        await this.terminal.submit();
        this.log("enter_resent");
      } else if (await this.paste("repasted")) {
        enters = 0;
      }
    }
    if (this.hookHasIt()) return;
    this.log("unconfirmed");
    throw new Error(`Its ${this.parcel.what} was pasted, but no receipt came from Claude Code's hook`);
  }

  async run(signal?: AbortSignal): Promise<void> {
    await this.submit(signal);
    await confirmHandover(this.runtime, this.session, this.pane, signal);
  }
}

/** What people have written to this session: all that earlier conversations read, and what is waiting. */
function messagesSoFar({ bus, store }: Runtime, session: string): Pick<Parcel, "text" | "inbox"> {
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
  const { text, inbox } = messagesSoFar(runtime, session);
  const exact = briefOf(runtime, runtime.store.read(), session);
  await new Delivery(runtime, session, pane, { what: "brief", text: paragraphs(opening, text), exact, inbox }).run(
    signal,
  );
}

/** For an idle agent. One that is working gets its messages from its hook instead. */
export async function deliverMessages(
  runtime: Runtime,
  session: string,
  pane: Pane,
  signal?: AbortSignal,
): Promise<void> {
  const { messages, from, to } = runtime.bus.unread(inboxOf(runtime.store.read(), session));
  if (messages.length === 0) return;
  const text = formatMessages(messages);
  await new Delivery(runtime, session, pane, { what: "message", text, exact: text, inbox: { from, to } }).run(signal);
}
