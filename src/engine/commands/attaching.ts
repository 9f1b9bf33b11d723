import type { Environment } from "../../host/program.ts";
import { Refusal } from "../../host/refusal.ts";
import { step } from "../contract/remedies.ts";
import { taskOf } from "../model/workflow.ts";
import { currentSignals } from "../session/intake.ts";
import { findPane } from "../session/observe.ts";
import type { Engine } from "../session/runtime.ts";
import { runtimeOfSession, type SessionAddress } from "./workflow/locate.ts";

/** What to run in order to open a session's terminal. */
export async function attachCommand(
  engine: Engine,
  address: SessionAddress,
): Promise<{ command: string[]; env: Environment }> {
  const { session } = address;
  const runtime = await runtimeOfSession(engine, address);
  const pane = await findPane(runtime, session);
  if (!pane && taskOf(runtime.store.read(), session).state.is === "live" && currentSignals(runtime, session).parking) {
    throw new Refusal("conflict", `${session} is parked, and has no terminal.`, [
      step("To resume it,", "task_send", session),
    ]);
  }
  if (!pane)
    throw new Refusal("conflict", `${session} is closed.`, [step("For its last screen,", "task_status", session)]);
  return { command: runtime.tmux.commandLine(["attach-session", "-t", `=${pane.session}`]), env: runtime.tmux.env };
}
