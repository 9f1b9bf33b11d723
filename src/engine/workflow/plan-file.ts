import { writeAtomically } from "../../host/files.ts";
import { messageOf, Refusal } from "../../host/refusal.ts";
import { validate } from "../../operation/validate.ts";
import { checkPhaseGraph, normalisePlan, Plan } from "../contract/plan.ts";
import { phaseKey } from "../store/record.ts";
import type { WorkflowStore } from "../store/workflow-store.ts";
import { checkSize } from "./create.ts";
import { beginEnding } from "./ending.ts";
import { currentPhases } from "./phases.ts";
import { planFileOf } from "./views.ts";

function parseYaml(text: string, source: string): unknown {
  try {
    return Bun.YAML.parse(text);
  } catch (error) {
    const hint = /^ *\t/m.test(text) ? " YAML is indented with spaces, not tabs." : "";
    throw new Refusal(
      "invalid",
      `${source} is not valid YAML or JSON in UTF-8 (${messageOf(error)}).${hint} Nothing was changed.`,
    );
  }
}

/** JSON is YAML too. */
export function parsePlan(text: string, source = "The plan"): Plan {
  const plan = validate(Plan, normalisePlan(parseYaml(text, source)), source);
  checkPhaseGraph(plan.phases);
  for (const { phase, brief } of plan.phases) checkSize(`brief of phase ${phase}`, brief);
  return plan;
}

/** A literal block where it reads back exactly, since that is what people can edit. */
function briefAsYaml(brief: string): string {
  const block = `${brief.endsWith("\n") ? "|" : "|-"}\n${brief.trimEnd().replace(/^(?=.)/gm, "      ")}`;
  try {
    if (Bun.deepEquals(Bun.YAML.parse(`    brief: ${block}\n`), { brief })) return block;
  } catch {
    // Control characters, or an indented first line.
  }
  return JSON.stringify(brief);
}

export function formatPlan({ purpose, phases }: Plan): string {
  const entries = phases.map(({ phase, slug, after = [], brief }) =>
    [
      `  - phase: "${phase}"`,
      `    slug: "${slug}"`,
      `    after: ${JSON.stringify(after)}`,
      `    brief: ${briefAsYaml(brief)}`,
    ].join("\n"),
  );
  return `purpose: ${JSON.stringify(purpose)}\nphases:\n${entries.join("\n\n")}\n`;
}

/** Ends a plan-only workflow. */
export function writePlan(store: WorkflowStore): void {
  store.update((record) => {
    const phases = currentPhases(record).map((phase) => ({
      ...phase,
      brief: store.readDocument("briefs", phaseKey(phase)) ?? "",
    }));
    writeAtomically(planFileOf(store), formatPlan({ purpose: record.purpose, phases }));
    beginEnding(record, {
      status: "ready",
      reason: `Nothing was launched. Edit the plan, then run: cosaw-mcp run --plan ${planFileOf(store)}`,
    });
  });
}
