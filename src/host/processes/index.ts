import { existsSync } from "node:fs";
import { errnoOf } from "../refusal.ts";
import { procTable, readProcess } from "./proc.ts";
import { type ProcessTable, treeOf } from "./process-table.ts";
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
  const scan = async (): Promise<number[]> =>
    (await table.findByVariable(name, value)).filter((pid) => pid !== process.pid);
  for (;;) {
    const seen = await scan();
    // One scan misses a process that is in the middle of an exec, or that is forked behind it.
    const marked = seen.length > 0 ? seen : await scan();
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

/** tmux can be slow to reap a pane's process, so where /proc tells, a zombie does not count. */
export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0) && !readProcess(pid)?.zombie;
  } catch (error) {
    return errnoOf(error) === "EPERM";
  }
}

/** Notes a process's descendants now, and returns a function that kills those which are left. */
export async function rememberTree(root: number, table = hostProcessTable()): Promise<() => void> {
  const tree = treeOf(root, await table.list());
  return () => {
    for (const { pid } of tree) if (pid !== process.pid) signal(pid, "SIGKILL");
  };
}

const SAMPLE_MS = 200;

/** The share of one core that a process's descendants use, from two samples. */
export async function childLoad(root: number, table = hostProcessTable()): Promise<number> {
  const sample = async (): Promise<number> => {
    const [, ...descendants] = treeOf(root, await table.list());
    return descendants.reduce((seconds, entry) => seconds + entry.cpuSeconds, 0);
  };
  const before = await sample();
  await Bun.sleep(SAMPLE_MS);
  return ((await sample()) - before) / (SAMPLE_MS / 1000);
}
