import { readText, writeAtomically } from "../../../host/files.ts";
import { appendLine, readLastLines } from "../../../host/json-lines.ts";
import { Refusal } from "../../../host/refusal.ts";
import { step } from "../../contract/remedies.ts";
import type { GateRun } from "../../contract/shapes.ts";
import type { WorkflowStore } from "../../store/workflow-store.ts";

/** What this host keeps of a workflow's gate runs. */

const RECENT = 20;
const RUNS = "gates.jsonl";

export function noteGateRun(store: WorkflowStore, run: GateRun): void {
  appendLine(store.localPath(RUNS), run);
}

export function readGateRuns(store: WorkflowStore, limit: number): GateRun[] {
  return readLastLines(store.localPath(RUNS), limit);
}

/** No number of passes hides a failure. */
export function recentAndRedRuns(store: WorkflowStore): GateRun[] {
  const recent = readGateRuns(store, RECENT);
  const isEarlierRed = ({ result, at }: GateRun): boolean => result === "failed" && at < (recent[0]?.at ?? "");
  return [...readLastLines(store.localPath(RUNS), RECENT, isEarlierRed), ...recent];
}

export function redLogPath(store: WorkflowStore, name: string): string {
  return store.localPath("logs", `${name}.log`);
}

/** The next run writes over the gate's log, so a red one gets a name of its own. */
export function keepRedLog(store: WorkflowStore, lane: number, text: string): string {
  const name = `red-${Date.now()}${lane || ""}`;
  writeAtomically(redLogPath(store, name), text, { mode: 0o600 });
  return name;
}

export function readRedLog(store: WorkflowStore, name: string): string {
  const text = readText(redLogPath(store, name));
  if (text !== undefined) return text;
  throw new Refusal(
    "not_found",
    `This host has no log ${name} of workflow ${store.id}. gc removes those of ended workflows.`,
    [step("To list the runs,", "workflow_gates", store.id)],
  );
}
