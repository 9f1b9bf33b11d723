import { statfsSync } from "node:fs";
import { withAdvice } from "../../../host/advice.ts";
import { refusalIn } from "../../../host/failure.ts";
import { cosawHome } from "../../../host/folders.ts";
import { Git } from "../../../host/git/git.ts";
import { resolveCommit } from "../../../host/git/refs.ts";
import { type Environment, run } from "../../../host/program.ts";
import { messageOf } from "../../../host/refusal.ts";
import { probeSandbox } from "../../../host/sandbox/bubblewrap.ts";
import { isOlder } from "../../../host/versions.ts";
import type { Caution } from "../../contract/caution.ts";
import { shellSurface, typedProgram } from "../../contract/surfaces.ts";
import { DRIVERS, trustsAgents } from "../../drivers/index.ts";
import type { Finding } from "../../drivers/set-up.ts";
import { type AgentConfig, type Config, DEFAULT_CONFIG, describeCommands } from "../../model/config.ts";
import { loadConfig } from "../../store/config/load.ts";
import { openRepo, type Repo } from "../../store/repo.ts";
import { lostThresholds } from "../../store/thresholds.ts";
import { isolationCautions } from "../workflow/cautions.ts";
import { checkBudgetCanBeKept, configuredAgents, standingChoices } from "../workflow/staffing.ts";

export interface Check extends Finding {
  name: string;
}

/** `merge-tree --write-tree`, and tmux's `copy-mode -q`. */
const OLDEST = { git: "2.38", tmux: "3.2" };

/** Linux's statfs types for filesystems on which flock may not exclude another host, or anyone. */
const NETWORK_FILESYSTEMS: Record<number, string> = {
  26985: "NFS",
  20859: "SMB",
  4283649346: "CIFS",
  4266872130: "SMB2",
  16914839: "9P",
};

function ok(detail: string): Finding {
  return { status: "ok", detail };
}

function problem(detail: string, remedy: string): Finding {
  return { status: "problem", detail, remedy };
}

async function checkProgram(name: keyof typeof OLDEST, flag: string, env: Environment): Promise<Finding> {
  const remedy = `Install ${name} ${OLDEST[name]} or later: apt install ${name}, or brew install ${name}`;
  if (!Bun.which(name, { PATH: env.PATH })) return problem(`${name} was not found.`, remedy);
  const { stdout } = await run([name, flag], { env });
  const version = stdout.match(/\d+\.\d+(\.\d+)?/)?.[0];
  return version && isOlder(version, OLDEST[name])
    ? problem(`${name} ${version} is too old.`, remedy)
    : ok(stdout.trim());
}

export function checkFilesystem(folder: string, type = statfsSync(folder).type): Finding {
  const kind = NETWORK_FILESYSTEMS[type >>> 0];
  if (kind) {
    return problem(
      `${folder} is on ${kind}, where flock is unsafe.`,
      "Clone the repo onto a local disk, or use a hostPath volume.",
    );
  }
  return ok(
    process.platform === "linux"
      ? "It is local, so flock is safe."
      : "Not checked on this system: keep the repo off network shares.",
  );
}

function checkGate(repo: Repo): Finding {
  const { gate } = loadConfig(repo);
  if (gate.length > 0) return ok(describeCommands(gate));
  return {
    status: "warning",
    detail: "There is none, so merges are ungated.",
    remedy: `Set gate in .cosaw/config.json, or run: ${typedProgram(repo.env)} init`,
  };
}

/** It speaks only if the sandbox is asked for. A config that cannot be read is the gate check's to tell. */
async function checkSandbox(repo: Repo): Promise<Check[]> {
  const asked = await check("sandbox", () => ok(loadConfig(repo).sandbox ? "on" : "off"));
  if (asked.detail !== "on") return [];
  return [
    await check("sandbox", () => probeSandbox(repo.env).then(() => ok("It is on, and bubblewrap can start it."))),
  ];
}

function warnings(name: string, cautions: Caution[]): Check[] {
  return cautions.map((caution) => ({ name, status: "warning", ...caution }));
}

/** These speak only when something is amiss. A config that cannot be read is the gate check's to tell. */
async function checkIsolation(repo: Repo): Promise<Check[]> {
  const base = await resolveCommit(new Git(repo.checkout, repo.env), "HEAD");
  if (!base || (await check("gate", () => checkGate(repo))).status === "problem") return [];
  return warnings("isolation", await isolationCautions(repo, loadConfig(repo), base));
}

async function check(name: string, find: () => Finding | Promise<Finding>): Promise<Check> {
  try {
    return { name, ...(await find()) };
  } catch (error) {
    const refusal = refusalIn(error);
    const remedy = withAdvice("", refusal?.advice ?? [], shellSurface(process.env));
    const detail = refusal?.problem ?? messageOf(error);
    return { name, ...problem(detail, remedy || "Put that right, and run doctor again.") };
  }
}

/** For each program that the config uses. One that cannot be read is the gate check's to tell. */
function agentChecks(repo: Repo | undefined, env: Environment): Promise<Check>[] {
  const checksOf = (agent: AgentConfig): Promise<Check>[] =>
    DRIVERS[agent.kind ?? "claude"].installation.checks.map(({ name, find }) =>
      check(name, () => find(env, () => agent)),
    );
  let config: Config;
  try {
    config = repo ? loadConfig(repo) : DEFAULT_CONFIG;
  } catch {
    return checksOf(DEFAULT_CONFIG.agent);
  }
  try {
    checkBudgetCanBeKept({ config, options: {} }, standingChoices(config));
    const byProgram = Map.groupBy(configuredAgents(config), ({ kind, command }) => `${kind} ${command}`);
    return [...byProgram.values()].flatMap(([agent]) => (agent ? checksOf(agent) : []));
  } catch (error) {
    return [check("agents", () => Promise.reject(error))];
  }
}

export async function diagnose(folder: string | undefined, env: Environment): Promise<Check[]> {
  const opening = openRepo(folder, env);
  const repo = await opening.catch(() => undefined);
  const trust = (opened: Repo): Finding =>
    trustsAgents(opened)
      ? ok("Agents trust this repo.")
      : problem("Agents do not trust this repo.", `Run: ${typedProgram(env)} init`);
  const ofRepo = repo
    ? [
        check("trust", () => trust(repo)),
        check("filesystem", () => checkFilesystem(repo.gitDir)),
        check("gate", () => checkGate(repo)),
      ]
    : [
        check("repo", async () => ok((await opening).root)).then(
          (found): Check => ({ ...found, status: folder ? "problem" : "warning" }),
        ),
      ];
  const checks = await Promise.all([
    check("tmux", () => checkProgram("tmux", "-V", env)),
    check("git", () => checkProgram("git", "--version", env)),
    ...agentChecks(repo, env),
    ...ofRepo,
  ]);
  const thresholds = lostThresholds(cosawHome(env));
  return [
    ...checks,
    ...(repo ? [...(await checkSandbox(repo)), ...(await checkIsolation(repo))] : []),
    ...warnings("state", thresholds ? [thresholds] : []),
  ];
}
