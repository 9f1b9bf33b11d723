/** The demo's run, with the dashboard open on it. */
import { join } from "node:path";
import { type Demo, openDemo } from "../src/cosaw/demo/demo.ts";
import { start } from "../src/host/program.ts";
import { messageOf } from "../src/host/refusal.ts";
import { cosawMcpCommand } from "../src/orchestrator/backend/locate.ts";
import { ROOT } from "./compile.ts";

/** Slow enough to follow each step in the terminal view. */
const WATCHED_PACE_MS = 2500;
const INTERRUPTED = 130;

const isWatched = process.stdout.isTTY === true;

async function startDashboard({ env, repo }: Demo): Promise<AsyncDisposable & { link: string }> {
  const program = join(ROOT, "src/bin/phase-orchestrator.ts");
  const child = start([process.execPath, "--no-env-file", "--config=/dev/null", program], {
    cwd: repo,
    env: { ...env, COSAW_PORT: "0", COSAW_WORKSPACES: repo, COSAW_MCP_BIN: process.env.COSAW_MCP_BIN },
    stdin: "ignore",
    stdout: "pipe",
    stderr: "pipe",
  });
  const log = child.stderr.text();
  const { value: banner } = await child.stdout.getReader().read();
  const link = new TextDecoder().decode(banner).match(/http\S+\?token=\w+/)?.[0];
  if (!link) throw new Error(`The orchestrator did not start:\n${await log}`);
  return {
    link,
    async [Symbol.asyncDispose]() {
      child.kill();
      await child.exited;
    },
  };
}

function desktopOpener(): string | null {
  if (process.platform === "darwin") return "open";
  return process.env.DISPLAY || process.env.WAYLAND_DISPLAY ? Bun.which("xdg-open") : null;
}

/** Any user can read a process's arguments, so the browser gets an address that gives the link away only once. */
function openInBrowser(link: string): void {
  const opener = desktopOpener();
  if (!opener) return;
  const once = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch(_request, server) {
      void server.stop();
      return Response.redirect(link);
    },
  });
  // In a group of its own, so that Ctrl-C here does not close the browser.
  start([opener, once.url.href], { detached: true, stdin: "ignore", stdout: "ignore", stderr: "ignore" });
}

async function main(): Promise<number> {
  const stopped = new Promise<undefined>((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => resolve(undefined));
  });
  await using demo = await openDemo({
    paceMs: isWatched ? WATCHED_PACE_MS : 0,
    program: cosawMcpCommand(process.env),
  });
  await using dashboard = await startDashboard(demo);
  process.stderr.write(`Watch it on the dashboard: ${dashboard.link}\n\n`);
  if (isWatched) openInBrowser(dashboard.link);

  const workflow = await Promise.race([stopped, demo.run()]);
  if (!workflow) return INTERRUPTED;
  if (isWatched) {
    console.log(`The workflow is ${workflow.status}. Look round: ${dashboard.link}`);
    console.log("Press Ctrl-C to stop the dashboard and delete the demo's folder.");
    await stopped;
  } else console.log(JSON.stringify(workflow, null, 2));
  return workflow.status === "merged" ? 0 : 1;
}

try {
  process.exit(await main());
} catch (error) {
  console.error(messageOf(error));
  process.exit(1);
}
