import { type Environment, run } from "../../../host/program.ts";
import { Refusal } from "../../../host/refusal.ts";
import { isOlder } from "../../../host/versions.ts";
import type { AgentConfig } from "../../model/config.ts";
import type { Finding, Installation } from "../set-up.ts";
import { mayBeLoggedOut } from "./user-config.ts";

/** The release whose hooks, flags and screens the tests pin. */
export const TESTED_VERSION = "2.1.358";
const INSTALL_COMMAND = "npm install -g @anthropic-ai/claude-code";

export function findClaude(env: Environment): string {
  const name = env.COSAW_CLAUDE_BIN || "claude";
  const path = Bun.which(name, { PATH: env.PATH });
  if (path) return path;
  throw new Refusal("unavailable", `Claude Code (${name}) was not found.`, [
    `Install it (${INSTALL_COMMAND}) or set COSAW_CLAUDE_BIN.`,
    'To use another agent instead, name it in the config, as in "agent": {"kind": "codex"}.',
  ]);
}

/** Claude Code's own rule, told in advance. The sandbox variables are its own exceptions, and are never set here. */
export function refusalAsRoot(agent: AgentConfig, env: Environment): string | undefined {
  const sandboxed = env.IS_SANDBOX === "1" || env.CLAUDE_CODE_BUBBLEWRAP === "1";
  if (agent.permission_mode !== "bypassPermissions" || process.getuid?.() !== 0 || sandboxed) return undefined;
  const allowList = '{"agent": {"permission_mode": "acceptEdits", "allowed_tools": ["Bash"]}}';
  return `Claude Code refuses to skip permissions as root. Run as another user, or put ${allowList} in .cosaw/config.json.`;
}

/** Set by a Claude Code for its children. An agent that inherited them would take itself for one of those. */
const PARENT_SESSION_VARIABLES =
  /^(CLAUDECODE|AI_AGENT|CLAUDE_(PID|EFFORT|PROJECT_DIR|ENV_FILE)|CLAUDE_CODE_(ENTRYPOINT|SSE_PORT|SESSION_|CHILD_|MESSAGING_|LAUNCHED_BY|STARTER_|PERSONS_).*)$/;

function withoutParentSession(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !PARENT_SESSION_VARIABLES.test(name)));
}

async function ask(args: readonly string[], env: Environment): Promise<string> {
  return (await run([findClaude(env), ...args], { env, timeoutMs: 60_000 })).stdout;
}

async function checkVersion(env: Environment): Promise<Finding> {
  const version = (await ask(["--version"], env)).match(/\d+\.\d+\.\d+/)?.[0];
  if (!version) {
    const remedy = `Install it again: ${INSTALL_COMMAND}`;
    return { status: "problem", detail: "Claude Code did not give its version.", remedy };
  }
  if (!isOlder(version, TESTED_VERSION)) return { status: "ok", detail: `Claude Code ${version}` };
  const detail = `Claude Code ${version} is older than ${TESTED_VERSION}, which COSAW is tested with.`;
  return { status: "warning", detail, remedy: "Run: claude update" };
}

async function checkLogin(env: Environment): Promise<Finding> {
  const isLoggedIn = /"loggedIn":\s*true/.test(await ask(["auth", "status"], env));
  if (isLoggedIn) return { status: "ok", detail: "Claude Code has credentials." };
  const remedy = "Run claude and /login, or set ANTHROPIC_API_KEY.";
  return { status: "problem", detail: "Claude Code is not logged in.", remedy };
}

function checkRoot(env: Environment, config: () => AgentConfig): Finding {
  const agent = config();
  const remedy = refusalAsRoot(agent, env);
  if (remedy) return { status: "problem", detail: "Agents cannot start as root in this permission mode.", remedy };
  return { status: "ok", detail: `Agents can start in ${agent.permission_mode} mode.` };
}

export const installation: Installation = {
  locate: findClaude,
  obstacleToLaunch: refusalAsRoot,
  mayBeLoggedOut,
  withoutParentSession,
  checks: [
    { name: "claude", find: checkVersion },
    { name: "login", find: checkLogin },
    { name: "root", find: checkRoot },
  ],
};
