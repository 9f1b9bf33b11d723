import { groupExists, signalGroup, start } from "../program.ts";
import { messageOf } from "../refusal.ts";
import { Capture, NOTHING } from "./capture.ts";
import type { Echo, Job, JobEnd, Stage, StageEnd } from "./job.ts";
import { type Wired, Wiring } from "./wiring.ts";

const POLL_MS = 10;
/** A process that has left its group may hold a stream open for ever. */
const LAST_OUTPUT_MS = 250;

function launch({ stage: { command, cwd, env }, stdio }: Wired, detached: boolean): Bun.Subprocess {
  try {
    return start(command, { cwd, env, stdio, detached });
  } catch (error) {
    throw new Error(`cannot start '${command[0]}': ${messageOf(error)}`);
  }
}

/** Whether the work was done in time. */
async function within(work: Promise<unknown>, timeoutMs: number | undefined): Promise<boolean> {
  const late = Promise.withResolvers<boolean>();
  const timer = timeoutMs === undefined ? undefined : setTimeout(late.resolve, timeoutMs, false);
  return Promise.race([work.then(() => true), late.promise]).finally(() => clearTimeout(timer));
}

class RunningStage {
  readonly child: Bun.Subprocess;
  readonly stdout?: Capture;
  /** It has exited, and its captured streams have ended. */
  readonly done: Promise<unknown>;
  private readonly stderr?: Capture;
  private readonly durationMs: Promise<number>;
  /** A group of its own, so that a deadline also stops its children. Without one, it keeps our terminal. */
  private readonly leadsGroup: boolean;
  private stopped = false;

  constructor(wired: Wired, job: Job, echo: Echo) {
    const began = performance.now();
    const capture = (stream: "stdout" | "stderr"): Capture | undefined => {
      const descriptor = wired.readers[stream];
      if (descriptor === undefined) return undefined;
      return new Capture(descriptor, job.maxBytes, job.echo ? (bytes) => echo(stream, bytes) : undefined);
    };
    this.leadsGroup = job.timeoutMs !== undefined;
    this.child = launch(wired, this.leadsGroup);
    this.stdout = capture("stdout");
    this.stderr = capture("stderr");
    this.durationMs = this.child.exited.then(() => performance.now() - began);
    this.done = Promise.all([this.child.exited, this.stdout?.drained, this.stderr?.drained]);
  }

  async stop(graceMs: number): Promise<void> {
    const { child } = this;
    this.stopped = child.exitCode === null && child.signalCode === null;
    if (graceMs > 0) signalGroup(child.pid, "SIGTERM");
    const deadline = performance.now() + graceMs;
    while (performance.now() < deadline && groupExists(child.pid)) await Bun.sleep(POLL_MS);
    if (this.leadsGroup) signalGroup(child.pid, "SIGKILL");
    else child.kill("SIGKILL");
    await child.exited;
    await within(this.done, LAST_OUTPUT_MS);
  }

  async finish(): Promise<StageEnd> {
    const code = this.child.exitCode;
    const signal = this.child.signalCode as NodeJS.Signals | null;
    const stderr = (await this.stderr?.finish()) ?? NOTHING;
    return { code, signal, stopped: this.stopped, durationMs: await this.durationMs, stderr };
  }
}

export async function runJob(job: Job, echo: Echo): Promise<JobEnd> {
  const began = performance.now();
  using wiring = new Wiring();
  const running: RunningStage[] = [];
  let wired: Wired[] | undefined;
  let failure: JobEnd["failure"];
  try {
    wired = wiring.connect(job.stages);
    for (const each of wired) running.push(new RunningStage(each, job, echo));
  } catch (error) {
    failure = { step: wired ? "spawn" : "stdio", reason: messageOf(error) };
  }
  // After a failure the pipes stay whole, so that no stage takes a missing one for the end of its work.
  if (!failure) wiring.handOver();
  const timedOut = !failure && !(await within(Promise.all(running.map(({ done }) => done)), job.timeoutMs));
  if (failure || timedOut) await Promise.all(running.map((stage) => stage.stop(timedOut ? job.graceMs : 0)));
  const stdout = (await running.at(-1)?.stdout?.finish()) ?? NOTHING;
  const stages = await Promise.all(running.map((stage) => stage.finish()));
  return { stages, stdout, timedOut, durationMs: performance.now() - began, failure };
}

export function startStage(stage: Stage, ownSession: boolean): number {
  using wiring = new Wiring();
  const [wired] = wiring.connect([stage]) as [Wired];
  return launch(wired, ownSession).pid;
}
