import { expect, test } from "bun:test";
import { startBridge } from "../../cosmix/support/bridge.ts";
import { fakeAgent } from "../../support/fake-agent.ts";
import { createSandbox } from "../../support/sandbox.ts";

const request = (command, args) => ({ to: "cosaw", command, args: args && JSON.stringify(args) });
const ask = async (bridge, command, args) => JSON.parse(await bridge.ok("bus_call", request(command, args))).result;

test("the cosaw service shows the workflows and tasks that cosaw-mcp does", async () => {
  await using sandbox = await createSandbox({ claude: fakeAgent() });
  const idle = await sandbox.cosaw("workflow-create", "Not begun");
  const { session, workflow_id, pid } = await sandbox.cosaw("task-launch", sandbox.repo, "1", "api", "STAY");
  await using bridge = await startBridge({ args: ["--local"], env: sandbox.env });

  expect((await ask(bridge, "cosaw.workflow.list")).map(({ id }) => id)).toEqual([workflow_id, idle.id]);
  expect(await ask(bridge, "cosaw.workflow.list", { status: "merged" })).toEqual([]);
  expect(await ask(bridge, "cosaw.workflow.get", { workflow_id: idle.id })).toEqual(idle);
  expect(await ask(bridge, "cosaw.task.list", { workflow_id })).toMatchObject([{ session, pid, alive: true }]);
  expect(await ask(bridge, "cosaw.task.list", { workflow_id: idle.id })).toEqual([]);

  const { status } = await sandbox.cosaw("task-close", session, "--force");
  expect(await ask(bridge, "cosaw.task.get", { session })).toMatchObject({ status, alive: false });
});

test("it only reads, and says what is wrong with a request", async () => {
  await using bridge = await startBridge({ args: ["--local"] });
  const refused = (command, args) => bridge.refused("bus_call", request(command, args));
  expect((await ask(bridge, "HELP")).verbs).toEqual([
    "cosaw.workflow.list",
    "cosaw.workflow.get",
    "cosaw.task.list",
    "cosaw.task.get",
  ]);
  expect(await ask(bridge, "cosaw.task.list")).toEqual([]);
  expect(await refused("cosaw.workflow.cancel")).toContain("has no verb");
  expect(await refused("cosaw.workflow.get")).toContain("workflow_id is required");
  expect(await refused("cosaw.task.list", { state: "idle" })).toContain('unknown key "state"');
  expect(await refused("cosaw.task.get", { session: "phase-9-x" })).toContain("There is no session phase-9-x");
});
