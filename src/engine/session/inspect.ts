import { Refusal } from "../../host/refusal.ts";
import type { Pane } from "../../host/tmux.ts";
import { amend } from "../model/amend.ts";
import { hasFinished, isReady } from "../model/signals.ts";
import { changeSignals, currentSignals } from "./intake.ts";
import { runningAgent } from "./running-agent.ts";
import type { Runtime } from "./runtime.ts";

/** What the engine does with an agent's screen, where its driver has one. */

/**
 * Reads from the screen what no event tells: start-up dialogs, a dialog's closing, API retries and interrupts.
 * Returns whether there was any news.
 */
export async function inspect(runtime: Runtime, session: string, pane: Pane): Promise<boolean> {
  const { screen } = runtime.driverOf(session);
  const before = currentSignals(runtime, session);
  const agent = runningAgent(runtime, session, pane);
  const seen = await screen?.look(agent);
  const looksIdle = seen?.is === "prompt" && !seen.working && !seen.retrying;
  const interrupted = looksIdle && isReady(before) && before.turn !== "stopped" && (await screen?.isStill(agent));

  const after = changeSignals(runtime, session, (signals) => {
    signals.inspected_at = Date.now();
    // If the agent has spoken since the look, it knows better than the screen did.
    if (seen?.is !== "prompt" || signals.active_at !== before.active_at) return signals;
    if (signals.dialog) signals.active_at = Date.now();
    amend(signals, { dialog: undefined, retrying: seen.retrying });
    return interrupted ? amend(signals, { turn: "stopped", claim: undefined, active_at: Date.now() }) : signals;
  });
  return after !== undefined && !Bun.deepEquals(before, { ...after, inspected_at: before.inspected_at });
}

const LONGEST_SETTLING_MS = 600_000;

/**
 * The repo's own hooks run at the end of a turn too, and one of them may yet set the agent going again. No event says
 * that they are through, but the screen does.
 */
export async function hasSettled(
  runtime: Runtime,
  session: string,
  pane: Pane | undefined,
  signal?: AbortSignal,
): Promise<boolean> {
  const began = performance.now();
  while (hasFinished(currentSignals(runtime, session))) {
    signal?.throwIfAborted();
    const seen =
      pane && !pane.dead
        ? await runtime.driverOf(session).screen?.look(runningAgent(runtime, session, pane))
        : undefined;
    const waited = performance.now() - began;
    if (seen?.is !== "prompt" || !seen.working || waited > LONGEST_SETTLING_MS) return true;
    await Bun.sleep(Math.min(500, 10 + waited / 10));
  }
  return false;
}

export async function pressKeys(runtime: Runtime, session: string, pane: Pane, keys: readonly string[]): Promise<void> {
  const { name, screen } = runtime.driverOf(session);
  if (!screen)
    throw new Refusal("conflict", `${name} has no screen, so no key was pressed. Send it a message instead.`);
  await screen.pressKeys(runningAgent(runtime, session, pane), keys);
}
