/** The resident memory that COSAW adds to real Claude Code agents that have worked and are waiting. Needs Linux. */
import { readProcess } from "../../src/host/processes/proc.ts";
import { benchmark, compare, median } from "../support/measure.ts";
import { bash, cosawTool, createSandbox, say } from "../support/sandbox.ts";

/** As many as run at once by default. */
const AGENTS = 4;
/** Long enough for Claude Code to give back what it needed only to start. */
const SETTLE_MS = 10_000;

const megabytes = (pids) => pids.reduce((sum, pid) => sum + (readProcess(pid)?.rssBytes ?? 0), 0) / 2 ** 20;

await benchmark(async () => {
  const steps = [bash("ls"), cosawTool("report_status", { message: "Looked" }), say("Waiting.")];
  await using box = await createSandbox({ scenes: [{ cue: "Look around.", steps }] });
  const agents = [];
  for (let phase = 1; phase <= AGENTS; phase++) {
    const { session } = await box.cosaw("task-launch", box.repo, String(phase), "look", "Look around.");
    agents.push((await box.taskBecomes(session, "idle")).pid);
  }
  await Bun.sleep(SETTLE_MS);

  const others = (await box.processes()).filter((pid) => !agents.includes(pid));
  const servers = others.filter((pid) => agents.includes(readProcess(pid)?.parent));
  if (servers.length !== AGENTS) throw new Error(`${AGENTS} agents have ${servers.length} child processes.`);
  const claude = median(agents.map((pid) => megabytes([pid])));
  compare("an agent's MCP server, against its Claude Code", megabytes(servers) / AGENTS, claude, 0.3, "MB");
  compare(`with 1/${AGENTS} of the supervisor and tmux`, megabytes(others) / AGENTS, claude, 0.3, "MB");
});
