import { type Static, Type } from "typebox";
import { messageOf, Refusal } from "../../host/refusal.ts";
import { closed } from "../../operation/closed.ts";
import { quote, validate } from "../../operation/validate.ts";
import { agentName, Brief, checkSize, modelName, PhaseId, Purpose, Slug } from "./fields.ts";
import { likelyCause, YAML_MISTAKES } from "./parse-hints.ts";

const MAX_PHASES = 200;
const MAX_CHECKS = 20;

export const Checks = Type.Array(Type.Array(Type.String({ pattern: "^[^\\x00]*$" }), { minItems: 1 }), {
  description: 'Commands that fail now, and must pass once the phase is done, such as [["bun", "test", "limit"]].',
  maxItems: MAX_CHECKS,
  expected: `a list of at most ${MAX_CHECKS} argument arrays, such as [["bun", "test", "limit"]]`,
});

export const MayChange = Type.Array(Type.String({ minLength: 1 }), {
  description: "Globs for the existing tests, and what runs them, that this phase is meant to outdate.",
});

export const agentChoice = {
  agent: Type.Optional(agentName("The agent that works it, if not the workflow's.")),
  model: Type.Optional(modelName("That agent's model, if not the config's.")),
};

export const PlannedPhase = closed({
  phase: PhaseId,
  slug: Slug,
  brief: Brief,
  after: Type.Optional(Type.Array(PhaseId)),
  checks: Type.Optional(Checks),
  may_change: Type.Optional(MayChange),
  ...agentChoice,
});
export type PlannedPhase = Static<typeof PlannedPhase>;

export const Plan = closed({
  purpose: Purpose,
  phases: Type.Array(PlannedPhase, { minItems: 1, maxItems: MAX_PHASES }),
});
export type Plan = Static<typeof Plan>;

type Node = Pick<PlannedPhase, "phase" | "slug" | "after">;

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function digits(value: unknown): unknown {
  return typeof value === "number" ? String(value) : value;
}

/** One argument array is one check, as in the config. A list of shell lines is not, and is left to be refused. */
function normaliseChecks(checks: unknown): unknown {
  if (!Array.isArray(checks)) return checks ?? [];
  const isOneCommand = checks.length > 0 && !checks.some(Array.isArray) && !/\s/.test(String(checks[0]));
  const asWord = (word: unknown): unknown => (typeof word === "boolean" ? String(word) : digits(word));
  return (isOneCommand ? [checks] : checks).map((check) => (Array.isArray(check) ? check.map(asWord) : check));
}

/** Reads `phase: 1` and `after: 1` as people and models mean them. Anything else is left for validation to name. */
export function normalisePhase(entry: unknown): unknown {
  if (!isObject(entry)) return entry;
  const identifiers = ["phase", "slug"].filter((key) => key in entry).map((key) => [key, digits(entry[key])]);
  const after = "after" in entry ? { after: [entry.after ?? []].flat().map(digits) } : {};
  const checks = "checks" in entry ? { checks: normaliseChecks(entry.checks) } : {};
  const mayChange = "may_change" in entry ? { may_change: [entry.may_change ?? []].flat() } : {};
  return { ...entry, ...Object.fromEntries(identifiers), ...after, ...checks, ...mayChange };
}

export function normalisePlan(plan: unknown): unknown {
  return isObject(plan) && Array.isArray(plan.phases) ? { ...plan, phases: plan.phases.map(normalisePhase) } : plan;
}

function findCycle(byId: Map<string, Node>): string[] | undefined {
  const cleared = new Set<string>();
  const visit = (id: string, path: string[]): string[] | undefined => {
    if (path.includes(id)) return [...path.slice(path.indexOf(id)), id];
    if (cleared.has(id)) return undefined;
    for (const next of byId.get(id)?.after ?? []) {
      const cycle = visit(next, [...path, id]);
      if (cycle) return cycle;
    }
    cleared.add(id);
    return undefined;
  };
  return [...byId.keys()].map((id) => visit(id, [])).find(Boolean);
}

/** Refuses phases that could not all run: a repeated name, an unknown dependency or a cycle. */
export function checkPhaseGraph(phases: readonly Node[]): void {
  const refuse = (problem: string): never => {
    throw new Refusal("invalid", `${problem} Nothing was changed.`);
  };
  const byId = new Map<string, Node>();
  const branchNames = new Set<string>();
  for (const node of phases) {
    // Lower case, because branches are files and macOS folds their case.
    const name = `${node.phase}-${node.slug}`.toLowerCase();
    if (byId.has(node.phase)) refuse(`Phase ${node.phase} is defined twice; give each phase its own id.`);
    if (branchNames.has(name)) refuse(`Two phases would share the branch name ${name}; change one's slug.`);
    byId.set(node.phase, node);
    branchNames.add(name);
  }
  for (const { phase, after = [] } of phases) {
    const unknown = after.find((id) => !byId.has(id));
    if (unknown) refuse(`Phase ${phase} comes after unknown phase ${unknown}; add that dependency first.`);
  }
  const cycle = findCycle(byId);
  if (cycle) refuse(`The phases form a dependency cycle: ${cycle.join(" → ")}.`);
}

/** Bun's parser names no line, and is the quicker one to load. */
function lineOfError(text: string): string {
  const { parseDocument } = require("yaml") as typeof import("yaml");
  const [error] = parseDocument(text).errors;
  return error?.linePos ? ` Line ${error.linePos[0].line}: ${error.message.split(" at line")[0]}.` : "";
}

function parseYaml(text: string, source: string): unknown {
  try {
    return Bun.YAML.parse(text);
  } catch (error) {
    const hint = likelyCause(text, YAML_MISTAKES) || lineOfError(text);
    throw new Refusal(
      "invalid",
      `${source} is not valid YAML or JSON in UTF-8 (${messageOf(error)}).${hint} Nothing was changed.`,
    );
  }
}

/** YAML reads `brief: Fix bug #12` as "Fix bug". */
function checkNothingCutOff(text: string, { purpose, phases }: Plan, source: string): void {
  const values = [purpose, ...phases.map(({ brief }) => brief)];
  for (const [, key, kept = "", cut] of text.matchAll(/\b(brief|purpose):[ \t]+(.+?)[ \t]+(#\S+)/g)) {
    if (!values.includes(kept)) continue;
    throw new Refusal(
      "invalid",
      `${source}: YAML takes ${quote(cut)} for a comment, which cuts that ${key} short. Put it in quotes.`,
    );
  }
}

/** JSON is YAML too. */
export function parsePlan(text: string, source = "The plan"): Plan {
  if (!text.trim()) throw new Refusal("invalid", `${source} is empty. A plan has a purpose and a list of phases.`);
  const parsed = parseYaml(text, source);
  if (!isObject(parsed)) {
    const shape = "a plan has a `purpose:` line, and a list of phases under `phases:`";
    throw new Refusal(
      "invalid",
      `${source} is ${Array.isArray(parsed) ? "a list" : "plain text"}, but ${shape}. Nothing was changed.`,
    );
  }
  const plan = validate(Plan, normalisePlan(parsed), source);
  checkPhaseGraph(plan.phases);
  checkNothingCutOff(text, plan, source);
  for (const { phase, brief } of plan.phases) checkSize(`brief of phase ${phase}`, brief);
  return plan;
}
