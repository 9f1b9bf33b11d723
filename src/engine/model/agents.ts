import { type AgentConfig, type AgentKind, type Config, withAgentOver } from "./config.ts";
import type { Signals } from "./signals.ts";
import { type PhaseRecord, phaseOf, taskOf, type WorkflowRecord } from "./workflow.ts";

/** Pure: which agent does what. */

export interface Agent extends AgentConfig {
  name: string;
  kind: AgentKind;
}

/** What decides it, for a workflow that may not exist yet. */
export interface Staffing {
  config: Config;
  options: { agent?: string; model?: string; budget?: number };
}

const KINDS: readonly AgentKind[] = ["claude", "codex", "gemini", "opencode", "acp"];

export function agentNames({ agents = {} }: Config): string[] {
  return [...new Set([...Object.keys(agents), ...KINDS.filter((kind) => kind !== "acp")])];
}

/** With no name, the config's `agent`. An unknown name has been refused before it gets here. */
export function agentNamed(config: Config, name?: string): Agent {
  const { description: _, ...given } = (name && config.agents?.[name]) || {};
  const agent = withAgentOver(config.agent, {
    ...(KINDS.some((kind) => kind === name) && { kind: name as AgentKind }),
    ...given,
  });
  const kind = agent.kind ?? "claude";
  return { ...agent, kind, name: name ?? kind };
}

/** The launch's `agent` and `model` hold for whatever names no agent of its own. */
export function chosenAgent(
  { config, options }: Staffing,
  { agent, model }: Pick<PhaseRecord, "agent" | "model"> = {},
): Agent {
  const named = agentNamed(config, agent ?? options.agent);
  return { ...named, model: model ?? (agent ? undefined : options.model) ?? named.model };
}

export function agentOfPhase(record: Staffing, phase: PhaseRecord): Agent {
  const successor = phase.task?.handed_to?.at(-1);
  return successor ? agentNamed(record.config, successor) : chosenAgent(record, phase);
}

export function agentOf(record: WorkflowRecord, session: string): Agent {
  const { role, handed_to = [] } = taskOf(record, session);
  const phase = phaseOf(record, session);
  if (phase) return agentOfPhase(record, phase);
  const { roles = {} } = record.config;
  const successor = handed_to.at(-1);
  return successor
    ? agentNamed(record.config, successor)
    : chosenAgent(record, { agent: roles[role === "main" ? "planner" : "reviewer"] });
}

/** Who takes over from an agent at its usage limit. A task is handed to each only once, and then waits. */
export function successorOf(record: WorkflowRecord, session: string, { agent: running }: Signals): string | undefined {
  const { handed_to = [] } = taskOf(record, session);
  const { fallback, name } = agentOf(record, session);
  // It is on record already, and a crash came before it had started.
  if (handed_to.length > 0 && running?.name !== name) return name;
  return fallback === name || handed_to.includes(fallback ?? "") ? undefined : fallback;
}

/** Agents with the same provider share its limits. OpenCode's is the first part of its model's name. */
export function providerOf({ kind, model = "", command = [] }: Agent): string {
  if (kind === "acp") return command.join(" ");
  return kind === "opencode" ? `${kind} ${model.split("/")[0]}` : kind;
}
