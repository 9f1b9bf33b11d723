import type { Environment } from "../../host/program.ts";
import type { AgentKind } from "../model/config.ts";
import type { Repo } from "../store/repo.ts";
import { acp, gemini, opencode } from "./acp/index.ts";
import { claudeCode } from "./claude-code/index.ts";
import { codex } from "./codex/index.ts";
import type { AgentDriver } from "./driver.ts";

/** Only this file and callback-table.ts name a driver from outside its folder. */
export const DRIVERS: Record<AgentKind, AgentDriver> = { claude: claudeCode, codex, gemini, opencode, acp };

/** The default agent. A person's own session is one of these, and its word on trust holds for all. */
export const DRIVER: AgentDriver = claudeCode;

/** Whether agents start in this repo's worktrees without asking if they may. */
export function trustsAgents(repo: Repo): boolean {
  return DRIVER.trust?.isGranted(repo) ?? true;
}

export async function grantTrust(repo: Repo): Promise<void> {
  await DRIVER.trust?.grant(repo);
}

export function installedDrivers(env: Environment): AgentDriver[] {
  return Object.values(DRIVERS).filter(({ installation }) => {
    try {
      return Boolean(installation.locate(env));
    } catch {
      return false;
    }
  });
}
