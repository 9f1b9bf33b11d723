import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { initNotePath } from "../../engine/contract/home.ts";
import {
  mcpFilePath,
  registerForUser,
  registerInRepo,
  unwireMonitoring,
  wireMonitoring,
} from "../../engine/drivers/claude-code/own-wiring.ts";
import { grantTrust, trustsAgents, withdrawTrust } from "../../engine/drivers/claude-code/trust.ts";
import { localSettingsPath } from "../../engine/drivers/claude-code/user-config.ts";
import type { Commands } from "../../engine/model/config.ts";
import { readEditedJson } from "../../engine/store/config/edited-json.ts";
import { formatForRepo } from "../../engine/store/config/json-style.ts";
import { configPaths, loadConfig } from "../../engine/store/config/load.ts";
import { proposeCommands } from "../../engine/store/config/propose.ts";
import { cosawProgram } from "../../engine/store/owner.ts";
import { type Repo, rememberRepo } from "../../engine/store/repo.ts";
import { readJsonIfWhole, readText, writeAtomically, writeJson } from "../../host/files.ts";
import { Git } from "../../host/git/git.ts";

export interface InitResult {
  repo: string;
  trusted: boolean;
  gate: Commands;
  setup: Commands;
  /** The files that it wrote, changed or removed. */
  files: string[];
  next: string;
}

/** What `init` added, so that undoing it removes nothing that was the person's own. */
interface Footprint {
  /** Only earlier versions noted their grant of trust here. */
  trusted?: boolean;
  config?: { path: string; text: string };
}

const LOCAL_SETTINGS = ".claude/settings.local.json";
const EXCLUSION = `# Added by cosaw-mcp init\n/${LOCAL_SETTINGS}\n`;

function footprintPath(repo: Repo): string {
  return initNotePath(repo.gitDir);
}

function excludePath(repo: Repo): string {
  return join(repo.gitDir, "info", "exclude");
}

/** The settings hold this machine's paths, so they must never be committed. If the repo tracks them, they are left alone. */
async function wireOwnSession(repo: Repo): Promise<string[]> {
  const git = new Git(repo.root, repo.env);
  if (await git.ask(["ls-files", "--", LOCAL_SETTINGS])) return [];
  wireMonitoring(repo, cosawProgram(repo.env));
  if (!(await git.ask(["check-ignore", LOCAL_SETTINGS]))) {
    writeAtomically(excludePath(repo), (readText(excludePath(repo)) ?? "").replace(/[^\n]$/, "$&\n") + EXCLUSION);
  }
  return [localSettingsPath(repo.root)];
}

function proposeConfig(repo: Repo, local: boolean): Footprint["config"] {
  const paths = configPaths(repo);
  if (existsSync(paths.shared) || existsSync(paths.local)) return undefined;
  const path = local ? paths.local : paths.shared;
  const text = formatForRepo(repo.root, proposeCommands(repo.root));
  writeAtomically(path, text, { durable: true });
  return { path, text };
}

function describe(repo: Repo, files: string[], next: string): InitResult {
  const { gate, setup } = loadConfig(repo);
  return { repo: repo.root, trusted: trustsAgents(repo), gate, setup, files, next };
}

export async function init(repo: Repo, local: boolean): Promise<InitResult> {
  // Anything unreadable is refused before the first change.
  loadConfig(repo);
  trustsAgents(repo);
  for (const path of [mcpFilePath(repo), localSettingsPath(repo.root)]) readEditedJson(path);

  const before = readJsonIfWhole<Footprint>(footprintPath(repo));
  const config = proposeConfig(repo, local);
  const footprint: Footprint = { ...before, config: config ?? before?.config };
  writeJson(footprintPath(repo), footprint, { durable: true });
  await grantTrust(repo);
  rememberRepo(repo, true);

  const program = cosawProgram(repo.env);
  // A bare name works for everyone who clones the repo; a path works only here.
  const isOnPath = Bun.which("cosaw-mcp", { PATH: repo.env.PATH }) !== null;
  const registered = !local && registerInRepo(repo, isOnPath ? ["cosaw-mcp"] : program);
  if (local) await registerForUser(repo, program);
  const files = [
    ...(config ? [config.path] : []),
    ...(registered ? [mcpFilePath(repo)] : []),
    ...(await wireOwnSession(repo)),
  ];

  const advice = [
    loadConfig(repo).gate.length === 0 &&
      `No gate was found, so merges are ungated: add one to ${config?.path ?? configPaths(repo).shared}.`,
    !local && !isOnPath && "cosaw-mcp is not on PATH, so .mcp.json names it by a path that only this machine has.",
    'Check the host with cosaw-mcp doctor, then try: cosaw-mcp run "<your goal>"',
  ];
  return describe(repo, files, advice.filter(Boolean).join(" "));
}

export async function undoInit(repo: Repo): Promise<InitResult> {
  const { trusted, config } = readJsonIfWhole<Footprint>(footprintPath(repo)) ?? {};
  const files = registerInRepo(repo, undefined) ? [mcpFilePath(repo)] : [];
  if (existsSync(localSettingsPath(repo.root))) files.push(localSettingsPath(repo.root));
  await registerForUser(repo, undefined);
  unwireMonitoring(repo);
  const excluded = readText(excludePath(repo));
  if (excluded?.includes(EXCLUSION) && !existsSync(localSettingsPath(repo.root))) {
    writeAtomically(excludePath(repo), excluded.replace(EXCLUSION, ""));
  }
  // A config that has been edited since is the person's own.
  if (config && readText(config.path) === config.text) {
    rmSync(config.path);
    files.push(config.path);
  }
  await withdrawTrust(repo, trusted ? [repo.root] : []);
  rmSync(footprintPath(repo), { force: true });
  rememberRepo(repo, false);
  const stays = trustsAgents(repo) ? " Claude Code still trusts this repo: COSAW has no note of granting that." : "";
  return describe(repo, files, `Workflow records and branches are untouched.${stays}`);
}
