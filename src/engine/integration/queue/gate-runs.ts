import { rmSync } from "node:fs";
import { listFolder, readJsonIfWhole, readText, writeAtomically, writeJson } from "../../../host/files.ts";
import { appendLine, readLastLines } from "../../../host/json-lines.ts";
import { isRunning } from "../../../host/processes/index.ts";
import { Refusal } from "../../../host/refusal.ts";
import { step } from "../../contract/remedies.ts";
import type { GateRun } from "../../contract/shapes.ts";
import type { WorkflowStore } from "../../store/workflow-store.ts";

/** What this host keeps of a workflow's gate runs. */

const RECENT = 20;
const RUNS = "gates.jsonl";
const UNDER_WAY = "gates-under-way";

type Beginning = Pick<GateRun, "at" | "subject" | "iteration">;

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

export function markUnderWay(store: WorkflowStore, lane: number, run: Beginning): Disposable {
  const path = store.localPath(UNDER_WAY, `${lane}.json`);
  writeJson(path, { ...run, pid: process.pid });
  return { [Symbol.dispose]: () => rmSync(path, { force: true }) };
}

export function runningGates(store: WorkflowStore): GateRun[] {
  const names = listFolder(store.localPath(UNDER_WAY)).filter((name) => name.endsWith(".json"));
  return names.flatMap((name) => {
    const marked = readJsonIfWhole<Beginning & { pid: number }>(store.localPath(UNDER_WAY, name));
    // A supervisor that was killed has left its mark behind.
    if (!marked || !store.isActive() || !isRunning(marked.pid)) return [];
    const { at, subject, iteration } = marked;
    const seconds = Math.round((Date.now() - Date.parse(at)) / 1000);
    return { at, subject, iteration, result: "running", seconds, output: "" };
  });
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
