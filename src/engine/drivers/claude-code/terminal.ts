import { isRunning } from "../../../host/processes/index.ts";
import type { AgentScreen, RunningAgent } from "../driver.ts";
import { isOurDraft } from "./envelope.ts";
import { keysFor } from "./keybindings.ts";
import { KEYS, readScreen, type Screen, SLASH_COMMANDS, scrapeContext } from "./screen.ts";

const SETTLE_MS = 60;
const MAX_LOOKS = 40;
/** The timer beside the spinner changes every second. */
const STILL_MS = 1200;
const LINES_CLEARED_AT_ONCE = 20;
/** One of these is left in the composer by a supervisor that dies between the paste and Enter. */
const OUR_COMMANDS: readonly string[] = Object.values(SLASH_COMMANDS);

/** An agent's terminal. Nothing is typed through it without a look at the screen first. */
export class Terminal {
  constructor(private readonly agent: RunningAgent) {}

  capture(): Promise<string | undefined> {
    return this.agent.tmux.capture(this.agent.pane.id, { colour: true });
  }

  /** A dialog that it finds is recorded, which makes the task `needs_input`. */
  async look(): Promise<Screen> {
    const screen = readScreen((await this.capture()) ?? "");
    if (screen.kind === "dialog") this.agent.noteDialog(screen.reason);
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
    for (let looks = 1; isRunning(this.agent.pane.pid); looks++) {
      const screen = await this.look();
      const isLast = looks === MAX_LOOKS;
      if ((screen.kind === "unknown" || screen.kind === "overlay") && isLast) {
        this.agent.noteDialog("Its terminal is not at Claude Code's prompt, so nothing is typed.");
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
  async pressOneByOne(keys: readonly string[]): Promise<void> {
    for (const key of keys) {
      const before = await this.capture();
      await this.press(key);
      for (let looks = 0; looks < MAX_LOOKS && before === (await this.capture()); looks++) {
        await Bun.sleep(SETTLE_MS / 2);
      }
    }
  }

  press(...keys: string[]): Promise<void> {
    return this.agent.tmux.sendKeys(this.agent.pane.id, ...keys);
  }

  private async pressFor(purpose: "submit" | "stashDraft"): Promise<void> {
    const keys = keysFor(purpose, this.agent.env);
    if (keys) await this.press(...keys);
  }

  pasteText(text: string, thenFile?: string): Promise<void> {
    return this.agent.tmux.pasteText(this.agent.pane.id, text, thenFile);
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

export const screen: AgentScreen = {
  async look(agent) {
    const seen = await new Terminal(agent).look();
    return seen.kind === "composer"
      ? { is: "prompt", working: seen.working, retrying: seen.retrying }
      : { is: "other" };
  },
  async isStill(agent) {
    const terminal = new Terminal(agent);
    const before = await terminal.capture();
    await Bun.sleep(STILL_MS);
    return before === (await terminal.capture());
  },
  pressKeys: (agent, keys) => new Terminal(agent).pressOneByOne(keys),
  async clearInput(agent) {
    await new Terminal(agent).clearComposer();
  },
  contextSize: scrapeContext,
};
