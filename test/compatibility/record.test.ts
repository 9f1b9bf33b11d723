import { describe, expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { RECORD_FORMAT } from "../../src/engine/store/record-format.ts";
import { listFiles } from "../../src/host/files.ts";
import { fakeAgent } from "../support/fake-agent.ts";
import { createSandbox, writeFiles } from "../support/sandbox.ts";

/** Every format up to today's must have its fixture, which record-fixture.ts writes. */
const FORMATS = Array.from({ length: RECORD_FORMAT }, (_, index) => index + 1);

async function cloneOf(format: number) {
  const box = await createSandbox({ claude: fakeAgent() });
  rmSync(box.repo, { recursive: true });
  await box.gitIn(box.home, "clone", "-q", join(import.meta.dir, `fixtures/record-format-${format}.bundle`), box.repo);
  return box;
}

describe.concurrent.each(FORMATS)("a record in format %d", (format) => {
  test("is read where it was committed", async () => {
    await using box = await cloneOf(format);
    expect(await box.cosaw("workflow-list")).toMatchObject([
      { id: "finished", status: "merged", gated: true, phases: [{ slug: "greeting", status: "merged" }] },
    ]);
    expect(await box.cosaw("task-status", "phase-1-greeting")).toMatchObject({
      status: "merged",
      alive: false,
    });
    expect(await box.cosaw("task-brief", "phase-1-greeting")).toMatchObject({
      brief: "Write the greeting.",
      report: expect.stringContaining("Add the greeting"),
    });
    expect(await box.events("finished", "gate")).not.toEqual([]);
    expect(await box.cosaw("bus-read", "finished")).toContainEqual(expect.objectContaining({ kind: "complete" }));
  });

  test("resumes from its checkpoint, with its unfinished work", async () => {
    await using box = await cloneOf(format);
    await box.cosaw("workflow-resume", "halfway");
    expect((await box.cosaw("workflow-wait", "halfway")).status).toBe("merged");
    expect(box.read("three")).toBe("one\nhalf\nwhole\n");
  });
});

test.concurrent.each([
  ["committed", ".cosaw/finished"],
  ["live", ".git/cosaw/workflows/finished"],
])("a %s record from a newer version is refused and left untouched", async (kind, folder) => {
  await using box = await cloneOf(RECORD_FORMAT);
  if (kind === "live") await box.cosaw("workflow-resume", "finished");
  const record = `${folder}/workflow.json`;
  writeFiles(box.repo, { [record]: JSON.stringify({ format: RECORD_FORMAT + 1, shape: "unknown" }) });
  const state = async () => ({
    refs: await box.git("for-each-ref"),
    files: listFiles(join(box.repo, folder))
      .filter((name) => !name.endsWith(".lock"))
      .map((name) => [name, box.read(join(folder, name))]),
  });
  const before = await state();

  for (const [command, ...rest] of [
    ["workflow-get"],
    ["workflow-resume"],
    ["workflow-feedback", "More"],
    ...(kind === "live" ? [["workflow-cancel"], ["phase-add", "9", "more", "More."]] : []),
  ]) {
    const { code, stderr } = await box.attempt([command, "finished", ...rest]);
    expect(`${command} ${code}: ${stderr}`).toMatch(/ 1: .*newer COSAW.*untouched.*Upgrade/);
  }
  expect(await state()).toEqual(before);
});
