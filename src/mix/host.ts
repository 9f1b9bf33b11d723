import type { Environment } from "../host/program.ts";

export type Stream = "stdout" | "stderr";

export interface BusMessage {
  to: string;
  command: string;
  headers?: Record<string, string>;
  body?: string;
}

/** The `$rc` of a `send` that got no answer. */
export const UNDELIVERED = { transport: -1, timeout: -2, no_broker: -3 } as const;

export interface BusOutcome {
  rc: number;
  /** The reply as JSON values, or the reason for a failure. */
  result: unknown;
}

/** All that a script needs of the Bus. Both calls block, and neither throws for a failed delivery. */
export interface ScriptBus {
  send(message: BusMessage, timeoutMs?: number): BusOutcome;
  emit(message: BusMessage): void;
}

/** The world that one script runs in. */
export interface ScriptHost {
  /** `$0`. */
  name: string;
  args: readonly string[];
  /** `chdir` changes only the script's own. */
  cwd: string;
  /** Copied: `export` changes only the script's own. */
  env: Environment;
  /** What a program gets even with `clear_env`, since it is how the script's processes are found and ended. */
  markers: Environment;
  bus: ScriptBus;
  write(stream: Stream, text: string): void;
  /** Throws the system's error, which `write` keeps from the script. */
  writeBytes(stream: Stream, bytes: Uint8Array): void;
  /** Fills some of the buffer from standard input, and says how much. Zero is the end. */
  read(buffer: Uint8Array): number;
}
