import { messageOf, Refusal } from "../../../host/refusal.ts";
import { Denial } from "../../denial.ts";
import type { Log } from "../../log.ts";
import { abandoned, released } from "../entry.ts";
import type { Entry, Launch, Order } from "../protocol.ts";
import type { Clone } from "./clone.ts";
import type { Clones } from "./clones.ts";
import { type Lease, LeaseLost } from "./lease.ts";
import { Run } from "./run.ts";

const MAX_SETBACKS = 3;
const SETBACK_MS = 1000;

export interface Turn {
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

/** A redelivered order may have been carried out already, so the engine's refusal only matters if nothing is going on. */
async function obey(clone: Clone, order: Order): Promise<void> {
  const { command, ...fields } = order;
  const phase = order.command === "task_retry" ? order.phase : undefined;
  const options = command === "workflow_land" ? { timeout: 0 } : fields;
  try {
    await clone.call({ command, phase, options: phase === undefined ? options : {} });
  } catch (error) {
    if (!(error instanceof Refusal) || error.code === "unavailable") throw error;
    clone.store.apply(({ state }) =>
      state.is === "ended" && state.outcome.status !== "merged"
        ? { type: "landing_undone", outcome: { ...state.outcome, reason: error.message } }
        : undefined,
    );
  }
}

async function begin({ lease, launch, host }: Turn, clone: Clone): Promise<void> {
  const checkpoint = await clone.remote.fetch();
  // After the fetch: whoever takes the lease from here on moves the fence past the checkpoint that was fetched.
  const { cancelling } = await lease.confirm();
  if (!checkpoint) return clone.start(launch);
  await clone.resume(await clone.remote.claim(checkpoint, host));
  if (lease.job.order && !cancelling) await obey(clone, lease.job.order);
}

/** Another try, perhaps on another worker, may get past anything but a mistake in the request or the repo. */
function giveUp({ lease, entry, host, leaving }: Turn, error: unknown): Promise<Entry> {
  const why = `${host} could not run it: ${messageOf(error).replace(/\.?$/, ".")}`;
  const isMistake = error instanceof Denial || (error instanceof Refusal && error.code === "invalid");
  const setbacks = entry.setbacks + (leaving.aborted ? 0 : 1);
  if (isMistake || setbacks >= MAX_SETBACKS) return lease.end((held) => abandoned(held, "failed", why));
  return lease.end((held) => released({ ...held, setbacks }, why), SETBACK_MS * setbacks ** 2);
}

/** Takes a job from its claim until its lease is ended or lost. No agent of it is left running. */
export function takeTurn(turn: Turn): Promise<void> {
  const { lease, launch, entry, clones, log, leaving } = turn;
  const workflow = launch.id;
  return clones.using(workflow, async () => {
    let clone: Clone | undefined;
    let ended: Entry;
    try {
      clone = await clones.create(launch, entry);
      await begin(turn, clone);
      const run = new Run({ clone, lease, launch, log, leaving });
      using _exposed = turn.expose(run);
      ended = await run.carry();
    } catch (error) {
      await clone?.stop();
      if (error instanceof LeaseLost) throw error;
      log("warn", "workflow_setback", { workflow, message: messageOf(error) });
      ended = await giveUp(turn, error);
    }
    const event = ended.stage === "settled" ? "workflow_ended" : "workflow_released";
    log("info", event, { workflow, status: ended.report.workflow.status });
  });
}
