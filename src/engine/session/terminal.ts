import { isRunning } from "../../host/processes/index.ts";
import type { Pane } from "../../host/tmux.ts";
import { keysFor } from "../drivers/claude-code/keybindings.ts";
import { KEYS, readScreen, type Screen, SLASH_COMMANDS } from "../drivers/claude-code/screen.ts";
import { isReady } from "../model/signals.ts";
import { updateSignals } from "../store/signals.ts";
import { isOurDraft } from "./envelope.ts";
import type { Runtime } from "./runtime.ts";

const SETTLE_MS = 60;
const MAX_LOOKS = 40;
const LINES_CLEARED_AT_ONCE = 20;
/** One of these is left in the composer by a supervisor that dies between the paste and Enter. */
const OUR_COMMANDS: readonly string[] = Object.values(SLASH_COMMANDS);

/** An agent's terminal. Nothing is typed through it without a look at the screen first. */
export class Terminal {
  constructor(
    private readonly runtime: Runtime,
    private readonly session: string,
    private readonly pane: Pane,
  ) {}

  capture(): Promise<string | undefined> {
    return this.runtime.tmux.capture(this.pane.id, { colour: true });
  }

  private noteDialog(reason: string): void {
    updateSignals(this.runtime.folderOf(this.session), (signals) => {
      // Once it is running, a hook has told a dialog's cause better than its title can.
      if (!signals.dialog || !isReady(signals)) signals.dialog = reason;
    });
  }

  /** A dialog that it finds is recorded, which makes the task `needs_input`. */
  async look(): Promise<Screen> {
    const screen = readScreen((await this.capture()) ?? "");
    if (screen.kind === "dialog") this.noteDialog(screen.reason);
    return screen;
  }

  /**
   * Readies the composer, and says whether it may be typed into. A draft would be sent along with whatever is pasted,
   * so one of ours is deleted and a person's is set aside for them.
   */
  async clearComposer(): Promise<boolean> {
    let ours = false;
    let stashed = false;
    let escaped = false;
    for (let looks = 1; isRunning(this.pane.pid); looks++) {
      const screen = await this.look();
      const isLast = looks === MAX_LOOKS;
      if ((screen.kind === "unknown" || screen.kind === "overlay") && isLast) {
        this.noteDialog("Its terminal is not at Claude Code's prompt, so nothing is typed.");
      }
      // A draft that will not go is less harm than a message that never arrives.
      if (screen.kind === "dialog" || isLast) return screen.kind === "composer";
      // Once only: at the composer, Escape interrupts a turn, and twice it opens the rewind menu.
      if (screen.kind === "overlay" && !escaped) {
        await this.press(KEYS.closeOverlay);
        escaped = true;
      }
      if (screen.kind === "composer") {
        if (!screen.draft) return true;
        ours ||= isOurDraft(screen.draft) || OUR_COMMANDS.includes(screen.draft);
        if (ours) await this.press(...Array.from({ length: LINES_CLEARED_AT_ONCE }, () => KEYS.clearLine).flat());
        else if (!stashed) await this.pressFor("stashDraft");
        stashed = true;
      }
      await Bun.sleep(SETTLE_MS);
    }
    return false;
  }

  /** For a person's keys. Each waits to be drawn: keys that arrive together act on a screen that has not caught up. */
  async pressInTurn(keys: readonly string[]): Promise<void> {
    for (const key of keys) {
      const before = await this.capture();
      await this.press(key);
      for (let looks = 0; looks < MAX_LOOKS && before === (await this.capture()); looks++) {
        await Bun.sleep(SETTLE_MS / 2);
      }
    }
  }

  press(...keys: string[]): Promise<void> {
    return this.runtime.tmux.sendKeys(this.pane.id, ...keys);
  }

  private async pressFor(purpose: "submit" | "stashDraft"): Promise<void> {
    const keys = keysFor(purpose, this.runtime.env);
    if (keys) await this.press(...keys);
  }

  pasteText(text: string, thenFile?: string): Promise<void> {
    return this.runtime.tmux.pasteText(this.pane.id, text, thenFile);
  }

  /** In a call of its own: sent along with text, Enter reads as part of that text. */
  submit(): Promise<void> {
    return this.pressFor("submit");
  }

  async runCommand(command: string): Promise<boolean> {
    if (!(await this.clearComposer())) return false;
    await this.pasteText(command);
    await this.submit();
    return true;
  }
}
