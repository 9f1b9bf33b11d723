import { statSync } from "node:fs";
import { resolve } from "node:path";
import { unlessMissing } from "../../host/files.ts";
import { homeFolder } from "../../host/folders.ts";
import type { Environment } from "../../host/program.ts";
import { Refusal } from "../../host/refusal.ts";
import { timerDelay } from "../../host/timers.ts";
import { expandHome } from "../../knowledge/paths.ts";
import { usesBus } from "../../mix/syntax/lexer.ts";
import { quote } from "../../operation/validate.ts";
import type { CosmixContext } from "../context.ts";
import type { Job } from "./channel.ts";
import { EmbeddedRun } from "./embedded.ts";
import { findInstalledMix, type InstalledMix } from "./installed.ts";
import { checkScriptSize, MEMORY_VARIABLE, MIB, memoryLimitBytes } from "./limits.ts";
import type { MixResult } from "./schema.ts";
import { type Ending, type Launch, type Limit, supervise } from "./supervise.ts";

export interface Execution extends Job {
  cwd?: string;
  timeout?: number;
  /** Lets the script use our standard streams, as a command run from a shell does. */
  attached: boolean;
  signal: AbortSignal;
}

export interface Executed {
  result: MixResult;
  /** For a script that passed a limit: which, and what to do about it. */
  whyStopped?: string;
}

function workingFolder(cwd: string, env: Environment): string {
  const folder = resolve(expandHome(cwd, homeFolder(env)));
  if (unlessMissing(() => statSync(folder))?.isDirectory()) return folder;
  throw new Refusal("not_found", `The cwd ${quote(cwd)} is not a folder. Nothing was run.`);
}

/** The installed `mix` finds the mesh by itself, so it would send past a broker or node chosen for us. */
async function installedMixFor(script: string, { env, local }: CosmixContext): Promise<InstalledMix | undefined> {
  const ownBus = Boolean(env.COSMIX_BUS_URL) || local;
  return ownBus && usesBus(script) ? undefined : findInstalledMix(env);
}

function launchInstalled({ path }: InstalledMix, { script, name, args }: Job): Launch {
  if (name === "-") return { command: [path, "-", ...args], input: script };
  return { command: [path, resolve(name), ...args] };
}

function combined({ stdout, stderr }: Ending): string {
  return (stderr ? `${stdout}\n--- stderr ---\n${stderr}` : stdout) || "(no output)";
}

function explainStop(limit: Limit, { timeout }: Execution, memoryBytes: number): string {
  const reasons: Record<Limit, string> = {
    timeout: `timed out after ${timeout}s. Give it a longer timeout, or less to do`,
    output: "wrote more than the limit of 1 MiB to one stream, and the rest is truncated. Write large output to a file",
    memory: `used more than the limit of ${memoryBytes / MIB} MiB of memory. To allow more, set ${MEMORY_VARIABLE}`,
  };
  return `The script ${reasons[limit]}. It was stopped with its children, and what it had done stays done.`;
}

/** Runs a script in a process of its own. A script that fails is a result; one that cannot start, a refusal. */
export async function executeScript(execution: Execution, context: CosmixContext): Promise<Executed> {
  const { env, bus } = context;
  const { script, name, args, cwd, timeout, attached, signal } = execution;
  checkScriptSize(Buffer.byteLength(script));
  const memoryBytes = memoryLimitBytes(env);
  const folder = cwd ? workingFolder(cwd, env) : undefined;
  const installed = await installedMixFor(script, context);
  const embedded = new EmbeddedRun({ script, name, args }, bus);
  const launch = installed ? launchInstalled(installed, execution) : embedded;
  const timeoutMs = timeout && timerDelay(timeout);
  const ending = await supervise(launch, { cwd: folder, env, attached, timeoutMs, memoryBytes, signal });

  const { stdout, stderr, stopped } = ending;
  const result: MixResult = {
    result: combined(ending),
    stdout,
    stderr,
    // A script may finish in the moment between passing the output cap and being killed for it.
    exit_code: ending.exitCode || (stopped ? 1 : 0),
    engine: installed ? `${installed.version} (${installed.path})` : "embedded",
    stopped,
    error: embedded.failure,
  };
  return { result, whyStopped: stopped && explainStop(stopped, execution, memoryBytes) };
}
