import { phaseKey } from "../../model/branches.ts";
import type { Event, NewPhase } from "../../model/transition.ts";
import { currentPhases, unusedPhaseId } from "../../model/workflow.ts";
import { fill } from "../../session/prompts/compose.ts";
import type { Runtime } from "../../session/runtime.ts";

export interface Breakage {
  /** The target's commit that the work must be reconciled with. */
  target: string;
  /** A sentence, for people. */
  summary: string;
  /** What the agent needs to see. */
  evidence: string;
  conflicts?: string[];
}

/** The agents that wrote the work are gone by now, so a clash with the target gets a phase of its own. */
export function startRepair({ store }: Runtime, { target, summary, evidence, conflicts }: Breakage): void {
  store.log({ type: "repair", detail: summary });
  store.apply((record): Event => {
    const tried = currentPhases(record).filter(({ repairs }) => repairs).length;
    if (tried >= record.config.max_attempts) {
      const reason = `${summary} ${tried} repairs did not settle it.`;
      return { type: "ending_began", outcome: { status: "failed", need: "unrepaired", reason } };
    }
    const phase: NewPhase = {
      phase: unusedPhaseId(record, "repair"),
      slug: "landing",
      after: [],
      caveman: true,
      repairs: target,
      conflicts,
    };
    const brief = fill("repair", { target: record.target, problem: `${summary}\n\n${evidence}` });
    store.writeDocument("briefs", phaseKey(phase), brief);
    return { type: "repair_added", phase };
  });
}
