import { join } from "node:path";
import { DRIVER, describeCommands, type Engine, installedDrivers, makeHome } from "../../../engine/index.ts";
import { writeAtomically } from "../../../host/files.ts";
import { type Lock, tryLock } from "../../../host/flock.ts";
import { cosawHome } from "../../../host/folders.ts";
import { identityFallback } from "../../../host/git/commits.ts";
import { Git } from "../../../host/git/git.ts";
import type { Environment } from "../../../host/program.ts";
import { Refusal } from "../../../host/refusal.ts";
import { cosawMcpCommand } from "../../backend/locate.ts";
import { jsonLog, type Log } from "../../log.ts";
import { Connection } from "../connection.ts";
import { readWorkerSettings } from "../settings.ts";
import { openStreams } from "../streams.ts";
import { Clones } from "./clones.ts";
import { Worker } from "./worker.ts";

/** The fleet's secrets, and what would make the engine report to an orchestrator as if its work were local. */
const WORKERS_OWN = /^COSAW_(NATS_\w+|TOKEN|ORCHESTRATOR_URL|REPO)$/;

function claimHome(home: string): Lock {
  makeHome(home);
  const lock = tryLock(join(home, "worker.lock"));
  if (lock) return lock;
  throw new Refusal(
    "conflict",
    `A worker already runs in ${home}. Give that one more COSAW_WORKER_SLOTS, or set another COSAW_HOME.`,
  );
}

/** The engine starts cosaw-mcp as one word, so a run from source needs a script that stands for it. */
function cosawMcpProgram(env: Environment, home: string): string {
  const command = cosawMcpCommand(env);
  const [program] = command;
  if (program && command.length === 1) return program;
  const script = join(home, "cosaw-mcp");
  writeAtomically(script, `#!/bin/sh\nexec ${describeCommands([command])} "$@"\n`, { mode: 0o700 });
  return script;
}

async function engineIn(home: string, env: Environment): Promise<Engine> {
  const inherited = Object.fromEntries(Object.entries(env).filter(([name]) => !WORKERS_OWN.test(name)));
  const identity = await identityFallback(new Git(home, inherited));
  return { env: { ...inherited, ...identity, COSAW_HOME: home, COSAW_MCP_BIN: cosawMcpProgram(env, home) } };
}

/** The first signal starts the drain. The end of its time, or a second signal, hands over what is left. */
function onSignals(drainSeconds: number, log: Log): { draining: AbortSignal; leaving: AbortSignal } {
  const draining = new AbortController();
  const leaving = new AbortController();
  const stop = (signal: NodeJS.Signals): void => {
    log("info", "draining", { signal });
    if (draining.signal.aborted) leaving.abort();
    draining.abort();
    setTimeout(() => leaving.abort(), drainSeconds * 1000);
  };
  process.on("SIGINT", stop).on("SIGTERM", stop);
  return { draining: draining.signal, leaving: leaving.signal };
}

export async function workUntilSignalled(env: Environment): Promise<void> {
  const settings = readWorkerSettings(env);
  const log = jsonLog([settings.password, settings.token].filter((secret) => secret !== undefined));
  const signals = onSignals(settings.drainSeconds, log);
  // A worker that can start no agent would only take work from those that can.
  if (installedDrivers(env).length === 0) DRIVER.installation.locate(env);
  // A home of its own, so that an orchestrator on the same host does not take these workflows for local ones.
  const home = join(cosawHome(env), "worker");
  using _lock = claimHome(home);
  const clones = new Clones(await engineIn(home, env), join(home, "clones"), settings.repoAllow);
  await clones.stopLeftovers();

  await using connection = await Connection.open(settings, `cosaw worker ${settings.name}`, log);
  const streams = await openStreams(connection, settings);
  const worker = new Worker({ settings, home, connection, streams, clones, log, ...signals });
  await worker.join();
  log("info", "working", { worker: worker.id, slots: settings.slots, lease_seconds: streams.leaseMs / 1000 });
  console.log(`Worker ${worker.id} takes up to ${settings.slots} workflows from ${settings.servers.join(", ")}`);
  await worker.work();
  log("info", "drained");
}
