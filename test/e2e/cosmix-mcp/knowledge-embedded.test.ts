import { describe, expect, test } from "bun:test";
import { cpSync, existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { openDatabase } from "../../../src/knowledge/embedded/database.ts";
import { DEFAULT_MODEL } from "../../../src/knowledge/model/source.ts";
import { readSettings } from "../../../src/knowledge/settings.ts";
import { knowledgeHome, MODEL_FOLDER, withModel, writeFiles } from "../../support/knowledge.ts";
import { until } from "../../support/until.ts";

const DOCS = {
  "cars.md": "# Vehicles\n\nTake the automobile to a mechanic when its engine makes noise.",
  "bread.md": "# Baking\n\nKnead the dough and leave it to rise overnight.",
  "login.md": "# Accounts\n\nUsers who forget their password get a reset link by email.",
};
/** Shares no word with any document. */
const PARAPHRASE = "my car needs repairing";
const MODEL = await withModel();

const filenames = ({ docs }) => docs.map(({ filename }) => filename);

function withDocs(variables = {}) {
  const home = knowledgeHome(variables);
  home.write(DOCS);
  return home;
}

function manyFiles(count: number, sections: number) {
  const body = (file) => Array.from({ length: sections }, (_, part) => `## Part ${part}\n\nNote ${file}.`).join("\n");
  return Object.fromEntries(Array.from({ length: count }, (_, file) => [`many/${file}.md`, body(file)]));
}

/** Hugging Face's file URLs, served from the model that the first test run downloaded. */
function startHub(alter = (_file: string, bytes: Buffer) => bytes) {
  const requests = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch({ url }) {
      const file = url.replace(/.*\/resolve\/\w+\//, "");
      requests.push(file);
      const path = join(MODEL_FOLDER, file);
      return existsSync(path) ? new Response(await alter(file, readFileSync(path))) : new Response("", { status: 404 });
    },
  });
  return { url: server.url.origin, requests, [Symbol.asyncDispose]: () => server.stop(true) };
}

/** Kills a run at its first report of a stage. It cannot finish first: its store hangs once a table has so many rows. */
async function killWhile(stage: string, home, { table, rows }) {
  using database = openDatabase(readSettings(home.env));
  database.run(`
    CREATE TRIGGER hang BEFORE INSERT ON ${table} WHEN (SELECT count(*) FROM ${table}) = ${rows} BEGIN
      SELECT count(*) FROM (WITH RECURSIVE endless(n) AS (SELECT 1 UNION ALL SELECT n FROM endless) SELECT n FROM endless);
    END`);
  await using mcp = await home.serve();
  const reported = Promise.withResolvers();
  const onprogress = ({ message }) => message.startsWith(stage) && reported.resolve();
  const ending = mcp.ask("index_workspace", { wait: true }, { onprogress }).catch(({ message }) => message);
  await Promise.race([reported.promise, ending]);
  process.kill(mcp.pid, "SIGKILL");
  expect(await ending).toContain("closed");
  database.run("DROP TRIGGER hang");
}

describe("meaning", () => {
  test("the command line finds a paraphrase that words alone do not, and nothing for what is unrelated", async () => {
    const home = withDocs(MODEL);
    expect((await home.cli(["index", ".", "--wait"])).json).toMatchObject({
      sections: 3,
      vectors_pending: 0,
    });
    const { json, stderr } = await home.cli(["search", PARAPHRASE]);
    expect([json.mode, json.model, filenames(json)[0], stderr]).toEqual(["fused", DEFAULT_MODEL.name, "cars.md", ""]);
    expect((await home.cli(["search", PARAPHRASE, "--mode", "lexical"])).json.docs).toEqual([]);
    expect((await home.cli(["search", "quantum chromodynamics"])).json.docs).toEqual([]);
  });

  test("a server sees what other processes add and remove, the end of a long section too", async () => {
    const home = withDocs(MODEL);
    await using mcp = await home.serve();
    const best = async (query) => filenames(await mcp.ask("context_search", { query }))[0];
    await home.cli(["index"]);
    expect(await best(PARAPHRASE)).toBe("cars.md");
    rmSync(join(home.project, "cars.md"));
    home.write({
      "pets.md": `${"The quarterly budget is due. ".repeat(45)}${"Walk the puppy and feed it kibble. ".repeat(22)}`,
    });
    await home.cli(["index", "--wait"]);
    expect(await best("caring for dogs")).toBe("pets.md");
    expect(await best(PARAPHRASE)).not.toBe("cars.md");
  });

  test("words are searchable at once, and vectors follow unasked", async () => {
    const home = withDocs(MODEL);
    home.write(manyFiles(2, 60));
    await using mcp = await home.serve();
    expect(await mcp.ask("index_workspace")).toMatchObject({ sections: 123, vectors_pending: 123 });
    expect(filenames(await mcp.ask("context_search", { query: "knead dough" }))[0]).toBe("bread.md");
    await until("the vectors", async () => (await mcp.ask("knowledge_digest")).vectors_pending === 0);
    expect(filenames(await mcp.ask("context_search", { query: PARAPHRASE }))[0]).toBe("cars.md");
  });

  test("the runtime writes no telemetry", async () => {
    const home = withDocs({ COSMIX_MODEL: "", COSMIX_MODEL_DIR: MODEL_FOLDER });
    expect((await home.cli(["index", "--wait"])).json.vectors_pending).toBe(0);
    expect(readdirSync(join(home.home, ".cache"))).toEqual(["cosmix"]);
  });
});

describe("the model", () => {
  test("is fetched at first use only, once for all processes, with rising progress", async () => {
    await using hub = startHub();
    const home = withDocs({ COSMIX_MODEL: "", HF_ENDPOINT: hub.url });
    await using mcp = await home.serve();
    expect(existsSync(home.env.COSMIX_DATA_DIR)).toBe(false);
    await mcp.ask("context_search", { query: "nothing is indexed" });
    await mcp.ask("skills_store", { name: "A", trigger: "B", approach: "C" });
    await mcp.ask("knowledge_digest");
    await home.cli(["index"]);
    expect(hub.requests).toEqual([]);

    const steps = [];
    await mcp.ask("index_workspace", { wait: true }, { onprogress: (step) => steps.push(step) });
    expect([...new Set(steps.map(({ message }) => message.split(" ")[0]))].slice(0, 2)).toEqual([
      "Indexing",
      "Downloading",
    ]);
    expect(steps.every(({ progress }, index) => index === 0 || progress > steps[index - 1].progress)).toBe(true);
    expect((await home.cli(["search", PARAPHRASE])).json.mode).toBe("fused");
    expect(hub.requests).toEqual(Object.keys(DEFAULT_MODEL.digests));
  });

  test("a slow download leaves search lexical until it ends", async () => {
    const released = Promise.withResolvers();
    await using hub = startHub((_file, bytes) => released.promise.then(() => bytes));
    const home = withDocs({ COSMIX_MODEL: "", HF_ENDPOINT: hub.url });
    await using mcp = await home.serve();
    await mcp.ask("index_workspace");
    const found = await mcp.ask("context_search", { query: "password" });
    expect([found.notice, filenames(found)]).toEqual([expect.stringContaining("still downloading"), ["login.md"]]);
    released.resolve();
    await until("the model", async () => (await mcp.ask("context_search", { query: PARAPHRASE })).mode === "fused");
  });

  test("when it is missing, search is lexical and says why", async () => {
    await using hub = startHub((file, bytes) => (file.endsWith(".onnx") ? bytes.subarray(0, 1000) : bytes));
    const home = withDocs({ ...MODEL, HF_ENDPOINT: hub.url });
    const broken = join(home.home, "broken");
    writeFiles(broken, {
      "model.onnx": "not a model",
      "tokenizer.json": readFileSync(join(MODEL_FOLDER, "tokenizer.json")),
    });
    const COSMIX_MODEL_DIR = join(home.home, "models");
    const causes = [
      [{ COSMIX_MODEL: "off" }, "COSMIX_MODEL is off"],
      [{ COSMIX_MODEL: "../up" }, "owner/name"],
      [{ COSMIX_MODEL_DIR }, "wrong checksum"],
      [{ COSMIX_MODEL_DIR, HF_HUB_OFFLINE: "1" }, "holds no model"],
      [{ COSMIX_MODEL_DIR: broken }, "could not be loaded"],
    ];
    expect((await home.cli(["index", "--wait"], causes[0][0])).json).toMatchObject({
      vectors_pending: 3,
      notice: expect.stringContaining("lexical"),
    });
    for (const [variables, cause] of causes) {
      const { json } = await home.cli(["search", "password"], variables);
      expect(json).toMatchObject({
        mode: "lexical",
        notice: expect.stringMatching(`^Search is lexical.*${cause}`),
      });
      expect(filenames(json)).toEqual(["login.md"]);
    }
  });

  test("a change of model re-embeds, and the same model from elsewhere does not", async () => {
    await using hub = startHub();
    const home = withDocs({ ...MODEL, HF_ENDPOINT: hub.url });
    home.write(manyFiles(1, 60));
    await home.cli(["index", "--wait"]);
    const searchWith = async (variables) => (await home.cli(["search", PARAPHRASE], variables)).json;
    const before = await searchWith({});
    const renamed = await searchWith({
      COSMIX_MODEL: "someone/copy",
      COSMIX_MODEL_DIR: join(home.home, "models"),
    });
    expect(renamed).toEqual({ ...before, model: "someone/copy" });

    const other = { COSMIX_MODEL_DIR: join(home.home, "other") };
    cpSync(MODEL_FOLDER, other.COSMIX_MODEL_DIR, { recursive: true });
    writeFiles(other.COSMIX_MODEL_DIR, { "1_Pooling/config.json": '{"pooling_mode_cls_token": true}' });
    expect((await searchWith(other)).notice).toStartWith("15 entries have no vector yet");
    const after = await searchWith(other);
    expect([after.notice, after.docs[0].id]).toEqual([undefined, before.docs[0].id]);
    expect(after.docs[0].distance).not.toBe(before.docs[0].distance);
  });
});

describe("several processes", () => {
  test("a run killed while indexing is finished by the next", async () => {
    const home = withDocs();
    home.write(manyFiles(20, 100));
    await killWhile("Indexing", home, { table: "entries", rows: 1250 });
    const { json } = await home.cli(["index"]);
    expect(json.added).toBeWithin(2003 - 1250, 2003);
    await using next = await home.serve();
    expect(await next.ask("knowledge_digest")).toMatchObject({ total_indexed: 2003, vectors_pending: 2003 });
  });

  test("a run killed while embedding is finished by the next", async () => {
    const home = withDocs(MODEL);
    home.write(manyFiles(1, 60));
    await killWhile("Embedding", home, { table: "vectors", rows: 40 });
    await using next = await home.serve();
    expect((await next.ask("knowledge_digest")).vectors_pending).toBeWithin(63 - 40, 63);
    expect((await home.cli(["index", "--wait"])).json).toMatchObject({ added: 0, vectors_pending: 0 });
    expect(await next.ask("knowledge_digest")).toMatchObject({ total_indexed: 63, vectors_pending: 0 });
  });

  test("index, vote and refine at once, and lose nothing", async () => {
    const home = withDocs(MODEL);
    home.write(manyFiles(6, 20));
    const servers = await Promise.all([1, 2, 3].map(() => home.serve()));
    const work = async (mcp) => {
      const { added } = await mcp.ask("index_workspace", { wait: true });
      const { id } = await mcp.ask("skills_store", { name: "A", trigger: "B", approach: "C" });
      for (let round = 0; round < 5; round++) {
        await Promise.all([
          mcp.ask("docs_feedback", { id: 1, useful: true }),
          mcp.ask("skills_refine", { id, success: true, notes: "" }),
        ]);
      }
      return added;
    };
    await using stack = new AsyncDisposableStack();
    for (const server of servers) stack.use(server);
    expect(Math.sumPrecise(await Promise.all(servers.map(work)))).toBe(123);
    expect((await servers[0].ask("docs_feedback", { id: 1, useful: true })).feedback_score).toBe(16);
    expect(await servers[1].ask("skills_list")).toMatchObject({ total: 1, skills: [{ use_count: 16 }] });
    expect(readFileSync(join(home.project, "CLAUDE.md"), "utf8").match(/^### /gm)).toHaveLength(1);
  });
});
