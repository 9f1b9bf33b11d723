import { Database } from "bun:sqlite";
import { describe, expect, test } from "bun:test";
import { mkdirSync, readFileSync, renameSync, rmSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { join, relative } from "node:path";
import { searchScope } from "../../src/knowledge/domain.ts";
import { storePath } from "../../src/knowledge/embedded/database.ts";
import { shortlist, sketchOf } from "../../src/knowledge/embedded/sketches.ts";
import { indexWorkspace } from "../../src/knowledge/indexing/workspace.ts";
import { WITHOUT_MODEL } from "../../src/knowledge/model/embedder.ts";
import { openKnowledge } from "../../src/knowledge/open.ts";
import { search } from "../../src/knowledge/search.ts";
import { SkillLibrary } from "../../src/knowledge/skills/library.ts";
import { ALL_SOURCES } from "../../src/knowledge/sources.ts";
import { UNATTENDED } from "../../src/operation/operation.ts";
import { daysAgo, knowledgeHome, writeFiles } from "../support/knowledge.ts";
import { until } from "../support/until.ts";

function setUp(home = knowledgeHome()) {
  const knowledge = openKnowledge(home.env, WITHOUT_MODEL);
  const find = async (text, domain?) =>
    (await search(knowledge, { text, sources: ALL_SOURCES, domain, limit: 20 }, UNATTENDED)).hits;
  return {
    ...home,
    knowledge,
    find,
    paths: async (text) => (await find(text)).map(({ metadata }) => relative(home.project, metadata.path)).sort(),
    index(files = {}, path = home.project) {
      home.write(files);
      return indexWorkspace(knowledge, { path }, UNATTENDED);
    },
  };
}

describe("which files are indexed", () => {
  const files = {
    ".gitignore": "/private\n*.draft.md\r\n!keep.draft.md\n",
    "docs/.gitignore": "generated/",
    ...Object.fromEntries(
      [
        "a.md",
        "Ünï 'cöde'.MARKDOWN",
        "keep.draft.md",
        "docs/private/b.md",
        "x.draft.md",
        "private/c.md",
        "docs/generated/d.md",
        "node_modules/e/f.md",
        ".cosaw/w/brief.md",
        "g.txt",
      ].map((name) => [name, "teapot"]),
    ),
  };

  test.each(["a repo", "a plain folder"])("what git would not ignore, in %s", async (kind) => {
    const world = setUp();
    if (kind === "a repo") await world.git("init");
    writeFiles(world.home, { "outside.md": "teapot" });
    symlinkSync("../outside.md", join(world.project, "link.md"));
    await world.index(files);
    expect(await world.paths("teapot")).toEqual(["a.md", "docs/private/b.md", "keep.draft.md", "Ünï 'cöde'.MARKDOWN"]);
    await world.index({ ".gitignore": "*.md" });
    expect(await world.paths("teapot")).toEqual(["Ünï 'cöde'.MARKDOWN"]);
  });

  test("documents in other formats are read, and what is left out is named with its reason", async () => {
    const world = setUp();
    const prose = "The teapot is warmed before any leaves go into it.\n";
    const documents = [
      "INSTALL",
      "README",
      "README.linux",
      "a.rst",
      "b.adoc",
      "docs/build/c.md",
      "docs/d.txt",
      "notes.txt",
    ];
    const others = ["dist/e.md", "vendor/f.md", "docs/g.pdf", "tests/h.txt", "requirements.txt", "install", "i.ts"];
    world.write(Object.fromEntries([...documents, ...others].map((name) => [name, prose])));
    world.write({ "words.txt": "teapot\nkettle\n" });
    await world.git("init");
    await world.git("add", "docs", "vendor");
    const { skipped } = await world.index();
    expect(await world.paths("teapot")).toEqual(documents);
    expect(Object.fromEntries(skipped.map(({ reason, examples }) => [reason, examples.toSorted()]))).toEqual({
      "untracked, in a folder of build output": ["dist/e.md"],
      "in a folder of dependencies": ["vendor/f.md"],
      "in a format that is not read": ["docs/g.pdf"],
      "text that is not documentation": ["requirements.txt", "tests/h.txt", "words.txt"],
    });
  });

  test("a tracked file that was deleted is dropped, and an ignored folder is indexed when it is asked for", async () => {
    const world = setUp();
    await world.git("init");
    await world.index({ ".gitignore": "private", "a.md": "teapot", "private/b.md": "teapot" });
    await world.git("add", ".");
    rmSync(join(world.project, "a.md"));
    expect(await world.index()).toMatchObject({ removed: 1, errors: [] });
    await world.index({}, join(world.project, "private"));
    expect(await world.paths("teapot")).toEqual(["private/b.md"]);
  });

  test("a clone inside the folder is its own project, and a worktree is not indexed twice", async () => {
    const world = setUp();
    world.write({ "a.md": "teapot" });
    await world.git("init");
    await world.git("add", ".");
    await world.git("commit", "-m", "Start");
    await world.git("worktree", "add", "trees/one");
    await world.index({}, world.home);
    expect((await world.find("teapot")).map(({ metadata }) => [metadata.filename, metadata.domain])).toEqual([
      ["a.md", "shop"],
    ]);
  });

  test("a folder whose name extends another's is left alone", async () => {
    const world = setUp();
    await world.index({ "docs/a.md": "teapot", "docs-old/b.md": "teapot", "docs0.md": "teapot" });
    expect(await world.index({}, join(world.project, "docs"))).toMatchObject({ files: 1, removed: 0 });
  });

  test("naming a folder that was deleted drops it, and naming a file that is no document is refused", async () => {
    const world = setUp();
    await world.index({ "old/a.md": "teapot", "b.md": "teapot", "c.txt": "teapot" });
    rmSync(join(world.project, "old"), { recursive: true });
    expect(await world.index({}, join(world.project, "old"))).toMatchObject({ files: 0, removed: 1 });
    expect(await world.paths("teapot")).toEqual(["b.md"]);
    await expect(world.index({}, join(world.project, "c.txt"))).rejects.toThrow("is text that is not documentation");
    world.write({ "d.ts": "teapot" });
    await expect(world.index({}, join(world.project, "d.ts"))).rejects.toThrow("is not Markdown");
  });

  test("a file that cannot be used is named, and keeps what was indexed of it", async () => {
    const world = setUp();
    await world.index({ "a.md": "teapot" });
    const report = await world.index({
      "a.md": Buffer.from("teapot", "utf16le"),
      "big.md": "x".repeat(9 << 20),
      "b.md": "teapot",
    });
    expect(report.errors).toEqual([expect.stringMatching(/^a.md: .*UTF-8/), expect.stringMatching(/^big.md: .*8 MiB/)]);
    expect(await world.paths("teapot")).toEqual(["a.md", "b.md"]);
  });
});

describe("repos without a CLAUDE.md", () => {
  async function twoRepos() {
    const world = setUp();
    for (const name of ["a", "b"]) {
      writeFiles(join(world.home, name), { "AGENTS.md": `Brew in the teapot of ${name}.`, "docs/tea.md": "A teapot." });
      if (name === "a")
        writeFiles(join(world.home, name), {
          "AGENTS.override.md": "Brew.",
          ".github/copilot-instructions.md": "Brew.",
        });
      await world.git("init", `../${name}`);
      await world.index({}, join(world.home, name));
    }
    const scopeOf = (folder) => searchScope(undefined, join(world.home, folder), world.knowledge.settings);
    return { ...world, scopeOf };
  }

  test("each is a domain, whose search finds its own files first and never another's AGENTS.md", async () => {
    const world = await twoRepos();
    const { domain } = world.scopeOf("b/docs");
    const paths = (await world.find("brew teapot", domain)).map(({ metadata }) => relative(world.home, metadata.path));
    expect([domain, paths]).toEqual(["b", ["b/AGENTS.md", "b/docs/tea.md", "a/docs/tea.md"]]);
  });

  test("one inside a project is still its own, and a home that is a repo is none", async () => {
    const world = await twoRepos();
    await world.git("init", "inner");
    await world.git("init", world.home);
    expect(world.scopeOf("shop/inner")).toEqual({ domain: "shop/inner", outer: "shop" });
    expect(world.scopeOf("data").domain).toBeUndefined();
  });
});

test("a file's other sections give way to other files, unless those are far weaker", async () => {
  const world = setUp();
  const sections = Array.from({ length: 40 }, (_, part) => `## Part ${part}\n\nteapot lid teapot lid`);
  const filler = Array.from({ length: 200 }, (_, part) => `## Other ${part}\n\nkettle`);
  await world.index({
    "long.md": sections.join("\n"),
    "short.md": "teapot lid and spout",
    "weak.md": "lid",
    "filler.md": filler.join("\n"),
  });
  const request = { text: "teapot lid", sources: ["doc"], domain: "shop", limit: 3 };
  const { hits } = await search(world.knowledge, request, UNATTENDED);
  expect(hits.map(({ metadata }) => metadata.filename)).toEqual(["long.md", "short.md", "long.md"]);
});

describe("changes", () => {
  test("an edit that keeps the size and the modification time is still seen", async () => {
    const world = setUp();
    const path = join(world.project, "a.md");
    world.write({ "a.md": "teapot" });
    utimesSync(path, 1000, 1000);
    await until("the file to be old enough for a stamp", async () => {
      await world.index();
      return (await world.knowledge.backend.openFolder(world.project)).files.get(path).stamp;
    });
    world.write({ "a.md": "kettle" });
    utimesSync(path, 1000, 1000);
    expect(await world.index()).toMatchObject({ added: 1, removed: 1 });
  });

  test("a renamed file, or one whose project changed, keeps its ids and feedback", async () => {
    const world = setUp();
    await world.index({ "a.md": "# Pots\n\nteapot" });
    const [{ id }] = await world.find("teapot");
    await world.knowledge.backend.vote(id, true);
    renameSync(join(world.project, "a.md"), join(world.project, "b.md"));
    expect(await world.index()).toMatchObject({ added: 0, removed: 0 });
    rmSync(join(world.project, "CLAUDE.md"));
    await world.index();
    expect(await world.find("teapot")).toMatchObject([
      { id, votes: 1, metadata: { filename: "b.md", domain: "general" } },
    ]);
  });

  test("two entries cannot supersede each other", async () => {
    const world = setUp();
    await world.index({ "a.md": "teapot", "b.md": "teapot" });
    const [a, b] = await world.find("teapot");
    await world.knowledge.backend.supersede(a.id, b.id, "");
    await expect(world.knowledge.backend.supersede(b.id, a.id, "")).rejects.toThrow("itself superseded");
    expect(await world.find("teapot")).toMatchObject([{ id: b.id }]);
  });
});

describe("words", () => {
  test.each([
    ["部署之前先备份数据库。", "数据库"],
    ["リリースの前にデータベースを保存する。", "データベース"],
    ["배포하기 전에 데이터베이스를 백업하세요.", "데이터베이스"],
    ["สำรองฐานข้อมูลก่อนปรับใช้", "ฐานข้อมูล"],
    ["Сначала сохраните Базу данных.", "базу"],
    ["احفظ قاعدة البيانات أولا", "البيانات"],
    ["पहले डेटाबेस सहेजें", "डेटाबेस"],
    ["Le résumé est déployé.", "RESUME"],
    ["Ｆｕｌｌｗｉｄｔｈ ﬁles", "fullwidth file"],
    ["Set MAX_RETRY_COUNT when deploying.", "max_retry_count deployed"],
    ["Raise MaxAckPending on the consumer.", "max_ack_pending"],
    ["Raise max_ack_pending on the consumer.", "MaxAckPending"],
    ["Raise MaxAckPending on the consumer.", "maxackpending"],
    ["Start the HTTPServer.", "http-server"],
    ["Pass the userId.", "user_id"],
    ["To be or not to be.", "to be"],
  ])("%s is found by %s", async (text, query) => {
    const world = setUp();
    await world.index({ "hit.md": text, "miss.md": "Something else entirely. 天气很好。डाटा" });
    expect(await world.paths(query)).toEqual(["hit.md"]);
  });

  test("an abbreviation in mixed case stays whole", async () => {
    const world = setUp();
    await world.index({ "a.md": "FoxO and scFv" });
    expect([await world.paths("fox sc"), await world.paths("scfv")]).toEqual([[], ["a.md"]]);
  });

  test("in a store too large to score every match, common words still count", async () => {
    const world = setUp();
    const filler = Array.from(
      { length: 13_000 },
      (_, index) => `## n${index}\n\n${index % 2 ? "server" : "client"} ${index % 3 ? "x" : "cache"}`,
    );
    await world.index({
      "0.md": "server client",
      "1.md": "samovar x",
      "2.md": "samovar cache",
      "filler.md": filler.join("\n"),
    });
    const best = async (query) => (await world.find(query)).slice(0, 2).map(({ metadata }) => metadata.filename);
    expect(await best("samovar cache server")).toEqual(["2.md", "1.md"]);
    expect((await best("server client"))[0]).toBe("0.md");
  });
});

test("the shortlist is the sketches that agree most with the query, across shelves", () => {
  const query = Float32Array.from({ length: 12 }, (_, index) => 2 ** index);
  const shelfOf = (ids) => ({
    ids,
    bits: Buffer.concat(ids.map((id) => sketchOf(query.map((_, bit) => ((id >> bit) & 1) - 0.5)))),
  });
  const ids = Array.from({ length: 4096 }, (_, index) => (index * 1237) % 4096);
  expect(shortlist([shelfOf(ids.slice(0, 1000)), shelfOf(ids.slice(1000))], query, 3)).toEqual([4095, 4094, 4093]);
});

describe("a mesh node's settings", () => {
  test("name the domains and change the ranking", async () => {
    const home = knowledgeHome();
    writeFiles(home.env.COSMIX_ETC, {
      "domains.conf.mix": "map: { '~': 'mine', '~/shop': 'retail' }",
      "knowledge.conf.mix": "journal_max_age_days: 0 -- for ever\n",
    });
    const world = setUp(home);
    expect(await world.index({ [`_journal/${daysAgo(900)}.md`]: "teapot" })).toMatchObject({
      domain: "retail",
    });
    expect(await world.find("teapot", "retail")).toHaveLength(1);
  });

  test.each(["min_confidence: {", "min_confidence: high"])("%s is refused by name", (text) => {
    const home = knowledgeHome();
    writeFiles(home.env.COSMIX_ETC, { "skills.conf.mix": text });
    expect(() => setUp(home)).toThrow(/Cannot use .*skills.conf.mix/);
  });
});

describe("the stored format", () => {
  function withFixture(version = 1) {
    const home = knowledgeHome();
    const fixture = readFileSync(join(import.meta.dir, `fixtures/store-v${version}.db.gz`));
    writeFiles(home.env.COSMIX_DATA_DIR, { "knowledge.db": Bun.gunzipSync(fixture) });
    return home;
  }

  test.each([1, 2])("a store of version %d opens with its sections, votes and skills", async (version) => {
    const world = setUp(withFixture(version));
    expect(await world.find("backups")).toMatchObject([{ id: 2, votes: 1, metadata: { section: "Backups" } }]);
    const library = new SkillLibrary(world.knowledge);
    expect(await library.refine(3, { success: true, note: "" }, world.project)).toMatchObject({
      oldId: 4,
      id: 5,
      skill: { version: 3 },
    });
  });

  test("version 1 keeps every row and vector, and gains split names and a domain for each repo", async () => {
    const home = withFixture();
    rmSync(join(home.project, "CLAUDE.md"));
    await home.git("init");
    using database = new Database(storePath(home.env.COSMIX_DATA_DIR));
    // As that version would have stored the same guide from this repo.
    const path = join(home.project, "guide.md");
    database.run("UPDATE entries SET domain = 'general', path = iif(path = '', '', ?)", [path]);
    database.run("UPDATE files SET domain = 'general', path = ?", [path]);
    database.run("UPDATE contents SET metadata = json_replace(metadata, '$.domain', 'general', '$.path', ?)", [path]);
    database.run("UPDATE contents SET text = 'Raise MaxAckPending.' WHERE id = 1");
    database.run("UPDATE words SET text = 'Raise MaxAckPending.' WHERE rowid = 1");
    const kept = () =>
      [
        "id, key, votes, superseded_by FROM entries",
        "id, heading, text FROM contents",
        "* FROM vectors",
        "* FROM unembedded",
      ].map((rows) => database.query(`SELECT ${rows}`).all());
    const before = kept();

    const world = setUp(home);
    expect(kept()).toEqual(before);
    expect(await world.find("ack pending", "shop")).toMatchObject([{ id: 1, metadata: { domain: "shop" } }]);
    expect(await world.knowledge.backend.tally()).toEqual([
      { source: "doc", domain: "shop", count: 2 },
      { source: "skill", domain: "general", count: 1 },
    ]);
    expect((await world.knowledge.backend.openFolder(home.project)).files.get(path).domain).toBe("shop");
    const scope = searchScope(undefined, home.project, world.knowledge.settings);
    const skills = await new SkillLibrary(world.knowledge).retrieve({ text: "tea", ...scope, limit: 3 }, UNATTENDED);
    expect(skills).toMatchObject([{ id: 4 }]);
  });

  test("a migration that fails leaves version 1 as it was, and the next opening does it whole", async () => {
    const home = withFixture();
    using database = new Database(storePath(home.env.COSMIX_DATA_DIR));
    database.run("ALTER TABLE files RENAME TO hidden");
    expect(() => setUp(home)).toThrow("untouched");
    expect(database.query("PRAGMA user_version").get()).toEqual({ user_version: 1 });
    database.run("ALTER TABLE hidden RENAME TO files");
    expect(await setUp(home).find("backups")).toMatchObject([{ id: 2, votes: 1 }]);
  });

  test("a newer or damaged store is refused and left as it is", () => {
    const newer = withFixture();
    const database = new Database(storePath(newer.env.COSMIX_DATA_DIR));
    database.run("PRAGMA user_version = 3");
    database.close();
    const damaged = knowledgeHome();
    writeFiles(damaged.env.COSMIX_DATA_DIR, { "knowledge.db": "Not a database. ".repeat(99) });
    for (const [home, message] of [
      [newer, /format 3.*untouched/],
      [damaged, /not a database.*untouched/],
    ]) {
      const before = readFileSync(storePath(home.env.COSMIX_DATA_DIR));
      expect(() => setUp(home)).toThrow(message);
      expect(readFileSync(storePath(home.env.COSMIX_DATA_DIR))).toEqual(before);
    }
  });

  test("the store is private, even in a folder that is not", () => {
    const home = knowledgeHome();
    mkdirSync(home.env.COSMIX_DATA_DIR, { mode: 0o755 });
    setUp(home);
    expect(statSync(storePath(home.env.COSMIX_DATA_DIR)).mode & 0o077).toBe(0);
  });
});
