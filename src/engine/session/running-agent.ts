import type { Pane } from "../../host/tmux.ts";
import type { RunningAgent } from "../drivers/driver.ts";
import { isReady } from "../model/signals.ts";
import { changeSignals } from "./intake.ts";
import type { Runtime } from "./runtime.ts";

/** A session's agent, as its driver sees it. */
export function runningAgent(runtime: Runtime, session: string, pane: Pane): RunningAgent {
  function noteDialog(reason: string): void {
    changeSignals(runtime, session, (signals) => {
      if (!signals.dialog) signals.asked_at = Date.now();
      // Once the agent is running, its own event has told a dialog's cause better than the screen can.
      if (!signals.dialog || !isReady(signals)) signals.dialog = reason;
    });
  }
  return { folder: runtime.folderOf(session), env: runtime.env, tmux: runtime.tmux, pane, noteDialog };
}
