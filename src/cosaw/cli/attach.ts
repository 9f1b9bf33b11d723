import { runtimeOfSession, type SessionAddress } from "../../engine/commands/workflow/locate.ts";
import { findPane } from "../../engine/session/observe.ts";
import type { Engine } from "../../engine/session/runtime.ts";
import { runInteractively } from "../../host/program.ts";
import { Refusal } from "../../host/refusal.ts";

/** Off a terminal there is nothing to attach, so it gives the command instead. */
export async function attach(address: SessionAddress, engine: Engine): Promise<{ command: string[] } | undefined> {
  const runtime = await runtimeOfSession(engine, address);
  const pane = await findPane(runtime, address.session);
  if (!pane) {
    throw new Refusal(
      "conflict",
      `${address.session} is closed. See its last screen with: cosaw-mcp task-status ${address.session}`,
    );
  }
  const command = runtime.tmux.commandLine(["attach-session", "-t", `=${pane.session}`]);
  if (!process.stdin.isTTY) return { command };
  await runInteractively(command, runtime.tmux.env);
  return undefined;
}
