import {
  CONFINED,
  readSessionEntry,
  relayTools,
  SessionOutbox,
  serverLockOf,
  sessionFolder,
} from "../engine/agent-side.ts";
import { TOOL_PREFIX } from "../engine/contract/commands/command.ts";
import { holdForGood } from "../host/flock.ts";
import { cosawHome } from "../host/folders.ts";
import { serveMcp } from "../operation/mcp.ts";

export async function serve(mode: "mcp" | "agent" | "mcp-for-sandbox"): Promise<void> {
  const session = process.env.COSAW_SESSION;
  const folder = session && sessionFolder(cosawHome(), session);
  const entry = folder ? readSessionEntry(folder) : undefined;
  const role = entry?.role === "own" ? undefined : entry?.role;
  const sandbox = process.env[CONFINED];
  if (sandbox && role === "main" && mode === "mcp") return relayTools(sandbox);
  if (sandbox && folder) holdForGood(serverLockOf(folder));
  const outbox = folder && role ? new SessionOutbox(folder) : undefined;
  outbox?.write({ type: "server_started", pid: process.pid });
  const onToolsListed = (): void => outbox?.write({ type: "tools_listed" });
  const common = { name: "cosaw", toolPrefix: TOOL_PREFIX, onToolsListed };
  // Whatever a repo's MCP config asks for, only the server of a main session holds the launch tools.
  if (mode === "agent" || (role && role !== "main")) {
    const { toolsFor } = await import("./agent-tools.ts");
    return serveMcp({ ...common, operations: toolsFor(role ?? "task"), context: outbox });
  }
  const [tools, { createEngine }, { normalisePhase }] = await Promise.all([
    import("./main-tools.ts"),
    import("./engine.ts"),
    import("../engine/contract/plan.ts"),
  ]);
  return serveMcp({
    ...common,
    instructions: role ? tools.PLANNER_INSTRUCTIONS : tools.MAIN_INSTRUCTIONS,
    operations: sandbox ? tools.CONFINED_PLANNER_TOOLS : role ? tools.PLANNER_TOOLS : tools.MAIN_TOOLS,
    surface: tools.MAIN_SURFACE,
    normalise: normalisePhase,
    context: { ...createEngine(), viaTool: true },
  });
}
