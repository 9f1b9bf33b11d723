export interface ProcessInfo {
  pid: number;
  parent: number;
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
  /** This user's live processes whose environment holds `name=value`. The value has no spaces. */
  findByVariable(name: string, value: string): Promise<number[]>;
}

/** The process and all its descendants, root first. Empty if the root is gone. */
export function treeOf(root: number, processes: readonly ProcessInfo[]): ProcessInfo[] {
  const children = Map.groupBy(processes, (entry) => entry.parent);
  const tree = processes.filter((entry) => entry.pid === root);
  for (const entry of tree) tree.push(...(children.get(entry.pid) ?? []));
  return tree;
}
