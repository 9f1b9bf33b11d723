import { rmSync } from "node:fs";
import { listFolder, readJsonIfWhole, writeJson } from "../../../host/files.ts";
import { isRunning } from "../../../host/processes/index.ts";
import type { GateRun } from "../../contract/shapes.ts";
import type { WorkflowStore } from "../../store/workflow-store.ts";

const FOLDER = "gates-under-way";

type Subject = Pick<GateRun, "subject" | "iteration">;
type Mark = Subject & { at: string; pid: number };

/** Shows a gate run to other processes while it lasts, and times it. */
export class RunUnderWay implements Disposable {
  private began = Date.now();

  constructor(
    private readonly store: WorkflowStore,
    private readonly lane: number,
    private readonly run: Subject,
  ) {
    this.show(run.subject, this.began);
  }

  get seconds(): number {
    return (Date.now() - this.began) / 1000;
  }

  /** Until it is disposed of, the run waits for `max_gates`, which is no time of its own. */
  wait(): Disposable {
    const { store, lane, run } = this;
    const since = Date.now();
    // Only the first lane holds the workflow up.
    const log = (status: string): void => {
      if (lane === 0 && store.exists()) store.log({ type: "gate_wait", status });
    };
    this.show(`${run.subject}, waiting for another gate to end`, since);
    log("began");
    return {
      [Symbol.dispose]: () => {
        this.began += Date.now() - since;
        this.show(run.subject, this.began);
        log("ended");
      },
    };
  }

  private get path(): string {
    return this.store.localPath(FOLDER, `${this.lane}.json`);
  }

  private show(subject: string, since: number): void {
    if (!this.store.exists()) return;
    writeJson(this.path, { ...this.run, subject, at: new Date(since).toISOString(), pid: process.pid } satisfies Mark);
  }

  [Symbol.dispose](): void {
    rmSync(this.path, { force: true });
  }
}

export function runningGates(store: WorkflowStore): GateRun[] {
  const names = listFolder(store.localPath(FOLDER)).filter((name) => name.endsWith(".json"));
  return names.flatMap((name) => {
    const marked = readJsonIfWhole<Mark>(store.localPath(FOLDER, name));
    // A supervisor that was killed has left its mark behind.
    if (!marked || !store.isActive() || !isRunning(marked.pid)) return [];
    const { at, subject, iteration } = marked;
    const seconds = Math.round((Date.now() - Date.parse(at)) / 1000);
    return { at, subject, iteration, result: "running", seconds, output: "" };
  });
}
