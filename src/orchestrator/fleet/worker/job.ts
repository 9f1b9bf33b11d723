import { launchOptionsIn } from "../../../engine/contract/launch-options.ts";
import type { FencedClone } from "../../../engine/index.ts";
import { messageOf, Refusal } from "../../../host/refusal.ts";
import { Denial } from "../../denial.ts";
import type { Log } from "../../log.ts";
import { abandoned, released } from "../entry.ts";
import type { Entry, Launch, Order } from "../protocol.ts";
import { callOn } from "./calls.ts";
import type { Clones } from "./clones.ts";
import { type Lease, LeaseLost } from "./lease.ts";
import { Run } from "./run.ts";

const MAX_SETBACKS = 3;
const SETBACK_MS = 1000;

export interface ClaimedJob {
  lease: Lease;
  launch: Launch;
  entry: Entry;
  host: string;
  clones: Clones;
  log: Log;
  leaving: AbortSignal;
  /** Makes the run reachable by calls and by the sampler, until the result is disposed. */
  expose(run: Run): Disposable;
}

/** Returns the engine's refusal, if there is one. */
async function obey(clone: FencedClone, order: Order): Promise<string | undefined> {
  const { command, ...fields } = order;
  const phase = order.command === "task_retry" ? order.phase : undefined;
  const options = command === "workflow_land" ? { timeout: 0 } : fields;
  try {
    await callOn(clone, { command, phase, options: phase === undefined ? options : {} });
    return undefined;
  } catch (error) {
    if (!(error instanceof Refusal) || error.code === "unavailable") throw error;
    return error.message;
  }
}

/** Starts the workflow, or goes on from its checkpoint. Returns why, if the job's order was refused. */
async function begin({ lease, launch, host }: ClaimedJob, clone: FencedClone): Promise<string | undefined> {
  const checkpoint = await clone.fetchCheckpoint();
  // After the fetch: whoever takes the lease from here on moves the fence past the checkpoint that was fetched.
  const { cancelling } = await lease.confirm();
  if (!checkpoint) {
    // The fleet has done the waiting.
    const { goal, id, queue: _queue, after: _after, ...options } = launch;
    await clone.call("plan" in goal ? "workflow_submit" : "workflow_start", {
      ...goal,
      ...launchOptionsIn(options),
      id,
      trust: true,
    });
    return undefined;
  }
  await clone.takeOver(checkpoint, host);
  return lease.job.order && !cancelling ? obey(clone, lease.job.order) : undefined;
}

/** Another try, perhaps on another worker, may get past anything but a mistake in the request or the repo. */
function giveUp({ lease, entry, host, leaving }: ClaimedJob, error: unknown): Promise<Entry> {
  const why = `${host} could not run it: ${messageOf(error).replace(/\.?$/, ".")}`;
  const isMistake = error instanceof Denial || (error instanceof Refusal && error.code === "invalid");
  const setbacks = entry.setbacks + (leaving.aborted ? 0 : 1);
  if (isMistake || setbacks >= MAX_SETBACKS) return lease.end((held) => abandoned(held, "failed", why));
  return lease.end((held) => released({ ...held, setbacks }, why), SETBACK_MS * setbacks ** 2);
}

/** Takes a job from its claim until its lease is ended or lost. No agent of it is left running. */
export function runJob(job: ClaimedJob): Promise<void> {
  const { lease, launch, entry, clones, log, leaving } = job;
  const workflow = launch.id;
  return clones.using(workflow, async () => {
    let clone: FencedClone | undefined;
    let ended: Entry;
    try {
      clone = await clones.create(launch, entry);
      const refusal = await begin(job, clone);
      const run = new Run({ clone, lease, log, leaving, refusal });
      using _exposed = job.expose(run);
      ended = await run.follow();
    } catch (error) {
      await clone?.stop();
      if (error instanceof LeaseLost) throw error;
      log("warn", "workflow_setback", { workflow, message: messageOf(error) });
      ended = await giveUp(job, error);
    }
    const event = ended.stage === "settled" ? "workflow_ended" : "workflow_released";
    log("info", event, { workflow, status: ended.report.workflow.status });
  });
}
