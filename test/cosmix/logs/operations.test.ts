import { expect, test } from "bun:test";
import { appendFileSync, mkdirSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { logFolder } from "../../../src/cosmix/logs/folder.ts";
import { logOperations } from "../../../src/cosmix/logs/operations.ts";
import { invoke } from "../../../src/operation/operation.ts";
import { scratchFolder } from "../../support/scratch.ts";

const KIBIBYTE = 1024;
const MEBIBYTE = 1024 * KIBIBYTE;
const [logTail, logSearch] = logOperations;

function logsOf(files, folder = join(scratchFolder("logs"), "cosmix")) {
  mkdirSync(folder, { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  const context = { env: { COSMIX_LOG_DIR: folder } };
  return {
    folder,
    tail: (file, lines) => invoke(logTail, { file, ...(lines === undefined ? {} : { lines }) }, context),
    search: (file, pattern, more) => invoke(logSearch, { file, pattern, ...more }, context),
  };
}

const numbered = (from, to) => Array.from({ length: to - from + 1 }, (_, n) => `line ${from + n}`).join("\n");

test("the folder is the variable's, else under the home", () => {
  expect(logFolder({ HOME: "/home/a", COSMIX_LOG_DIR: "/var/x" })).toBe("/var/x");
  expect(logFolder({ HOME: "/home/a" })).toBe("/home/a/.local/log/cosmix");
  expect(logFolder({})).toBe("/tmp/cosmix-log");
});

test("a name means its exact file, else the newest that begins with it", async () => {
  const names = ["bus.log", "business.log", "maild.2026-09-09", "maild.2026-09-10", "webd", "webd.2026-09-10"];
  const { tail } = logsOf(Object.fromEntries(names.map((name) => [name, name])));
  expect(await tail("bus")).toBe("bus.log");
  expect(await tail("maild")).toBe("maild.2026-09-10");
  expect(await tail("webd")).toBe("webd");
  await expect(tail("dnsd")).rejects.toThrow("It holds: bus.log, business.log, maild, webd.");
});

test("nothing outside the folder can be read", async () => {
  const { folder, tail, search } = logsOf({ "inside.log": "inside" });
  const outside = `${folder}-private`;
  writeFileSync(outside, "private");
  symlinkSync(outside, join(folder, "escape.log"));
  symlinkSync("inside.log", join(folder, "current.log"));
  for (const name of ["../cosmix-private", outside, "..", "escape.log", "esc"]) {
    await expect(tail(name)).rejects.toThrow("Only files directly inside");
    await expect(search(name, "private")).rejects.toThrow("Only files directly inside");
  }
  expect(await tail("current")).toBe("inside");
});

test("pipes, folders and broken links are not logs", async () => {
  const { folder, tail } = logsOf({ "webd.1": "real" });
  mkdirSync(join(folder, "webd.2"));
  expect(Bun.spawnSync(["mkfifo", join(folder, "webd.3")]).success).toBe(true);
  symlinkSync("absent", join(folder, "webd.4"));
  symlinkSync("webd.5", join(folder, "webd.5"));
  expect(await tail("webd")).toBe("real");
});

test("by default a tail is 50 lines and a search the last 20 matches, as plain text in any case", async () => {
  const { tail, search } = logsOf({ "a.log": `\uFEFFÉCHEC [a.*]\n${numbered(1, 100)}\n` });
  expect(await tail("a")).toBe(numbered(51, 100));
  expect(await search("a", "LINE")).toBe(numbered(81, 100));
  expect(await search("a", "échec [A.*]")).toBe("ÉCHEC [a.*]");
  expect(await search("a", "l.ne")).toBe("No matches found");
});

test("a tail and a search agree with reading the whole file", async () => {
  const word = fc.constantFrom("", "hit", "HIT é", "miss", "€".repeat(2000));
  const runs = fc.array(fc.tuple(word, fc.integer({ min: 1, max: 30 })), { maxLength: 10 });
  const agree = fc.asyncProperty(
    runs,
    fc.constantFrom("\n", "\r\n"),
    fc.boolean(),
    fc.nat(60),
    async (runs, ending, ended, count) => {
      const lines = runs.flatMap(([word, times]) => Array.from({ length: times }, (_, n) => word && `${word} ${n}`));
      const ends = lines.length > 0 && (ended || lines.at(-1) === "");
      const { tail, search } = logsOf({ a: lines.join(ending) + (ends ? ending : "") });
      expect(await tail("a", count)).toBe(lines.slice(Math.max(0, lines.length - count)).join("\n"));
      for (const pattern of ["hit", "€ 1"]) {
        const matches = lines.filter((line) => line.toLowerCase().includes(pattern)).slice(-count - 1);
        expect(await search("a", pattern, { limit: count + 1 })).toBe(matches.join("\n") || "No matches found");
      }
    },
  );
  await fc.assert(agree, { seed: 6, numRuns: 150 });
});

test("a match anywhere in a huge line is found, and shown once as an excerpt", async () => {
  // Either side of the places where blocks, read from the end, meet.
  for (const after of [0, 252 * KIBIBYTE - 9, 254 * KIBIBYTE, 256 * KIBIBYTE - 9, 508 * KIBIBYTE - 9]) {
    const { search } = logsOf({
      a: `needle 1\n${"x".repeat(MEBIBYTE)}needle${"y".repeat(after)}\nneedle 3\n`,
    });
    const lines = (await search("a", "needle")).split("\n");
    expect(lines).toEqual(["needle 1", expect.stringMatching(/^…x{1,4096}needle(y{0,8192}…)?$/), "needle 3"]);
  }
});

test("a reply stops at 1 MiB, keeps the newest lines and says so", async () => {
  const { tail, search } = logsOf({ a: numbered(1, 200_000), b: `${"x".repeat(2 * MEBIBYTE)}end\n` });
  for (const text of [await tail("a", 1e9), await search("a", "line", { limit: 1e9 })]) {
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(MEBIBYTE);
    expect(text).toMatch(/^\[truncated: .*\]\nline \d+\n/);
    expect(text).toEndWith("\nline 200000");
  }
  expect(await tail("b", 1)).toMatch(/^\[truncated: .*\]\nx+end$/);
});

test("the end of a file is read without its beginning", async () => {
  const { folder, tail, search } = logsOf({ a: "" });
  // Sparse, and larger than any string or test could hold.
  truncateSync(join(folder, "a"), 2 ** 40);
  appendFileSync(join(folder, "a"), `\n${numbered(1, 3)}\n`);
  expect(await tail("a", 3)).toBe(numbered(1, 3));
  expect(await search("a", "line", { limit: 2 })).toBe(numbered(2, 3));
});
