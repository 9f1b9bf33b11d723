import { expect, test } from "bun:test";
import { createWorkbench } from "../support/workbench.ts";

async function planOfThree() {
  const bench = await createWorkbench();
  const supervisor = bench.standInForSupervisor();
  const call = (name, input, env) => bench.call(name, { workflow_id: "w", ...input }, env);
  for (const [phase, after] of [
    ["1", []],
    ["2", ["1"]],
    ["3", ["2"]],
  ]) {
    await call("phase_add", { phase, slug: "p", brief: `Brief ${phase}.`, after });
  }
  return { bench, call, [Symbol.dispose]: () => supervisor[Symbol.dispose]() };
}

test("the phases after a dropped one wait for what it waited for, and the outcome names it", async () => {
  using plan = await planOfThree();
  const { bench, call } = plan;
  await call("phase_drop", { phase: "2", reason: "Not needed." });
  expect(await call("phase_list")).toMatchObject([{}, { status: "skipped" }, { after: ["1"], status: "pending" }]);
  await (await bench.startTask("touch one")).finish();
  expect(await bench.run("touch three")).toMatchObject({
    status: "merged",
    reason: expect.stringContaining('Phase 2 was dropped: "Not needed."'),
  });
});

test("an edit changes only what it gives", async () => {
  using plan = await planOfThree();
  expect(await plan.call("phase_edit", { phase: "3", checks: [["true"]] })).toMatchObject({ after: ["2"] });
  expect(await plan.call("phase_edit", { phase: "3", brief: "Anew." })).toMatchObject({ checks: [["true"]] });
  expect((await plan.call("phase_brief", { phase: "3" })).brief).toBe("Anew.");
});

test("an edit that cannot be made changes nothing, and says why", async () => {
  using plan = await planOfThree();
  const { bench, call } = plan;
  await bench.startTask();
  const before = bench.store.read();
  await expect(call("phase_edit", { phase: "1", brief: "Late." })).rejects.toThrow("has begun");
  await expect(call("phase_drop", { phase: "1" })).rejects.toThrow("has begun");
  await expect(call("phase_edit", { phase: "2", after: ["3"], brief: "Looped." })).rejects.toThrow(/circle|cycle|loop/);
  await expect(call("phase_edit", { phase: "2" })).rejects.toThrow("Give a brief");
  await expect(call("phase_drop", { phase: "9" })).rejects.toThrow("has no phase 9");
  expect(bench.store.read()).toEqual(before);
  expect((await call("phase_brief", { phase: "2" })).brief).toBe("Brief 2.");
});
