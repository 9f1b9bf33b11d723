import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { readJsonIfWhole, readText, writeAtomically, writeJson } from "../../../host/files.ts";
import { Git } from "../../../host/git/git.ts";
import { canSandbox } from "../../../host/sandbox/bubblewrap.ts";
import { initNotePath } from "../../contract/home.ts";
import { DRIVER, DRIVERS, grantTrust, installedDrivers, trustsAgents } from "../../drivers/index.ts";
import type { UserSessionWiring } from "../../drivers/set-up.ts";
import { type Commands, describeCommands } from "../../model/config.ts";
import { readEditedJson } from "../../store/config/edited-json.ts";
import { formatForRepo } from "../../store/config/json-style.ts";
import { configPaths, loadConfig, readConfigFiles } from "../../store/config/load.ts";
import { proposeCommands } from "../../store/config/propose.ts";
import { cosawProgram } from "../../store/owner.ts";
import { type Repo, rememberRepo } from "../../store/repo.ts";

export interface InitResult {
  repo: string;
  trusted: boolean;
  gate: Commands;
  setup: Commands;
  sandbox: boolean;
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

function exclusionOf({ settingsFile }: UserSessionWiring): string {
  return `# Added by cosaw-mcp init\n/${settingsFile}\n`;
}

function footprintPath(repo: Repo): string {
  return initNotePath(repo.gitDir);
}

function excludePath(repo: Repo): string {
  return join(repo.gitDir, "info", "exclude");
}

/** The settings hold this machine's paths, so they must never be committed. If the repo tracks them, they are left alone. */
async function watchUserSessions(repo: Repo, wiring: UserSessionWiring): Promise<string[]> {
  const git = new Git(repo.root, repo.env);
  if (await git.ask(["ls-files", "--", wiring.settingsFile])) return [];
  wiring.watch(repo, cosawProgram(repo.env));
  if (!(await git.ask(["check-ignore", wiring.settingsFile]))) {
    const excluded = (readText(excludePath(repo)) ?? "").replace(/[^\n]$/, "$&\n");
    writeAtomically(excludePath(repo), excluded + exclusionOf(wiring));
  }
  return [join(repo.root, wiring.settingsFile)];
}

function isOnPath(repo: Repo): boolean {
  return Bun.which("cosaw-mcp", { PATH: repo.env.PATH }) !== null;
}

/** Gives the person's own sessions the cosaw tools. Returns the files that changed. */
async function wireUserSessions(repo: Repo, wiring: UserSessionWiring, local: boolean): Promise<string[]> {
  const program = cosawProgram(repo.env);
  // A bare name works for everyone who clones the repo; a path works only here.
  const registered = !local && wiring.registerInRepo(repo, isOnPath(repo) ? ["cosaw-mcp"] : program);
  if (local) await wiring.registerForUser(repo, program);
  return [...(registered ? [join(repo.root, wiring.serversFile)] : []), ...(await watchUserSessions(repo, wiring))];
}

async function unwireUserSessions(repo: Repo, wiring: UserSessionWiring): Promise<string[]> {
  const settings = join(repo.root, wiring.settingsFile);
  const files = wiring.registerInRepo(repo, undefined) ? [join(repo.root, wiring.serversFile)] : [];
  if (existsSync(settings)) files.push(settings);
  await wiring.registerForUser(repo, undefined);
  wiring.unwatch(repo);
  const excluded = readText(excludePath(repo));
  if (excluded?.includes(exclusionOf(wiring)) && !existsSync(settings)) {
    writeAtomically(excludePath(repo), excluded.replace(exclusionOf(wiring), ""));
  }
  return files;
}

/** For a host that lacks the default agent and has another. */
function agentInPlaceOfDefault(repo: Repo): { kind: string } | undefined {
  const installed = installedDrivers(repo.env);
  if (installed.includes(DRIVER) || loadConfig(repo).agent.kind) return undefined;
  const [kind] = Object.entries(DRIVERS).find(([, driver]) => driver === installed[0]) ?? [];
  return kind ? { kind } : undefined;
}

async function proposeConfig(repo: Repo, local: boolean): Promise<Footprint["config"]> {
  const paths = configPaths(repo);
  const path = local ? paths.local : paths.shared;
  // A personal file that only says how agents start is no reason to go without a gate.
  if (existsSync(paths.shared) || existsSync(path) || readConfigFiles(repo).at(-1)?.gate) return undefined;
  const isUnsaid = readConfigFiles(repo)
    .slice(1)
    .every((file) => file?.sandbox === undefined);
  const sandbox = isUnsaid && (await canSandbox(repo.env));
  const agent = agentInPlaceOfDefault(repo);
  const text = formatForRepo(repo.root, {
    ...proposeCommands(repo.root),
    ...(sandbox && { sandbox }),
    ...(agent && { agent }),
  });
  writeAtomically(path, text, { durable: true });
  return { path, text };
}

/** Their configs are the person's, so it only says how. */
function offersOfTools(repo: Repo): string[] {
  const server = describeCommands([[...(isOnPath(repo) ? ["cosaw-mcp"] : cosawProgram(repo.env)), "mcp"]]);
  return installedDrivers(repo.env).flatMap(({ name, toolsOffer }) =>
    toolsOffer ? `To drive COSAW from ${name} too, ${toolsOffer(server)}` : [],
  );
}

function adviseOnGate(repo: Repo, path: string): string {
  const { gate } = proposeCommands(repo.root);
  return gate
    ? `Your config names no gate, so merges are ungated. This one fits the repo: add "gate": ${JSON.stringify(gate)} to ${path}.`
    : `No gate was found, so merges are ungated: add one to ${path}.`;
}

function describe(repo: Repo, files: string[], next: string): InitResult {
  const { gate, setup, sandbox } = loadConfig(repo);
  return { repo: repo.root, trusted: trustsAgents(repo), gate, setup, sandbox: sandbox !== undefined, files, next };
}

export async function init(repo: Repo, local: boolean): Promise<InitResult> {
  // Anything unreadable is refused before the first change.
  loadConfig(repo);
  trustsAgents(repo);
  const wiring = DRIVER.userSession;
  for (const file of wiring ? [wiring.serversFile, wiring.settingsFile] : []) readEditedJson(join(repo.root, file));

  const before = readJsonIfWhole<Footprint>(footprintPath(repo));
  const config = await proposeConfig(repo, local);
  const footprint: Footprint = { ...before, config: config ?? before?.config };
  writeJson(footprintPath(repo), footprint, { durable: true });
  await grantTrust(repo);
  rememberRepo(repo, true);

  const files = [...(config ? [config.path] : []), ...(wiring ? await wireUserSessions(repo, wiring, local) : [])];

  const advice = [
    loadConfig(repo).gate.length === 0 && adviseOnGate(repo, configPaths(repo)[local ? "local" : "shared"]),
    !loadConfig(repo).sandbox &&
      (await canSandbox(repo.env)) &&
      'Agents run with all of your rights. To confine them, add "sandbox": true to the config.',
    wiring &&
      !local &&
      !isOnPath(repo) &&
      `cosaw-mcp is not on PATH, so ${wiring.serversFile} names it by a path that only this machine has.`,
    loadConfig(repo).land === "pr" &&
      loadConfig(repo).follow_pr === undefined &&
      'To have its pull requests seen through CI and review, add "follow_pr": true to the config.',
    ...offersOfTools(repo),
    'Check the host with cosaw-mcp doctor, then try: cosaw-mcp run "<your goal>"',
  ];
  return describe(repo, files, advice.filter(Boolean).join(" "));
}

export async function undoInit(repo: Repo): Promise<InitResult> {
  const { trusted, config } = readJsonIfWhole<Footprint>(footprintPath(repo)) ?? {};
  const files = DRIVER.userSession ? await unwireUserSessions(repo, DRIVER.userSession) : [];
  // A config that has been edited since is the person's own.
  if (config && readText(config.path) === config.text) {
    rmSync(config.path);
    files.push(config.path);
  }
  await DRIVER.trust?.withdraw(repo, trusted ? [repo.root] : []);
  rmSync(footprintPath(repo), { force: true });
  rememberRepo(repo, false);
  const stays = trustsAgents(repo) ? ` ${DRIVER.name} still trusts this repo: COSAW has no note of granting that.` : "";
  return describe(repo, files, `Workflow records and branches are untouched.${stays}`);
}
