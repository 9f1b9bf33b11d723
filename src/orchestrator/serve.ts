import { rmSync } from "node:fs";
import { join } from "node:path";
import { type OrchestratorAddress, sharedFiles } from "../engine/contract/home.ts";
import { readJsonIfWhole, writeJson } from "../host/files.ts";
import { type Lock, tryLock } from "../host/flock.ts";
import type { Environment } from "../host/program.ts";
import { messageOf, Refusal } from "../host/refusal.ts";
import { SignIn } from "./dashboard/sign-in.ts";
import { createApp } from "./http/app.ts";
import { jsonLog, type Log } from "./log.ts";
import { createOrchestrator, type Orchestrator } from "./orchestrator.ts";
import { readSettings, type Settings } from "./settings.ts";

export interface Serving extends AsyncDisposable {
  url: string;
  orchestrator: Orchestrator;
}

function claimHome(home: string): Lock {
  const lock = tryLock(join(home, "orchestrator.lock"));
  if (lock) return lock;
  const url = readJsonIfWhole<OrchestratorAddress>(sharedFiles(home).orchestrator)?.url;
  throw new Refusal(
    "conflict",
    `An orchestrator already serves ${home}${url ? `, at ${url}` : ""}. Use that one, or set another COSAW_HOME.`,
  );
}

/** The address at which a program on this host reaches the server. */
function localUrl(host: string, port: number | undefined): string {
  if (host === "0.0.0.0" || host === "::") return `http://127.0.0.1:${port}`;
  return `http://${host.includes(":") ? `[${host}]` : host}:${port}`;
}

function listen(orchestrator: Orchestrator): Bun.Server<unknown> {
  const { host, port } = orchestrator.settings;
  const app = createApp(orchestrator);
  try {
    // Elysia shares ports by default, which would split requests between two servers without a word.
    return app.listen({ hostname: host, port, reusePort: false }).server as Bun.Server<unknown>;
  } catch (error) {
    throw new Refusal(
      "unavailable",
      `Cannot listen on ${host}, port ${port}: ${messageOf(error)} Set COSAW_PORT or COSAW_HOST to a free address.`,
    );
  }
}

/** Opens the record, listens, tells the engine where to report, and starts catching up with it. */
export async function startServing(settings: Settings, log: Log): Promise<Serving> {
  await using stack = new AsyncDisposableStack();
  stack.use(claimHome(settings.home));
  const orchestrator = stack.use(createOrchestrator(settings, log));
  if (settings.env.COSAW_NATS_URL) {
    const { Fleet } = await import("./fleet/fleet.ts");
    orchestrator.backends.fleet = new Fleet(orchestrator);
  }
  const server = listen(orchestrator);
  stack.defer(() => void server.stop(true));

  const url = localUrl(settings.host, server.port);
  const addressFile = sharedFiles(settings.home).orchestrator;
  writeJson(addressFile, { url } satisfies OrchestratorAddress);
  stack.defer(() => rmSync(addressFile, { force: true }));

  orchestrator.start();
  log("info", "listening", { url, backend: settings.backend });
  const running = stack.move();
  return { url, orchestrator, [Symbol.asyncDispose]: () => running.disposeAsync() };
}

export async function serveUntilSignalled(env: Environment): Promise<void> {
  const signalled = new Promise((resolve) => process.once("SIGINT", resolve).once("SIGTERM", resolve));
  const settings = readSettings(env);
  const log = jsonLog([settings.token, settings.engineToken]);
  await using serving = await startServing(settings, log);
  const token = env.COSAW_TOKEN ? "COSAW_TOKEN" : sharedFiles(settings.home).token;
  const link = new SignIn(settings.token).link(serving.url);
  console.log(
    `phase-orchestrator is at ${serving.url}\nIts bearer token is in ${token}\nSign in to the dashboard: ${link}`,
  );
  log("info", "stopping", { signal: await signalled });
}
