export interface ProcessInfo {
  pid: number;
  parent: number;
  group: number;
  /** When it began, in the table's own terms. A pid is used again, but never with the same start. */
  started: string;
  /** Exited, and waiting for its parent to notice. */
  zombie: boolean;
  stopped: boolean;
  /** User plus system time so far. */
  cpuSeconds: number;
  rssBytes: number;
}

/** What the host can tell about its processes: through /proc on Linux, through ps elsewhere. */
export interface ProcessTable {
  list(): Promise<ProcessInfo[]>;
  /** This user's live processes whose environment holds `name=value`. */
  findByVariable(name: string, value: string): Promise<number[]>;
}

/** The process and all its descendants, root first. Empty if the root is gone. */
export function treeOf(root: number, processes: readonly ProcessInfo[]): ProcessInfo[] {
  const children = Map.groupBy(processes, (entry) => entry.parent);
  const tree = processes.filter((entry) => entry.pid === root);
  for (const entry of tree) tree.push(...(children.get(entry.pid) ?? []));
  return tree;
}

/**
 * The live processes that are provably among the known ones, descend from one, or are in a group that one of them led.
 * A pid that has passed to a stranger proves nothing.
 */
export function familyOf(known: readonly ProcessInfo[], processes: readonly ProcessInfo[]): ProcessInfo[] {
  const byPid = new Map(processes.map((entry) => [entry.pid, entry]));
  // A number is not given out again while a group has it, so a group may outlive its leader.
  const ours = known.filter(({ pid, started }) => (byPid.get(pid)?.started ?? started) === started);
  const pids = new Set(ours.map(({ pid }) => pid));
  const roots = processes.filter(({ pid, group }) => pids.has(pid) || pids.has(group));
  return [...new Set(roots.flatMap(({ pid }) => treeOf(pid, processes)))].filter(({ zombie }) => !zombie);
}
