import type { Environment } from "../../host/program.ts";
import type { AgentConfig } from "../model/config.ts";
import type { Repo } from "../store/repo.ts";

/** The parts of a driver that `doctor`, `init` and the start of a workflow use. */

export interface Finding {
  status: "ok" | "warning" | "problem";
  detail: string;
  remedy?: string;
}

export interface InstallationCheck {
  name: string;
  /** `config` reads the repo's config, and throws if that cannot be read. */
  find(env: Environment, config: () => AgentConfig): Finding | Promise<Finding>;
}

export interface Installation {
  /** The path of the agent's program. Throws a `Refusal` if it is not installed. */
  locate(env: Environment, config?: AgentConfig): string;
  /** Why the agent would refuse to start, if that can be told without starting it. */
  obstacleToLaunch(config: AgentConfig, env: Environment): string | undefined;
  /** A quick guess. If it is true, a launch waits a moment to hear whether the first turn fails. */
  mayBeLoggedOut(env: Environment): boolean;
  /** The environment without the variables by which the agent tells its children that they are its children. */
  withoutParentSession(env: Environment): Environment;
  checks: readonly InstallationCheck[];
}

/** For an agent that asks whether a folder may be trusted. */
export interface Trust {
  isGranted(repo: Repo): boolean;
  grant(repo: Repo): Promise<void>;
  /** Takes back what `grant` gave, and the grants that an earlier release noted elsewhere. */
  withdraw(repo: Repo, notedElsewhere: string[]): Promise<void>;
}

/** For an agent that a person can also run themselves, as the main session. */
export interface UserSessionWiring {
  /** The file, relative to the checkout, that `watch` writes. It holds this machine's paths. */
  settingsFile: string;
  /** The file, relative to the checkout, that `registerInRepo` writes. */
  serversFile: string;
  /** What a person types to compact their context, and to start a fresh conversation. */
  commands: { compact: string; clear: string };
  /** Has the person's sessions in the repo report to COSAW. */
  watch(repo: Repo, program: readonly string[]): void;
  unwatch(repo: Repo): void;
  /** Sets, or with no program removes, the MCP server for all who clone the repo. Returns whether the file changed. */
  registerInRepo(repo: Repo, program: readonly string[] | undefined): boolean;
  /** The same, for this user alone. */
  registerForUser(repo: Repo, program: readonly string[] | undefined): Promise<void>;
  /** The conversation that was open when the agent started the MCP server with this environment. */
  conversationOfServer(env: Environment): string | undefined;
}
