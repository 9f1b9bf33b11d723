import type { Pane } from "../../host/tmux.ts";
import { amend } from "../model/amend.ts";
import { hasFinished, isReady } from "../model/signals.ts";
import { readSignals, updateSignals } from "../store/signals.ts";
import type { Runtime } from "./runtime.ts";
import { Terminal } from "./terminal.ts";

/** Longer than a frame of the spinner and a tick of its timer. */
const STILLNESS_MS = 1200;

async function isStill(terminal: Terminal): Promise<boolean> {
  const before = await terminal.capture();
  await Bun.sleep(STILLNESS_MS);
  return before === (await terminal.capture());
}

/**
 * Reads from the screen what no hook tells: start-up dialogs, a dialog's closing, API retries and interrupts.
 * Returns whether there was any news.
 */
export async function inspect(runtime: Runtime, session: string, pane: Pane): Promise<boolean> {
  const folder = runtime.folderOf(session);
  const before = readSignals(folder);
  const terminal = new Terminal(runtime, session, pane);
  const screen = await terminal.look();
  const looksIdle = screen.kind === "composer" && !screen.working && !screen.retrying;
  const interrupted = looksIdle && isReady(before) && before.turn !== "stopped" && (await isStill(terminal));

  updateSignals(folder, (signals) => {
    signals.inspected_at = Date.now();
    // If a hook has spoken since the look, it knows better than the screen did.
    if (screen.kind !== "composer" || signals.active_at !== before.active_at) return;
    if (signals.dialog) signals.active_at = Date.now();
    amend(signals, { dialog: undefined, retrying: screen.retrying });
    if (interrupted) amend(signals, { turn: "stopped", claim: undefined, active_at: Date.now() });
  });
  return !Bun.deepEquals(before, { ...readSignals(folder), inspected_at: before.inspected_at });
}

/** Claude Code's own limit on a hook. */
const STOP_HOOKS_MS = 600_000;

/**
 * The repo's own Stop hooks run beside ours, and one of them may yet set the agent going again. No event says that
 * they are through, but the screen does.
 */
export async function hasSettled(
  runtime: Runtime,
  session: string,
  pane: Pane | undefined,
  signal?: AbortSignal,
): Promise<boolean> {
  const began = performance.now();
  while (hasFinished(readSignals(runtime.folderOf(session)))) {
    signal?.throwIfAborted();
    const screen = pane && !pane.dead ? await new Terminal(runtime, session, pane).look() : undefined;
    const waited = performance.now() - began;
    if (screen?.kind !== "composer" || !screen.working || waited > STOP_HOOKS_MS) return true;
    await Bun.sleep(Math.min(500, 10 + waited / 10));
  }
  return false;
}
