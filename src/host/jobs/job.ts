import type { Environment } from "../program.ts";

export interface OutputFile {
  file: string;
  append: boolean;
  /** For a file that has to be created. */
  mode: number;
}

export type Input = "null" | "inherit" | { file: string } | { bytes: Uint8Array };
export type Output = "capture" | "inherit" | "null" | OutputFile;

export interface Stage {
  command: readonly string[];
  cwd: string;
  env: Environment;
  /** Only the first stage's counts. */
  stdin: Input;
  /** Only the last stage's counts. */
  stdout: Output;
  stderr: Output | "stdout";
}

/** One program, or several that each read the output of the one before. */
export interface Job {
  stages: readonly Stage[];
  timeoutMs?: number;
  /** The time between SIGTERM and SIGKILL at the deadline. */
  graceMs: number;
  /** For each captured stream. The rest is read and dropped. */
  maxBytes: number;
  /** Whether captured output is also handed over as it comes. */
  echo: boolean;
}

export interface Captured {
  bytes: Uint8Array;
  /** Some was dropped, or the stream was given up before its end. */
  truncated: boolean;
}

export interface StageEnd {
  /** Null if a signal ended the program. */
  code: number | null;
  signal: NodeJS.Signals | null;
  /** It was still running when the job had to end. */
  stopped: boolean;
  durationMs: number;
  stderr: Captured;
}

export interface JobEnd {
  /** Those that were started. */
  stages: StageEnd[];
  stdout: Captured;
  timedOut: boolean;
  durationMs: number;
  /** Why not every stage was started. After `stdio`, none was. */
  failure?: { step: "stdio" | "spawn"; reason: string };
}

export type Echo = (stream: "stdout" | "stderr", bytes: Uint8Array) => void;

export type Request =
  { kind: "run"; jobs: readonly Job[]; atOnce: number } | { kind: "start"; stage: Stage; ownSession: boolean };

export type Reply =
  | { kind: "ready" }
  | { kind: "echo"; stream: "stdout" | "stderr"; bytes: Uint8Array }
  | { kind: "ended"; ends: JobEnd[] }
  | { kind: "started"; pid: number }
  | { kind: "failed"; reason: string };
