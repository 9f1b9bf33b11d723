import { TOOL_PREFIX } from "../engine/contract/commands/command.ts";
import { openSelf } from "../engine/session/intake.ts";
import { wake } from "../engine/store/repo.ts";
import { sessionFolder } from "../engine/store/sessions.ts";
import { patchSignals, readSignals } from "../engine/store/signals.ts";
import { cosawHome } from "../host/folders.ts";
import { serveMcp } from "../operation/mcp.ts";

export async function serve(mode: "mcp" | "agent"): Promise<void> {
  const session = process.env.COSAW_SESSION;
  const self = session ? openSelf(sessionFolder(cosawHome(), session)) : undefined;
  // One that starts after the session has its tools is something that the agent ran, and may come and go.
  if (self && !readSignals(self.folder).tools_listed) patchSignals(self.folder, { server_pid: process.pid });
  const onToolsListed = (): void => {
    if (!self) return;
    patchSignals(self.folder, { tools_listed: true });
    wake(self.store.repo.live);
  };
  const common = { name: "cosaw", toolPrefix: TOOL_PREFIX, onToolsListed };
  // Whatever an .mcp.json asks for, a server that runs inside a task never holds the launch tools.
  if (mode === "agent" || self?.role === "task") {
    const { AGENT_TOOLS } = await import("./agent-tools.ts");
    return serveMcp({ ...common, operations: AGENT_TOOLS, context: self });
  }
  const [{ MAIN_INSTRUCTIONS, MAIN_TOOLS }, { createEngine }, { normalisePhase }] = await Promise.all([
    import("./main-tools.ts"),
    import("./engine.ts"),
    import("../engine/contract/plan.ts"),
  ]);
  return serveMcp({
    ...common,
    instructions: MAIN_INSTRUCTIONS,
    operations: MAIN_TOOLS,
    normalise: normalisePhase,
    context: { ...createEngine(), viaTool: true },
  });
}
