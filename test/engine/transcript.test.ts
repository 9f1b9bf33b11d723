import { expect, test } from "bun:test";
import { appendFileSync, copyFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { stepsInTranscript } from "../../src/engine/drivers/claude-code/steps.ts";
import { copyTranscript, readSteps } from "../../src/engine/store/transcript.ts";
import { scratchFolder } from "../support/scratch.ts";

function aSession() {
  const folder = scratchFolder("session");
  return {
    folder,
    says(conversation: string, texts: string[], largest?: number) {
      const path = join(folder, conversation);
      for (const content of texts)
        appendFileSync(path, `${JSON.stringify({ type: "assistant", message: { content } })}\n`);
      copyTranscript(folder, stepsInTranscript, path, largest);
    },
    read: (range = {}) => readSteps(folder, { limit: 10_000, ...range }).map(({ number, text }) => `${number} ${text}`),
  };
}

test("the copy runs through every conversation, and outlives the agent's own files", () => {
  const { folder, says, read } = aSession();
  says("first", ["a", "b"]);
  says("first", ["c"]);
  rmSync(join(folder, "first"));
  says("second", ["d"]);
  expect(read()).toEqual(["1 a", "2 b", "3 c", "4 d"]);
  expect([read({ before: 4, limit: 2 }), read({ after: 3 }), read({ after: 4 })]).toEqual([
    ["2 b", "3 c"],
    ["4 d"],
    [],
  ]);
});

test("a copier that was killed before it had noted its progress doubles nothing", () => {
  const { folder, says, read } = aSession();
  says("first", ["a"]);
  copyFileSync(join(folder, "transcript.json"), join(folder, "earlier"));
  says("first", ["b"]);
  copyFileSync(join(folder, "earlier"), join(folder, "transcript.json"));
  says("first", ["c"]);
  expect(read()).toEqual(["1 a", "2 b", "3 c"]);
});

test("it is bounded: the oldest steps go, and a long one loses its middle and says so", () => {
  const { folder, says, read } = aSession();
  for (let step = 1; step <= 100; step++) says("first", [`step ${step}`], 2000);
  expect(statSync(join(folder, "transcript.jsonl")).size).toBeLessThanOrEqual(2000);
  expect(read().at(-1)).toBe("100 step 100");
  says("first", [`start${"x".repeat(50_000)}verdict`]);
  expect(read().at(-1)).toMatch(/^101 startx+\n\[30012 characters are left out\]\nx+verdict$/);
});
