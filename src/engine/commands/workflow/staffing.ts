import type { Environment } from "../../../host/program.ts";
import { Refusal } from "../../../host/refusal.ts";
import { didYouMean } from "../../../operation/suggest.ts";
import { DRIVERS } from "../../drivers/index.ts";
import { type Agent, agentNamed, agentNames, chosenAgent, type Staffing } from "../../model/agents.ts";
import { type Config, isMetered } from "../../model/config.ts";
import type { PhaseRecord } from "../../model/workflow.ts";

export type Choice = Pick<PhaseRecord, "agent" | "model">;

function requireKnown(config: Config, name: string | undefined): void {
  const known = agentNames(config);
  if (name === undefined || known.includes(name)) return;
  const hint = didYouMean(name, known) || ` There are: ${known.join(", ")}.`;
  throw new Refusal("invalid", `The config has no agent called ${name}, so nothing was changed.${hint}`);
}

/** Those that these choices lead to, with all that they fall back on. */
function agentsFor(staffing: Staffing, choices: readonly Choice[]): Agent[] {
  const { config, options } = staffing;
  for (const name of [options.agent, ...choices.map(({ agent }) => agent)]) requireKnown(config, name);
  const agents = choices.map((choice) => chosenAgent(staffing, choice));
  const followed = new Set<string>();
  for (const { fallback } of agents) {
    requireKnown(config, fallback);
    if (fallback && !followed.has(fallback)) agents.push(agentNamed(config, fallback));
    if (fallback) followed.add(fallback);
  }
  return agents;
}

/** The workflow's own agent, and those of its roles. */
export function standingChoices({ roles }: Config): Choice[] {
  return [{}, { agent: roles?.planner }, { agent: roles?.reviewer }];
}

export function configuredAgents(config: Config): Agent[] {
  const named = Object.keys(config.agents ?? {}).map((agent) => ({ agent }));
  return agentsFor({ config, options: {} }, [...standingChoices(config), ...named]);
}

/** Refuses an agent that is unknown, that could not start, or that could not be held to the budget. */
export function checkAgents(staffing: Staffing, choices: readonly Choice[], env: Environment): void {
  for (const agent of agentsFor(staffing, choices)) {
    const { installation } = DRIVERS[agent.kind];
    installation.locate(env, agent);
    const obstacle = installation.obstacleToLaunch(agent, env);
    if (obstacle) throw new Refusal("unavailable", obstacle);
    if (agent.kind === "acp" && agent.model) {
      throw new Refusal(
        "invalid",
        `The agent ${agent.name} cannot be given a model. Name it in its command. Nothing was changed.`,
      );
    }
  }
  checkBudgetCanBeKept(staffing, choices);
}

export function checkBudgetCanBeKept(staffing: Staffing, choices: readonly Choice[]): void {
  const agents = agentsFor(staffing, choices);
  const index = agents.findIndex(({ kind }) => !DRIVERS[kind].reportsCost);
  const unpriced = agents[index];
  if (!unpriced || !isMetered(staffing.config, staffing.options)) return;
  const who = DRIVERS[unpriced.kind].name + (index < choices.length ? "" : ", a fallback,");
  throw new Refusal("invalid", `${who} reports no cost, so a budget could not be kept to. Nothing was changed.`, [
    "Use another agent, or limit the workflow with timeouts.workflow instead.",
  ]);
}
