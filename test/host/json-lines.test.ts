import { expect, test } from "bun:test";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { appendLine, readLastLines, readLines } from "../../src/host/json-lines.ts";
import { scratchFolder } from "../support/scratch.ts";

const newLog = () => join(scratchFolder(), "log.jsonl");

test("an append after a torn line is not lost, and the torn line is skipped", () => {
  const log = newLog();
  appendLine(log, { n: 1 });
  appendFileSync(log, '{"n": 2, "cut');
  appendLine(log, { n: 3 });
  expect(readLines(log).records).toEqual([{ n: 1 }, { n: 3 }]);
  expect(readLastLines(log, 5)).toEqual([{ n: 1 }, { n: 3 }]);
});

test("a reader does not pass a line that is still being written", () => {
  const log = newLog();
  appendLine(log, { text: "é" });
  appendFileSync(log, '{"n":');
  const { offset } = readLines(log);
  appendFileSync(log, "2}\n");
  expect(readLines(log, offset).records).toEqual([{ n: 2 }]);
});

test("the tail reaches back as far as its matches lie", () => {
  const log = newLog();
  for (let n = 0; n < 2000; n++) appendLine(log, { n, padding: "x".repeat(100) });
  const found = readLastLines(log, 2, ({ n }) => n % 900 === 0);
  expect(found.map(({ n }) => n)).toEqual([900, 1800]);
  expect(readLastLines(log, 0)).toEqual([]);
});

test("a missing file is empty", () => {
  expect(readLines(newLog())).toEqual({ records: [], offset: 0 });
});
