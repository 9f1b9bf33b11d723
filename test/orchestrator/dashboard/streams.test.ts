import { expect, test } from "bun:test";
import { STREAMS_PER_VISITOR, Streams } from "../../../src/orchestrator/dashboard/live/streams.ts";
import { Feed } from "../../../src/orchestrator/events/feed.ts";
import { aWorkflow } from "../support/records.ts";

function stage(regions: object) {
  const feed = new Feed(0);
  const streams = new Streams(feed);
  const respond = (visitor = "one") => streams.respond("/", { workflowId: "mine", regions }, visitor);
  return {
    respond,
    change: (id: string) => feed.publish([{ id: feed.nextId(), type: "workflow", data: aWorkflow(id) }]),
    async openTab(visitor?: string) {
      const reader = (await respond(visitor)).body.getReader();
      let text = "";
      return {
        async readUntil(wanted: string) {
          while (!text.includes(wanted)) text += Buffer.from((await reader.read()).value);
          return text;
        },
        [Symbol.asyncDispose]: () => reader.cancel(),
      };
    },
  };
}

test("many tabs and a burst of events cost one read, and an unchanged region is not sent again", async () => {
  let reads = 0;
  const { openTab, change } = stage({
    fixed: { render: () => "fixed text" },
    count: { render: () => `read ${++reads}` },
  });
  await using first = await openTab();
  await first.readUntil("read 1");
  await using second = await openTab();
  await second.readUntil("read 1");

  for (let burst = 0; burst < 100; burst++) change("mine");

  expect((await first.readUntil("read 2")).match(/fixed text/g)).toHaveLength(1);
  await second.readUntil("read 2");
  expect(reads).toBe(2);
});

test("an event during a slow read is not lost, and starts no second read beside it", async () => {
  const slow = Promise.withResolvers();
  let reads = 0;
  const { openTab, change } = stage({ region: { render: () => (++reads === 1 ? slow.promise : "fresh") } });
  await using tab = await openTab();
  change("mine");
  expect(reads).toBe(1);
  slow.resolve("stale");
  expect(await tab.readUntil("fresh")).toContain("stale");
});

test("a region that fails says why and keeps its content, and the others are drawn", async () => {
  const { openTab } = stage({
    bad: { render: () => Promise.reject(new Error("<gone>")) },
    good: { render: () => "fine" },
  });
  await using tab = await openTab();
  await tab.readUntil("fine");
  expect(await tab.readUntil("&lt;gone&gt;")).not.toContain('hx-target="#bad"');
});

test("past a browser's share, a stream ends after one update", async () => {
  const { openTab, respond } = stage({ region: { render: () => "now" } });
  await using tabs = new AsyncDisposableStack();
  for (let count = 0; count < STREAMS_PER_VISITOR; count++) tabs.use(await openTab());
  expect(await (await respond()).text()).toContain("now");
  // Only a stream that stays open begins by naming its retry delay.
  expect(await tabs.use(await openTab("another")).readUntil("now")).toStartWith("retry:");
});
