/** The reading commands on a repo with 200 workflows and 100,000 logged events, against one with a tenth of each. */
import { Bus } from "../../src/engine/store/bus.ts";
import { openRepo } from "../../src/engine/store/repo.ts";
import { WorkflowStore } from "../../src/engine/store/workflow-store.ts";
import { fakeAgent } from "../support/fake-agent.ts";
import { benchmark, compare, interleave, milliseconds } from "../support/measure.ts";
import { createSandbox } from "../support/sandbox.ts";

const WORKFLOWS = 200;
const EVENTS = 100_000;
const ROUNDS = 40;
const SESSION = "phase-1-wait";

/** The worst case: every event, and a message for each, belongs to the live workflow that is then read. */
async function fill(box, share: number) {
  for (let made = 1; made < WORKFLOWS * share; made++) {
    const { id } = await box.cosaw("workflow-create", `Earlier work ${made}`);
    await box.cosaw("phase-add", id, "1", "earlier", "An earlier brief.");
  }
  const { workflow_id: id } = await box.cosaw("task-launch", box.repo, "1", "wait", "STAY");
  await box.taskBecomes(SESSION, "idle");
  const store = new WorkflowStore(await openRepo(box.repo, box.env), id);
  const bus = new Bus(store.folder);
  for (let count = 0; count < EVENTS * share; count++) {
    store.log({ type: "task_status", session: SESSION, status: "running", detail: `Step ${count}` });
    bus.send({ from: SESSION, to: "main", kind: "status", text: `Step ${count} is done.` });
  }
  if ((await box.cosaw("workflow-list")).length !== WORKFLOWS * share) throw new Error("Workflows are missing.");
  return id;
}

await benchmark(async () => {
  await using large = await createSandbox({ claude: fakeAgent() });
  await using small = await createSandbox({ claude: fakeAgent() });
  const [largeId, smallId] = [await fill(large, 1), await fill(small, 0.1)];
  const commands = [
    { words: () => ["task-status", SESSION], target: 2 },
    { words: (id) => ["bus-read", id], target: 2 },
    { words: () => ["workflow-list"], target: 10 },
  ];
  for (const { words, target } of commands) {
    const times = await interleave(ROUNDS, {
      large: () => milliseconds(() => large.cosaw(...words(largeId))),
      small: () => milliseconds(() => small.cosaw(...words(smallId))),
    });
    compare(`${words()[0]}, against a tenth of the history`, times.large, times.small, target);
  }
});
