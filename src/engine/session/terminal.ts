import type { Pane } from "../../host/tmux.ts";
import { KEYS, readScreen, type Screen } from "../agent/screen.ts";
import type { Runtime } from "../runtime.ts";
import { isOurDraft } from "./envelope.ts";
import { isReady, updateSignals } from "./signals.ts";

const SETTLE_MS = 60;
const MAX_LOOKS = 40;
const LINES_CLEARED_AT_ONCE = 20;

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

  /** A dialog that it finds is recorded, which makes the task `needs_input`. */
  async look(): Promise<Screen> {
    const screen = readScreen((await this.capture()) ?? "");
    if (screen.kind !== "dialog") return screen;
    updateSignals(this.runtime.folderOf(this.session), (signals) => {
      // Once it is running, a hook has told a dialog's cause better than its title can.
      if (!signals.dialog || !isReady(signals)) signals.dialog = screen.reason;
    });
    return screen;
  }

  /**
   * Readies the composer, and says whether it may be typed into. A draft would be sent along with whatever is pasted,
   * so one of ours is deleted and a person's is set aside for them.
   */
  async clearComposer(): Promise<boolean> {
    let ours = false;
    let stashed = false;
    for (let looks = 0; looks < MAX_LOOKS; looks++) {
      const screen = await this.look();
      if (screen.kind === "dialog") return false;
      if (screen.kind === "composer") {
        if (!screen.draft) return true;
        ours ||= isOurDraft(screen.draft);
        if (ours)
          await this.press(...Array.from({ length: LINES_CLEARED_AT_ONCE }, () => KEYS.clearLine).flat());
        else if (!stashed) await this.press(KEYS.stashDraft);
        stashed = true;
      }
      await Bun.sleep(SETTLE_MS);
    }
    return false;
  }

  press(...keys: string[]): Promise<void> {
    return this.runtime.tmux.sendKeys(this.pane.id, ...keys);
  }

  pasteText(text: string): Promise<void> {
    return this.runtime.tmux.pasteText(this.pane.id, text);
  }

  pasteFile(path: string): Promise<void> {
    return this.runtime.tmux.pasteFile(this.pane.id, path);
  }

  /** In a call of its own: sent along with text, Enter reads as part of that text. */
  submit(): Promise<void> {
    return this.press(KEYS.submit);
  }

  async runCommand(command: string): Promise<boolean> {
    if (!(await this.clearComposer())) return false;
    await this.pasteText(command);
    await this.submit();
    return true;
  }
}
