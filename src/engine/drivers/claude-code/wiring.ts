import { join } from "node:path";
import { writeAtomically, writeJson } from "../../../host/files.ts";
import type { Environment } from "../../../host/program.ts";
import { type AgentConfig, describeCommands } from "../../model/config.ts";
import type { Bounds } from "../guard/checkouts.ts";
import { allowsWorktrees, GUARDED_TOOLS, type Guard, withheldTools } from "../guard/guard.ts";
import cavemanSkill from "./caveman-skill.md" with { type: "text" };
import { HOOK_EVENTS } from "./hooks.ts";
import { findClaude } from "./installation.ts";
import { mcpApprovals } from "./user-config.ts";

export const SERVER_NAME = "cosaw";
const METER_SECONDS = 3;

/** Untracked files that Claude Code reads from a checkout, and that a new worktree therefore lacks. */
export const PERSONAL_FILES = ["CLAUDE.local.md"];

export interface Wiring extends Bounds {
  /** The session's folder: the files go here, so that nothing of ours is in the worktree. */
  folder: string;
  /** How to start cosaw-mcp. */
  program: readonly string[];
  serverMode: "mcp" | "agent";
  config: AgentConfig;
  env: Environment;
  caveman: boolean;
  /** Claude Code's own compaction waits until about here. */
  compactWindow: number;
  /** Report the cost at intervals too: a fast tool loop postpones the usual readings. */
  metered: boolean;
  /** The conversation to continue. */
  resume?: string;
}

/** Set by a Claude Code for its children. An agent that inherited them would take itself for one of those. */
const PARENT_SESSION_VARIABLES =
  /^(CLAUDECODE|AI_AGENT|CLAUDE_(PID|EFFORT|PROJECT_DIR|ENV_FILE)|CLAUDE_CODE_(ENTRYPOINT|SSE_PORT|SESSION_|CHILD_|MESSAGING_|LAUNCHED_BY|STARTER_|PERSONS_).*)$/;

const TERMINAL_VARIABLES = {
  // On the alternate screen there is no scrollback, and a kill makes Claude Code change the user's config.
  CLAUDE_CODE_DISABLE_ALTERNATE_SCREEN: "1",
  // The left arrow opens the agent view, where a message would start a new conversation.
  CLAUDE_CODE_DISABLE_AGENT_VIEW: "1",
};

export function withoutParentSession(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !PARENT_SESSION_VARIABLES.test(name)));
}

/** Hooks take an argument array. The statusline takes only a shell line, so its words are quoted. */
export function monitoringSettings(hook: readonly string[], statusline: readonly string[]) {
  const [command, ...args] = hook;
  return {
    hooks: Object.fromEntries(HOOK_EVENTS.map((event) => [event, [{ hooks: [{ type: "command", command, args }] }]])),
    statusLine: { type: "command", command: describeCommands([[...statusline]]) },
  };
}

export function serverEntry(program: readonly string[], mode: string): object {
  const [command, ...args] = [...program, mode];
  // Otherwise the tools hide behind a search, and the model may never look.
  return { type: "stdio", command, args, alwaysLoad: true };
}

function guardHooks({ program, worktree, root, gitDir, config }: Wiring): object {
  const guard: Guard = { worktree, root, gitDir, allowed: config.allowed_tools };
  const [command, ...args] = [...program, "guard", JSON.stringify(guard)];
  const hooks = [{ type: "command", command, args }];
  return {
    PreToolUse: [{ matcher: GUARDED_TOOLS.join("|"), hooks }],
    // A subagent's definition can ask for a worktree too, and the call does not show that.
    WorktreeCreate: allowsWorktrees(guard.allowed) ? undefined : [{ hooks }],
  };
}

function writeSettings(wiring: Wiring): string {
  const { folder, root, program, config, env, metered } = wiring;
  const approvals = mcpApprovals(root, env);
  const deliveries = join(folder, "deliveries").replace(/[[\]*?\\]/g, "\\$&");
  const { hooks, statusLine } = monitoringSettings([...program, "hook", folder], [...program, "statusline", folder]);
  const path = join(folder, "settings.json");
  writeJson(path, {
    ...approvals,
    // A cosaw entry in the repo's .mcp.json is the main session's; ours comes by flag.
    disabledMcpjsonServers: [...(approvals.disabledMcpjsonServers ?? []), SERVER_NAME],
    hooks: { ...hooks, ...guardHooks(wiring) },
    statusLine: { ...statusLine, refreshInterval: metered ? METER_SECONDS : undefined },
    disableAllHooks: false,
    skipDangerousModePermissionPrompt: true,
    permissions: {
      // Where the default is the user's own, a dialog offers to change it.
      defaultMode: config.permission_mode,
      allow: [`mcp__${SERVER_NAME}`, `Read(/${deliveries}/**)`, "Skill(cosaw:caveman)", ...config.allowed_tools],
    },
  });
  return path;
}

function writePlugin(folder: string): string {
  const plugin = join(folder, "plugin");
  writeJson(join(plugin, ".claude-plugin", "plugin.json"), {
    name: "cosaw",
    description: "COSAW's skills for task agents",
  });
  writeAtomically(join(plugin, "skills", "caveman", "SKILL.md"), cavemanSkill);
  return plugin;
}

/** Writes the session's files, and returns what to run. */
export function wireAgent(wiring: Wiring): { command: string[]; env: Environment } {
  const { folder, config, env, resume } = wiring;
  const servers = join(folder, "mcp.json");
  writeJson(servers, { mcpServers: { [SERVER_NAME]: serverEntry(wiring.program, wiring.serverMode) } });
  const skips = config.permission_mode === "bypassPermissions";
  const asked = config.permission_mode === "plan" ? ["ExitPlanMode"] : [];
  const withheld = withheldTools([...config.allowed_tools, ...asked]);
  const command = [
    findClaude(env),
    // It takes every word up to the next flag, so it must not come just before the user's arguments.
    ...(withheld.length > 0 ? ["--disallowedTools", withheld.join(",")] : []),
    ...(skips ? ["--dangerously-skip-permissions"] : ["--permission-mode", config.permission_mode]),
    ...["--mcp-config", servers, "--settings", writeSettings(wiring)],
    ...(wiring.caveman ? ["--plugin-dir", writePlugin(folder)] : []),
    ...["--autocompact", String(wiring.compactWindow)],
    ...(config.model ? ["--model", config.model] : []),
    ...(resume ? ["--resume", resume] : []),
    ...config.args,
  ];
  return { command, env: { ...env, ...TERMINAL_VARIABLES } };
}
