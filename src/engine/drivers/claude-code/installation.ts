import { type Environment, run } from "../../../host/program.ts";
import { Refusal } from "../../../host/refusal.ts";
import type { AgentConfig } from "../../model/config.ts";

/** The release whose hooks, flags and screens the tests pin. */
export const TESTED_VERSION = "2.1.358";
export const INSTALL_COMMAND = "npm install -g @anthropic-ai/claude-code";

export function findClaude(env: Environment): string {
  const name = env.COSAW_CLAUDE_BIN || "claude";
  const path = Bun.which(name, { PATH: env.PATH });
  if (path) return path;
  throw new Refusal(
    "unavailable",
    `Claude Code (${name}) was not found. Install it (${INSTALL_COMMAND}) or set COSAW_CLAUDE_BIN.`,
  );
}

/** Claude Code's own rule, told in advance. The sandbox variables are its own exceptions, and are never set here. */
export function refusalAsRoot(agent: AgentConfig, env: Environment): string | undefined {
  const sandboxed = env.IS_SANDBOX === "1" || env.CLAUDE_CODE_BUBBLEWRAP === "1";
  if (agent.permission_mode !== "bypassPermissions" || process.getuid?.() !== 0 || sandboxed) return undefined;
  const allowList = '{"agent": {"permission_mode": "acceptEdits", "allowed_tools": ["Bash"]}}';
  return `Claude Code refuses to skip permissions as root. Run as another user, or put ${allowList} in .cosaw/config.json.`;
}

export async function claudeVersion(env: Environment): Promise<string | undefined> {
  const { stdout } = await run([findClaude(env), "--version"], { env, timeoutMs: 60_000 });
  return stdout.match(/\d+\.\d+\.\d+/)?.[0];
}

export async function isLoggedIn(env: Environment): Promise<boolean> {
  const { stdout } = await run([findClaude(env), "auth", "status"], { env, timeoutMs: 60_000 });
  return /"loggedIn":\s*true/.test(stdout);
}
