import type { BusMessage, BusOutcome } from "../../mix/host.ts";
import type { ScriptFailure } from "../../mix/report.ts";

/** The hidden first argument that makes cosmix-mcp the runner of one script. */
export const RUNNER_COMMAND = "mix-runner";

/**
 * The runner and its parent exchange lines of JSON on this descriptor, which leaves the standard three
 * to the script. The parent sends a `Job`, then one `Answer` to each `Request`.
 */
export const CHANNEL_FD = 3;

/** Begins the name of the variable that marks one script's processes. */
export const MARKER_PREFIX = "COSMIX_MIX_RUN_";

export interface Job {
  script: string;
  /** The script's file, or `-`. */
  name: string;
  args: readonly string[];
}

export type Request =
  | { kind: "send"; message: BusMessage; timeoutMs?: number }
  | { kind: "emit"; message: BusMessage }
  | { kind: "failed"; failure: ScriptFailure };

/** `refused` is for a message that the Bus cannot carry, which is the script's mistake. */
export type Answer = BusOutcome | { refused: string };
