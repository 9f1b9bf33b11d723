import { expect, test } from "bun:test";
import { writeFiles } from "../../support/sandbox.ts";
import { until } from "../../support/until.ts";
import { createFleet, SHORT_LEASE } from "./support/fleet.ts";
import { startCable } from "./support/nats.ts";

/** The first phase merges, and the second waits for the test. */
function twoPhases({ signals }) {
  return {
    first: [signals.note("first"), "echo 1 > first.txt"],
    second: [signals.note("second"), signals.wait("go"), "echo $COSAW_WORKER_NAME > second.txt"],
  };
}

async function halfway(fleet) {
  const id = await fleet.submit(twoPhases(fleet));
  await fleet.becomes(id, ({ phases }) => phases[0].status === "merged");
  await fleet.signals.noted("second");
  return id;
}

async function expectOneLanding(fleet, id: string, by: string) {
  expect(await fleet.ended(id)).toMatchObject({ status: "merged", host: by });
  expect(await fleet.landings()).toBe(1);
  expect(await fleet.git("show", "main:first.txt", "main:second.txt")).toBe(`1\n${by}`);
  expect(fleet.signals.lines("first")).toEqual(["a"]);
}

test("when a worker's host dies, another resumes and redoes no merged phase", async () => {
  await using fleet = await createFleet(SHORT_LEASE);
  const a = await fleet.worker("a");
  const id = await halfway(fleet);
  const { phases } = await fleet.becomes(id, (workflow) => workflow.phases[1].session);
  await a.crash();
  await fleet.worker("b");
  await fleet.signals.noted("second", 2);
  fleet.signals.open("go");

  await expectOneLanding(fleet, id, "b");
  const tasks = (await fleet.api.get(`/api/tasks?workflow_id=${id}`)).body;
  expect(tasks.map(({ session }) => session).sort()).toEqual(phases.map(({ session }) => session));
  const hosts = async () => (await fleet.api.get("/api/workers")).body.map(({ host }) => host).join();
  await until("a to leave the list", async () => (await hosts()) === "b");
});

test("a worker that dies as its landing is taken leaves nothing to land again", async () => {
  await using fleet = await createFleet(SHORT_LEASE);
  const a = await fleet.worker("a");
  const killOnLanding = `#!/bin/sh\nif grep -q refs/heads/main; then rm "$0"; kill -9 ${a.process.pid}; fi\n`;
  writeFiles(fleet.remote, { "hooks/post-receive": killOnLanding });
  const id = await fleet.submit({ work: [fleet.signals.note("work"), "touch work"] });
  await a.process.exited;
  await fleet.worker("b");

  expect(await fleet.ended(id)).toMatchObject({ status: "merged", host: "b" });
  expect(await fleet.landings()).toBe(1);
  expect(fleet.signals.lines("work")).toEqual(["a"]);
});

test("a worker that was killed stops the agents that it left, once it is back", async () => {
  await using fleet = await createFleet(SHORT_LEASE);
  const a = await fleet.worker("a");
  const id = await halfway(fleet);
  const left = (await a.agents()).find(({ session }) => session === "phase-2-second");
  a.process.kill("SIGKILL");
  await a.process.exited;
  await a.restart();
  expect((await a.agents()).map(({ pid }) => pid)).not.toContain(left.pid);
  fleet.signals.open("go");
  await expectOneLanding(fleet, id, "a");
});

test("a worker that is frozen and thawed neither lands nor moves the checkpoint", async () => {
  await using fleet = await createFleet(SHORT_LEASE);
  const { signals } = fleet;
  const a = await fleet.worker("a");
  const id = await fleet.submit({
    ...twoPhases(fleet),
    second: [signals.note("second"), signals.wait("go-$COSAW_WORKER_NAME"), "echo $COSAW_WORKER_NAME > second.txt"],
  });
  await fleet.becomes(id, ({ phases }) => phases[0].status === "merged");
  await signals.noted("second");
  a.process.kill("SIGSTOP");
  // Its agents are not frozen, so it wakes to a workflow that is gated and has only to be pushed.
  signals.open("go-a");
  await fleet.worker("b");
  await signals.noted("second", 2);
  const clone = `${a.box.env.COSAW_HOME}/worker/clones/${id}/repo`;
  await until("a's engine to ask to push", () => Bun.file(`${clone}/.git/cosaw/fence/asked`).exists());
  const checkpoint = await fleet.git("rev-parse", `cosaw/${id}/checkpoint`);

  a.process.kill("SIGCONT");
  await a.logs("lease_lost");
  expect(await fleet.landings()).toBe(0);
  // b may push checkpoints of its own at any time. One of a's would hold a's second.txt, and would lack b's last.
  const branch = `cosaw/${id}/checkpoint`;
  expect(await fleet.git("merge-base", branch, checkpoint)).toBe(checkpoint);
  expect(await fleet.git("log", "--full-history", "--format=%H", branch, "--", "second.txt")).toBe("");
  signals.open("go-b");
  await expectOneLanding(fleet, id, "b");
});

test("a worker that was cut off from NATS stops its agents once it learns that another has the workflow", async () => {
  await using fleet = await createFleet(SHORT_LEASE);
  using cable = await startCable(fleet.nats.port);
  const a = await fleet.worker("a", { COSAW_NATS_URL: cable.url });
  const id = await halfway(fleet);
  cable.unplug();
  await fleet.worker("b");
  await fleet.signals.noted("second", 2);
  expect(await a.agents()).toContainEqual(expect.objectContaining({ session: "phase-2-second", dead: false }));

  cable.plug();
  await a.logs("lease_lost");
  expect(await a.agents()).toEqual([]);
  fleet.signals.open("go");
  await expectOneLanding(fleet, id, "b");
});

test("NATS may be away for longer than a lease, and the worker keeps its agents", async () => {
  await using fleet = await createFleet(SHORT_LEASE);
  const a = await fleet.worker("a");
  const id = await halfway(fleet);
  await fleet.worker("b");
  await fleet.nats.down();
  await a.logs("nats_disconnected");
  const refused = await fleet.api.post(`/api/workflows/${id}/cancel`);
  expect([refused.status, refused.body.error.code]).toEqual([503, "unavailable"]);
  expect((await fleet.api.get(`/api/workflows/${id}`)).body.status).toBe("running");
  // The lease is a time, so nothing but time can run it out.
  await Bun.sleep(SHORT_LEASE.leaseSeconds * 1250);
  await fleet.nats.up();
  await a.logs("nats_reconnected");
  await until("the orchestrator", async () => (await fleet.api.get("/api/workers")).body.length === 2);
  fleet.signals.open("go");

  await expectOneLanding(fleet, id, "a");
  expect(fleet.signals.lines("second")).toEqual(["a"]);
});

test("a workflow lands while the orchestrator is down, which catches up and starts nothing twice", async () => {
  await using fleet = await createFleet();
  const request = {
    repo_url: fleet.remote,
    purpose: "Once",
    phases: [{ phase: 1, slug: "a", brief: "RUN: touch a" }],
  };
  const submit = () => fleet.api.post("/api/workflows", request, { "idempotency-key": "k" });
  const { id, status, reason } = (await submit()).body;
  expect([status, reason]).toEqual(["running", "It is waiting for a worker with room."]);
  await fleet.stopOrchestrator();
  await (await fleet.worker("a")).logs("workflow_ended");

  await fleet.startOrchestrator();
  expect((await fleet.ended(id)).status).toBe("merged");
  expect((await submit()).body).toMatchObject({ id, status: "merged" });
  expect(await fleet.landings()).toBe(1);
});

test("SIGTERM takes no more work and finishes what it has", async () => {
  await using fleet = await createFleet();
  const a = await fleet.worker("a", { COSAW_DRAIN_SECONDS: "600" });
  const id = await halfway(fleet);
  a.process.kill("SIGTERM");
  await until("the drain", async () => (await fleet.api.get("/api/workers")).body[0].status === "draining");
  const later = await fleet.submit({ later: ["touch later"] });
  fleet.signals.open("go");

  expect(await a.process.exited).toBe(0);
  await expectOneLanding(fleet, id, "a");
  expect((await fleet.api.get(`/api/workflows/${later}`)).body.host).toBeUndefined();
  expect((await fleet.api.get("/api/workers")).body).toEqual([]);
});

test("past its drain time a worker hands over, unfinished work included, and no lease has to run out", async () => {
  await using fleet = await createFleet();
  const { signals } = fleet;
  const a = await fleet.worker("a", { COSAW_DRAIN_SECONDS: "0" });
  const id = await fleet.submit({
    draft: ["echo $COSAW_WORKER_NAME >> draft", signals.note("x"), signals.wait("go")],
  });
  await signals.noted("x");
  a.process.kill("SIGTERM");
  expect(await a.process.exited).toBe(0);
  expect(await a.agents()).toEqual([]);

  signals.open("go");
  await fleet.worker("b");
  expect(await fleet.ended(id)).toMatchObject({ status: "merged", host: "b" });
  expect(await fleet.git("show", "main:draft")).toBe("a\nb");
});
