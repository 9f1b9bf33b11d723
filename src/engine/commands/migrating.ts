import { DRIVER } from "../drivers/index.ts";
import { MAIN } from "../store/bus.ts";
import { patchSignals } from "../store/signals.ts";
import { locateSubject } from "./context.ts";
import type { Caller } from "./handler.ts";
import { keepUserHandoff } from "./user-session/hooks.ts";
import { locateRepo } from "./workflow/locate.ts";

const NO_NOTES = "It left no notes. Read the state of things with cosaw_workflow_list and cosaw_bus_read.";

/** A session that COSAW started is replaced by the supervisor once it is idle. A person's own is theirs to restart. */
export async function migrateSelf(
  input: { notes?: string; repo?: string },
  caller: Caller,
): Promise<{ session: string; next: string }> {
  const { notes = NO_NOTES, repo } = input;
  if (caller.env.COSAW_SESSION) {
    const { session, folder } = await locateSubject(caller, { session: MAIN });
    patchSignals(folder, { handoff: notes });
    return { session, next: "End your turn now. A fresh session then takes over." };
  }
  keepUserHandoff(await locateRepo(caller, repo), notes);
  return {
    session: MAIN,
    next: `Ask the user to type ${DRIVER.userSession?.commands.clear}. The fresh session opens with your notes, if cosaw-mcp init has run here.`,
  };
}
