import { expect, test } from "bun:test";
import { createContext } from "../../../src/cosmix/context.ts";
import { until } from "../../support/until.ts";
import { TestBroker } from "../support/broker.ts";

const REQUEST = { to: "demo", command: "demo.do" };
const busTo = (url) => createContext({ COSMIX_BUS_URL: url }).bus;
const failureOf = (promise) =>
  promise.then(
    () => "no failure",
    (error) => error.kind ?? error,
  );

test("answers find their calls in any order", async () => {
  using broker = new TestBroker();
  const held = [];
  broker.peers.set("demo", ({ body }) => new Promise((resolve) => held.push(() => resolve({ body }))));
  const bus = busTo(broker.url);
  const bodies = Array.from({ length: 50 }, (_, index) => `body ${index}`);
  const replies = Promise.all(bodies.map((body) => bus.call({ ...REQUEST, body })));
  await until("every request", () => held.length === bodies.length);
  for (const answer of held.reverse()) answer();
  expect((await replies).map(({ body }) => body)).toEqual(bodies);
});

test("only a response with a pending id settles a call", async () => {
  using broker = new TestBroker();
  broker.peers.set("demo", ({ headers: { id } }) => {
    broker.broadcast("not a message");
    broker.broadcast(`---\nid: ${id}\ntype: event\n---\nevent\n`);
    broker.broadcast("---\nid: 99\ntype: response\n---\nstranger\n");
    broker.broadcast(`---\nid: ${id}\ntype: response\n---\nanswer\n`);
    return { body: "duplicate" };
  });
  expect(await busTo(broker.url).call(REQUEST)).toMatchObject({ rc: 0, body: "answer" });
});

test("a send has no id, and is delivered even if the client closes at once", async () => {
  using broker = new TestBroker();
  const bus = busTo(broker.url);
  await bus.send({ ...REQUEST, headers: { level: "3" } });
  await bus.close();
  const { headers } = await until("the request", () => broker.wire[0]);
  expect(headers).toEqual({ ...REQUEST, from: "anonymous", level: "3", type: "request" });
});

test("a timeout, a lost connection and a missing broker are told apart", async () => {
  const broker = new TestBroker();
  const bus = busTo(broker.url);
  broker.peers.set("demo", () => undefined);
  broker.peers.set("saboteur", () => broker.stop());
  expect(await failureOf(bus.call(REQUEST, { timeoutMs: 1 }))).toBe("timeout");
  expect(await failureOf(bus.call({ to: "saboteur", command: "x" }))).toBe("transport");
  expect(await failureOf(bus.call(REQUEST))).toBe("no_broker");
});

test("a call given up before the connection opens is never sent", async () => {
  using broker = new TestBroker();
  const bus = busTo(broker.url);
  const caller = new AbortController();
  const call = failureOf(bus.call(REQUEST, { signal: caller.signal }));
  caller.abort("gave up");
  expect(await call).toBe("gave up");
  await bus.call({ to: "noded", command: "noded.ping" });
  expect(broker.takeVerbs()).toEqual(["noded.ping"]);
});

test("a port that accepts and never shakes hands counts as no broker", async () => {
  using listener = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } });
  expect(await failureOf(busTo(`ws://127.0.0.1:${listener.port}/ws`).call(REQUEST))).toBe("no_broker");
}, 120_000);
