import { join } from "node:path";
import { readJson, readJsonIfWhole } from "../../../host/files.ts";
import { messageOf } from "../../../host/refusal.ts";
import { Alarm } from "../../../host/watch.ts";
import { AGENT_STATE } from "../../store/sessions.ts";
import type { Outbox } from "../callbacks.ts";
import { EarlyExit } from "./agent-process.ts";
import { lastUsage, note, type Prompt, unanswered } from "./journal.ts";
import type { Deed, Link, Listener, OpenLink, Step, Usage } from "./link.ts";
import { ORDER_FILE, type Order, orderPath, SETTING_FILE, type Setting } from "./orders.ts";

/** The program in the pane of an agent that has a protocol. It holds the agent, so that this outlives the supervisor. */

const TICK_MS = 1000;
const SEPARATOR = "\n\n---\n\n";

/** The config names tools as Claude Code does. */
export function allowedBy({ permission_mode: mode, allowed_tools: tools }: Setting, deed: Deed): boolean | undefined {
  const isListed = {
    command: tools.includes("Bash"),
    edit: tools.includes("Edit") || mode === "acceptEdits",
    other: false,
  };
  if (mode === "bypassPermissions" || isListed[deed]) return true;
  return mode === "dontAsk" ? false : undefined;
}

class Relay implements Listener {
  private link?: Link;
  private journal = "";
  private isBusy = false;
  /** Something has happened that a supervisor must act on, even if that means starting one. */
  private hasNews = false;
  private lastOrder?: string;
  private latest: Usage = {};
  /** Given to the agent, which has yet to show that it holds them. */
  private unconfirmed: Prompt[] = [];
  /** The texts of the turn under way. */
  private turn: string[] = [];
  private isAnswered = false;
  /** Counted as received, and since dropped by the agent. They go before the next prompt. */
  private owed: string[] = [];
  /** Counted as lost when the last process died, and in the conversation all the same. They are not given again. */
  private kept: string[] = [];
  /** Prompts that wait for the turn to end. */
  private readonly waiting: Prompt[] = [];

  constructor(
    private readonly folder: string,
    private readonly outbox: Outbox,
    private readonly setting: Setting,
    private readonly alarm: Alarm,
  ) {}

  private get place(): { conversation: string; transcript: string } {
    return { conversation: this.link?.conversation ?? "", transcript: this.journal };
  }

  private send(prompt: Prompt): void {
    note(this.journal, { sent: prompt });
    this.unconfirmed.push(prompt);
  }

  private begin(prompt: Prompt): void {
    const repeated = this.kept.find((text) => prompt.text.startsWith(text)) ?? "";
    const fresh = prompt.text.slice(repeated.length).replace(/^\s*---\s*/, repeated ? "" : "$&");
    this.turn = [...this.owed, fresh || "Carry on."];
    [this.owed, this.kept, this.isBusy, this.isAnswered] = [[], [], true, false];
    this.send(prompt);
    this.outbox.write({ type: "prompt", automatic: false, ...this.place });
    this.link?.prompt(this.turn.join(SEPARATOR));
  }

  submit(text: string): void {
    this.waiting.push({ mark: crypto.randomUUID(), kind: "prompt", text });
    this.alarm.ring();
  }

  holds(): void {
    for (const { mark, kind, text } of this.unconfirmed.splice(0)) {
      note(this.journal, { mark, step: { kind, text, status: kind === "message" ? "received" : undefined } });
    }
  }

  typed(text: string): void {
    this.isBusy = true;
    note(this.journal, { mark: crypto.randomUUID(), step: { kind: "prompt", text } });
    this.outbox.write({ type: "prompt", automatic: false, ...this.place });
  }

  step(step: Step): void {
    note(this.journal, { step });
    [this.isAnswered, this.hasNews] = [true, true];
    this.outbox.write({ type: "tool", bySubagent: false, conversation: this.place.conversation });
  }

  toolEnded(): void {
    const { link } = this;
    const taken = link?.steer && this.outbox.takeForContext(link.conversation, Infinity);
    if (!taken) return;
    const [mark = "", ...rest] = taken.split("\n\n");
    const prompt: Prompt = { mark, kind: "message", text: rest.join("\n\n") };
    this.send(prompt);
    void link.steer?.(prompt.text).then((isAdded) => {
      if (isAdded) return;
      this.unconfirmed = this.unconfirmed.filter((each) => each !== prompt);
      this.waiting.push(prompt);
      this.alarm.ring();
    });
  }

  usage(usage: Usage): void {
    this.latest = { ...this.latest, ...usage };
    if (!this.link) return;
    // An empty journal means that nothing has been said.
    if (Object.keys(usage).length > 0) note(this.journal, { usage: this.latest });
    this.outbox.write({ type: "reading", ...this.place, tokens: 0, window: 0, costUsd: 0, ...this.latest });
  }

  retrying(): void {
    this.outbox.write({ type: "retrying" });
  }

  dialog(reason?: string): void {
    this.hasNews = true;
    this.outbox.write(reason ? { type: "dialog", reason, isQuestion: false } : { type: "prompt", automatic: true });
  }

  turnEnded({ message, failure, forgot }: Parameters<Listener["turnEnded"]>[0]): void {
    if (forgot === "turn" || (forgot === "unanswered" && !this.isAnswered)) this.owed = this.turn;
    [this.isBusy, this.hasNews] = [false, true];
    this.outbox.write(failure ? { type: "failed", ...failure } : { type: "stopped", message, background: 0 });
    this.alarm.ring();
  }

  allows(deed: Deed): boolean | undefined {
    return allowedBy(this.setting, deed);
  }

  private async compact(link: Link): Promise<void> {
    this.outbox.write({ type: "compacting" });
    // If it fails, the context is as large as before, and the engine goes on to a handoff.
    await link.compact?.().catch(() => {});
    this.latest.tokens = 0;
    this.outbox.write({ type: "compacted", requested: true });
  }

  private async obey(link: Link, order: Order): Promise<void> {
    this.lastOrder = order.id;
    if (order.is === "compact") return this.compact(link);
    if (order.is !== "prompt") return;
    const mark = `delivery ${order.id}`;
    const refusal = this.outbox.acceptPrompt({ id: order.id, intact: true, mark, ...this.place });
    if (!refusal) this.begin({ mark, kind: order.what === "brief" ? "prompt" : "message", text: order.text });
  }

  /** Returns the exit status. */
  async run(link: Link, callForReader: () => Promise<void>): Promise<number> {
    this.link = link;
    this.journal = join(this.folder, AGENT_STATE, `${encodeURIComponent(link.conversation)}.jsonl`);
    for (const { text, isHeld } of unanswered(this.journal)) {
      const isThere = link.history.some((each) => each.includes(text.trim()));
      if (isHeld !== isThere) (isHeld ? this.owed : this.kept).push(text);
    }
    this.latest = { ...lastUsage(this.journal), resetsAt: undefined };
    this.outbox.write({ type: "started", ...this.place, cleared: false });
    this.usage({});

    let status: number | undefined;
    void link.exited.then((code) => {
      status = code;
      this.alarm.ring();
    });
    while (status === undefined) {
      const order = readJsonIfWhole<Order>(orderPath(this.folder));
      if (order?.is === "quit") link.close();
      const typed = this.isBusy ? undefined : this.waiting.shift();
      if (typed) this.begin(typed);
      if (order && order.id !== this.lastOrder && !this.isBusy) await this.obey(link, order);
      if (this.hasNews) {
        this.hasNews = false;
        await callForReader().catch(() => {});
      }
      await this.alarm.sleep(TICK_MS);
    }
    return status;
  }
}

export async function runRelay(
  { folder, outbox, callForReader }: { folder: string; outbox: Outbox; callForReader(): Promise<void> },
  linkFor: (setting: Setting) => Promise<OpenLink>,
): Promise<number> {
  const setting = readJson<Setting>(join(folder, SETTING_FILE));
  if (!setting) throw new Error(`${folder} holds no agent to start.`);
  using alarm = new Alarm(folder, ORDER_FILE);
  const relay = new Relay(folder, outbox, setting, alarm);
  try {
    const open = await linkFor(setting);
    return await relay.run(
      await open({ setting, listener: relay, submit: (text) => relay.submit(text) }),
      callForReader,
    );
  } catch (error) {
    process.stderr.write(`${messageOf(error)}\n`);
    // The engine tells a kill from a refusal to start by the agent's own status.
    const exit = [error, (error as Error).cause].find((each) => each instanceof EarlyExit);
    return exit?.status || 1;
  }
}
