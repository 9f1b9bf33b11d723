import { existsSync } from "node:fs";
import { errnoOf } from "../refusal.ts";
import { procTable, readProcess } from "./proc.ts";
import { familyOf, type ProcessInfo, type ProcessTable, treeOf } from "./process-table.ts";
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

/** Neither this process nor the programs that it runs to look at the others. */
function othersThanSelf(family: readonly ProcessInfo[]): ProcessInfo[] {
  const own = treeOf(process.pid, family);
  return family.filter((entry) => !own.includes(entry));
}

/**
 * Ends every process that carries a marker in its environment, and returns their ids. Children inherit the marker
 * through nohup, setsid and reparenting, and nobody else's process has it. Their descendants and process groups go too,
 * as do those of any `remembered` earlier: a program may clear its environment, and macOS hides that of its own.
 */
export async function endMarked(
  name: string,
  value: string,
  table = hostProcessTable(),
  remembered: readonly ProcessInfo[] = [],
): Promise<number[]> {
  const began = performance.now();
  const asked = new Set<number>();
  let family = remembered;
  const scan = async (): Promise<readonly ProcessInfo[]> => {
    const marked = (await table.findByVariable(name, value)).filter((pid) => pid !== process.pid);
    if (marked.length === 0 && family.length === 0) return [];
    const processes = await table.list();
    return othersThanSelf(familyOf([...family, ...processes.filter(({ pid }) => marked.includes(pid))], processes));
  };
  for (;;) {
    family = await scan();
    // One scan misses a process that is in the middle of an exec, or that is forked behind it.
    if (family.length === 0) family = await scan();
    const waited = performance.now() - began;
    if (family.length === 0 || waited > GIVE_UP_MS) return [...asked];
    for (const { pid } of family) {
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

/** A process and its descendants as they are now, for `endMarked`, before its death scatters them. */
export async function rememberTree(root: number, table = hostProcessTable()): Promise<ProcessInfo[]> {
  return treeOf(root, await table.list());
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
