import type { ConfigFile } from "../contract/config-file.ts";
import type { LaunchOptions } from "../contract/launch-options.ts";

export type Commands = string[][];

export type AgentKind = NonNullable<NonNullable<ConfigFile["agent"]>["kind"]>;

export interface AgentConfig {
  /** Absent means Claude Code. */
  kind?: AgentKind;
  command?: string[];
  /** The name of the agent that takes over at a usage limit. */
  fallback?: string;
  model?: string;
  permission_mode: NonNullable<NonNullable<ConfigFile["agent"]>["permission_mode"]>;
  allowed_tools: string[];
  args: string[];
}

/** What a sandbox allows beyond its usual policy. */
export interface SandboxConfig {
  network: string[];
  read: string[];
  write: string[];
  env: string[];
}

export const NO_EXCEPTIONS: SandboxConfig = { network: [], read: [], write: [], env: [] };

/** The settings that hold free text, and so may hold a token. */
export const PRIVATE_KEYS = [
  "gate",
  "task_gate",
  "setup",
  "teardown",
  "agent.args",
  "agent.allowed_tools",
  "agent.model",
  "agent.command",
  "agents",
] as const;
export type PrivateKey = (typeof PRIVATE_KEYS)[number];

/** The config with its defaults filled in, as it is frozen into a workflow. No commands means not configured. */
export interface Config {
  gate: Commands;
  task_gate: Commands;
  gate_retries: number;
  /** Absent in a workflow that began before there was a choice. That counts as clean. */
  landing_gate?: "clean" | "warm";
  /** More globs for files that judge the work. */
  protected?: string[];
  /** Absent in a workflow that began before there were reviewers. That counts as off. */
  review?: "auto" | "workflow" | "phase" | "off";
  setup: Commands;
  teardown: Commands;
  notify: Commands;
  max_parallel: number;
  /** Absent means 1. */
  max_gates?: number;
  max_agents?: number;
  max_attempts: number;
  timeouts: { gate: number; setup: number; commit: number; stall: number; park?: number; workflow?: number };
  budget_usd?: number;
  daily_budget_usd?: number;
  land: "merge" | "branch" | "pr";
  follow_pr?: boolean;
  pr_bots?: string[];
  squash: boolean;
  record: "commit" | "branch";
  knowledge: boolean;
  agent: AgentConfig;
  agents?: Record<string, Partial<AgentConfig> & { description?: string }>;
  roles?: { planner?: string; reviewer?: string };
  /** Absent when it is off. */
  sandbox?: SandboxConfig;
  /** The settings that came from a person's own config files, and so must never be committed. */
  private?: PrivateKey[];
}

export const DEFAULT_CONFIG: Config = {
  gate: [],
  task_gate: [],
  gate_retries: 0,
  landing_gate: "clean",
  protected: [],
  review: "auto",
  setup: [],
  teardown: [],
  notify: [],
  max_parallel: 4,
  max_attempts: 3,
  timeouts: { gate: 1800, setup: 900, commit: 120, stall: 1800 },
  land: "merge",
  squash: false,
  record: "commit",
  knowledge: true,
  private: [],
  agent: { permission_mode: "bypassPermissions", allowed_tools: [], args: [] },
};

function asList(given: string[] | Commands | undefined, otherwise: Commands): Commands {
  if (!given) return otherwise;
  return given.every((word) => typeof word === "string") ? [given] : (given as Commands);
}

export function keysSetIn(file: ConfigFile): PrivateKey[] {
  const given = [...Object.keys(file), ...Object.keys(file.agent ?? {}).map((key) => `agent.${key}`)];
  return PRIVATE_KEYS.filter((key) => given.includes(key));
}

/** A model, a command or an argument means nothing to another program. */
export function withAgentOver(base: AgentConfig, given: Partial<AgentConfig> = {}): AgentConfig {
  const { permission_mode, allowed_tools, kind = "claude" } = base;
  return { ...((given.kind ?? kind) === kind ? base : { permission_mode, allowed_tools, args: [] }), ...given };
}

/** Lists add up, so that a person can allow their own paths beside the repo's hosts. */
function sandboxOver(base: SandboxConfig | undefined, given: ConfigFile["sandbox"]): SandboxConfig | undefined {
  if (typeof given !== "object") return given === false ? undefined : (base ?? (given && NO_EXCEPTIONS));
  const both = (key: keyof SandboxConfig): string[] => [...new Set([...(base?.[key] ?? []), ...(given[key] ?? [])])];
  return { network: both("network"), read: both("read"), write: both("write"), env: both("env") };
}

export function withSandbox(config: Config): Config {
  return { ...config, sandbox: config.sandbox ?? NO_EXCEPTIONS };
}

/** What was asked for at the launch outranks the config, however often that is read again. */
export function withOptions(config: Config, { sandbox, budget }: LaunchOptions): Config {
  return { ...(sandbox ? withSandbox(config) : config), ...(budget !== undefined && { budget_usd: undefined }) };
}

/** Something depends on what its agents cost. */
export function isMetered(config: Config, { budget }: Pick<LaunchOptions, "budget">): boolean {
  return (budget ?? config.budget_usd ?? config.daily_budget_usd) !== undefined;
}

/** A webhook's address is a secret, so it is never part of a config that a workflow keeps. */
export function overlay(
  base: Config,
  { $schema: _, notify_url: _url, ...file }: ConfigFile,
  isPrivate = false,
): Config {
  const given = keysSetIn(file);
  const stillPrivate = (base.private ?? []).filter((key) => !given.includes(key));
  return {
    ...base,
    ...file,
    gate: asList(file.gate, base.gate),
    task_gate: asList(file.task_gate, base.task_gate),
    setup: asList(file.setup, base.setup),
    teardown: asList(file.teardown, base.teardown),
    notify: asList(file.notify, base.notify),
    timeouts: { ...base.timeouts, ...file.timeouts },
    agent: withAgentOver(base.agent, file.agent),
    agents: file.agents ? { ...base.agents, ...file.agents } : base.agents,
    roles: file.roles ? { ...base.roles, ...file.roles } : base.roles,
    sandbox: sandboxOver(base.sandbox, file.sandbox),
    private: isPrivate ? [...stillPrivate, ...given] : stillPrivate,
  };
}

/** As a person would type them. */
export function describeCommands(commands: Commands): string {
  const quoted = (word: string): string =>
    /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
  return commands.map((command) => command.map(quoted).join(" ")).join(" && ");
}
