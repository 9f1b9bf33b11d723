import { existsSync } from "node:fs";
import { writeAtomically } from "../../host/files.ts";
import { appendLine, readLastLines } from "../../host/json-lines.ts";
import type { LoggedResult } from "../../host/logged-command.ts";
import type { Commands, Config } from "../config/config.ts";
import type { GateRun } from "../contract/shapes.ts";
import type { Runtime } from "../runtime.ts";
import { now } from "../store/record.ts";
import type { WorkflowStore } from "../store/workflow-store.ts";
import { runIn } from "../worktree/furnish.ts";
import { endQueueProcesses, prepareScratch, queueMark, scratchName } from "./scratch.ts";

export const FLAKY_NOTE = "The gate was flaky: it failed, then passed on a rerun.";

export interface GateRequest {
  commit: string;
  commands: Commands;
  /** A session's name, `base` or `landing`. */
  subject: string;
  signal?: AbortSignal;
}

export interface GateVerdict {
  passed: boolean;
  flaky: boolean;
  timedOut: boolean;
  output: string;
}

/** Named by the tree and the commands. The workflow's own record is left out, or landing would always gate again. */
async function passPath({ git, store }: Runtime, { commit, commands }: GateRequest, config: Config): Promise<string> {
  const entries = await git.fields(["ls-tree", "-z", "--full-tree", commit, ".", ".cosaw/"]);
  const gated = entries.filter((entry) => !entry.endsWith("\t.cosaw") && !entry.endsWith(`\t.cosaw/${store.id}`));
  return store.localPath("passes", Bun.SHA256.hash(JSON.stringify([gated, commands, config.setup]), "hex"));
}

async function runOnce(
  runtime: Runtime,
  { commit, commands, signal }: GateRequest,
  config: Config,
): Promise<LoggedResult> {
  const setupFailure = await prepareScratch(runtime, commit, config, signal);
  if (setupFailure) return setupFailure;
  try {
    return await runIn(runtime, {
      name: scratchName(runtime),
      purpose: "gate",
      env: queueMark(runtime),
      commands,
      timeoutSeconds: config.timeouts.gate,
      signal,
    });
  } finally {
    await endQueueProcesses(runtime);
  }
}

export function readGateRuns(store: WorkflowStore, limit: number): GateRun[] {
  return readLastLines(store.localPath("gates.jsonl"), limit);
}

/** Runs a gate on a commit in the scratch worktree, with the configured retries. No commands is a pass. */
export async function runGate(runtime: Runtime, request: GateRequest): Promise<GateVerdict> {
  const { store } = runtime;
  const { commands, subject } = request;
  const pass: GateVerdict = { passed: true, flaky: false, timedOut: false, output: "" };
  if (commands.length === 0) return pass;
  const { config } = store.read();
  const began = performance.now();
  const note = (result: GateRun["result"], output: string): void => {
    const seconds = Math.round(performance.now() - began) / 1000;
    appendLine(store.localPath("gates.jsonl"), {
      at: now(),
      subject,
      result,
      seconds,
      output,
    } satisfies GateRun);
    store.log({ type: "gate", session: subject, status: result, detail: request.commit });
  };

  const passFile = await passPath(runtime, request, config);
  if (existsSync(passFile)) {
    note("cached", "");
    return pass;
  }
  const first = await runOnce(runtime, request, config);
  let last = first;
  for (let retry = 0; !last.ok && retry < config.gate_retries; retry++) last = await runOnce(runtime, request, config);
  const flaky = last.ok && !first.ok;
  if (last.ok) writeAtomically(passFile, "");
  if (flaky) note("flaky", first.tail);
  else note(last.ok ? "passed" : "failed", last.tail);
  return { passed: last.ok, flaky, timedOut: last.timedOut, output: last.tail };
}

export function describeRed({ timedOut }: GateVerdict): string {
  return timedOut ? "The gate timed out" : "The gate failed";
}
