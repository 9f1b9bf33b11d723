import { readText, writeAtomically } from "../../../host/files.ts";
import { treeOfCommit } from "../../../host/git/refs.ts";
import { treeOfWorktree } from "../../../host/git/trees.ts";
import { appendLine, readLastLines } from "../../../host/json-lines.ts";
import type { LoggedResult } from "../../../host/logged-command.ts";
import type { GateRun } from "../../contract/shapes.ts";
import type { Commands, Config } from "../../model/config.ts";
import type { Runtime } from "../../session/runtime.ts";
import { runIn } from "../../session/worktree/set-up.ts";
import { now } from "../../store/clock.ts";
import type { WorkflowStore } from "../../store/workflow-store.ts";
import {
  editedFiles,
  endQueueProcesses,
  prepareScratch,
  queueMark,
  type ScratchRequest,
  scratchName,
} from "./scratch.ts";

export const FLAKY_NOTE = "The gate was flaky: it failed, then passed on a rerun.";

export interface GateRequest extends ScratchRequest {
  commands: Commands;
  /** A session's name, `base` or `landing`. */
  subject: string;
}

/** The tracked files that a passing run changed. */
export interface Rewrite {
  files: string[];
  by_setup: string[];
  /** Holds them as they were left. */
  tree: string;
}

export interface GateVerdict {
  passed: boolean;
  flaky: boolean;
  timedOut: boolean;
  output: string;
  rewrite?: Rewrite;
}

/** A warm pass holds for a tree with or without the workflow's own record. A clean one holds for exactly one tree. */
async function gatedContent({ git, store }: Runtime, { commit, clean }: GateRequest): Promise<string | string[]> {
  if (clean) return treeOfCommit(git, commit);
  const entries = await git.fields(["ls-tree", "-z", "--full-tree", commit, ".", ".cosaw/"]);
  return entries.filter((entry) => !entry.endsWith("\t.cosaw") && !entry.endsWith(`\t.cosaw/${store.id}`));
}

async function passPath(runtime: Runtime, request: GateRequest, config: Config): Promise<string> {
  const key = JSON.stringify([await gatedContent(runtime, request), request.commands, config.setup]);
  return runtime.store.localPath("passes", Bun.SHA256.hash(key, "hex"));
}

interface Run extends LoggedResult {
  rewrite?: Rewrite;
}

async function runOnce(runtime: Runtime, request: GateRequest, config: Config): Promise<Run> {
  const { commit, commands, signal } = request;
  const { failure, edited } = await prepareScratch(runtime, request, config);
  if (failure) return failure;
  const name = scratchName(runtime);
  const timeoutSeconds = config.timeouts.gate;
  const result = await runIn(runtime, {
    name,
    purpose: "gate",
    env: queueMark(runtime),
    commands,
    timeoutSeconds,
    signal,
  }).finally(() => endQueueProcesses(runtime));
  const scratch = runtime.git.in(runtime.worktreeOf(name));
  const files = result.ok ? await editedFiles(scratch, commit) : [];
  return files.length > 0
    ? { ...result, rewrite: { files, by_setup: edited, tree: await treeOfWorktree(scratch) } }
    : result;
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
  const cached = readText(passFile);
  if (cached !== undefined) {
    note("cached", "");
    return { ...pass, rewrite: cached ? (JSON.parse(cached) as Rewrite) : undefined };
  }
  const first = await runOnce(runtime, request, config);
  let last = first;
  for (let retry = 0; !last.ok && retry < config.gate_retries; retry++) last = await runOnce(runtime, request, config);
  const flaky = last.ok && !first.ok;
  if (last.ok) writeAtomically(passFile, last.rewrite ? JSON.stringify(last.rewrite) : "", { durable: true });
  if (flaky) note("flaky", first.tail);
  else note(last.ok ? "passed" : "failed", last.tail);
  return { passed: last.ok, flaky, timedOut: last.timedOut, output: last.tail, rewrite: last.rewrite };
}

export function describeRed({ timedOut }: GateVerdict): string {
  return timedOut ? "The gate timed out" : "The gate failed";
}
