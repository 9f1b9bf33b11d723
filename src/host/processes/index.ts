import { existsSync } from "node:fs";
import { errnoOf } from "../refusal.ts";
import { procTable } from "./proc.ts";
import type { ProcessTable } from "./process-table.ts";
import { psTable } from "./ps.ts";

export { type ProcessInfo, type ProcessTable, treeOf } from "./process-table.ts";

const GRACE_MS = 2000;
const GIVE_UP_MS = 10_000;

export function hostProcessTable(): ProcessTable {
  return existsSync("/proc/self/stat") ? procTable : psTable;
}

function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch (error) {
    if (errnoOf(error) !== "ESRCH" && errnoOf(error) !== "EPERM") throw error;
  }
}

/**
 * Ends every process that carries a marker in its environment, and returns their ids. Children inherit
 * the marker through nohup, setsid and reparenting, and nobody else's process has it: it is the proof
 * of ownership that a name, a folder or a remembered pid cannot give.
 */
export async function endMarked(name: string, value: string, table = hostProcessTable()): Promise<number[]> {
  const began = performance.now();
  const asked = new Set<number>();
  for (;;) {
    const marked = (await table.findByVariable(name, value)).filter((pid) => pid !== process.pid);
    const waited = performance.now() - began;
    if (marked.length === 0 || waited > GIVE_UP_MS) return [...asked];
    for (const pid of marked) {
      if (waited > GRACE_MS) signal(pid, "SIGKILL");
      else if (!asked.has(pid)) signal(pid, "SIGTERM");
      asked.add(pid);
    }
    await Bun.sleep(20);
  }
}
