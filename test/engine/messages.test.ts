import { describe, expect, test } from "bun:test";
import { formatMessages } from "../../src/engine/store/bus.ts";
import { createWorkbench } from "../support/workbench.ts";

async function withTask() {
  const bench = await createWorkbench();
  const { session } = await bench.startTask();
  // In the supervisor's place, so that no command starts one.
  const held = bench.standInForSupervisor();
  return {
    ...bench,
    session,
    inbox: () => bench.runtime.bus.read(10, session),
    async hold(cause) {
      bench.store.apply({ type: "task_held", session, kind: "refused", cause });
      return (await bench.call("task_status", { session })).need.id;
    },
    [Symbol.dispose]: () => held[Symbol.dispose](),
  };
}

describe.concurrent("a message", () => {
  test("with an idempotency key is sent once, however many callers repeat it", async () => {
    using bench = await withTask();
    const { session } = bench;
    const send = (text) => bench.call("task_send", { session, text, idempotency_key: "a" });
    const results = await Promise.all([send("Use SQLite."), send("Use SQLite."), send("Use SQLite.")]);
    expect(results.map(({ message }) => message.id)).toEqual(Array(3).fill(bench.inbox()[0].id));
    await expect(send("Use Postgres.")).rejects.toThrow("used for another message");
    expect(bench.inbox()).toHaveLength(1);
  });

  test("that answers a need is refused once that need has passed, but may be repeated under its key", async () => {
    using bench = await withTask();
    const { session } = bench;
    const need_id = await bench.hold("A hook refused it.");
    const answer = (text) => bench.call("task_send", { session, text, need_id, idempotency_key: text });
    const outcomes = await Promise.allSettled([answer("Yes"), answer("No")]);
    expect(outcomes.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
    const [{ text }] = bench.inbox();
    await answer(text);

    expect(await bench.hold("It refused that too.")).not.toBe(need_id);
    await expect(answer("Perhaps")).rejects.toThrow(/has passed, so nothing was sent.*It refused that too/);
    expect(bench.inbox()).toHaveLength(1);
  });

  test.each([
    [{}, {}, "Message from user:"],
    [{}, { COSAW_SESSION: "phase-2-b" }, "Message from phase-2-b:"],
    [{ from: "user" }, { COSAW_SESSION: "phase-2-b" }, 'Message from phase-2-b, signed "user":'],
    [{ from: "cosaw" }, {}, 'Message from user, signed "cosaw":'],
  ])("sent with %j in %j is headed %s", async (fields, env, heading) => {
    using bench = await withTask();
    await bench.call("bus_send", { workflow_id: "w", to: bench.session, text: "Land it.", ...fields }, env);
    expect(formatMessages(bench.inbox())).toBe(`${heading}\n\nLand it.`);
  });
});
