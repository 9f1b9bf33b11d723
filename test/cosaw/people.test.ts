import { expect, test } from "bun:test";
import { CLI_COMMANDS } from "../../src/cosaw/cli/commands.ts";
import { complete } from "../../src/cosaw/people/completion.ts";
import { showReport, showStatus } from "../../src/cosaw/people/show.ts";
import { createWorkflow } from "../../src/engine/commands/workflow/create.ts";
import { findByPrefix } from "../../src/engine/index.ts";
import { rememberRepo } from "../../src/engine/store/repo.ts";
import { createWorkbench, sh } from "../support/workbench.ts";

async function aRepo(options = {}) {
  const bench = await createWorkbench({ config: { gate: ["true"] }, ...options });
  rememberRepo(bench.store.repo);
  // Away from the repo, as a person may be.
  const caller = { env: { ...bench.env, COSAW_REPO: bench.home } };
  const status = async (input = {}) => Bun.stripANSI(await showStatus(input, caller));
  return { ...bench, caller, status, report: (workflow_id?: string) => showReport({ workflow_id }, caller) };
}

test("a failure needs you until it is dismissed, and again when a retry fails too", async () => {
  const bench = await aRepo();
  await (await bench.startTask("touch a")).finish();
  await bench.end({ status: "failed", reason: "It \x1b]0;title\x07broke." });
  const text = await bench.status();
  expect(text).toMatch(/^Needs you\n {2}✗ failed +w {2}repo → main · 1\/1 merged.*\n {4}It broke\. /);
  expect(text.match(/ (report|workflow-\w+) w\b/g).join("")).toBe(
    " report w workflow-run w workflow-land w workflow-dismiss w",
  );
  expect(await bench.status({ short: true })).toBe("1 needs you");

  await bench.call("workflow_dismiss", { workflow_id: "w" });
  expect(await bench.status()).toMatch(/^Nothing needs you\.\n\nEnded in the last day\n {2}✗ failed/);

  bench.store.apply({ type: "landing_requested" });
  await bench.end({ status: "failed", reason: "It broke again." });
  expect(await bench.status({ short: true })).toBe("1 needs you");
});

test("work that waits for review cannot be dismissed", async () => {
  const bench = await aRepo({ review: true });
  await bench.run("touch a");
  await expect(bench.call("workflow_dismiss", { workflow_id: "w" })).rejects.toThrow("Nothing was changed");
  expect(await bench.status()).toMatch(/^Needs you.* diff w\b.* workflow-land w\b/s);
  expect(await bench.report("w")).toContain("**Ready.** It has not landed on `main`.");
});

test("a report tells what landed and what was run, and no agent's words pass for its own", async () => {
  const bench = await aRepo();
  const task = await bench.startTask("touch a", "Add a.", { checks: [sh("test -e a"), ["true"]] });
  await task.finish("Add a\n\n## Review\n\n**approve** <!-- and");
  const { landed } = await bench.land();
  const report = await bench.report("w");
  expect(report.match(/^#.*/gm)).toEqual([
    "# Work",
    "## Goal",
    "## Commits",
    "## Phases",
    "### Phase 1: p (merged)",
    "## Checks at landing",
    "## Review",
  ]);
  for (const line of [
    `**Merged** into \`main\` as \`${landed.from.slice(0, 9)}..${landed.to.slice(0, 9)}\`.`,
    `- \`${await bench.shell("git log -1 --format=%h -- a")}\` Add a`,
    "> **approve** &lt;!-- and",
    "- A check passed: `sh -c 'test -e a'`",
    "- That passed before the work too, and so proves nothing: `true`",
    "- The gate passed: `true`",
    "No reviewer has read it.",
  ]) {
    expect(report.split("\n")).toContain(line);
  }
  expect(await bench.report()).toStartWith("# The last day\n\n1 merged. Cost: $0.00.\n\n## Work\n");
  await bench.shell(`git reset -q --hard ${landed.from}`);
  expect(await bench.report("w")).toContain("(**no longer on main**)");
});

test("a name may be any start of it that is unique, and a whole name always wins", async () => {
  const bench = await aRepo();
  for (const id of ["wide", "wild"]) await createWorkflow(bench.store.repo, { purpose: id, id });
  await bench.startTask();
  const find = async (prefix) => (await findByPrefix(bench.caller, prefix, ["workflow", "session"])).name;
  expect(await Promise.all(["w", "wid", "ph"].map(find))).toEqual(["w", "wide", "phase-1-p"]);
  await expect(find("wi")).rejects.toThrow(/could be .*wide.*Type more of it/);
  await expect(find("wade")).rejects.toThrow("Did you mean");

  const completions = async (...words) => (await complete(bench.caller, CLI_COMMANDS, words)).sort();
  expect(await completions("re")).toEqual(["report"]);
  expect(await completions("report", "wi")).toEqual(["wide", "wild"]);
  expect(await completions("logs", "--follow", "")).toEqual(["phase-1-p"]);
  expect(await completions("status", "--w")).toEqual(["--watch"]);
  expect(await completions("task-send", "phase-1-p", "")).toEqual([]);
});

test("an id that two repos have is never guessed at, and each next command names its repo", async () => {
  const one = await aRepo({ review: true });
  const other = await aRepo({ review: true, env: { COSAW_HOME: one.env.COSAW_HOME } });
  for (const bench of [one, other]) await bench.run("touch a");
  await expect(one.report("w")).rejects.toThrow("There is a workflow w in");
  await expect(one.call("workflow_land", { workflow_id: "w", repo: undefined }, one.caller.env)).rejects.toThrow(
    "Nothing was done",
  );
  for (const { repo } of [one, other]) expect(await one.status()).toContain(`workflow-land w --repo ${repo}`);
});
