import { rmSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../../host/files.ts";
import { isRunning } from "../../host/processes/index.ts";
import type { Pane } from "../../host/tmux.ts";
import { Alarm } from "../../host/watch.ts";
import { formatMessages } from "../bus/bus.ts";
import type { Runtime } from "../runtime.ts";
import { now } from "../store/record.ts";
import { WAKE_FILE } from "../store/repo.ts";
import { body, isOurDraft, leadIn, newDeliveryId } from "./envelope.ts";
import { inboxOf } from "./observe.ts";
import { briefOf, openingPrompt } from "./opening.ts";
import { readSignals, type Signals, updateSignals } from "./signals.ts";
import { Terminal } from "./terminal.ts";

/** How long to wait for a receipt before each look at the screen. A busy host takes two seconds. */
const PATIENCE_MS = [1500, 3000, 3000, 5000, 5000, 10_000, 10_000, 20_000];
/** Resending Enter is harmless, so it is tried this often before the text is pasted again. */
const ENTERS_PER_PASTE = 2;

interface Parcel {
  what: "brief" | "message";
  text: string;
  /** The user's bytes, which the lead-in points to because a paste alters tabs and control bytes. */
  exact: string;
  inbox?: NonNullable<Signals["expected"]>["inbox"];
}

/** One delivery by self-injection: paste, Enter, and escalation until the agent's own hook gives the receipt. */
class Delivery {
  private readonly terminal: Terminal;
  private readonly folder: string;
  readonly id: string;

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
      if (signals.expected?.inbox?.to !== parcel.inbox?.to) signals.expected = undefined;
      signals.expected ??= { id: newDeliveryId(), inbox: parcel.inbox };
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

  private received(): boolean {
    return readSignals(this.folder).receipts.includes(this.id);
  }

  private async paste(step: "pasted" | "repasted"): Promise<boolean> {
    if (!(await this.terminal.clearComposer()) || this.received()) return false;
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

  private async awaitReceipt(alarm: Alarm, patienceMs: number, signal?: AbortSignal): Promise<boolean> {
    const deadline = performance.now() + patienceMs;
    while (!this.received()) {
      signal?.throwIfAborted();
      if (performance.now() > deadline || !isRunning(this.pane.pid)) return false;
      await alarm.sleep(100);
    }
    this.log("received");
    return true;
  }

  /** False if a dialog or a death got in the way; the supervisor sees to those, then delivers again. */
  async run(signal?: AbortSignal): Promise<boolean> {
    using alarm = new Alarm(this.runtime.store.repo.live, WAKE_FILE);
    if (!(await this.paste("pasted"))) return this.received();
    let enters = 0;
    for (const patience of PATIENCE_MS) {
      if (await this.awaitReceipt(alarm, patience, signal)) return true;
      const screen = await this.terminal.look();
      if (screen.kind === "dialog" || !isRunning(this.pane.pid)) return this.received();
      // Anything but a waiting composer means that the prompt is on its way to a slow hook.
      if (screen.kind !== "composer" || screen.working || this.received()) continue;
      const holdsTheirDraft = screen.draft !== "" && !isOurDraft(screen.draft);
      if (!holdsTheirDraft && enters++ < ENTERS_PER_PASTE) {
        await this.terminal.submit();
        this.log("enter_resent");
      } else if (await this.paste("repasted")) {
        enters = 0;
      }
    }
    if (await this.awaitReceipt(alarm, 0)) return true;
    this.log("unconfirmed");
    throw new Error(`Its ${this.parcel.what} was pasted, but no receipt came from Claude Code's hook`);
  }
}

export async function deliverBrief(runtime: Runtime, session: string, pane: Pane, signal?: AbortSignal): Promise<void> {
  const { store } = runtime;
  const parcel: Parcel = {
    what: "brief",
    text: await openingPrompt(runtime, session),
    exact: briefOf(runtime, store.read(), session),
  };
  const delivery = new Delivery(runtime, session, pane, parcel);
  if (!(await delivery.run(signal))) return;
  store.updateTask(session, (task) => {
    task.receipt = { delivery: delivery.id, at: now() };
  });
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
