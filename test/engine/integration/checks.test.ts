import { describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { excerptOf } from "../../../src/engine/integration/queue/excerpt.ts";
import { createWorkbench, sh } from "../../support/workbench.ts";

const HAS_FEATURE = ["test", "-f", "feature"];

describe.concurrent("a phase's checks", () => {
  test("send back work that a repo with no gate would have merged, and run again at landing", async () => {
    const bench = await createWorkbench();
    const task = await bench.startTask("touch other", "A brief.", { checks: [HAS_FEATURE] });
    expect(await task.finish()).toMatchObject({ status: "running", attempts: 2 });
    expect(task.told()).toMatch(/check \(test -f feature\) failed.*cosaw_report_failed/s);
    await task.does("touch feature");
    await task.finish();

    const { evidence, landed, reason } = await bench.land();
    expect(evidence.runs.map(({ phase, what, passed }) => [phase, what, passed])).toEqual([
      ["1", "check_on_base", false],
      ["1", "check", true],
      [undefined, "check", true],
    ]);
    expect(evidence.runs.at(-1).tree).toBe(await bench.shell("git rev-parse main^{tree}"));
    expect(landed.to).toBe(await bench.shell("git rev-parse main"));
    expect(reason).toContain("only its phases' checks were run");
  });

  test("are reported if they passed before the work", async () => {
    const bench = await createWorkbench({ config: { gate: ["true"] } });
    await (await bench.startTask("touch feature", "A brief.", { checks: [["test", "-f", "README.md"]] })).finish();
    expect((await bench.land()).reason).toMatch(/Phase 1 had only checks that passed before it began.*README/);
  });

  test.each([[["no-such-program"]], [sh("no-such-program --version")], [sh("if (")]])(
    "cost the agent nothing if one cannot run, and merge once it is corrected: %j",
    async (check) => {
      const bench = await createWorkbench();
      using _supervisor = bench.standInForSupervisor();
      const task = await bench.startTask("touch feature", "A brief.", { checks: [check] });
      expect(await task.finish()).toMatchObject({ status: "needs_input", attempts: 1, need: { kind: "check" } });
      expect(task.told()).toBe("");
      await bench.call("phase_edit", { workflow_id: "w", phase: "1", checks: [HAS_FEATURE] });
      expect((await task.finish()).status).toBe("merged");
    },
  );

  test("are the agent's to meet if they run a script that it has yet to write", async () => {
    const bench = await createWorkbench();
    const task = await bench.startTask("touch other", "A brief.", { checks: [["./feature.sh"]] });
    expect(await task.finish()).toMatchObject({ status: "running", attempts: 2 });
  });
});

test("a task with no change goes back, and the reason that it then gives is in the outcome", async () => {
  const bench = await createWorkbench({ config: { gate: ["true"] } });
  const task = await bench.startTask();
  expect((await task.finish()).status).toBe("running");
  await task.finish("Nothing", { no_changes: "The README says so already." });
  expect(await bench.land()).toMatchObject({
    status: "merged",
    reason: 'Phase 1 changed nothing, and says why: "The README says so already."',
  });
});

test("a declared change to a test merges in silence, and its report shows the diff", async () => {
  const files = { value: "1\n", "tests/value.sh": "grep -qx 1 value\n" };
  const bench = await createWorkbench({ config: { gate: ["sh", "tests/value.sh"] }, files });
  const change = "echo 2 > value; echo 'grep -qx 2 value' > tests/value.sh";
  await (await bench.startTask(change, "A brief.", { may_change: ["tests"] })).finish();
  expect((await bench.land()).reason).toBeUndefined();
  expect(bench.read(".cosaw/w/reports/1-p.md")).toContain("-grep -qx 1 value\n+grep -qx 2 value");
});

test("a repair that deletes the target's test goes back", async () => {
  const gate = sh('for test in tests/*.sh; do sh "$test" || exit 1; done');
  const bench = await createWorkbench({ config: { gate }, files: { value: "1\n", "tests/any.sh": "true\n" } });
  await (await bench.startTask("echo 2 > value")).finish();
  await bench.shell("echo 'grep -qx 1 value' > tests/value.sh; git add -A; git commit -qm 'Pin the value'");
  await bench.land();
  const repair = await bench.startTask("git rm -qf tests/value.sh");
  expect(await repair.finish()).toMatchObject({ status: "running", reason: expect.stringContaining("tests/value.sh") });
});

test.each([false, true])("each landed commit names its workflow, phase and agent (squash: %p)", async (squash) => {
  const bench = await createWorkbench({ config: { squash } });
  const start = await bench.shell("git rev-parse main");
  await bench.run("touch a; git add a; git commit -qm 'Add a' --author 'Agent <agent@example.com>'; touch b");
  const log = await bench.shell(`git log --format='%s|%(trailers:valueonly,separator=%x2c)' ${start}..main`);
  const ofPhase = (squash ? ["Do the work"] : ["Add a", "Do the work", "Merge phase 1: p"]).map(
    (subject) => `${subject}|w,1,phase-1-p`,
  );
  expect(log.split("\n").sort()).toEqual([...ofPhase, "Record workflow w|w"]);
});

test("an agent is shown the one test of 81 that failed, and where the full log is", async () => {
  const tests = `const test = require("node:test");
    for (let n = 0; n < 81; n++) test("case number " + n + " ".repeat(80) + "ends", () => {
      if (n === 3 && require("node:fs").existsSync("fault")) require("node:assert").equal("found", "wanted");
    });`;
  const gate = ["node", "--test", "--test-reporter=tap"];
  const bench = await createWorkbench({ config: { gate }, files: { "all.test.js": tests } });
  const task = await bench.startTask("touch fault");
  await task.finish();
  expect(task.told()).toMatch(/not ok 4 - case number 3.*'wanted'/s);
  expect(task.told().length).toBeLessThan(9000);
  expect(readFileSync(task.told().match(/The full log: (.*)\]/)[1], "utf8")).toContain("ok 40 - case number 39");
});

test.each([
  ["go", "    calc_test.go:9: got 4\n--- FAIL: TestAdd (0.00s)", "ok  \texample.test/other\t0.01s"],
  ["pytest", "_______ test_add _______\nE   assert 4 == 5", "tests/test_a.py::test_b PASSED"],
  ["jest", "  ● adds › two\n    Expected: 5", "PASS test/other.test.js"],
  ["tsc", "src/a.ts(1,1): error TS2322: No.", "checking a file"],
])("an excerpt keeps an early failure of %s", (_, failure, filler) => {
  expect(excerptOf(`${`${filler}\n`.repeat(400)}${failure}\n${`${filler}\n`.repeat(900)}`)).toContain(failure);
});
