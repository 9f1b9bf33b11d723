import { expect, test } from "bun:test";
import { serveApi } from "../support/api.ts";
import { aTask, aWorkflow, timeAt } from "../support/records.ts";
import { listen } from "../support/sse.ts";

const pointAt = (second: number) => ({
  at: timeAt(second),
  cpu_percent: second,
  memory_bytes: 1,
  processes: 1,
});

test("a live task's points are streamed and listed", async () => {
  await using api = await serveApi();
  using stream = await listen(api, "?types=metrics");
  await api.report(aWorkflow("w"), [aTask("s", "w", { alive: true, pid: process.pid })]);
  const { session, workflow_id, ...point } = (await stream.next("metrics")).data;
  expect([session, workflow_id]).toEqual(["s", "w"]);
  expect(point.memory_bytes).toBeGreaterThan(1e6);
  expect((await api.get("/api/tasks/s/metrics")).body[0]).toEqual(point);
});

test("each task keeps its last 300 points, across a restart", async () => {
  const before = await serveApi();
  await before.report(aWorkflow("w"), [aTask("long", "w"), aTask("short", "w")]);
  const points = Array.from({ length: 310 }, (_, second) => pointAt(second));
  const { monitor } = before.orchestrator;
  monitor.record([{ session: "short", workflow_id: "w", ...pointAt(0) }]);
  monitor.record(points.map((point) => ({ session: "long", workflow_id: "w", ...point })));
  expect((await before.get("/api/tasks/long/metrics")).body).toEqual(points.slice(10));
  await before[Symbol.asyncDispose]();

  await using after = await serveApi({ COSAW_HOME: before.settings.home });
  expect((await after.get("/api/tasks/long/metrics")).body).toEqual(points.slice(10));
  expect((await after.get("/api/tasks/short/metrics")).body).toEqual([pointAt(0)]);
});
