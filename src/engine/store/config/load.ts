import { existsSync } from "node:fs";
import { join } from "node:path";
import { isDamagedJson } from "../../../host/files.ts";
import { xdgFolder } from "../../../host/folders.ts";
import { Git } from "../../../host/git/git.ts";
import { currentBranch } from "../../../host/git/refs.ts";
import type { Environment } from "../../../host/program.ts";
import { Refusal } from "../../../host/refusal.ts";
import { validate } from "../../../operation/validate.ts";
import { ConfigFile } from "../../contract/config-file.ts";
import { type Config, DEFAULT_CONFIG, overlay, withSandbox } from "../../model/config.ts";
import type { Repo } from "../repo.ts";
import { parseEditedJson, readEditedJson } from "./edited-json.ts";

const SHARED_CONFIG = ".cosaw/config.json";

/** Later files override earlier ones. */
export function configPaths(repo: Repo): { shared: string; user: string; local: string } {
  return {
    shared: join(repo.root, SHARED_CONFIG),
    user: join(xdgFolder("config", repo.env), "cosaw", "config.json"),
    local: join(repo.live, "config.json"),
  };
}

function readConfigFile(path: string): ConfigFile | undefined {
  const content = readEditedJson(path);
  return content === undefined ? undefined : validate(ConfigFile, content, path);
}

/** A host's own rule, which no config can turn off. */
function demandsSandbox(env: Environment): boolean {
  return !["", "0", "false"].includes(env.COSAW_REQUIRE_SANDBOX ?? "");
}

export function requireSandboxIfDemanded(config: Config, env: Environment): void {
  if (config.sandbox || !demandsSandbox(env)) return;
  throw new Refusal(
    "conflict",
    "COSAW_REQUIRE_SANDBOX is set, and this workflow runs without the sandbox. Nothing was started.",
    ["Cancel it, and then retry it."],
  );
}

/** The repo's file comes first. The others are a person's own. */
function layered(base: Config, files: (ConfigFile | undefined)[], env: Environment): Config {
  const config = files.reduce<Config>((sum, file, index) => (file ? overlay(sum, file, index > 0) : sum), base);
  return demandsSandbox(env) ? withSandbox(config) : config;
}

/** What a person answered when `run` proposed a gate. It stands in for the repo's file until there is one. */
export function answerPath(repo: Repo): string {
  return join(repo.live, "answered.json");
}

function readSharedFile(repo: Repo): ConfigFile | undefined {
  // An answer that a power cut emptied would read as a no.
  const answer = isDamagedJson(answerPath(repo)) ? undefined : readConfigFile(answerPath(repo));
  return readConfigFile(configPaths(repo).shared) ?? answer;
}

export function readConfigFiles(repo: Repo): (ConfigFile | undefined)[] {
  const { user, local } = configPaths(repo);
  return [readSharedFile(repo), readConfigFile(user), readConfigFile(local)];
}

/** As the checkout stands. */
export function loadConfig(repo: Repo): Config {
  return layered(DEFAULT_CONFIG, readConfigFiles(repo), repo.env);
}

async function sharedConfigOf(repo: Repo, target: string): Promise<ConfigFile | undefined> {
  const git = new Git(repo.root, repo.env);
  const { shared } = configPaths(repo);
  if (existsSync(shared) && (await currentBranch(git)) === target) return readConfigFile(shared);
  const source = `${target}:${SHARED_CONFIG}`;
  const committed = await git.ask(["cat-file", "blob", `refs/heads/${source}`]);
  return committed === undefined
    ? readSharedFile(repo)
    : validate(ConfigFile, parseEditedJson(committed, source), source);
}

export async function hasRepoConfig(repo: Repo, target: string): Promise<boolean> {
  return existsSync(configPaths(repo).local) || (await sharedConfigOf(repo, target)) !== undefined;
}

/**
 * For a workflow: the repo's file is the target's, whichever branch is checked out. If the repo has no config to be
 * found, as after `git clean`, what was frozen stands, so that a retry never drops the gate by accident.
 */
export async function loadConfigFor(repo: Repo, target: string, frozen = DEFAULT_CONFIG): Promise<Config> {
  const { user, local } = configPaths(repo);
  const shared = await sharedConfigOf(repo, target);
  const own = readConfigFile(local);
  return layered(shared || own ? DEFAULT_CONFIG : frozen, [shared, readConfigFile(user), own], repo.env);
}

/** For the settings that are a person's and no workflow's, and so are read as they stand. A broken file has none. */
export function currentSetting<Key extends "daily_budget_usd" | "notify_url">(repo: Repo, key: Key): ConfigFile[Key] {
  const values = Object.values(configPaths(repo)).map((path) => {
    try {
      return readConfigFile(path)?.[key];
    } catch {
      return undefined;
    }
  });
  return values.findLast((value) => value !== undefined);
}
