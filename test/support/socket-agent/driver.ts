import { join } from "node:path";
import type { AgentDriver } from "../../../src/engine/drivers/driver.ts";

/** The least that a driver can be: an agent that takes prompts on a socket, with no screen, transcript or resume. */
export const socketDriver: AgentDriver = {
  name: "The socket agent",
  loginRemedy: "It needs no login.",
  installation: {
    locate: () => process.execPath,
    obstacleToLaunch: () => undefined,
    mayBeLoggedOut: () => false,
    withoutParentSession: (env) => env,
    checks: [],
  },
  personalFiles: [],
  allowsPush: () => false,
  launch: ({ folder, env }) => ({
    command: [process.execPath, "--no-env-file", "--config=/dev/null", join(import.meta.dir, "program.ts"), folder],
    env,
  }),
  explainExit: () => undefined,
  async deliver({ folder }, { id, text }) {
    await fetch("http://localhost/", {
      unix: join(folder, "socket"),
      method: "POST",
      body: JSON.stringify({ id, text }),
    });
  },
  quit: undefined,
  compact: undefined,
  resumes: false,
  reportsCost: false,
  toolsOffer: undefined,
  transcripts: undefined,
  screen: undefined,
  trust: undefined,
  userSession: undefined,
};
