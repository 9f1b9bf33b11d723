import type { AgentDriver } from "../driver.ts";
import { allowsPush } from "./guard.ts";
import { installation } from "./installation.ts";
import { pasteDelivery } from "./paste.ts";
import { readySandbox } from "./sandbox.ts";
import { explainExit, SLASH_COMMANDS } from "./screen.ts";
import { screen, Terminal } from "./terminal.ts";
import { transcripts } from "./transcript.ts";
import { repoTrust } from "./trust.ts";
import { userSession } from "./user-wiring.ts";
import { wireAgent } from "./wiring.ts";

/** The interactive Claude Code. Its hooks and statusline say what it does, and its terminal is the only way in. */
export const claudeCode: AgentDriver = {
  name: "Claude Code",
  loginRemedy: "Run claude and /login.",
  installation,
  personalFiles: ["CLAUDE.local.md"],
  allowsPush: (config) => allowsPush(config.allowed_tools, "git push"),
  launch: wireAgent,
  readySandbox,
  explainExit,
  deliver: pasteDelivery,
  quit: (agent) => new Terminal(agent).runCommand(SLASH_COMMANDS.quit),
  async compact(agent) {
    await new Terminal(agent).runCommand(SLASH_COMMANDS.compact);
  },
  resumes: true,
  reportsCost: true,
  toolsOffer: undefined,
  transcripts,
  screen,
  trust: repoTrust,
  userSession,
};
