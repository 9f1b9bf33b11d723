import { describe, expect, test } from "bun:test";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { startIndexd } from "../../support/indexd.ts";
import { daysAgo, knowledgeHome, withModel, writeFiles } from "../../support/knowledge.ts";

const GUIDE = `# Guide

## Releases

Tag the commit, and the pipeline publishes the release.

## Backups

A nightly job copies the database to cold storage.
`;

const SKILL = {
  name: "Flaky browser tests",
  trigger: "A browser test fails at random",
  approach: "Wait for the selector.",
};

/** Each backend, and how it searches. */
const MODES = { embedded: "lexical", "embedded with a model": "fused", indexd: "dense" };

const sections = (hits) => hits.map(({ section }) => section);
const filenames = (hits) => hits.map(({ filename }) => filename);

async function start(backend: string) {
  const home = knowledgeHome(backend === "embedded with a model" ? await withModel() : {});
  const indexd = backend === "indexd" ? await startIndexd(home.env.COSMIX_INDEXD_SOCKET) : undefined;
  const mcp = await home.serve();
  return {
    ...home,
    ...mcp,
    search: (query, more = {}) => mcp.ask("context_search", { query, ...more }),
    index(files = {}, more = {}) {
      home.write(files);
      return mcp.ask("index_workspace", { wait: true, ...more });
    },
    claudeMd: () => readFileSync(join(home.project, "CLAUDE.md"), "utf8"),
    async [Symbol.asyncDispose]() {
      await mcp.client.close();
      await indexd?.stop();
    },
  };
}

describe.each(Object.keys(MODES))("%s", (backend) => {
  test("finds each folder's Markdown under its own key", async () => {
    await using world = await start(backend);
    const text = "The warehouse robot sorts parcels.";
    const day = daysAgo(1);
    const names = ["README.md", "_doc/a.md", "_decisions/b.md", "_spec/c.md", "_notes.md", "x/_plan/d.md"];
    const dated = [`_journal/${day}-e.md`, `_memory/${day}-f.md`, "_memory/activity-log.md", "_journal/undated.md"];
    const report = await world.index(Object.fromEntries([...names, ...dated].map((name) => [name, text])));
    expect(report).toMatchObject({
      indexed: true,
      workspace: world.project,
      domain: "shop",
      files: 8,
      sections: 8,
    });
    expect(report.errors).toEqual([expect.stringMatching(/^_journal\/undated.md: .*YYYY-MM-DD/)]);

    const found = await world.search("warehouse robot");
    expect(found).toMatchObject({ domain: "shop", query: "warehouse robot", backend: backend.split(" ")[0] });
    expect(found.mode).toBe(MODES[backend]);
    expect(filenames(found.docs).sort()).toEqual(["README.md", "a.md", "b.md"]);
    expect([found.specs, found.notes, found.plans, found.memory].map(filenames)).toEqual([
      ["c.md"],
      ["_notes.md"],
      ["d.md"],
      [`${day}-f.md`],
    ]);
    expect(found.journals).toMatchObject([{ section: `${day}-e`, date: day, domain: "shop", line: 1, snippet: text }]);
    expect(found).toMatchObject({ skills: [], source: [], observations: [] });
    expect(found).not.toHaveProperty("scripts");
  });

  test("re-indexing keeps the id and feedback of what is unchanged, and drops what is gone", async () => {
    await using world = await start(backend);
    await world.index({ "guide.md": GUIDE, "old.md": "Faxes go to the basement." });
    const [backups] = (await world.search("nightly database backups")).docs;
    await world.ask("docs_feedback", { id: backups.id, useful: true });
    expect(await world.index()).toMatchObject({ files: 2, sections: 3, added: 0, removed: 0 });

    rmSync(join(world.project, "old.md"));
    const edited = GUIDE.replace("# Guide", "# Handbook").replace("Tag the commit", "Sign the\ntarball");
    expect(await world.index({ "guide.md": edited })).toMatchObject({
      files: 1,
      sections: 2,
      added: 1,
      removed: 2,
    });
    expect((await world.search("nightly database backups")).docs[0]).toMatchObject({
      id: backups.id,
      line: 8,
    });
    expect(await world.ask("docs_feedback", { id: backups.id, useful: true })).toEqual({
      ok: true,
      id: backups.id,
      feedback_score: 2,
    });
    expect((await world.search("tarball")).docs[0].section).toBe("Releases");
    expect(JSON.stringify((await world.search("faxes basement, tag the commit")).docs)).not.toMatch(/Faxes|Tag the/);
  });

  test("a filter limits what is added and what is dropped", async () => {
    await using world = await start(backend);
    const files = { "api-a.md": "Alpha.", "api-b.md": "Beta.", "other.md": "Gamma." };
    expect(await world.index(files, { filter: "api-?.md" })).toMatchObject({ files: 2 });
    rmSync(join(world.project, "api-a.md"));
    expect(await world.index({}, { filter: "the" })).toMatchObject({ files: 1, added: 1, removed: 0 });
    expect(await world.index({}, { path: "~/shop/api-b.md" })).toMatchObject({
      files: 1,
      added: 0,
      removed: 0,
    });
    expect(await world.index()).toMatchObject({ files: 2, removed: 1 });
  });

  test("a vote moves a result, even from below the cut", async () => {
    await using world = await start(backend);
    const queues = ["mail", "invoice", "export", "thumbnail"];
    await world.index(
      Object.fromEntries(queues.map((name) => [`${name}.md`, `Restart the worker when the ${name} queue stalls.`])),
    );
    const ids = async (limit) =>
      (await world.search("restart a stalled queue worker", { limit })).docs.map(({ id }) => id);
    const [first, second, , last] = await ids(4);
    await world.ask("docs_feedback", { id: first, useful: false });
    expect(await ids(1)).toEqual([second]);
    await world.ask("docs_feedback", { id: last, useful: true });
    expect(await ids(1)).toEqual([last]);
  });

  test("journals fade with age, expire, and never come back once superseded", async () => {
    await using world = await start(backend);
    const entry = (days) => [
      `_journal/${daysAgo(days)}-log.md`,
      "# Staging\n\nThe staging database moved to a new host.",
    ];
    const expired = Array.from({ length: 40 }, (_, index) => entry(200 + index));
    await world.index(Object.fromEntries([...expired, entry(150), entry(2), entry(60)]));
    const journals = async () => (await world.search("staging database", { limit: 5 })).journals;
    const [recent, older, oldest, ...others] = await journals();
    expect([recent.date, older.date, oldest.date, others]).toEqual([daysAgo(2), daysAgo(60), daysAgo(150), []]);

    const ids = { old_id: older.id, new_id: recent.id };
    expect(await world.ask("journal_supersede", ids)).toEqual({ ok: true, ...ids, updated: true });
    await world.ask("journal_feedback", { id: older.id, useful: true });
    await world.index({ [entry(60)[0]]: `\n\n${entry(60)[1]}` });
    expect((await journals()).map(({ id }) => id)).toEqual([recent.id, oldest.id]);
    expect(await world.ask("knowledge_brief", { task: "staging database" })).not.toContain(daysAgo(60));
  });

  test("a project's own documents come first, and others fill what is left", async () => {
    await using world = await start(backend);
    writeFiles(world.home, { ".blog/CLAUDE.md": "", ".blog/far.md": "# Rotate keys\n\nRotate the keys." });
    expect(await world.index({}, { path: "~/.blog" })).toMatchObject({ domain: "blog" });
    await world.index({ "near.md": "The keys of the shop lie in a vault, beside many other things." });
    expect(filenames((await world.search("rotate keys")).docs)).toEqual(["near.md", "far.md"]);
    expect(filenames((await world.search("rotate keys", { limit: 1 })).docs)).toEqual(["near.md"]);
    expect(filenames((await world.search("rotate keys", { domain: "all" })).docs)).toEqual(["far.md", "near.md"]);
  });

  test("any query text is safe, and a snippet ends on a whole character", async () => {
    await using world = await start(backend);
    await world.index({
      "flags.md": `## Flags\n\nPass foo-bar to the tool. ${"日本語".repeat(200)}`,
      "guide.md": GUIDE,
    });
    for (const query of [
      "foo-bar",
      '"foo bar',
      "text:foo* AND (bar NOT",
      "NEAR(foo bar)",
      "foo\0bar \ud800",
      `foo ${"bar ".repeat(50_000)}`,
    ]) {
      expect(sections((await world.search(query)).docs)[0]).toBe("Flags");
    }
    for (const query of ['"', "*", "'; DROP TABLE entries; --", "🙂"]) {
      expect((await world.search(query)).docs).toBeArray();
    }
    expect((await world.search(" ")).docs).toEqual([]);
    const { snippet } = (await world.search("foo-bar")).docs[0];
    expect(Buffer.byteLength(snippet)).toBeWithin(495, 501);
    expect(snippet).toMatch(/^Pass foo-bar to the tool\. [日本語]+…$/);
  });

  test("a skill is stored once, retrieved in its domain, listed and deleted", async () => {
    await using world = await start(backend);
    const task = "a browser test fails at random";
    expect(await world.ask("skills_retrieve", { task })).toBe("No matching skills found.");
    const { id, ...stored } = await world.ask("skills_store", { ...SKILL, tools_required: ["Bash"] });
    expect(stored).toEqual({ stored: true, name: SKILL.name, domain: "shop" });
    expect((await world.ask("skills_store", SKILL)).id).toBe(id);
    const elsewhere = await world.ask("skills_store", { ...SKILL, domain: "blog" });
    await world.ask("skills_store", { ...SKILL, name: "Doubtful", confidence: 0.2 });

    const counts = { confidence: 0.5, use_count: 1, success_count: 1 };
    expect(await world.ask("skills_retrieve", { task })).toEqual([
      { id, ...SKILL, ...counts, domain: "shop", tools_required: ["Bash"], failure_modes: [] },
    ]);
    expect(await world.ask("skills_retrieve", { task, domain: "all" })).toHaveLength(2);
    expect(await world.ask("skills_list", { limit: 1, offset: 1 })).toMatchObject({
      total: 3,
      skills: [{ id: elsewhere.id, version: 1 }],
    });
    expect(await world.ask("skills_delete", { id })).toEqual({ deleted: true, id });
    expect((await world.search(task)).skills).toEqual([]);
  });

  test("refining follows the confidence rule, hides old versions, and graduates a proven skill", async () => {
    await using world = await start(backend);
    const first = (await world.ask("skills_store", SKILL)).id;
    const failed = await world.ask("skills_refine", {
      id: first,
      success: false,
      notes: "The selector was in a frame.",
    });
    expect(failed).toMatchObject({
      refined: true,
      old_id: first,
      version: 2,
      confidence: 0.333,
      use_count: 2,
      success_count: 1,
    });
    const steps = [];
    for (let use = 0; use < 6; use++) {
      steps.push(await world.ask("skills_refine", { id: first, success: true, notes: "" }));
    }
    expect(steps.map(({ confidence }) => confidence)).toEqual([0.555, 0.703, 0.802, 0.868, 0.912, 0.941]);
    expect(steps.map(({ graduated }) => graduated)).toEqual([false, false, false, false, true, true]);
    expect(world.claudeMd().match(/^### .*/gm)).toEqual([`### ${SKILL.name}`]);

    const { id } = steps.at(-1);
    expect((await world.search("browser test")).skills).toMatchObject([
      { id, graduated: true, failure_modes: ["The selector was in a frame."] },
    ]);
    expect((await world.ask("skills_store", SKILL)).id).toBe(id);
    expect((await world.call("skills_delete", { id: first })).text).toContain(`earlier version of skill ${id}`);
    await world.ask("skills_delete", { id });
    await world.ask("skills_store", SKILL);
    expect(await world.ask("skills_list")).toMatchObject({
      total: 1,
      skills: [{ version: 1, confidence: 0.5 }],
    });
  });

  test("forced graduation writes once and inflates nothing, however old the skill", async () => {
    await using world = await start(backend);
    const { id } = await world.ask("skills_store", SKILL);
    for (let number = 0; number < 105; number++) await world.ask("skills_store", { ...SKILL, name: `Newer ${number}` });
    expect(await world.ask("skills_graduate", { id })).toMatchObject({
      graduated: true,
      id,
      name: SKILL.name,
      forced: true,
    });
    const written = world.claudeMd();
    expect(written).toContain(SKILL.approach);
    expect(await world.ask("skills_graduate", { id })).toEqual({
      graduated: false,
      reason: expect.stringContaining("already"),
    });
    expect(world.claudeMd()).toBe(written);
    expect((await world.ask("skills_list", { offset: 105 })).skills).toMatchObject([
      { id, confidence: 0.5, use_count: 1 },
    ]);
  });

  test("the digest counts everything once, and the brief puts trusted sources first", async () => {
    await using world = await start(backend);
    const text = "# Browser tests\n\nA browser test gets one retry.";
    await world.index({ "_plan/p.md": text, "_spec/s.md": text, [`_journal/${daysAgo(0)}.md`]: text });
    const refined = await world.ask("skills_refine", {
      id: (await world.ask("skills_store", SKILL)).id,
      success: true,
      notes: "",
    });
    await world.ask("skills_store", { ...SKILL, domain: "blog" });
    expect(await world.ask("knowledge_digest")).toMatchObject({
      domain: "shop",
      total_indexed: 5,
      by_source: [{ source: "skill", count: 2 }, { source: "journal" }, { source: "plan" }, { source: "spec" }],
      indexed_domains: [
        { domain: "shop", chunks: 4 },
        { domain: "blog", chunks: 1 },
      ],
      skills: { new: 0, developing: 1, proven: 0, graduate_candidate: 0, graduated: 0, superseded: 1 },
      top_skills: [{ id: refined.id, name: SKILL.name, confidence: 0.667, uses: 2 }],
      stale: { never_retrieved_old: 0, low_value: 0, long_dormant: 0 },
    });
    expect(await world.ask("knowledge_brief", { task: "a browser test fails" })).toMatch(
      /^=== KNOWLEDGE BRIEF ===\n\n## Relevant Skills\n- Flaky.*\n\n## Doc Pointers\n.*s\.md.*\n.*p\.md.*\n\n## Recent Context\n.*one retry\.\n[\s\S]*=== END BRIEF ===$/,
    );
  });

  test("a mistake is an error that says what is wrong", async () => {
    await using world = await start(backend);
    await world.index({ "guide.md": GUIDE });
    const [{ id }] = (await world.search("backups")).docs;
    const skill = await world.ask("skills_store", SKILL);
    const mistakes = [
      ["memory_feedback", { id: 999, useful: true }, "999"],
      ["journal_supersede", { old_id: id, new_id: 999 }, "999"],
      ["journal_supersede", { old_id: id, new_id: id }, "itself"],
      ["journal_supersede", { old_id: skill.id, new_id: id }, "is a skill"],
      ["skills_delete", { id }, `Skill ${id} was not found`],
      ["skills_refine", { id: 999, success: true, notes: "" }, "Skill 999"],
      ["skills_graduate", { id: 999 }, "Skill 999"],
      ["skills_store", { ...SKILL, name: " " }, "name must be text"],
      ["index_workspace", { path: "missing" }, "missing does not exist"],
    ];
    for (const [tool, input, cause] of mistakes) {
      expect(await world.call(tool, input)).toMatchObject({
        isError: true,
        text: expect.stringMatching(`^ERROR.*${cause}`),
      });
    }
    expect((await world.search("backups")).docs[0].id).toBe(id);
    expect((await world.ask("skills_list")).total).toBe(1);
  });
});
