import { expect, test } from "bun:test";
import { connect } from "node:net";
import { MAX_QUEUED_BYTES, sseFrame, sseResponse } from "../../../src/orchestrator/events/sse.ts";
import { until } from "../../support/until.ts";
import { serveApi } from "../support/api.ts";
import { aTask, aWorkflow, timeAt } from "../support/records.ts";
import { listen } from "../support/sse.ts";

const summary = (stream) =>
  stream.events.filter(({ data }) => data?.status).map(({ data }) => `${data.id ?? data.session} ${data.status}`);

test("each change is sent once, a task's before its workflow's, under rising ids", async () => {
  await using api = await serveApi();
  using stream = await listen(api);
  expect(stream.response.headers.get("content-type")).toBe("text/event-stream");
  await api.report(aWorkflow("w"), [aTask("s", "w")]);
  await api.report(aWorkflow("w"), [aTask("s", "w")]);
  await api.report(aWorkflow("w", { status: "merged" }), [aTask("s", "w", { status: "merged" })]);
  await stream.next("workflow", ({ status }) => status === "merged");
  expect(summary(stream)).toEqual(["s running", "w running", "s merged", "w merged"]);
  const ids = stream.events.flatMap(({ id }) => id ?? []);
  expect(ids).toEqual([...new Set(ids)].sort((a, b) => a - b));
});

test("a stream for one workflow begins with its state, and carries no other's", async () => {
  await using api = await serveApi();
  await api.report(aWorkflow("mine"));
  using stream = await listen(api, "?workflow_id=mine&types=workflow");
  await api.report(aWorkflow("other"));
  await api.report(aWorkflow("mine", { status: "ready" }), [aTask("s", "mine")]);
  await stream.next("workflow", ({ status }) => status === "ready");
  expect(summary(stream)).toEqual(["mine running", "mine ready"]);
});

test("Last-Event-ID replays every missed event", async () => {
  await using api = await serveApi();
  using first = await listen(api);
  await api.report(aWorkflow("w", { status: "planning" }));
  const { id } = await first.next("workflow");
  await api.report(aWorkflow("w", { status: "running" }));
  await api.report(aWorkflow("w", { status: "merged" }));
  using resumed = await listen(api, "", { "last-event-id": id });
  await resumed.next("workflow", ({ status }) => status === "merged");
  expect(summary(resumed)).toEqual(["w running", "w merged"]);
});

test("across a restart, it replays the latest state of what changed", async () => {
  const before = await serveApi();
  await before.report(aWorkflow("quiet"));
  using first = await listen(before);
  const { id } = await first.next("ready");
  await before.report(aWorkflow("w"));
  await before.report(aWorkflow("w", { status: "merged" }), [aTask("s", "w", { status: "merged" })]);
  await before[Symbol.asyncDispose]();

  await using after = await serveApi({ COSAW_HOME: before.settings.home });
  using resumed = await listen(after, "", { "last-event-id": id });
  await after.report(aWorkflow("new"));
  await resumed.next("workflow", (workflow) => workflow.id === "new");
  expect(summary(resumed)).toEqual(["s merged", "w merged", "new running"]);
});

test("a client that missed too much, or cites an id never given, is told to read the lists again", async () => {
  await using api = await serveApi();
  const tasks = Array.from({ length: 1001 }, (_, n) => aTask(`s${n}`, "w", { started_at: timeAt(n) }));
  await api.report(aWorkflow("w"), tasks);
  for (const id of [1, Number.MAX_SAFE_INTEGER]) {
    using stream = await listen(api, "", { "last-event-id": id });
    await stream.next("reset");
    expect(summary(stream)).toEqual([]);
  }
});

test("a quiet stream gets a heartbeat", async () => {
  await using api = await serveApi();
  using stream = await listen(api);
  expect(await stream.next("comment")).toBeDefined();
});

test("data with line breaks stays inside its event", () => {
  expect(sseFrame({ data: "a\n\nevent: forged\rb" })).toBe("data: a\ndata: \ndata: event: forged\ndata: b\n\n");
});

test("a client that stops reading is cut off, and one that hangs up is forgotten", async () => {
  const senders = new Set();
  await using server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch: () =>
      sseResponse((send) => {
        senders.add(send);
        return { [Symbol.dispose]: () => senders.delete(send) };
      }),
  });
  const subscribe = async () => {
    const socket = connect(server.port, "127.0.0.1").on("error", () => {});
    socket.pause().write("GET / HTTP/1.1\r\nHost: localhost\r\n\r\n");
    await until("the subscription", () => senders.size === 1);
    return socket;
  };

  const stalled = await subscribe();
  const frame = sseFrame({ data: "x".repeat(100_000) });
  // The kernel's socket buffers take some megabytes before the queue starts to fill.
  for (let sent = 0; senders.size > 0 && sent < 64 * MAX_QUEUED_BYTES; sent += frame.length) {
    for (const send of senders) send(frame);
    await new Promise(setImmediate);
  }
  expect(senders.size).toBe(0);
  stalled.destroy();

  (await subscribe()).destroy();
  await until("the subscription to end", () => senders.size === 0);
});
