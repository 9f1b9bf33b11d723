import { messageOf } from "../host/refusal.ts";
import type { Log } from "./log.ts";

/**
 * Runs background work now and then on a period, never two runs at once, until disposed. A failure is
 * logged when it first appears, not on every run.
 */
export function repeat(name: string, periodMs: number, log: Log, work: () => unknown): Disposable {
  let busy = false;
  let stopped = false;
  let lastFailure: string | undefined;
  const tick = async (): Promise<void> => {
    if (busy) return;
    busy = true;
    try {
      await work();
      lastFailure = undefined;
    } catch (error) {
      const message = messageOf(error);
      if (!stopped && message !== lastFailure) log("warn", `${name}_failed`, { message });
      lastFailure = message;
    }
    busy = false;
  };
  const timer = setInterval(tick, periodMs);
  void tick();
  return {
    [Symbol.dispose]() {
      stopped = true;
      clearInterval(timer);
    },
  };
}
