import { mkdirSync, realpathSync, rmdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { readJson, unlessMissing, writeJson } from "../../../host/files.ts";
import { homeFolder } from "../../../host/folders.ts";
import type { Environment } from "../../../host/program.ts";
import { errnoOf, Refusal } from "../../../host/refusal.ts";
import { readEditedJson } from "../../store/config/edited-json.ts";
import { settingsKey } from "./project-key.ts";

export interface McpApprovals {
  enableAllProjectMcpServers?: boolean;
  enabledMcpjsonServers?: string[];
  disabledMcpjsonServers?: string[];
}

export interface ProjectEntry extends McpApprovals {
  hasTrustDialogAccepted?: boolean;
  mcpServers?: Record<string, unknown>;
}

export interface UserConfig {
  oauthAccount?: unknown;
  primaryApiKey?: string;
  projects?: Record<string, ProjectEntry>;
  mcpServers?: unknown;
  githubRepoPaths?: unknown;
}

const STALE_LOCK_MS = 10_000;
const WRITE_ATTEMPTS = 10;

function userConfigPath(env: Environment): string {
  const path = join(env.CLAUDE_CONFIG_DIR || homeFolder(env), ".claude.json");
  // People keep it as a link into their dotfiles, which a rename must not replace.
  return unlessMissing(() => realpathSync(path)) ?? path;
}

export function readUserConfig(env: Environment): UserConfig {
  const remedy = "It is Claude Code's own file: run claude, which offers to reset it and names its backup.";
  return readJson(userConfigPath(env), remedy) ?? {};
}

function projectEntry(key: string, env: Environment): ProjectEntry {
  return readUserConfig(env).projects?.[key] ?? {};
}

/** Claude Code's own lock is a folder. */
async function lockUserConfig(path: string): Promise<Disposable> {
  const lock = `${path}.lock`;
  const release = (): void => unlessMissing(() => rmdirSync(lock));
  mkdirSync(dirname(lock), { recursive: true });
  for (;;) {
    try {
      mkdirSync(lock);
      return { [Symbol.dispose]: release };
    } catch (error) {
      if (errnoOf(error) !== "EEXIST") throw error;
      const heldSince = statSync(lock, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
      if (Date.now() - heldSince > STALE_LOCK_MS) release();
      await Bun.sleep(20);
    }
  }
}

/** A running Claude Code can overwrite an edit even under its lock, so each write is read back. `edit` is idempotent. */
export async function editProjectEntry(
  key: string,
  env: Environment,
  edit: (entry: ProjectEntry) => void,
): Promise<void> {
  const path = userConfigPath(env);
  for (let attempt = 0; attempt < WRITE_ATTEMPTS; attempt++) {
    using _lock = await lockUserConfig(path);
    const config = readUserConfig(env);
    const entry = structuredClone(config.projects?.[key] ?? {});
    edit(entry);
    if (Bun.deepEquals(entry, config.projects?.[key] ?? {})) return;
    writeJson(path, { ...config, projects: { ...config.projects, [key]: entry } }, { mode: 0o600, durable: true });
  }
  throw new Refusal("unavailable", `Claude Code keeps overwriting ${path}. Close its other sessions and try again.`);
}

/** By Claude Code's key for a project, which in an ordinary clone is the main checkout's path. */
export function isTrusted(key: string, env: Environment): boolean {
  return projectEntry(key, env).hasTrustDialogAccepted === true;
}

export async function trust(key: string, env: Environment): Promise<void> {
  await editProjectEntry(key, env, (entry) => {
    entry.hasTrustDialogAccepted = true;
  });
}

/** A cheap guess, where asking Claude Code would take as long as a launch. */
export function mayBeLoggedOut(env: Environment): boolean {
  if (env.ANTHROPIC_API_KEY || env.ANTHROPIC_AUTH_TOKEN || env.CLAUDE_CODE_OAUTH_TOKEN) return false;
  const { oauthAccount, primaryApiKey } = readUserConfig(env);
  return !oauthAccount && !primaryApiKey;
}

export function localSettingsPath(root: string): string {
  return join(root, ".claude", "settings.local.json");
}

/** What the person has answered about the repo's own MCP servers, in files that a worktree does not have. */
export function mcpApprovals(root: string, env: Environment): McpApprovals {
  const sources: McpApprovals[] = [projectEntry(settingsKey(root), env), readEditedJson(localSettingsPath(root)) ?? {}];
  return {
    enableAllProjectMcpServers: sources.some((source) => source.enableAllProjectMcpServers) || undefined,
    enabledMcpjsonServers: sources.flatMap((source) => source.enabledMcpjsonServers ?? []),
    disabledMcpjsonServers: sources.flatMap((source) => source.disabledMcpjsonServers ?? []),
  };
}
