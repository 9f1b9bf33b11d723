import { expect, test } from "bun:test";
import { KeyGuard } from "../../src/engine/contract/key-guard.ts";
import { purposeOf, repoNames } from "../../src/engine/contract/names.ts";
import { createWorkbench } from "../support/workbench.ts";

test.each([
  ["## Goal\r\n\r\nAdd search\r\nMore", "Add search"],
  ["**Task:**\nAdd search", "Add search"],
  ["# Add search", "Add search"],
  ["#12 is broken", "#12 is broken"],
  ["Goal", "Goal"],
])("%j is listed as %j", (prompt, purpose) => expect(purposeOf(prompt)).toBe(purpose));

test("a summary's heading is not its commit's subject", async () => {
  const bench = await createWorkbench();
  await (await bench.startTask("touch a")).finish("## Summary\n\nAdd a file.\n\nIt is empty.");
  await bench.land();
  expect(await bench.shell("git log -1 --format=%s -- a")).toBe("Add a file");
});

test("each repo gets the shortest name that no other has", () => {
  const repos = ["/a/work/shop", "/a/play/shop", "/a/blog", "/work/shop"];
  expect([...repoNames(repos).values()]).toEqual(["/a/work/shop", "play/shop", "blog", "/work/shop"]);
});

test("a second tap cannot answer a dialog that has only just come", () => {
  const guard = new KeyGuard();
  guard.admit("s", "first", 0);
  guard.admit("s", "first", 100);
  guard.admit("other", "second", 200);
  expect(() => guard.admit("s", "second", 600)).toThrow("no key was pressed");
  guard.admit("s", "second", 2100);
});
