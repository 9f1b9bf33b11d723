import { expect, test } from "bun:test";
import { summarise, tracesArguments } from "../../../src/cosmix/calls/redact.ts";

test("only numbers, booleans and null appear as they are", () => {
  expect(summarise({ a: "word", b: 5, c: true, d: null, e: ["x", "y"], f: { g: "z" } })).toBe(
    "{a=<str:4 chars>, b=5, c=true, d=null, e=<arr:2>, f=<obj:1 keys>}",
  );
});

test("keys cannot forge a line or fill the log", () => {
  expect(summarise({ "a\n\x1b[2Jb": 1, ["k".repeat(99)]: 2 })).toBe(`{a??[2Jb=1, ${"k".repeat(40)}…=2}`);
  expect(summarise({ ...Array(500).fill(0) })).toHaveLength(401);
});

test.each([
  ["cosmix_mcp=trace", true],
  ["warn, cosmix_mcp=TRACE", true],
  ["cosmix_mcp=trace,cosmix_mcp=debug", false],
  ["trace", false],
  ["not_cosmix_mcp=trace", false],
  [undefined, false],
])("RUST_LOG=%s traces arguments: %s", (RUST_LOG, traces) => {
  expect(tracesArguments({ RUST_LOG })).toBe(traces);
});
