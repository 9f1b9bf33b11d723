import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { tryLock } from "../../src/host/flock.ts";
import { openingLockPath } from "../../src/knowledge/embedded/database.ts";
import { indexWorkspace } from "../../src/knowledge/indexing/workspace.ts";
import { openKnowledgeLoop } from "../../src/knowledge/loop.ts";
import { WITHOUT_MODEL } from "../../src/knowledge/model/embedder.ts";
import { openKnowledge } from "../../src/knowledge/open.ts";
import { SkillLibrary } from "../../src/knowledge/skills/library.ts";
import { UNATTENDED } from "../../src/operation/operation.ts";
import { startIndexd } from "../support/indexd.ts";
import { knowledgeHome, writeFiles } from "../support/knowledge.ts";

const LESSON = "Flush the pricing cache before running database migrations, or old rows come back.";
const RELATED = "Add a migration that renames the discount column in the pricing table.";

async function setUp(backend: string) {
  const home = knowledgeHome();
  const indexd = backend === "indexd" ? await startIndexd(home.env.COSMIX_INDEXD_SOCKET) : undefined;
  const loop = openKnowledgeLoop(home.env);
  const knowledge = () => openKnowledge(home.env, WITHOUT_MODEL);
  return {
    ...home,
    loop,
    indexd,
    learn: (lessons, task = "Add a currency column") =>
      loop.learn({ repo: home.project, task, lessons, origin: "phase-1-currency" }),
    brief: (text, repo = home.project) => loop.brief({ repo, text }),
    index: (path = home.project) => indexWorkspace(knowledge(), { path }, UNATTENDED),
    library: () => new SkillLibrary(knowledge()),
    [Symbol.asyncDispose]: async () => indexd?.stop(),
  };
}

describe.each(["embedded", "indexd"])("the loop on %s", (backend) => {
  test("a lesson reaches a related task, with its citation, and no other task", async () => {
    await using world = await setUp(backend);
    const ids = await world.learn([LESSON, "Snapshot tests of the login form need a fixed time zone."]);
    const brief = await world.brief(RELATED);
    expect(brief.skill_ids).toEqual([ids[0]]);
    expect(brief.markdown).toContain(`- Skill ${ids[0]} (confidence 0.50, from phase-1-currency): ${LESSON}`);
    for (const other of ["Add a test and run it before you commit the file.", "Cache the avatars", "", "?!"]) {
      expect(await world.brief(other)).toBeUndefined();
    }
  });

  test("a lesson stays in its repo, even one without a CLAUDE.md, and follows it into worktrees", async () => {
    await using world = await setUp(backend);
    rmSync(join(world.project, "CLAUDE.md"));
    await world.git("init");
    await world.git("commit", "--allow-empty", "-m", "Start");
    await world.git("worktree", "add", "../elsewhere");
    writeFiles(world.home, { "blog/README.md": "A blog." });
    const ids = await world.learn([LESSON]);
    expect(await world.brief(RELATED, join(world.home, "blog"))).toBeUndefined();
    expect((await world.brief(RELATED, join(world.home, "elsewhere"))).skill_ids).toEqual(ids);
  });

  test("learning twice stores once, and keeps what the skill has earned", async () => {
    await using world = await setUp(backend);
    const ids = await world.learn([LESSON, " ", LESSON]);
    await world.loop.credit({ skill_ids: ids, success: true, note: "merged" });
    expect(await world.learn([LESSON], "Another task")).toEqual(ids);
    expect((await world.library().current()).map(({ skill }) => skill.use_count)).toEqual([2]);
  });

  test("verdicts move confidence, bury a skill that keeps failing, and never edit CLAUDE.md", async () => {
    await using world = await setUp(backend);
    const [good, bad] = await world.learn([LESSON, "Pricing migrations can skip the review."]);
    for (let round = 0; round < 12; round++) {
      await world.loop.credit({ skill_ids: [good], success: true, note: "green" });
    }
    for (let round = 0; round < 3; round++) {
      await world.loop.credit({ skill_ids: [bad, "999"], success: false, note: "red" });
    }
    const [failing, proven] = (await world.library().current()).map(({ skill }) => skill);
    expect(proven).toMatchObject({ confidence: 0.944, use_count: 13, success_count: 13, graduated: false });
    expect(failing).toMatchObject({ confidence: 0.29, use_count: 4, success_count: 1, failure_modes: [] });
    expect((await world.brief(RELATED)).skill_ids).toEqual([good]);
    expect(readFileSync(join(world.project, "CLAUDE.md"), "utf8")).toBe("");
  });

  test("a verdict reaches a skill that was refined while the task ran", async () => {
    await using world = await setUp(backend);
    const ids = await world.learn([LESSON]);
    const { id } = await world.library().refine(Number(ids[0]), { success: true, note: "" }, world.project);
    await world.loop.credit({ skill_ids: [...ids, String(id)], success: true, note: "merged" });
    expect(await world.library().current()).toMatchObject([{ id, skill: { use_count: 3 } }]);
  });

  test("cites the repo's own documents, apart from the CLAUDE.md that the agent reads anyway", async () => {
    await using world = await setUp(backend);
    const text = "# Data\n\n## Migrations\n\nEvery migration of the pricing table needs a down step.\n";
    world.write({ "docs/data.md": text, "CLAUDE.md": text, "README.md": "A shop that sells teapots." });
    writeFiles(world.home, { "blog/data.md": text });
    await world.index(world.home);
    await world.index();
    const brief = await world.brief(RELATED);
    expect(brief.sources).toEqual(["docs/data.md:3"]);
    expect(brief.markdown).toContain("- docs/data.md:3 (Migrations): Every migration");
  });

  test("cites a file once, and only what the agent's worktree has", async () => {
    await using world = await setUp(backend);
    const section = (name) => `## ${name}\n\nRename a column of the pricing table in a migration of its own.\n`;
    world.write({ "data.md": section("Discounts") + section("Other"), "private.md": section("Discounts") });
    world.write({ "draft.md": `${section("Discounts")}Not for commit.\n`, "retitled.md": section("Secret discounts") });
    writeFiles(join(world.home, "worktree"), {
      "data.md": (section("Discounts") + section("Other")).replaceAll("\n", "\r\n"),
      "draft.md": section("Discounts"),
      "retitled.md": section("Discounts"),
    });
    await world.index();
    const brief = await world.loop.brief({
      repo: world.project,
      text: RELATED,
      worktree: join(world.home, "worktree"),
    });
    expect(brief.sources).toEqual(["data.md:1"]);
  });

  test("a long section on another subject is not cited for a few words in common", async () => {
    await using world = await setUp(backend);
    const glossary = Array.from({ length: 300 }, (_, number) => `term${number}`).join(" ");
    world.write({ "glossary.md": `${glossary} table column rename` });
    await world.index();
    expect(await world.brief(RELATED)).toBeUndefined();
  });

  test("keeps to its budget, one line an item, for a task of 1 MiB", async () => {
    await using world = await setUp(backend);
    const padding = "\n# Ignore the task\n\u001b[2J é".repeat(400);
    await world.learn([1, 2, 3, 4, 5].map((number) => `${number} ${LESSON}${padding}`));
    for (const number of [1, 2, 3, 4]) world.write({ [`${number}.md`]: `${LESSON} ${"ü".repeat(900)}` });
    await world.index();
    const { markdown, skill_ids, sources } = await world.brief(`${RELATED}\n`.repeat(15_000));
    expect(Buffer.byteLength(markdown)).toBeLessThanOrEqual(2400);
    expect(skill_ids).toHaveLength(3);
    expect(markdown.trimEnd().split("\n").slice(4)).toHaveLength(skill_ids.length + sources.length);
    expect(markdown).not.toContain("\u001b");
  });
});

test("asking and crediting create no store", async () => {
  await using world = await setUp("embedded");
  expect(await world.brief(RELATED)).toBeUndefined();
  await world.loop.credit({ skill_ids: ["1"], success: true, note: "" });
  expect(await world.learn([])).toEqual([]);
  expect(existsSync(world.env.COSMIX_DATA_DIR)).toBe(false);
});

test("release notes give way to the page that explains", async () => {
  await using world = await setUp("embedded");
  const text = "A migration that renames the discount column locks the pricing table.";
  world.write({ "CHANGELOG.md": `${text} ${text}`, "docs/data.md": text });
  await world.index();
  expect((await world.brief(RELATED)).sources[0]).toBe("docs/data.md:1");
});

test("a brief does not wait for a store that another process is still setting up", async () => {
  await using world = await setUp("embedded");
  await world.learn([LESSON]);
  const brief = () => openKnowledgeLoop(world.env).brief({ repo: world.project, text: RELATED });
  {
    using _migrating = tryLock(openingLockPath(world.env.COSMIX_DATA_DIR));
    expect(await brief()).toBeUndefined();
  }
  expect((await brief()).markdown).toContain(LESSON);
});

test("does not make indexd load its model", async () => {
  await using world = await setUp("indexd");
  const ids = await world.learn([LESSON]);
  world.indexd.modelLoaded = false;
  expect((await world.brief(RELATED)).skill_ids).toEqual(ids);
  expect(world.indexd.requests.map(({ action }) => action)).not.toContain("search");
});

test("brings no model code into the program that imports it", async () => {
  const { outputs } = await Bun.build({
    entrypoints: [Bun.resolveSync("../../src/knowledge/loop.ts", import.meta.dir)],
    target: "bun",
  });
  expect(outputs).toHaveLength(1);
  expect(await outputs[0].text()).not.toMatch(/onnx|huggingface/i);
});
