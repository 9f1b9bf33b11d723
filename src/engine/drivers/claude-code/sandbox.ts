import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { homeFolder } from "../../../host/folders.ts";
import type { Environment } from "../../../host/program.ts";
import { ruleForUrl } from "../../../host/sandbox/addresses.ts";
import type { Mount } from "../../../host/sandbox/policy.ts";
import { readEditedJson } from "../../store/config/edited-json.ts";
import { AGENT_STATE } from "../../store/sessions.ts";
import type { AgentNeeds, LaunchRequest } from "../driver.ts";
import { trustKeyOfWorktrees } from "./project-key.ts";
import { isTrusted, readUserConfig } from "./user-config.ts";

/** The user's instructions and extensions. The rest of that folder holds their other conversations. */
const SHARED = [
  "settings.json",
  "keybindings.json",
  "CLAUDE.md",
  "rules",
  "agents",
  "commands",
  "skills",
  "hooks",
  "plugins",
];
const LOGIN_HOSTS = ["platform.claude.com", "console.anthropic.com"];
const OPTIONAL_HOSTS = [
  "downloads.claude.ai",
  "statsig.anthropic.com",
  "*.sentry.io",
  "*.datadoghq.com",
  "mcp-proxy.anthropic.com",
];
const OWN_LOGIN = "ANTHROPIC_\\w+|CLAUDE_CODE_\\w+|MAX_\\w+_TOKENS";

function modelHosts(env: Environment): string[] {
  const named = Object.entries(env).flatMap(
    ([name, url = ""]) => (/^ANTHROPIC_\w*BASE_URL$/.test(name) && ruleForUrl(url)) || [],
  );
  if (named.length > 0) return named;
  if (env.CLAUDE_CODE_USE_BEDROCK) return [`bedrock-runtime.${env.AWS_REGION ?? "us-east-1"}.amazonaws.com`];
  return ["api.anthropic.com"];
}

/** The user's own file names their other projects, and may hold the tokens of their MCP servers. */
function writeOwnConfig(state: string, { worktree, gitDir, env }: LaunchRequest): void {
  const { projects: _, mcpServers: __, githubRepoPaths: ___, ...rest } = readUserConfig(env);
  const projects = { [worktree]: { hasTrustDialogAccepted: isTrusted(trustKeyOfWorktrees(gitDir), env) } };
  const path = join(state, ".claude.json");
  // An earlier agent could have left a link there.
  rmSync(path, { force: true, recursive: true });
  writeFileSync(path, JSON.stringify({ ...rest, projects }), { flag: "wx", mode: 0o600 });
}

export function readySandbox(request: LaunchRequest): AgentNeeds {
  const theirs = request.env.CLAUDE_CONFIG_DIR || join(homeFolder(request.env), ".claude");
  const settings = readEditedJson(join(theirs, "settings.json")) as { env?: Environment } | undefined;
  const env = { ...request.env, ...settings?.env };
  const state = join(request.folder, AGENT_STATE);
  mkdirSync(state, { recursive: true, mode: 0o700 });
  writeOwnConfig(state, request);
  const lent = (name: string, access: Mount["access"]): Mount => ({
    path: join(state, name),
    source: join(theirs, name),
    access,
  });
  return {
    mounts: [
      { path: state, source: state, access: "write" },
      ...SHARED.map((name) => lent(name, "read")),
      // Settings name these by their usual paths.
      ...["hooks", "plugins"].map((name): Mount => ({ path: join(theirs, name), access: "read" })),
      // A refresh replaces the token, and the user's own sessions need the new one.
      lent(".credentials.json", "write"),
    ],
    programs: [],
    hosts: [...modelHosts(env), ...LOGIN_HOSTS],
    unremarkable: OPTIONAL_HOSTS,
    login: new RegExp(`^(${OWN_LOGIN}${env.CLAUDE_CODE_USE_BEDROCK ? "|AWS_\\w+" : ""})$`),
    variables: {
      CLAUDE_CONFIG_DIR: state,
      CLAUDE_CODE_TMPDIR: "/tmp",
      CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1",
    },
  };
}
