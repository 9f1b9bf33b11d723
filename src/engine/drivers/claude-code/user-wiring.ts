import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { readJsonIfWhole, readText, writeAtomically } from "../../../host/files.ts";
import { homeFolder } from "../../../host/folders.ts";
import { readEditedJson } from "../../store/config/edited-json.ts";
import { formatForRepo } from "../../store/config/json-style.ts";
import type { Repo } from "../../store/repo.ts";
import type { UserSessionWiring } from "../set-up.ts";
import { conversationOfServer } from "./hooks.ts";
import { settingsKey } from "./project-key.ts";
import { editProjectEntry, localSettingsPath } from "./user-config.ts";
import { monitoringSettings, SERVER_NAME, serverEntry } from "./wiring.ts";

/** How a person's own Claude Code is wired to COSAW in one repo, and unwired again. */

const SERVERS_FILE = ".mcp.json";
const LISTEN_SECONDS = 7 * 24 * 3600;

interface Statusline {
  command?: string;
}

interface Settings {
  statusLine?: Statusline;
  hooks?: Record<string, { hooks?: { args?: string[] }[] }[]>;
  enabledMcpjsonServers?: string[];
}

interface McpFile {
  mcpServers?: Record<string, unknown>;
}

/** A statusline that the local settings held before ours took its place. */
function displacedPath(repo: Repo): string {
  return join(repo.live, "own", "statusline.json");
}

function readSettings(path: string): Settings {
  return readEditedJson(path) ?? {};
}

function isOurs(statusline: Statusline | undefined): boolean {
  return statusline?.command?.includes(" own-statusline ") ?? false;
}

/** The command that Claude Code would run for the statusline if ours were not there. */
export function usersStatusline(repo: Repo): string | undefined {
  const user = join(repo.env.CLAUDE_CONFIG_DIR || join(homeFolder(repo.env), ".claude"), "settings.json");
  const inherited = [join(repo.root, ".claude", "settings.json"), user].map((path) => readSettings(path).statusLine);
  return [readJsonIfWhole<Statusline>(displacedPath(repo)), ...inherited].find((each) => each?.command && !isOurs(each))
    ?.command;
}

function withoutOurs(repo: Repo, settings: Settings): Settings {
  const hooks = Object.entries(settings.hooks ?? {})
    .map(
      ([event, groups]) =>
        [event, groups.filter((group) => !group.hooks?.some(({ args }) => args?.includes("own-hook")))] as const,
    )
    .filter(([, groups]) => groups.length > 0);
  const servers = settings.enabledMcpjsonServers?.filter((name) => name !== SERVER_NAME);
  return {
    ...settings,
    statusLine: isOurs(settings.statusLine) ? readJsonIfWhole(displacedPath(repo)) : settings.statusLine,
    hooks: hooks.length > 0 ? Object.fromEntries(hooks) : undefined,
    enabledMcpjsonServers: servers?.length ? servers : undefined,
  };
}

function writeOrRemove(repo: Repo, path: string, content: object): void {
  if (JSON.stringify(content) === "{}") rmSync(path, { force: true });
  else writeAtomically(path, formatForRepo(repo.root, content, readText(path)), { durable: true });
}

function wireMonitoring(repo: Repo, program: readonly string[]): void {
  const path = localSettingsPath(repo.root);
  const theirs = withoutOurs(repo, readSettings(path));
  writeOrRemove(repo, displacedPath(repo), theirs.statusLine ?? {});
  const where = [repo.root, repo.gitDir];
  const ours = monitoringSettings([...program, "own-hook", ...where], [...program, "own-statusline", ...where]);
  const [command, ...args] = [...program, "own-listen", ...where];
  const listener = { type: "command", command, args, asyncRewake: true, timeout: LISTEN_SECONDS };
  ours.hooks.Stop?.[0]?.hooks.push(listener);
  const hooks = Object.entries(ours.hooks).map(([event, groups]) => [
    event,
    [...(theirs.hooks?.[event] ?? []), ...groups],
  ]);
  writeOrRemove(repo, path, {
    ...theirs,
    statusLine: { ...theirs.statusLine, ...ours.statusLine },
    hooks: { ...theirs.hooks, ...Object.fromEntries(hooks) },
    enabledMcpjsonServers: [...(theirs.enabledMcpjsonServers ?? []), SERVER_NAME],
  });
}

function unwireMonitoring(repo: Repo): void {
  const path = localSettingsPath(repo.root);
  if (existsSync(path)) writeOrRemove(repo, path, withoutOurs(repo, readSettings(path)));
  rmSync(displacedPath(repo), { force: true });
}

function mcpFilePath(repo: Repo): string {
  return join(repo.root, SERVERS_FILE);
}

/** Sets, or with no program removes, the repo's shared entry. Returns whether the file changed. */
function registerInRepo(repo: Repo, program: readonly string[] | undefined): boolean {
  const before: McpFile = readEditedJson(mcpFilePath(repo)) ?? {};
  const entry = program && serverEntry(program, "mcp");
  if (Bun.deepEquals(before.mcpServers?.[SERVER_NAME], entry)) return false;
  const servers = { ...before.mcpServers, [SERVER_NAME]: entry };
  writeOrRemove(repo, mcpFilePath(repo), {
    ...before,
    mcpServers: Object.values(servers).some(Boolean) ? servers : undefined,
  });
  return true;
}

/** The same, in the user's own Claude Code config, where no one else sees it. */
function registerForUser(repo: Repo, program: readonly string[] | undefined): Promise<void> {
  return editProjectEntry(settingsKey(repo.root), repo.env, (project) => {
    if (program) project.mcpServers = { ...project.mcpServers, [SERVER_NAME]: serverEntry(program, "mcp") };
    else delete project.mcpServers?.[SERVER_NAME];
  });
}

export const userSession: UserSessionWiring = {
  settingsFile: ".claude/settings.local.json",
  serversFile: SERVERS_FILE,
  commands: { compact: "/compact", clear: "/clear" },
  watch: wireMonitoring,
  unwatch: unwireMonitoring,
  registerInRepo,
  registerForUser,
  conversationOfServer,
};
