import type { Repo } from "../store/repo.ts";
import { claudeCode } from "./claude-code/index.ts";
import type { AgentDriver } from "./driver.ts";

/** The agent that workflows run. This is the only file outside a driver's folder that names one. */
export const DRIVER: AgentDriver = claudeCode;

/** Whether agents start in this repo's worktrees without asking if they may. */
export function trustsAgents(repo: Repo): boolean {
  return DRIVER.trust?.isGranted(repo) ?? true;
}

export async function grantTrust(repo: Repo): Promise<void> {
  await DRIVER.trust?.grant(repo);
}
