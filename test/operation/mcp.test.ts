import { expect, test } from "bun:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { Type } from "typebox";
import { Refusal } from "../../src/host/refusal.ts";
import { FailedWith } from "../../src/operation/failed-with.ts";
import { createMcpServer } from "../../src/operation/mcp.ts";
import { echo } from "./sample.ts";

/** The SDK's client on a server of one tool, `x_note_add`, and a valid call of it. */
async function serve(operation = {}, options = {}) {
  const [near, far] = InMemoryTransport.createLinkedPair();
  const operations = [{ ...echo, ...operation }];
  await createMcpServer({ name: "x", toolPrefix: "x_", operations, context: {}, ...options }).connect(far);
  const client = new Client({ name: "test", version: "0" });
  await client.connect(near);
  const [tool] = (await client.listTools()).tools;
  const call = (request = {}, more = {}) =>
    client.callTool({ name: tool.name, arguments: { title: "a", text: "b" }, ...request }, undefined, more);
  return { tool, call };
}

const asText = (text) => [{ type: "text", text }];

test("an object comes as text and as structured content", async () => {
  const { tool, call } = await serve({ readOnly: true });
  expect(tool).toMatchObject({ name: "x_note_add", annotations: { readOnlyHint: true } });
  expect(tool.inputSchema.required).toEqual(["title", "text"]);
  expect(await call()).toEqual({
    content: asText('{"title":"a","text":"b"}'),
    structuredContent: { title: "a", text: "b" },
  });
});

test("a list comes as items, and the schema says so", async () => {
  const { tool, call } = await serve({ output: Type.Array(Type.Integer()), run: () => [1, 2] });
  expect(tool.outputSchema).toMatchObject({ required: ["items"], properties: { items: { type: "array" } } });
  expect(await call()).toEqual({ content: asText("[1,2]"), structuredContent: { items: [1, 2] } });
});

test("text comes as it is, with no schema", async () => {
  const { tool, call } = await serve({ output: Type.String(), run: () => 'say "hi"' });
  expect(tool.outputSchema).toBeUndefined();
  expect(await call()).toEqual({ content: asText('say "hi"') });
});

test.each([
  [new Refusal("conflict", "Busy."), "conflict", undefined],
  [new Error("Busy."), "internal", undefined],
  [new FailedWith({ title: "half" }, "Busy."), "internal", { title: "half" }],
])("a failure is a result with its code: %p", async (error, code, structuredContent) => {
  const { call } = await serve({ run: () => Promise.reject(error) }, { errorPrefix: "ERROR: " });
  expect(await call()).toEqual({
    isError: true,
    content: asText("ERROR: Busy."),
    structuredContent,
    _meta: { code },
  });
});

test("bad calls never reach the handler, but do pass through aroundCall", async () => {
  const seen = [];
  const aroundCall = (tool, _input, proceed) => seen.push(tool) && proceed();
  const { call } = await serve({ run: () => seen.push("the handler") }, { aroundCall });
  expect((await call({ arguments: undefined })).content).toEqual(asText("Invalid input: title is required."));
  expect((await call({ name: "x_note_ad" })).content).toEqual(
    asText('There is no tool "x_note_ad". Did you mean "x_note_add"?'),
  );
  expect(seen).toEqual(["x_note_add", "x_note_ad"]);
});

test("a silent call keeps reporting progress, each figure above the last", async () => {
  const heard = Promise.withResolvers();
  const run = (_input, _context, { progress }) => {
    progress("Half way", 1, 2);
    return heard.promise;
  };
  const { call } = await serve({ run }, { heartbeatMs: 1 });
  const figures = [];
  await call({}, { onprogress: ({ progress }) => figures.push(progress) === 4 && heard.resolve({ title: "done" }) });
  expect(figures).toEqual([...new Set(figures)].sort((one, other) => one - other));
  expect(figures.at(-1)).toBeLessThan(2);
});

test("a warning comes with the result", async () => {
  const run = (_input, _context, { warn }) => {
    warn("Mind the gap.");
    return { title: "a" };
  };
  expect(await (await serve({ run })).call()).toEqual({
    content: [...asText('{"title":"a"}'), ...asText("Mind the gap.")],
    structuredContent: { title: "a", warnings: ["Mind the gap."] },
  });
});

test("progress reaches the client, and its cancellation the handler", async () => {
  const aborted = Promise.withResolvers();
  const run = (_input, _context, { signal, progress }) => {
    signal.addEventListener("abort", () => aborted.resolve("aborted"));
    progress("Half way", 1, 2);
    return aborted.promise;
  };
  const { call } = await serve({ run });
  const giveUp = new AbortController();
  const reported = Promise.withResolvers();
  const outcome = call({}, { signal: giveUp.signal, onprogress: reported.resolve }).catch(() => "given up");
  expect(await reported.promise).toEqual({ message: "Half way", progress: 1, total: 2 });
  giveUp.abort();
  expect([await outcome, await aborted.promise]).toEqual(["given up", "aborted"]);
});
