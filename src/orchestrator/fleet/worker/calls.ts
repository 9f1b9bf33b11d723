import type { Msg } from "@nats-io/transport-node";
import type { Command } from "../../../engine/contract/commands/command.ts";
import { COMMANDS, type CommandName } from "../../../engine/contract/commands/index.ts";
import { hasEnded } from "../../../engine/contract/statuses.ts";
import type { FencedClone } from "../../../engine/index.ts";
import { describeFailure } from "../../../host/failure.ts";
import { Refusal } from "../../../host/refusal.ts";
import type { Connection } from "../connection.ts";
import type { Ledger } from "../ledger.ts";
import { type Call, decode, encode, phaseIdOf, type Reply } from "../protocol.ts";
import type { Clones } from "./clones.ts";
import type { Run } from "./run.ts";

/** All that may be asked of a worker. None of them names a repo, so none gets round the allow-list. */
const SERVED: readonly CommandName[] = [
  "workflow_diff",
  "workflow_events",
  "workflow_gates",
  "workflow_gate_log",
  "workflow_run",
  "workflow_pause",
  "workflow_land",
  "phase_brief",
  "phase_edit",
  "phase_drop",
  "bus_read",
  "task_status",
  "task_brief",
  "task_diff",
  "task_transcript",
  "task_send",
  "task_keys",
  "task_merge",
  "task_retry",
  "task_close",
  "context_status",
  "context_history",
];

interface Parts {
  worker: string;
  connection: Connection;
  ledger: Ledger;
  clones: Clones;
  runs: ReadonlyMap<string, Run>;
}

/** Runs a command about the workflow or, given a phase, about that phase's session. */
export async function callOn(
  clone: FencedClone,
  { command, phase, options }: Omit<Call, "workflow_id">,
): Promise<unknown> {
  if (phase === undefined) return clone.call(command, { ...options, workflow_id: clone.id });
  const task = (await clone.report()).tasks.find((each) => phaseIdOf(each) === phase);
  if (!task) throw new Refusal("not_found", `Phase ${phase} of ${clone.id} has no session on its worker.`);
  return clone.call(command, { ...options, session: task.session });
}

async function onRun(run: Run, call: Call, isRead: boolean): Promise<unknown> {
  if (isRead) return callOn(run.clone, call);
  const { id, status } = (await run.clone.report()).workflow;
  if (hasEnded(status)) throw new Refusal("conflict", `Workflow ${id} is just ending. Try again in a moment.`);
  // The orchestrator waits for a landing itself, since the fleet's entry is settled after the engine's part.
  const options = call.command === "workflow_land" ? { timeout: 0 } : call.options;
  const output = await callOn(run.clone, { ...call, options });
  await run.refresh();
  return output;
}

async function perform({ worker, ledger, clones, runs }: Parts, call: Call): Promise<unknown> {
  const { command, workflow_id: id } = call;
  if (!SERVED.includes(command)) throw new Refusal("invalid", `A worker does not serve ${command}.`);
  const isRead = (COMMANDS[command] as Command).readOnly === true;
  const run = runs.get(id);
  if (run) return onRun(run, call, isRead);
  const entry = await ledger.get(id);
  if (!isRead || entry.stage !== "settled" || !entry.checkpoint) {
    throw new Refusal("unavailable", `Workflow ${id} is not running on a worker yet. Try again in a moment.`);
  }
  return clones.using(id, async () => {
    const clone = await clones.ended(entry, () => ledger.launch(id));
    // Later reads come here, so that they do not each make another worker clone it.
    if (entry.worker !== worker) {
      await ledger.update(id, (now = entry) => (now.stage === "settled" ? { ...now, worker } : now));
    }
    return callOn(clone, call);
  });
}

/** Answers one of the orchestrator's calls with the engine's output, or with its failure. */
export async function answerCall(parts: Parts, request: Msg): Promise<void> {
  let reply: string;
  try {
    reply = encode({ output: await perform(parts, decode(request)) } satisfies Reply);
    parts.connection.checkFits("The answer", reply);
  } catch (error) {
    reply = encode(describeFailure(error) satisfies Reply);
  }
  if (!parts.connection.nats.isClosed()) request.respond(reply);
}
