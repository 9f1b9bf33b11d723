import { join } from "node:path";
import { writeAtomically, writeJson } from "../../../host/files.ts";
import { describeCommands } from "../../model/config.ts";
import type { Launch, LaunchRequest } from "../driver.ts";
import cavemanSkill from "./caveman-skill.md" with { type: "text" };
import { allowsWorktrees, GUARDED_TOOLS, type Guard, withheldTools } from "./guard.ts";
import { HOOK_EVENTS } from "./hooks.ts";
import { findClaude } from "./installation.ts";
import { mcpApprovals } from "./user-config.ts";

export const SERVER_NAME = "cosaw";
const METER_SECONDS = 3;

const TERMINAL_VARIABLES = {
  // On the alternate screen there is no scrollback, and a kill makes Claude Code change the user's config.
  CLAUDE_CODE_DISABLE_ALTERNATE_SCREEN: "1",
  // The left arrow opens the agent view, where a message would start a new conversation.
  CLAUDE_CODE_DISABLE_AGENT_VIEW: "1",
};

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

function guardHooks({ program, worktree, root, gitDir, config }: LaunchRequest): object {
  const guard: Guard = { worktree, root, gitDir, allowed: config.allowed_tools };
  const [command, ...args] = [...program, "guard", JSON.stringify(guard)];
  const hooks = [{ type: "command", command, args }];
  return {
    PreToolUse: [{ matcher: GUARDED_TOOLS.join("|"), hooks }],
    // A subagent's definition can ask for a worktree too, and the call does not show that.
    WorktreeCreate: allowsWorktrees(guard.allowed) ? undefined : [{ hooks }],
  };
}

function writeSettings(request: LaunchRequest): string {
  const { folder, root, program, config, env, metered } = request;
  const approvals = mcpApprovals(root, env);
  const deliveries = join(folder, "deliveries").replace(/[[\]*?\\]/g, "\\$&");
  const { hooks, statusLine } = monitoringSettings([...program, "hook", folder], [...program, "statusline", folder]);
  const path = join(folder, "settings.json");
  writeJson(path, {
    ...approvals,
    // A cosaw entry in the repo's .mcp.json is the main session's; ours comes by flag.
    disabledMcpjsonServers: [...(approvals.disabledMcpjsonServers ?? []), SERVER_NAME],
    hooks: { ...hooks, ...guardHooks(request) },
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
export function wireAgent(request: LaunchRequest): Launch {
  const { folder, config, env, resume } = request;
  const servers = join(folder, "mcp.json");
  writeJson(servers, { mcpServers: { [SERVER_NAME]: serverEntry(request.program, request.serverMode) } });
  const skips = config.permission_mode === "bypassPermissions";
  const asked = config.permission_mode === "plan" ? ["ExitPlanMode"] : [];
  const withheld = withheldTools([...config.allowed_tools, ...asked]);
  const command = [
    findClaude(env),
    // It takes every word up to the next flag, so it must not come just before the user's arguments.
    ...(withheld.length > 0 ? ["--disallowedTools", withheld.join(",")] : []),
    ...(skips ? ["--dangerously-skip-permissions"] : ["--permission-mode", config.permission_mode]),
    ...["--mcp-config", servers, "--settings", writeSettings(request)],
    ...(request.caveman ? ["--plugin-dir", writePlugin(folder)] : []),
    ...["--autocompact", String(request.compactWindow)],
    ...(config.model ? ["--model", config.model] : []),
    ...(resume ? ["--resume", resume] : []),
    ...config.args,
  ];
  return { command, env: { ...env, ...TERMINAL_VARIABLES } };
}
