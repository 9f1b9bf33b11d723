import { Refusal } from "../../../host/refusal.ts";
import { allSettled } from "../../model/phases.ts";
import type { Outcome, WorkflowRecord } from "../../model/workflow.ts";
import { isConcluded, isUndo } from "../../model/workflow.ts";
import type { Runtime } from "../../session/runtime.ts";
import { readFenceNote } from "../../store/fenced.ts";
import { destinationOf } from "../destinations/index.ts";
import { NeedsPerson } from "../queue/commit.ts";
import { endQueueProcesses } from "../queue/scratch.ts";
import { passesReview } from "../review/reviewing.ts";
import { LandingAttempt } from "./attempt.ts";
import { type Breakage, startRepair } from "./repair.ts";
import { awaitTurnToLand, landTogether } from "./together.ts";

/** How often the target may move during the gate before a person is told. */
const ROUNDS = 10;
/** On a fleet, many workflows may land on one branch, and one of them wins each round. */
const FLEET_ROUNDS = 1000;

function undoFailed({ undoes }: WorkflowRecord, { summary }: Breakage): Outcome {
  return {
    status: "failed",
    need: "unrepaired",
    reason: `${undoes} was not undone: the gate, or later work, depends on it. ${summary}`,
  };
}

async function landInRounds(runtime: Runtime, signal?: AbortSignal): Promise<void> {
  const { store } = runtime;
  const rounds = readFenceNote(store.repo) ? FLEET_ROUNDS : ROUNDS;
  for (let round = 0; round < rounds; round++) {
    const record = store.read();
    if (isConcluded(record) || !allSettled(record)) return;
    const destination = destinationOf(runtime, signal);
    const onto = await destination.tip();
    if (!isUndo(record) && !(await passesReview(runtime, onto))) return;
    if (round === 0 && (await landTogether(runtime, destination, onto, signal))) return;
    const outcome = await new LandingAttempt(runtime, destination, onto, signal).attempt();
    if (!outcome) continue;
    if (!("status" in outcome) && !isUndo(record)) return startRepair(runtime, outcome);
    store.apply({ type: "ending_began", outcome: "status" in outcome ? outcome : undoFailed(record, outcome) });
    return;
  }
  throw new NeedsPerson(`The target moved during each of ${rounds} gate runs. Wait until it is quiet`);
}

/** Serial for the whole repo, across supervisors too. The target only ever moves forward, to a tree that passed the gate. */
export async function land(runtime: Runtime, signal?: AbortSignal): Promise<void> {
  const { store } = runtime;
  using _lock = await awaitTurnToLand(runtime, signal);
  await endQueueProcesses(runtime);
  try {
    await landInRounds(runtime, signal);
  } catch (error) {
    if (!(error instanceof NeedsPerson || error instanceof Refusal)) throw error;
    await endQueueProcesses(runtime);
    store.apply({ type: "halted", kind: error instanceof NeedsPerson ? error.kind : "fault", cause: error.message });
  }
}
