import { Input, matchesKey, parseKey } from "@earendil-works/pi-tui";
import { isDismissible } from "../../../engine/contract/attention.ts";
import { KeyGuard } from "../../../engine/contract/key-guard.ts";
import { type Caller, HANDLERS } from "../../../engine/index.ts";
import { describeFailure } from "../../../host/failure.ts";
import { UNATTENDED } from "../../../operation/operation.ts";
import { printable } from "../../cli/style.ts";
import { type Board, type Item, readBoard } from "../board.ts";
import type { Look } from "../status.ts";
import { drawWatch, keyOf, selectable } from "./view.ts";

/** The terminal's names for the keys that answer a dialog, and tmux's. */
const DIALOG_KEYS: Record<string, string> = {
  ...Object.fromEntries([..."123456789"].map((digit) => [digit, digit])),
  ...Object.fromEntries(
    ["Up", "Down", "Left", "Right", "Enter", "Escape", "Tab", "Space"].map((key) => [key.toLowerCase(), key]),
  ),
};

/** Stands for a pasted line break, which the input would drop. */
const LINE_BREAK = "⏎";

/** What is being typed goes to what was shown when the typing began. */
type Mode = { is: "list" } | { is: "message"; to: Item; input: Input; key: string } | { is: "dialog"; to: Item };

/** What the view hands the terminal over for. */
export type Excursion = { to: "attach" | "diff" | "logs" | "report"; item: Item };

export interface Host {
  look(): Look;
  height(): number;
  redraw(): void;
  leaveFor(excursion: Excursion): Promise<void>;
  quit(): void;
}

/** The live view's state, and what each key does to it. */
export class Watch {
  private board: Board = { needs: [], underway: [], ended: [] };
  private selected?: Item;
  /** Until a key is pressed, the selection is on whatever is most urgent. */
  private isTouched = false;
  private screen?: string;
  private mode: Mode = { is: "list" };
  private notice = "";
  private readonly drafts = new Map<string, string>();
  private readonly guard = new KeyGuard();

  constructor(
    private readonly caller: Caller,
    private readonly repo: string | undefined,
    private readonly host: Host,
  ) {}

  async refresh(): Promise<void> {
    this.board = await readBoard(this.caller, this.repo);
    const items = selectable(this.board, this.host.look());
    const key = this.isTouched && this.selected && keyOf(this.selected);
    const kept = items.find((item) => keyOf(item) === key);
    // Keys that were meant for a dialog must not go on to act on the list.
    await this.select(kept ?? (this.mode.is === "list" ? items[0] : this.mode.to));
  }

  private async select(item: Item | undefined): Promise<void> {
    if (!item || !this.selected || keyOf(item) !== keyOf(this.selected)) this.screen = undefined;
    this.selected = item;
    if (item?.task) {
      const address = { session: item.task.session, repo: item.workflow.repo, colour: true };
      const { screen, ...task } = await HANDLERS.task_status(address, this.caller, UNATTENDED);
      if (this.selected === item) [this.selected, this.screen] = [{ ...item, task }, screen];
    }
    this.host.redraw();
  }

  private hints(): string {
    const { task, workflow } = this.selected ?? {};
    const speak =
      task?.need?.kind === "dialog" ? "enter answer its dialog" : `enter ${task?.need ? "answer" : "message"}`;
    const ofTask = [...(task?.alive ? [speak, "a attach"] : []), "l logs", "d diff"];
    const ofWorkflow = workflow ? ["r report", "d diff", ...(isDismissible(workflow) ? ["x dismiss"] : [])] : [];
    return ["↑↓ select", ...(task ? ofTask : ofWorkflow), "q quit"].join(" · ");
  }

  render(): string[] {
    const look = this.host.look();
    const { paint, columns } = look;
    const { mode, board, selected, screen } = this;
    const wrapped = (text: string): string[] => (text ? Bun.wrapAnsi(text, columns, { hard: true }).split("\n") : []);
    const hints = {
      list: this.hints(),
      message: "enter send · esc back",
      dialog: "Arrows, digits, enter, tab, space and esc go to the agent · q back",
    }[mode.is];
    const footer = [
      ...wrapped(paint("yellow", printable(this.notice))),
      ...(mode.is === "message" ? mode.input.render(columns) : []),
      ...wrapped(paint("dim", hints)),
    ];
    return drawWatch({ board, selected, screen, footer, isAnswering: mode.is !== "list" }, look, this.host.height());
  }

  /** A failure is shown, and the view goes on. */
  async attempt(work: () => Promise<unknown>): Promise<void> {
    await work().catch((error: unknown) => {
      this.notice = describeFailure(error, this.host.look().surface).message;
    });
    this.host.redraw();
  }

  async press(data: string): Promise<void> {
    if (matchesKey(data, "ctrl+c")) return this.host.quit();
    const { mode } = this;
    const key = parseKey(data) ?? "";
    this.notice = "";
    this.isTouched = true;
    if (mode.is === "list") return this.inList(key);
    if (mode.is === "dialog") return this.inDialog(key);
    if (key === "enter") return this.send(mode);
    if (key === "escape") this.mode = { is: "list" };
    else mode.input.handleInput(data.replace(/\r\n?|\n/g, LINE_BREAK));
    this.drafts.set(keyOf(mode.to), mode.input.getValue());
  }

  private async inList(key: string): Promise<void> {
    const { selected: item, host } = this;
    if (key === "q") return host.quit();
    if (!item) return;
    const move = { up: -1, k: -1, down: 1, j: 1 }[key];
    if (move) {
      const items = selectable(this.board, host.look());
      return this.select(items[items.findIndex((each) => keyOf(each) === keyOf(item)) + move] ?? item);
    }
    if (key === "enter" && item.task?.alive) return this.beginAnswer(item);
    if (key === "x" && !item.task) {
      await HANDLERS.workflow_dismiss(
        { workflow_id: item.workflow.id, repo: item.workflow.repo },
        this.caller,
        UNATTENDED,
      );
      return this.refresh();
    }
    const places: Record<string, Excursion["to"]> = {
      d: "diff",
      r: "report",
      ...(item.task && { a: "attach", l: "logs" }),
    };
    if (places[key]) await host.leaveFor({ to: places[key], item });
  }

  private beginAnswer(to: Item): void {
    const input = new Input({ prompt: `To ${to.task?.session}: ` });
    input.focused = true;
    input.handleInput(`\x1b[200~${this.drafts.get(keyOf(to)) ?? ""}\x1b[201~`);
    this.mode =
      to.task?.need?.kind === "dialog" ? { is: "dialog", to } : { is: "message", to, input, key: crypto.randomUUID() };
  }

  private async inDialog(key: string): Promise<void> {
    if (key === "q") this.mode = { is: "list" };
    const { task, workflow } = this.selected ?? {};
    const pressed = DIALOG_KEYS[key];
    if (!pressed && key !== "q")
      this.notice = "That key was not passed on. To type in the dialog, press q, and then a to attach.";
    if (!pressed || !task) return;
    if (task.need?.kind !== "dialog") {
      this.notice = "Its dialog has closed, so no key was pressed. Press q to go back.";
      return;
    }
    const { session } = task;
    const need_id = task.need.id;
    this.guard.admit(session, need_id);
    await HANDLERS.task_keys({ session, repo: workflow?.repo, keys: [pressed], need_id }, this.caller, UNATTENDED);
    await this.refresh();
  }

  private async send(mode: Mode & { is: "message" }): Promise<void> {
    const { task, workflow } = mode.to;
    const text = mode.input.getValue().replaceAll(LINE_BREAK, "\n");
    if (!task || !text.trim()) return;
    const { session, need } = task;
    const idempotency_key = Bun.SHA256.hash(mode.key + text, "hex");
    // If this is refused, the person has been told why, and their next try is for what is shown now.
    mode.to = this.selected ?? mode.to;
    const sending = { session, repo: workflow.repo, text, need_id: need?.id, idempotency_key };
    await HANDLERS.task_send(sending, this.caller, UNATTENDED);
    this.drafts.delete(keyOf(mode.to));
    this.mode = { is: "list" };
    this.notice = `Sent to ${session}.`;
  }
}
