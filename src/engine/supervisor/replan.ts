import { readGateRuns } from "../integration/queue/gate-runs.ts";
import { LIMITS } from "../model/limits.ts";
import { phasesToReplan } from "../model/replanning.ts";
import { standingOf } from "../model/task.ts";
import type { PhaseRecord } from "../model/workflow.ts";
import { instruct } from "../session/lifecycle.ts";
import { fill } from "../session/prompts/compose.ts";
import type { Runtime } from "../session/runtime.ts";

const RECENT_RUNS = 30;

function describe({ phase, slug, task }: PhaseRecord): string {
  const { reason, wait } = task ? standingOf(task) : {};
  return `- Phase ${phase} (${slug}) ${wait ? "is held" : "failed"}. ${wait?.cause ?? reason}`;
}

/** Tells the main session which phases cannot go on, and why. */
export function askToReplan(runtime: Runtime): void {
  const { store } = runtime;
  const record = store.read();
  const phases = phasesToReplan(record);
  if (!record.main || phases.length === 0) return;
  const isTheirs = (subject: string): boolean => phases.some(({ task }) => subject.split(",")[0] === task?.session);
  const lastRun = readGateRuns(store, RECENT_RUNS).findLast(({ subject }) => isTheirs(subject));
  const text = fill("replan", {
    phases: phases.map(describe).join("\n"),
    round: (record.replans ?? 0) + 1,
    rounds: LIMITS.replans,
  });
  // The message first: a main session with nothing to read would be taken to have let the phase fail.
  const output =
    lastRun?.result === "failed"
      ? `The last red run, which later work may have mended (${lastRun.subject}):\n\n${lastRun.output}`
      : undefined;
  instruct(runtime, record.main.session, text, output);
  store.log({ type: "replan", session: record.main.session, detail: phases.map(({ phase }) => phase).join(", ") });
  store.apply({ type: "replan_asked", phases: phases.map(({ phase }) => phase) });
}
