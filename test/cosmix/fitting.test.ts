import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { errorOfReply } from "../../src/cosmix/bus/bus.ts";
import { withFittedReplies } from "../../src/cosmix/calls/fitting.ts";
import { scratchFolder } from "../support/scratch.ts";

const many = Array.from({ length: 50_000 }, (_, index) => index);

test.each([
  ["a long text", "😀".repeat(1e6)],
  ["a long list", many.map((id) => ({ id, name: "item" }))],
  ["a large map", Object.fromEntries(many.map((id) => [`key ${id}`, id]))],
])("a reply with %s fits, keeps its shape, and says where the rest is", async (_, result) => {
  const warnings = [];
  const { run } = withFittedReplies(
    { name: "tool", run: () => ({ result, rc: 0 }) },
    { COSMIX_LOG_DIR: scratchFolder() },
  );
  const reply = await run({}, {}, { warn: (words) => warnings.push(words) });
  expect(JSON.stringify(reply).length).toBeWithin(20_000, 45_001);
  expect([reply.rc, reply.result.constructor]).toEqual([0, result.constructor]);
  expect(JSON.parse(readFileSync(warnings[0].split(" ").at(-1), "utf8"))).toEqual({ result, rc: 0 });
});

test("a Bus reply's message is kept beside its error", () => {
  const body = JSON.stringify({ error: "not_found", message: "No such zone" });
  expect(errorOfReply({ rc: 10, headers: {}, body })).toBe("not_found: No such zone");
});
