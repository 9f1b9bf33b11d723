import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Environment } from "./program.ts";

const XDG_FOLDERS = {
  state: ["XDG_STATE_HOME", ".local/state"],
  data: ["XDG_DATA_HOME", ".local/share"],
  cache: ["XDG_CACHE_HOME", ".cache"],
  config: ["XDG_CONFIG_HOME", ".config"],
} as const;

export function homeFolder(env: Environment = process.env): string {
  return env.HOME || homedir();
}

export function xdgFolder(kind: keyof typeof XDG_FOLDERS, env: Environment = process.env): string {
  const [variable, fallback] = XDG_FOLDERS[kind];
  return env[variable] || join(homeFolder(env), fallback);
}

/** Per-user state: the session index, worktrees, and the orchestrator's database and token. */
export function cosawHome(env: Environment = process.env): string {
  return resolve(env.COSAW_HOME || join(xdgFolder("state", env), "cosaw"));
}
