import { expect, spyOn, test } from "bun:test";
import { HANDLERS } from "../../src/engine/commands/index.ts";
import { noteGateRun } from "../../src/engine/integration/queue/gate-runs.ts";
import { UNATTENDED } from "../../src/operation/operation.ts";
import { createWorkbench, sh } from "../support/workbench.ts";

const W = { workflow_id: "w" };

test("a long lockfile hides no other file, from a person or from a model", async () => {
  const bench = await createWorkbench({ review: true });
  await bench.run(`seq -f '"a-dependency-with-a-long-name-%g": "sha512-0123456789abcdef"' 2600 > a.lock
    for n in $(seq 36); do echo "code $n" > source$n.ts; done`);
  const { files, record, truncated } = await bench.call("workflow_diff", W);
  expect([files.length, files.reduce((sum, { added }) => sum + added, 0), truncated]).toEqual([37, 2636, false]);
  expect(files[0]).toMatchObject({ path: "a.lock", kind: "lockfile" });
  expect(record.map(({ path }) => path)).toContain(".cosaw/w/workflow.json");

  const forModel = await HANDLERS.workflow_diff(
    { ...W, repo: bench.repo },
    { env: bench.env, viaTool: true },
    UNATTENDED,
  );
  expect(forModel.diff.match(/^\+code \d+$/gm)).toHaveLength(36);
  expect(forModel).toMatchObject({ truncated: true, diff: expect.stringMatching(/\[\d+ more lines are not shown\]/) });
  expect(forModel.diff.length).toBeLessThan(41_000);
});

test("renames, modes, binaries and generated files are named, and each file can be asked for alone", async () => {
  const bench = await createWorkbench({
    files: { gone: "x\n", "old name": "kept\n", "run.sh": "true\n", ".gitattributes": "api.ts linguist-generated\n" },
  });
  const { session } = await bench.startTask(`rm gone; mv 'old name' née; chmod +x run.sh; printf '\\0' > logo.png
    echo star > '*'; echo a > api.ts; echo b > mine.ts; echo 'mine.ts linguist-generated' >> .gitattributes`);
  const { files } = await bench.call("task_diff", { session, files_only: true });
  expect(files).toMatchObject([
    { path: "*", change: "added", added: 1 },
    { path: ".gitattributes", change: "changed" },
    { path: "api.ts", kind: "generated" },
    { path: "gone", change: "deleted", removed: 1 },
    { path: "logo.png", binary: true },
    { path: "mine.ts", kind: undefined },
    { path: "née", change: "renamed", renamed_from: "old name" },
    { path: "run.sh", modes: { from: "100644", to: "100755" } },
  ]);
  expect((await bench.call("task_diff", { session, path: "*" })).diff.match(/^\+\w+/gm)).toEqual(["+star"]);
  expect((await bench.call("task_diff", { session, path: "née" })).diff).toContain("rename from old name");
  for (const path of ["README.md", "../a", "/etc"]) {
    await expect(bench.call("task_diff", { session, path })).rejects.toThrow("not among the files");
  }
});

test("a red run shows its one failure, keeps its whole log, and outlasts any number of passes", async () => {
  const gate = sh(
    "[ -e bad ] || exit 0; echo 'not ok 1 - adds up'; seq -f 'ok %g - one of the many that pass' 2 900; false",
  );
  const bench = await createWorkbench({ config: { gate } });
  await bench.startTask("touch another");
  await (await bench.startTask("touch bad")).finish();
  const pass = { at: "2099-01-01T00:00:00.000Z", subject: "later", result: "passed", seconds: 0, output: "" };
  for (let count = 0; count < 25; count++) noteGateRun(bench.store, pass);
  const [red, ...passes] = await bench.call("workflow_gates", W);
  expect([red.output, passes.length]).toEqual([expect.stringContaining("not ok 1 - adds up"), 20]);
  expect((await bench.call("workflow_gate_log", { ...W, log: red.log })).text).toContain("ok 450 -");
});

test("one file's changes are its own, and no attribute hides them", async () => {
  const bench = await createWorkbench({ files: { rc: "old\n", ".gitattributes": "hidden.js -diff\n" } });
  const { session } = await bench.startTask("rm rc; mkdir rc; echo inner > rc/x; echo code > hidden.js");
  const lines = async (path) => (await bench.call("task_diff", { session, path })).diff.match(/^[-+]\w+/gm);
  expect([await lines("rc"), await lines("rc/x"), await lines("hidden.js")]).toEqual([["-old"], ["+inner"], ["+code"]]);
});

test("a failed task's changes leave out the phases that it was merged with, also once those have landed", async () => {
  const bench = await createWorkbench({ config: { gate: sh("test ! -e bad"), max_attempts: 1 } });
  const [good, bad] = [await bench.startTask("touch good"), await bench.startTask("touch bad")];
  await good.finish();
  await bad.finish();
  await bench.landByHand();
  expect((await bench.call("task_diff", { session: bad.session })).files).toMatchObject([{ path: "bad" }]);
});

test("a task's diff stays its own between the move of the workflow's branch and the note that it has merged", async () => {
  const bench = await createWorkbench();
  const task = await bench.startTask("touch work");
  const paths = async () => (await bench.call("task_diff", { session: task.session })).files.map(({ path }) => path);
  const apply = bench.store.apply.bind(bench.store);
  const crash = spyOn(bench.store, "apply").mockImplementation((events) => {
    if ([events].flat().some(({ type }) => type === "task_merged")) throw new Error("Killed");
    return apply(events);
  });
  await expect(task.finish()).rejects.toThrow("Killed");
  crash.mockRestore();
  expect(await bench.shell("git ls-tree --name-only cosaw/w/integration")).toContain("work");
  expect(await paths()).toEqual(["work"]);
  await task.does("touch more");
  expect(await paths()).toContain("more");
});
