import type { Runtime } from "../../session/runtime.ts";
import type { GateVerdict } from "./gate.ts";

/** A gate that was begun before its turn. */
export interface Speculation {
  /** The tasks whose work it holds. */
  sessions: string[];
  lane: number;
  controller: AbortController;
  done: Promise<void>;
  outcome?: "passed" | "failed" | "unknown";
  /** A pass that is found in the cache no longer says so. */
  flaky?: boolean;
}

/** What a queue remembers from one merge to the next. It only saves time, so a crash may take it. */
export class QueueMemory {
  /** Merge commits, by what they merge. The same merge is then the same commit, and its gate can be found again. */
  readonly merges = new Map<string, string>();
  /** Red runs, by what was run on what. */
  readonly reds = new Map<string, GateVerdict>();
  /** By the commit that they gate. */
  readonly speculations = new Map<string, Speculation>();
  /** Trees that hold a commit's work and the record. */
  readonly recorded: { work: string; gist: unknown; tree: string }[] = [];
}

const memories = new Map<string, QueueMemory>();

export function memoryOf({ store }: Pick<Runtime, "store">): QueueMemory {
  const memory = memories.get(store.folder) ?? new QueueMemory();
  memories.set(store.folder, memory);
  return memory;
}

export async function stopSpeculations(
  runtime: Runtime,
  isOutdated: (speculation: Speculation, commit: string) => boolean,
): Promise<void> {
  const { speculations } = memoryOf(runtime);
  const outdated = [...speculations].filter(([commit, speculation]) => isOutdated(speculation, commit));
  for (const [, { controller }] of outdated) controller.abort();
  for (const [commit, { done }] of outdated) {
    await done;
    speculations.delete(commit);
  }
}

export async function forgetQueue(runtime: Runtime): Promise<void> {
  await stopSpeculations(runtime, () => true);
  memories.delete(runtime.store.folder);
}
