/**
 * 100 workflows over 4 workers, against the pace of one worker in the same run. The agents are fakes that wait, as real
 * ones wait for a model, and every workflow lands on the same branch, which is the worst case for landing.
 */
import { connect } from "@nats-io/transport-node";
import { createFleet } from "../orchestrator/fleet/support/fleet.ts";
import { benchmark, compare, verdict } from "../support/measure.ts";

const WORKFLOWS = 100;
const BASELINE_WORKFLOWS = 8;
const WORKERS = ["a", "b", "c", "d"];
const AGENT_SECONDS = 5;
const ONE_SLOT = { COSAW_WORKER_SLOTS: "1" };

async function runBatch(fleet, prefix: string, count: number) {
  const began = performance.now();
  const ids = [];
  for (let index = 0; index < count; index++) {
    ids.push(await fleet.submit({ work: [`sleep ${AGENT_SECONDS}`, `echo done >> ${prefix}-${index}`] }));
  }
  const workflows = [];
  for (const id of ids) workflows.push(await fleet.ended(id));
  return { workflows, secondsEach: (performance.now() - began) / 1000 / count };
}

/** Counts all that any client publishes, replies aside. */
async function watchTraffic(url: string) {
  const nats = await connect({ servers: url });
  const seen = { messages: 0, bytes: 0 };
  nats.subscribe(">", {
    callback(_error, { subject, data }) {
      if (subject.startsWith("_INBOX")) return;
      seen.messages++;
      seen.bytes += data.length;
    },
  });
  return { seen, [Symbol.asyncDispose]: () => nats.close() };
}

await benchmark(async () => {
  await using fleet = await createFleet({ leaseSeconds: 30 });
  await fleet.worker(WORKERS[0], ONE_SLOT);
  const alone = await runBatch(fleet, "alone", BASELINE_WORKFLOWS);
  for (const name of WORKERS.slice(1)) await fleet.worker(name, ONE_SLOT);
  await using traffic = await watchTraffic(fleet.nats.url);
  const { workflows, secondsEach } = await runBatch(fleet, "spread", WORKFLOWS);

  const unmerged = workflows.filter(({ status }) => status !== "merged");
  const once = (await fleet.git("grep", "--count", "done", "main", "--", "spread-*")).match(/:1$/gm).length;
  const pushes = (await fleet.landings()) - BASELINE_WORKFLOWS;
  const shares = WORKERS.map((name) => workflows.filter(({ host }) => host === name).length);
  // A committed record holds the landings that lost a race before it.
  const lost = await fleet.git("grep", '"type":"workflow_status","status":"merged"', "main").catch(() => "");
  const tried = WORKFLOWS + lost.split("\n").filter(Boolean).length;

  verdict("workflows that did not merge", unmerged.length, 0, "");
  verdict("workflows whose work is not there exactly once", WORKFLOWS - once, 0, "");
  verdict("pushes to the target, beyond one a workflow", Math.abs(pushes - WORKFLOWS), 0, "");
  verdict(`busiest worker's share (${shares.join(", ")})`, Math.max(...shares) / (WORKFLOWS / WORKERS.length), 1.25);
  compare("time a workflow, 4 workers / 1", secondsEach, alone.secondsEach, 0.5, "s");
  const { messages, bytes } = traffic.seen;
  console.log(
    `     NATS, a workflow: ${Math.round(messages / WORKFLOWS)} messages, ${Math.round(bytes / WORKFLOWS / 1000)} kB`,
  );
  console.log(`     landings tried, a workflow: ${(tried / WORKFLOWS).toFixed(1)}`);
});
