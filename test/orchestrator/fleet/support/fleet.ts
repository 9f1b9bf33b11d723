import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hasEnded } from "../../../../src/engine/contract/statuses.ts";
import { readText } from "../../../../src/host/files.ts";
import { start } from "../../../../src/host/program.ts";
import { fakeAgent } from "../../../support/fake-agent.ts";
import { createSandbox, type SandboxOptions } from "../../../support/sandbox.ts";
import { scratchFolder } from "../../../support/scratch.ts";
import { until } from "../../../support/until.ts";
import { serveApi } from "../../support/api.ts";
import { ORCHESTRATOR } from "../../support/process.ts";
import { startNats } from "./nats.ts";

interface FleetOptions extends Pick<SandboxOptions, "config" | "files"> {
  /** Longer than any test, unless it is given: a busy host can make a worker miss a short lease. */
  leaseSeconds?: number;
}

/** For a test that waits for a lease to run out. */
export const SHORT_LEASE = { leaseSeconds: 2 };

/** Marks in a folder, through which a test and the agents of every worker wait for each other. */
function createSignals() {
  const folder = scratchFolder("signals");
  const path = (name: string) => join(folder, name);
  const lines = (name: string) => (readText(path(name)) ?? "").split("\n").filter(Boolean);
  return {
    lines,
    /** A shell line that notes which worker ran it. */
    note: (name: string) => `echo $COSAW_WORKER_NAME >> ${path(name)}`,
    /** A shell line that waits for `open`. */
    wait: (name: string) => `until [ -e ${path(name)} ]; do sleep 0.1; done`,
    open: (name: string) => writeFileSync(path(name), ""),
    noted: (name: string, times = 1) => until(`${name} to be noted`, () => lines(name).length >= times),
  };
}

/** A worker as a process of its own, with its own home and tmux socket. */
async function startWorker(name: string, env: object, options: SandboxOptions) {
  const box = await createSandbox({
    claude: fakeAgent(),
    ...options,
    env: { ...env, COSAW_WORKER_NAME: name },
  });
  const logFile = join(box.home, "worker.log");
  const log = () => (existsSync(logFile) ? readFileSync(logFile, "utf8") : "");
  const logs = (event: string) =>
    until(`${name} to log ${event}`, () => {
      const hasExited = worker.process.exitCode !== null;
      if (log().includes(`"event":"${event}"`)) return true;
      if (hasExited) throw new Error(`${name} has exited: ${log()}`);
    });
  const spawn = () => {
    writeFileSync(logFile, "");
    const stderr = Bun.file(logFile);
    return start([...ORCHESTRATOR, "worker"], { cwd: "/", env: box.env, stdout: "ignore", stderr });
  };
  const worker = {
    box,
    log,
    logs,
    process: spawn(),
    async restart() {
      worker.process = spawn();
      await logs("working");
    },
    /** As if its host had lost power. */
    async crash() {
      worker.process.kill("SIGKILL");
      await worker.process.exited;
      await box[Symbol.asyncDispose]();
    },
    agents: async () => (await box.tmux.listPanes()).filter(({ session }) => /^(phase|main)-/.test(session)),
  };
  await logs("working");
  return worker;
}

/** NATS, a bare remote that refuses forced pushes, a developer's clone of it, and an orchestrator. */
export async function createFleet({ leaseSeconds = 600, ...repo }: FleetOptions = {}) {
  const stack = new AsyncDisposableStack();
  const nats = stack.use(await startNats());
  const config = { knowledge: false, gate: ["true"], ...repo.config };
  const developer = stack.use(await createSandbox({ claude: "none", trusted: false, ...repo, config }));
  const remotes = scratchFolder("remotes");
  const remote = join(remotes, "app.git");
  const settings = ["receive.denyNonFastForwards=true", "core.logAllRefUpdates=true"];
  await developer.git("clone", "-q", "--bare", ...settings.flatMap((each) => ["-c", each]), ".", remote);
  const git = (...args: string[]) => developer.gitIn(remote, ...args);
  const env = { COSAW_NATS_URL: nats.url, COSAW_LEASE_SECONDS: String(leaseSeconds) };
  const orchestratorEnv = {
    ...env,
    COSAW_HOME: scratchFolder("orchestrator"),
    COSAW_MCP_BIN: developer.binary,
  };

  const fleet = {
    nats,
    developer,
    remote,
    /** Runs git in the remote. */
    git,
    signals: createSignals(),
    api: await serveApi(orchestratorEnv),
    stopOrchestrator: () => fleet.api[Symbol.asyncDispose](),
    async startOrchestrator() {
      fleet.api = await serveApi(orchestratorEnv);
    },
    async worker(name: string, more: object = {}, options: SandboxOptions = {}) {
      const worker = await startWorker(name, { ...env, COSAW_REPO_ALLOW: remotes, ...more }, options);
      stack.defer(worker.crash);
      return worker;
    },
    /** Submits phases that run one after another. Each is its slug, and the shell lines that its agent runs. */
    async submit(phases: Record<string, string[]>, more: object = {}): Promise<string> {
      const plan = Object.entries(phases).map(([slug, lines], index) => ({
        phase: String(index + 1),
        slug,
        brief: ["Do this.", ...lines.map((line) => (/^[A-Z]+(:|$)/.test(line) ? line : `RUN: ${line}`))].join("\n"),
        after: index > 0 ? [String(index)] : [],
      }));
      const request = { repo_url: remote, purpose: "A test plan", phases: plan, ...more };
      const { status, body } = await fleet.api.post("/api/workflows", request);
      if (status !== 202) throw new Error(JSON.stringify(body));
      return body.id;
    },
    /** Waits on the list, which has only what travelled over NATS unasked. */
    async becomes(id: string, test: (workflow) => unknown) {
      let last: unknown;
      const probe = () => {
        last = fleet.api.orchestrator.mirror.findWorkflow(id);
        return last && test(last) ? last : undefined;
      };
      return until(id, probe).catch(() => Promise.reject(new Error(`It stayed at ${JSON.stringify(last)}`)));
    },
    ended: (id: string) => fleet.becomes(id, ({ status }) => hasEnded(status)),
    /** How many pushes have moved the remote's main. */
    landings: async () => (await git("reflog", "main")).split("\n").filter((line) => /: push/.test(line)).length,
    async developerPushes(files: Record<string, string>) {
      await developer.git("pull", "-q", "--ff-only", remote, "main");
      await developer.commit(files, "Work meanwhile");
      await developer.git("push", "-q", remote, "main");
    },
    [Symbol.asyncDispose]: () => stack.disposeAsync(),
  };
  stack.defer(fleet.stopOrchestrator);
  return fleet;
}
