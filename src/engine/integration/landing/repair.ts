import { currentPhases } from "../../model/phases.ts";
import { fill } from "../../session/prompts/compose.ts";
import type { Runtime } from "../../session/runtime.ts";
import { isHeld, type PhaseRecord, phaseKey } from "../../store/record.ts";
import { beginEnding } from "../ending.ts";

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
  store.update((record) => {
    if (record.ending) return;
    const tried = currentPhases(record).filter(({ repairs }) => repairs).length;
    if (tried >= record.config.max_attempts) {
      beginEnding(record, {
        status: "failed",
        reason: `${summary} ${tried} repairs did not settle it.`,
        next: `To say what should change, run: cosaw-mcp workflow-feedback ${record.id} <text>`,
      });
      return;
    }
    const phase: PhaseRecord = {
      phase: `repair-${record.phases.filter(({ repairs }) => repairs).length + 1}`,
      slug: "landing",
      after: [],
      caveman: true,
      iteration: record.iteration,
      repairs: target,
      conflicts,
    };
    store.writeDocument(
      "briefs",
      phaseKey(phase),
      fill("repair", { target: record.target, problem: `${summary}\n\n${evidence}` }),
    );
    record.phases.push(phase);
    record.released = true;
    if (record.land_requested && isHeld(record)) record.unseen_repair = true;
  });
}
