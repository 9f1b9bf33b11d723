import { isHeld } from "../../host/flock.ts";
import { CALLBACKS } from "../drivers/callback-table.ts";
import type { CallbackContext } from "../drivers/callbacks.ts";
import { openOutbox, type SessionOutbox } from "../session/outbox.ts";
import { CONFINED } from "../session/sandbox/inside-paths.ts";
import { readerLockOf } from "../store/outbox.ts";
import type { Repo } from "../store/repo.ts";

/** What an agent's program runs, many times a minute. It loads no schema and starts nothing, unless nobody supervises. */

const presence = () => import("../supervisor/presence.ts");

/** Returns the exit status, or undefined if the driver has no such callback. */
export async function runCallback(name: string, args: readonly string[]): Promise<number | undefined> {
  const callback = CALLBACKS.get(name);
  if (!callback) return undefined;
  let outbox: SessionOutbox | undefined;
  let usersRepo: Repo | undefined;
  const context: CallbackContext = {
    outboxIn(folder) {
      outbox = openOutbox(folder);
      return outbox;
    },
    async callForReader() {
      // An agent that is exiting with its tmux server must not start another server as it goes.
      const isUnheard = outbox?.isInUse && !process.env[CONFINED] && !isHeld(readerLockOf(outbox.folder));
      if (outbox && isUnheard) await (await presence()).callSupervisorTo(outbox.folder);
    },
    async userSessionIn(root, gitDir) {
      if (process.env.COSAW_SESSION) return undefined;
      const { openUserSession } = await import("./user-session/index.ts");
      return openUserSession(root, gitDir, (repo) => {
        usersRepo = repo;
      });
    },
  };
  const status = await callback(args, context);
  await context.callForReader();
  if (usersRepo) await (await presence()).reviveSupervisors(usersRepo);
  return status;
}
