import { rmSync } from "node:fs";
import { readText, writeAtomically } from "../../../host/files.ts";
import { treeOfCommit } from "../../../host/git/refs.ts";
import { treeOfWorktree } from "../../../host/git/trees.ts";
import type { LoggedResult } from "../../../host/logged-command.ts";
import type { GateRun } from "../../contract/shapes.ts";
import { type Commands, type Config, describeCommands } from "../../model/config.ts";
import type { Runtime } from "../../session/runtime.ts";
import { logOf, runIn } from "../../session/worktree/set-up.ts";
import { now } from "../../store/clock.ts";
import { awaitRoomForGate } from "../../store/gate-room.ts";
import { excerptOf } from "./excerpt.ts";
import { keepRedLog, noteGateRun, redLogPath } from "./gate-runs.ts";
import { memoryOf } from "./memory.ts";
import {
  editedFiles,
  endQueueProcesses,
  prepareScratch,
  queueMark,
  type ScratchRequest,
  scratchName,
} from "./scratch.ts";
import { RunUnderWay } from "./under-way.ts";

export const FLAKY_NOTE = "The gate was flaky: it failed, then passed on a rerun.";

const PLAIN_PASS: GateVerdict = { passed: true, flaky: false, timedOut: false, output: "" };

export interface GateRequest extends ScratchRequest {
  commands: Commands;
  /** A session's name, `batch`, `base` or `landing`. */
  subject: string;
  /** A failure is expected, and is not worth a retry. */
  once?: boolean;
  /** No task goes back for this verdict alone, so an earlier red run on the same tree may stand for it. */
  trustsRed?: boolean;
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
  setupFailed?: boolean;
  code?: number;
  /** Without any wait for another gate. */
  seconds?: number;
  /** For a red run: its failures, its end, and where the rest is. */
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

interface Attempt extends LoggedResult {
  setupFailed?: boolean;
  rewrite?: Rewrite;
}

async function runOnce(runtime: Runtime, request: GateRequest, config: Config, run: RunUnderWay): Promise<Attempt> {
  const { commit, commands, signal } = request;
  const { failure, edited } = await prepareScratch(runtime, request, config);
  if (failure) return { ...failure, setupFailed: true };
  const name = scratchName(runtime);
  const timeoutSeconds = config.timeouts.gate;
  using _room = await awaitRoomForGate(runtime.store.repo, config, signal, () => run.wait());
  const result = await runIn(runtime, {
    name,
    purpose: "gate",
    env: queueMark(runtime),
    commands,
    timeoutSeconds,
    signal,
  }).finally(() => endQueueProcesses(runtime));
  const scratch = runtime.checkoutOf(name).git;
  const files = result.ok && !request.isCheck ? await editedFiles(scratch, commit) : [];
  return files.length > 0
    ? { ...result, rewrite: { files, by_setup: edited, tree: await scratch.share(await treeOfWorktree(scratch)) } }
    : result;
}

function describeFailure(runtime: Runtime, { setupFailed, tail }: Attempt): Pick<GateRun, "output" | "log"> {
  const whole = readText(logOf(runtime, scratchName(runtime), setupFailed ? "setup" : "gate")) ?? tail;
  const log = keepRedLog(runtime.store, runtime.lane, whole);
  return { output: `${excerptOf(whole)}\n[The full log: ${redLogPath(runtime.store, log)}]`, log };
}

/** Runs a gate on a commit in the scratch worktree, with the configured retries. No commands is a pass. */
export async function runGate(runtime: Runtime, request: GateRequest): Promise<GateVerdict> {
  const { store } = runtime;
  const { commands, isCheck } = request;
  const subject = isCheck ? `${request.subject}, check ${describeCommands(commands)}` : request.subject;
  if (commands.length === 0) return PLAIN_PASS;
  const { config, iteration } = store.read();
  const note = (result: GateRun["result"], seconds: number, output: string, log?: string): void => {
    noteGateRun(store, { at: now(), subject, result, seconds, output, log, iteration });
    store.log({ type: isCheck ? "check" : "gate", session: request.subject, status: result, detail: request.commit });
  };

  const passFile = await passPath(runtime, request, config);
  const cached = readText(passFile);
  if (cached !== undefined) {
    note("cached", 0, "");
    return { ...PLAIN_PASS, rewrite: cached ? (JSON.parse(cached) as Rewrite) : undefined };
  }
  const { reds } = memoryOf(runtime);
  const earlier = reds.get(passFile);
  if (earlier && request.trustsRed) return earlier;
  using run = new RunUnderWay(store, runtime.lane, { subject, iteration });
  const first = await runOnce(runtime, request, config, run);
  let last = first;
  const retries = request.once ? 0 : config.gate_retries;
  for (let retry = 0; !last.ok && retry < retries; retry++) last = await runOnce(runtime, request, config, run);
  const flaky = last.ok && (!first.ok || earlier !== undefined);
  if (last.ok) writeAtomically(passFile, last.rewrite ? JSON.stringify(last.rewrite) : "", { durable: true });
  const { output, log } = last.ok ? { output: last.tail, log: undefined } : describeFailure(runtime, last);
  if (flaky) note("flaky", run.seconds, first.ok ? (earlier?.output ?? "") : first.tail);
  else note(last.ok ? "passed" : "failed", run.seconds, output, log);
  const { ok: passed, timedOut, setupFailed, code, rewrite } = last;
  const verdict = { passed, flaky, timedOut, setupFailed, code, seconds: run.seconds, output, rewrite };
  if (!passed && request.trustsRed) reds.set(passFile, verdict);
  else reds.delete(passFile);
  return verdict;
}

export async function forgetPass(runtime: Runtime, request: GateRequest): Promise<void> {
  rmSync(await passPath(runtime, request, runtime.store.read().config), { force: true });
}

export function describeRed({ timedOut }: GateVerdict): string {
  return timedOut ? "The gate timed out" : "The gate failed";
}
