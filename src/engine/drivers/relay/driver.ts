import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { writeJson } from "../../../host/files.ts";
import { type Environment, run } from "../../../host/program.ts";
import { Refusal } from "../../../host/refusal.ts";
import { ruleForUrl } from "../../../host/sandbox/addresses.ts";
import { isOlder } from "../../../host/versions.ts";
import type { AgentConfig, AgentKind } from "../../model/config.ts";
import { AGENT_STATE } from "../../store/sessions.ts";
import type { AgentDriver, AgentNeeds, AgentScreen, LaunchRequest } from "../driver.ts";
import type { Finding } from "../set-up.ts";
import { journals } from "./journal.ts";
import { LOST_CONVERSATION, NOT_LOGGED_IN } from "./link.ts";
import { type Order, orderPath, SETTING_FILE, type Setting } from "./orders.ts";

/** All that the engine's side must know of an agent that a relay runs. */
export interface RelayedAgent extends Pick<AgentDriver, "name" | "loginRemedy" | "reportsCost" | "toolsOffer"> {
  kind: AgentKind;
  /** Absent if only the config can name its program. */
  release?: { program: string; package: string; version: string };
  compacts: boolean;
  /** More variables for it. Throws a `Refusal` if it could not start. */
  environment?(request: LaunchRequest): Environment;
  /** `state` is a folder of its own, for what it would write in the home. */
  readySandbox(request: LaunchRequest, state: string): Omit<AgentNeeds, "programs">;
}

const DECISION_MS = 30_000;
const KEY_GAP_MS = 100;

/** Its events say all that a screen could, so that is only for pressing keys. */
const KEYBOARD: AgentScreen = {
  look: async () => ({ is: "other" }),
  isStill: async () => false,
  async pressKeys({ tmux, pane }, keys) {
    for (const key of keys) await tmux.sendKeys(pane.id, key).then(() => Bun.sleep(KEY_GAP_MS));
  },
  clearInput: async () => {},
  contextSize: () => undefined,
};

/** The hosts of the base URLs that a text of settings names. */
export function baseUrlHosts(settings: string): string[] {
  return [...settings.matchAll(/base_?url[\\"']*\s*[=:][\s\\"']*(https?:[^\s\\"',}]+)/gi)].flatMap(
    ([, url = ""]) => ruleForUrl(url) ?? [],
  );
}

function programOf({ kind, name, release }: RelayedAgent, config: AgentConfig | undefined, env: Environment): string[] {
  const variable = `COSAW_${kind.toUpperCase()}_BIN`;
  const [named = env[variable] || release?.program, ...rest] = config?.command ?? [];
  const path = named && Bun.which(named, { PATH: env.PATH });
  if (path) return [path, ...rest];
  const remedy = release
    ? `Install it (npm install -g ${release.package}) or set ${variable}.`
    : "Set its command in the config.";
  throw new Refusal("unavailable", `${name}${named ? ` (${named})` : ""} was not found.`, [remedy]);
}

async function checkVersion(agent: RelayedAgent, config: AgentConfig, env: Environment): Promise<Finding> {
  const { name, release } = agent;
  const program = programOf(agent, config, env);
  if (!release) return { status: "ok", detail: `${program[0]} is there.` };
  const version = (await run([...program, "--version"], { env, timeoutMs: 60_000 })).stdout.match(/\d+\.\d+\.\d+/)?.[0];
  const remedy = `Run: npm install -g ${release.package}`;
  if (!version) return { status: "problem", detail: `${name} did not give its version.`, remedy };
  if (!isOlder(version, release.version))
    return { status: "ok", detail: `${name} ${version}. Its login shows at its first turn.` };
  return {
    status: "warning",
    detail: `${name} ${version} is older than ${release.version}, which COSAW is tested with.`,
    remedy,
  };
}

function give(folder: string, order: Order): void {
  writeJson(orderPath(folder), order, { mode: 0o600 });
}

export function relayedDriver(agent: RelayedAgent): AgentDriver {
  const { kind, name, loginRemedy, reportsCost, toolsOffer } = agent;
  return {
    ...{ name, loginRemedy, reportsCost, toolsOffer },
    installation: {
      locate: (env, config) => programOf(agent, config, env)[0] ?? "",
      obstacleToLaunch: () => undefined,
      mayBeLoggedOut: () => false,
      withoutParentSession: (env) => env,
      checks: [{ name: kind, find: (env, config) => checkVersion(agent, config(), env) }],
    },
    personalFiles: [],
    allowsPush: ({ allowed_tools }) => allowed_tools.some((rule) => rule.startsWith("Bash(git push")),
    launch(request) {
      const { folder, config, env, worktree, root, isTrusted, resume } = request;
      const { model, permission_mode, allowed_tools, args } = config;
      const setting: Setting = {
        ...{ kind, model, permission_mode, allowed_tools, args, worktree, root, isTrusted, resume },
        program: programOf(agent, config, env),
        server: [...request.program, request.serverMode],
      };
      rmSync(orderPath(folder), { force: true });
      writeJson(join(folder, SETTING_FILE), setting, { mode: 0o600 });
      mkdirSync(join(folder, AGENT_STATE), { recursive: true, mode: 0o700 });
      return { command: [...request.program, "relay", folder], env: { ...env, ...agent.environment?.(request) } };
    },
    readySandbox(request) {
      const state = join(request.folder, AGENT_STATE);
      mkdirSync(state, { recursive: true, mode: 0o700 });
      const needs = agent.readySandbox(request, state);
      const programs = programOf(agent, request.config, request.env).filter((word) => word.startsWith("/"));
      return { ...needs, programs, mounts: [{ path: state, source: state, access: "write" }, ...needs.mounts] };
    },
    explainExit(lastWords) {
      if (lastWords.includes(NOT_LOGGED_IN))
        return { is: "for_a_person", remedy: `${name} is not logged in. ${loginRemedy}` };
      return lastWords.includes(LOST_CONVERSATION) ? { is: "lost_conversation" } : undefined;
    },
    async deliver({ folder }, { id, what, text, log, awaitDecision }) {
      give(folder, { is: "prompt", id, what, text });
      log("sent");
      await awaitDecision(DECISION_MS);
      return undefined;
    },
    async quit({ folder }) {
      give(folder, { is: "quit", id: crypto.randomUUID() });
      return true;
    },
    compact: agent.compacts
      ? async ({ folder }) => give(folder, { is: "compact", id: crypto.randomUUID() })
      : undefined,
    resumes: true,
    transcripts: journals,
    screen: KEYBOARD,
    trust: undefined,
    userSession: undefined,
  };
}
