import { expect, test } from "bun:test";
import { mkdirSync, rmSync } from "node:fs";
import { getPriority } from "node:os";
import { join, relative } from "node:path";
import { ROOT } from "../../scripts/compile.ts";
import { tryLock } from "../../src/host/flock.ts";
import { hostProcessTable } from "../../src/host/processes/index.ts";
import { start } from "../../src/host/program.ts";
import { embedFor, indexRepo } from "../../src/knowledge/background/job.ts";
import { indexWorkspace } from "../../src/knowledge/indexing/workspace.ts";
import { openKnowledgeLoop } from "../../src/knowledge/loop.ts";
import { CALIBRATED_MODEL_ID, WITHOUT_MODEL } from "../../src/knowledge/model/embedder.ts";
import { openKnowledge } from "../../src/knowledge/open.ts";
import { UNATTENDED } from "../../src/operation/operation.ts";
import { knowledgeHome } from "../support/knowledge.ts";
import { until } from "../support/until.ts";

const INDEXER = [process.execPath, join(ROOT, "src/bin/cosaw-mcp.ts"), "indexer"];
const TASK = "Rename the discount column of the pricing table.";
const GUIDE = "# Pricing\n\nTo rename a column of the discount table, write a migration.\n";

function setUp(variables = {}) {
  const home = knowledgeHome(variables);
  home.write({ "guide.md": GUIDE });
  return {
    ...home,
    job: { repo: home.project, checkout: home.project, tasks: [TASK], embedsDocuments: true },
    loop: openKnowledgeLoop(home.env, INDEXER),
    processes: () => hostProcessTable().findByVariable("HOME", home.home),
  };
}

/** A folder that is no repo is listed under this lock, so holding it keeps an indexer at work. */
function holdUp({ env }) {
  return tryLock(join(env.COSMIX_DATA_DIR, "empty.git.lock"));
}

/** Every text gets the same vector. */
function modelWithId(id: string) {
  const embed = async () => Float32Array.of(1, 0, 0, 0, 0, 0, 0, 0);
  return async () => ({ id, name: id, embedQuery: embed, embedPassage: embed });
}

test("jobs share one process of low priority, which ends with the last of them", async () => {
  const world = setUp();
  world.write({ "latin.md": Buffer.from("café", "latin1") });
  const held = holdUp(world);
  const jobs = [world.loop.prepare(world.job), world.loop.prepare(world.job)];
  const pids = await until("a lowered priority", async () => {
    const found = await world.processes();
    return found.length > 0 && found.every((pid) => getPriority(pid) >= Math.min(19, getPriority() + 10)) && found;
  });
  const children = (await hostProcessTable().list()).filter(({ parent }) => parent === process.pid);
  expect(children.filter(({ pid }) => pids.includes(pid))).toHaveLength(1);
  held[Symbol.dispose]();

  for (const problem of await Promise.all(jobs)) expect(problem).toMatch(/^latin.md was not indexed: .*UTF-8/);
  expect((await world.loop.brief({ repo: world.project, text: TASK })).sources).toEqual(["guide.md:1"]);
  await until("the indexer to end", async () => (await world.processes()).length === 0);
});

test("an indexer that is killed says so, and the next job starts another", async () => {
  const world = setUp();
  const held = holdUp(world);
  const job = world.loop.prepare(world.job);
  const pid = await until("the indexer", async () => (await world.processes())[0]);
  process.kill(pid, "SIGKILL");
  expect(await job).toContain("stopped early");
  held[Symbol.dispose]();
  expect(await world.loop.prepare(world.job)).toBeUndefined();
});

test("an indexer ends when its parent is killed", async () => {
  const world = setUp();
  using _held = holdUp(world);
  const script = `
    import { askIndexer } from ${JSON.stringify(join(ROOT, "src/knowledge/background/client.ts"))};
    await askIndexer(${JSON.stringify(INDEXER)}, process.env, ${JSON.stringify(world.job)});`;
  const parent = start([process.execPath, "-e", script], { env: world.env, cwd: world.home });
  await until("the indexer to be at work", () => Bun.file(join(world.env.COSMIX_DATA_DIR, "knowledge.db")).exists());
  expect((await world.processes()).length).toBeGreaterThan(1);
  parent.kill("SIGKILL");
  await until("the indexer to end", async () => (await world.processes()).length === 0);
});

test("COSAW_AUTO_INDEX=off starts nothing and stores nothing", async () => {
  const world = setUp({ COSAW_AUTO_INDEX: "off" });
  expect([world.loop.preparesBriefs, await world.loop.prepare(world.job)]).toEqual([false, undefined]);
  expect(await world.loop.brief({ repo: world.project, text: TASK })).toBeUndefined();
});

test("it drops a deleted file, and keeps an ignored folder that was indexed on purpose", async () => {
  const world = setUp();
  const knowledge = openKnowledge(world.env, WITHOUT_MODEL);
  world.write({ ".gitignore": "private", "private/a.md": GUIDE, "build/b.md": GUIDE, "old.md": "Old." });
  await indexRepo(knowledge, world.job);
  for (const name of ["private", "build"])
    await indexWorkspace(knowledge, { path: join(world.project, name) }, UNATTENDED);
  rmSync(join(world.project, "old.md"));
  await indexRepo(knowledge, world.job);
  const { files } = await knowledge.backend.openFolder(world.project);
  expect([...files.keys()].map((path) => relative(world.project, path))).toEqual([
    "CLAUDE.md",
    "build/b.md",
    "guide.md",
    "private/a.md",
  ]);
});

test("a fleet's clones are filed under their remote, so the second adds nothing", async () => {
  const world = setUp();
  const knowledge = openKnowledge(world.env, WITHOUT_MODEL);
  const repo = join(world.home, "remotes/shop");
  const second = join(world.home, "second");
  mkdirSync(second);
  await Bun.write(join(second, "guide.md"), GUIDE);
  expect((await indexRepo(knowledge, { ...world.job, repo })).counts).toMatchObject({ added: 1 });
  expect((await indexRepo(knowledge, { ...world.job, repo, checkout: second })).counts).toMatchObject({
    added: 0,
    removed: 0,
  });
  expect((await world.loop.brief({ repo, text: TASK, worktree: second })).sources).toEqual(["guide.md:1"]);
});

test("a prepared task is matched by meaning, by a process that has no model", async () => {
  const world = setUp({ COSMIX_MODEL: "" });
  const knowledge = openKnowledge(world.env, modelWithId(CALIBRATED_MODEL_ID));
  const brief = (text) => world.loop.brief({ repo: world.project, text });
  await indexRepo(knowledge, world.job);
  expect(await embedFor(knowledge, { ...world.job, tasks: ["Relabel the rebate field."] })).toBeUndefined();
  expect((await brief("Relabel the rebate field.")).sources).toEqual(["guide.md:1"]);
  expect(await brief("Relabel the other rebate field.")).toBeUndefined();
});

test.each([
  ["chosen", CALIBRATED_MODEL_ID],
  [CALIBRATED_MODEL_ID, "chosen"],
])("a store with the vectors of model %s keeps them when a workflow has model %s", async (stored, other) => {
  const world = setUp({ COSMIX_MODEL: "" });
  const owner = openKnowledge(world.env, modelWithId(stored));
  await indexRepo(owner, world.job);
  await owner.backend.embedPending(UNATTENDED);
  world.write({ "new.md": "Teapots." });
  const workflow = openKnowledge(world.env, modelWithId(other));
  await indexRepo(workflow, world.job);

  expect(await embedFor(workflow, world.job)).toContain("by words alone");
  expect(owner.backend.pendingVectors()).toBe(1);
  expect((await world.loop.brief({ repo: world.project, text: TASK })).sources).toEqual(["guide.md:1"]);
});
