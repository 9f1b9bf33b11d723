import { start } from "../../src/host/program.ts";
import { ALLOW_LIST, createSandbox, say } from "./sandbox.ts";
import { until } from "./until.ts";

const SIZES = [40, 700, 4000, 100, 20_000, 900, 100_000, 2000];
const BURN_SECONDS = 900;

const textOf = (index: number) =>
  `<start ${index}>\n${"some words\n".repeat(SIZES[index % SIZES.length] / 11)}<end ${index}>`;

/** Briefs, then messages, to real agents on a busy host. Returns how many whole copies of each reached the model. */
export async function deliverUnderLoad({ agents, deliveries, burners, kind = "claude" }) {
  const counts = Array(deliveries).fill(0);
  await using box = await createSandbox({
    otherAgents: kind !== "claude",
    config: { agent: { ...ALLOW_LIST, kind } },
    script({ turns }) {
      const fresh = turns
        .slice(turns.findLastIndex(({ role }) => role === "assistant") + 1)
        .map(({ text }) => text)
        .join("\n");
      for (const [, index] of fresh.matchAll(/<start (\d+)>/g)) {
        counts[index] += fresh.includes(textOf(Number(index))) ? 1 : 100;
      }
      return say("===PHASE_COMPLETE===");
    },
  });
  const burn = `for (const end = Date.now() + ${BURN_SECONDS}e3; Date.now() < end; );`;
  for (let each = 0; each < burners; each++) start([process.execPath, "-e", burn], { env: box.env });

  const { id } = await box.cosaw("workflow-create", "Deliveries");
  let next = 0;
  async function feed() {
    // A new agent every few deliveries keeps the conversations, and so the requests, small.
    for (let first = next++; first < deliveries; first = next++) {
      const launched = await box.attempt(["task-launch", ".", `${first}`, "a", "-", "--workflow", id], {
        input: textOf(first),
      });
      if (!launched.stdout) throw new Error(`task-launch failed: ${launched.stderr}`);
      const { session } = JSON.parse(launched.stdout);
      await box.cosaw("task-wait", session);
      for (let sent = 0; sent < 3 && next < deliveries; sent++) {
        const index = next++;
        await box.attempt(["task-send", session, "-"], { input: textOf(index) });
        await until(`delivery ${index}`, () => counts[index]);
        await box.cosaw("task-wait", session);
      }
      await box.cosaw("task-close", session, "--force");
    }
  }
  await Promise.all(Array.from({ length: agents }, feed));
  const steps = (await box.events(id, "delivery")).map(({ status }) => status);
  return { counts, escalations: steps.filter((step) => !["pasted", "sent", "received"].includes(step)).length };
}
