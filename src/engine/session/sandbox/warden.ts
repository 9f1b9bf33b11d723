import { once } from "node:events";
import { rmSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { basename } from "node:path";
import { isHeld } from "../../../host/flock.ts";
import { type Environment, ownCommand, runAsWrapper, start } from "../../../host/program.ts";
import { allows } from "../../../host/sandbox/addresses.ts";
import { describeRefusedHost } from "../../contract/sandbox.ts";
import { readerLockOf } from "../../store/outbox.ts";
import { environmentOf } from "../../store/owner.ts";
import { noteRefusedHost } from "../../store/refused-hosts.ts";
import { repoAt } from "../../store/repo.ts";
import { WorkflowStore } from "../../store/workflow-store.ts";
import { MARK } from "../mark.ts";
import { CONFINED } from "./inside-paths.ts";

/** A warden is a sandbox's parent, and so lives exactly as long. It serves the sockets through which that reaches out. */

export interface Orders {
  /** Names its sockets. Several sandboxes can share a checkout. */
  id: string;
  sockets: string;
  rules: string[];
  repo: { root: string; git_dir: string; home: string };
  workflowId?: string;
  /** The checkout. */
  path: string;
  session?: { folder: string; plans: boolean; unremarkable: string[] };
}

const SUPERVISOR_CHECK_MS = 5000;

async function serve(name: string, take: (client: Socket) => void): Promise<Disposable> {
  await once(createServer({ allowHalfOpen: true }, take).listen(name), "listening");
  return { [Symbol.dispose]: () => rmSync(name, { force: true }) };
}

function proxyFor({ rules, path, session }: Orders, store: WorkflowStore | undefined): (client: Socket) => void {
  const told = new Set<string>();
  function onRefusal(rule: string): string {
    const words = describeRefusedHost(rule);
    if (told.has(rule) || allows(session?.unremarkable ?? [], { host: rule, port: 443 })) return words;
    told.add(rule);
    if (store?.exists()) noteRefusedHost(store, basename(path), rule);
    // Most clients show only the status. An agent's terminal is not ours to write to.
    if (!session) process.stderr.write(`[${words}]\n`);
    return words;
  }
  // Many commands never connect, and need not wait for the library to load.
  let proxy: Promise<(client: Socket) => void> | undefined;
  return (client) => {
    client.on("error", () => client.destroy());
    proxy ??= import("../../../host/sandbox/proxy.ts").then(({ createProxy }) =>
      createProxy({ rules, env: process.env, onRefusal }),
    );
    void proxy.then((take) => take(client));
  };
}

/** A main session's tools need the record, so their server runs out here, and knows to keep to its workflow. */
function serveTools(client: Socket, { id, repo, session }: Orders, store: WorkflowStore): void {
  const env: Environment = {
    ...environmentOf(store),
    COSAW_SESSION: basename(session?.folder ?? ""),
    COSAW_HOME: repo.home,
    COSAW_REPO: repo.root,
    [MARK]: process.env[MARK],
    [CONFINED]: id,
  };
  const server = start([...ownCommand(), "mcp-for-sandbox"], {
    cwd: "/",
    env,
    stdin: "pipe",
    stdout: "pipe",
    stderr: "ignore",
  });
  client.on("error", () => client.destroy());
  client.on("data", (bytes) => server.exitCode === null && server.stdin.write(bytes) && server.stdin.flush());
  client.on("end", () => server.stdin.end()).on("close", () => server.kill());
  void server.stdout
    .pipeTo(new WritableStream({ write: (bytes) => void client.write(bytes) }))
    .finally(() => client.end());
}

/** Runs the sandbox to its end, and returns its exit status. `callSupervisor` does what a confined hook cannot. */
export async function runWarden(
  orders: Orders,
  sandbox: readonly string[],
  callSupervisor: (folder: string, env: Environment | undefined) => void,
): Promise<number> {
  const { id, repo, workflowId, session } = orders;
  const store = workflowId ? new WorkflowStore(repoAt(repo, { COSAW_HOME: repo.home }), workflowId) : undefined;
  // A socket's path may have only about a hundred bytes.
  process.chdir(orders.sockets);
  using _proxy = await serve(`${id}.proxy`, proxyFor(orders, store));
  using _tools =
    session?.plans && store ? await serve(`${id}.tools`, (client) => serveTools(client, orders, store)) : undefined;
  if (session && store) {
    const check = () => isHeld(readerLockOf(session.folder)) || callSupervisor(session.folder, environmentOf(store));
    setInterval(check, SUPERVISOR_CHECK_MS).unref();
  }
  return await runAsWrapper(sandbox, process.env);
}
