import { writeAtomically } from "../../host/files.ts";
import type { Plan } from "../contract/plan.ts";
import { phaseKey } from "../model/branches.ts";
import { currentPhases } from "../model/workflow.ts";
import type { WorkflowStore } from "../store/workflow-store.ts";
import { planFileOf } from "./views.ts";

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

function formatPlan({ purpose, phases }: Plan): string {
  const entries = phases.map(({ phase, slug, after = [], checks = [], may_change = [], agent, model, brief }) =>
    [
      `  - phase: "${phase}"`,
      `    slug: "${slug}"`,
      `    after: ${JSON.stringify(after)}`,
      ...(checks.length > 0 ? [`    checks: ${JSON.stringify(checks)}`] : []),
      ...(may_change.length > 0 ? [`    may_change: ${JSON.stringify(may_change)}`] : []),
      ...(agent ? [`    agent: ${JSON.stringify(agent)}`] : []),
      ...(model ? [`    model: ${JSON.stringify(model)}`] : []),
      `    brief: ${briefAsYaml(brief)}`,
    ].join("\n"),
  );
  return `purpose: ${JSON.stringify(purpose)}\nphases:\n${entries.join("\n\n")}\n`;
}

/** Ends a plan-only workflow. */
export function writePlan(store: WorkflowStore): void {
  store.apply((record) => {
    const phases = currentPhases(record).map((phase) => ({
      ...phase,
      brief: store.readDocument("briefs", phaseKey(phase)) ?? "",
    }));
    writeAtomically(planFileOf(store), formatPlan({ purpose: record.purpose, phases }));
    return { type: "ending_began", outcome: { status: "ready", need: "plan", reason: "Nothing was launched." } };
  });
}
