import type { WorkflowRecord } from "../../model/workflow.ts";
import type { Runtime } from "../../session/runtime.ts";
import { RECORD_FILE } from "../../store/workflow-store.ts";
import { snapshotFiles, treeWithRecordFiles } from "../portable/snapshot.ts";
import { memoryOf } from "../queue/memory.ts";

/** These move on while a gate runs, whatever it finds. */
const RUNNING_LOGS = /^events\.jsonl$|^bus\/(?!audit\.jsonl$)/;
const RUNNING_TOTALS = new Set(["updated_at", "ended_at", "since", "cost_usd", "runs"]);

function gistOf(files: ReadonlyMap<string, string>): unknown {
  const withoutTotals = (text: string): unknown =>
    JSON.parse(text, (key, value) => (RUNNING_TOTALS.has(key) ? undefined : value));
  const lasting = [...files].filter(([name]) => !RUNNING_LOGS.test(name));
  return Object.fromEntries(lasting.map(([name, text]) => [name, name === RECORD_FILE ? withoutTotals(text) : text]));
}

/**
 * A commit's tree with the record added. While the record says the same, it is the same tree as before, which may have
 * been gated already. `unwritten` are documents that the record is about to get.
 */
export async function treeToLand(
  runtime: Runtime,
  work: string,
  record: WorkflowRecord,
  unwritten?: ReadonlyMap<string, string>,
): Promise<string> {
  const { recorded } = memoryOf(runtime);
  const files = await snapshotFiles(runtime, record, unwritten);
  const gist = gistOf(files);
  const earlier = recorded.findLast((each) => each.work === work && Bun.deepEquals(each.gist, gist));
  // No ref holds it, so git may have pruned it.
  if (earlier && (await runtime.git.ask(["cat-file", "-t", earlier.tree]))) return earlier.tree;
  const tree = await treeWithRecordFiles(runtime, work, files);
  recorded.push({ work, gist, tree });
  return tree;
}
