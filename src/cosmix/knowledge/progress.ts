import type { Call } from "../../operation/operation.ts";

const INTERVAL_MS = 500;

/** Passes on the first and last step of each stage, and two a second in between. */
export function throttled(call: Call): Call {
  let last = { message: "", done: -1, at: 0 };
  return {
    signal: call.signal,
    progress(message, done = 0, total) {
      const isDue = done !== last.done && (done === total || performance.now() - last.at >= INTERVAL_MS);
      if (message === last.message && !isDue) return;
      last = { message, done, at: performance.now() };
      call.progress(message, done, total);
    },
  };
}

/** MCP wants a call's progress to rise with every report, so each stage counts on from the one before. */
export function rising(call: Call): Call {
  let stage = "";
  let base = 0;
  let reached = 0;
  return throttled({
    signal: call.signal,
    progress(message, done = 0, total) {
      if (message !== stage) [stage, base] = [message, reached];
      if (base + done <= reached) return;
      reached = base + done;
      const counted = total ? `${message} (${done}/${total})` : message;
      call.progress(counted, reached, total ? base + Math.max(done, total) : undefined);
    },
  });
}
