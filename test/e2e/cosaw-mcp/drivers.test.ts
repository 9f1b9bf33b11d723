import { describe, expect, test } from "bun:test";
import { createWorkflow } from "../../../src/engine/commands/workflow/create.ts";
import { claudeCode } from "../../../src/engine/drivers/claude-code/index.ts";
import { deliverMessages } from "../../../src/engine/session/delivery.ts";
import { close } from "../../../src/engine/session/lifecycle.ts";
import { claimName } from "../../../src/engine/session/names.ts";
import { findPane } from "../../../src/engine/session/observe.ts";
import { Runtime } from "../../../src/engine/session/runtime.ts";
import { readerLockOf } from "../../../src/engine/store/outbox.ts";
import { openRepo } from "../../../src/engine/store/repo.ts";
import { performStep } from "../../../src/engine/supervisor/steps.ts";
import { currentSituation } from "../../../src/engine/supervisor/views.ts";
import { tryLock } from "../../../src/host/flock.ts";
import { isRunning } from "../../../src/host/processes/index.ts";
import { createSandbox, say } from "../../support/sandbox.ts";
import { socketDriver } from "../../support/socket-agent/driver.ts";
import { until } from "../../support/until.ts";

/** Add each new driver here. */
const DRIVERS = [claudeCode, socketDriver];

/** One task, with the test in the supervisor's place. The model finishes once it has been told "FINISH". */
async function launchWith(driver) {
  const script = ({ turns }) =>
    say(turns.some(({ text }) => text.includes("FINISH")) ? "===PHASE_COMPLETE===" : "Yes.");
  const box = await createSandbox({ script });
  const store = await createWorkflow(await openRepo(box.repo, box.env), { purpose: "A test", launches: true });
  const runtime = new Runtime({ env: box.env, driver }, store);
  const session = claimName(runtime, [], { phase: "1", slug: "a" });
  // With this held, no hook calls for a supervisor.
  const reader = tryLock(readerLockOf(runtime.folderOf(session)));
  store.writeDocument("briefs", "1-a", "THE BRIEF");
  store.apply([
    { type: "phase_added", phase: { phase: "1", slug: "a", after: [], caveman: false } },
    { type: "task_launched", phase: "1", session },
  ]);

  const becomes = (wanted) =>
    until(`${driver.name} to be ${wanted}`, async () => {
      const situation = await currentSituation(runtime);
      const { status, step } = situation.verdicts.get(session);
      if (step) await performStep(runtime, situation, session, step);
      return !step && status === wanted;
    });
  await becomes("idle");
  return {
    box,
    runtime,
    session,
    becomes,
    send: (text) => runtime.bus.send({ from: "user", to: session, kind: "message", text }),
    async [Symbol.asyncDispose]() {
      await box[Symbol.asyncDispose]();
      reader[Symbol.dispose]();
    },
  };
}

describe.concurrent.each(DRIVERS)("$name", (driver) => {
  test("gets its brief and each message once, however often it is delivered, then finishes and leaves nothing", async () => {
    await using agent = await launchWith(driver);
    const { box, runtime, session } = agent;
    expect(runtime.store.read().phases[0].task.receipt).toBeDefined();

    const pane = await findPane(runtime, session);
    async function deliverTwice(running, delivery) {
      await driver.deliver(running, delivery);
      await driver.deliver(running, delivery);
    }
    agent.send("A MESSAGE");
    await deliverMessages(
      new Runtime({ env: box.env, driver: { ...driver, deliver: deliverTwice } }, runtime.store),
      session,
      pane,
    );
    agent.send("FINISH");
    await agent.becomes("complete");
    expect(["THE BRIEF", "A MESSAGE", "FINISH"].map((text) => box.timesTold(text, "FINISH"))).toEqual([1, 1, 1]);

    await close(runtime, session);
    expect([isRunning(pane.pid), await findPane(runtime, session)]).toEqual([false, undefined]);
  });

  test("goes on after a kill, knowing its brief and its messages once", async () => {
    await using agent = await launchWith(driver);
    agent.send("A MESSAGE");
    await agent.becomes("idle");
    const { pid } = await findPane(agent.runtime, agent.session);
    process.kill(pid, "SIGKILL");
    await until("it to be gone", () => !isRunning(pid));
    agent.send("FINISH");
    await agent.becomes("complete");
    expect(["THE BRIEF", "A MESSAGE", "FINISH"].map((text) => agent.box.timesTold(text, "FINISH"))).toEqual([1, 1, 1]);
    const [restart] = await agent.box.events(agent.runtime.store.id, "restart");
    expect(restart.status).toBe(driver.resumes ? "resumed" : "fresh");
  });
});
