import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { startIndexd } from "../../support/indexd.ts";
import { knowledgeHome, writeFiles } from "../../support/knowledge.ts";

const SKILL = { name: "Brew", trigger: "Tea is wanted", approach: "Boil water." };

test("a failed search is an error, and never a quiet switch to the embedded store", async () => {
  const home = knowledgeHome();
  const indexd = await startIndexd(home.env.COSMIX_INDEXD_SOCKET);
  await using mcp = await home.serve();
  indexd.refusing.add("search");
  expect(await mcp.call("context_search", { query: "tea" })).toMatchObject({
    isError: true,
    text: "ERROR: indexd refused search: cannot search",
  });
  await indexd.stop();
  expect((await mcp.call("skills_store", SKILL)).text).toMatch(/^ERROR: indexd at .* did not answer/);
  expect(existsSync(join(home.env.COSMIX_DATA_DIR, "knowledge.db"))).toBe(false);

  await using _restarted = await startIndexd(home.env.COSMIX_INDEXD_SOCKET);
  expect(await mcp.ask("context_search", { query: "tea" })).toMatchObject({ backend: "indexd", docs: [] });
});

test("re-indexing sees past the newest thousand chunks, and stores before it deletes", async () => {
  const home = knowledgeHome();
  await using indexd = await startIndexd(home.env.COSMIX_INDEXD_SOCKET);
  const many = Array.from({ length: 1100 }, (_, number) => `## Part ${number}\n\nText.`).join("\n");
  home.write({ "a.md": "The oldest chunk.", "many.md": many });
  await home.cli(["index"]);
  home.write({ "a.md": "The oldest chunk, edited." });
  indexd.requests.length = 0;
  expect((await home.cli(["index"])).json).toMatchObject({ sections: 1101, added: 1, removed: 1 });
  expect(indexd.requests.map(({ action }) => action).filter((action) => action !== "list")).toEqual([
    "store",
    "delete",
  ]);
});

test("finds the socket in indexd.conf.mix, and reads what other programs stored", async () => {
  const home = knowledgeHome({ COSMIX_INDEXD_SOCKET: "" });
  const socket = join(home.home, "configured.sock");
  writeFiles(home.env.COSMIX_ETC, { "indexd.conf.mix": `service: { socket_path: "${socket}" }` });
  await using indexd = await startIndexd(socket);
  const store = (source, text, metadata) =>
    indexd.actions.store({
      source,
      texts: [text],
      metadata: [JSON.stringify({ domain: "shop", ...metadata })],
    });
  store("rust-doc", "fn brew(tea)", { file: "src/tea.rs", kind: "fn" });
  store("mix-script", "print tea", { file: "tea.mix" });
  store("observation", "tea was cold", { observer: "hook", tool: "Bash", observed_at: "2026-01-02" });
  store("skill", "# Brew tea", SKILL);
  store("skill", "# Brew tea, the old way", { ...SKILL, superseded_by: 4 });
  expect((await home.cli(["search", "tea"])).json).toMatchObject({
    source: [{ filename: "src/tea.rs", section: "fn", snippet: "fn brew(tea)" }],
    scripts: [{ filename: "tea.mix" }],
    observations: [{ date: "2026-01-02" }],
    skills: [{ id: 4, ...SKILL, confidence: 0.5 }],
  });
});

test("works with a daemon too old to supersede or to report stale chunks", async () => {
  const home = knowledgeHome();
  await using indexd = await startIndexd(home.env.COSMIX_INDEXD_SOCKET);
  await using mcp = await home.serve();
  indexd.refusing.add("supersede").add("stale");
  let { id } = await mcp.ask("skills_store", SKILL);
  for (let use = 0; use < 30; use++) ({ id } = await mcp.ask("skills_refine", { id, success: true, notes: "" }));
  expect(await mcp.ask("skills_retrieve", { task: "tea" })).toMatchObject([{ id, use_count: 31 }]);
  expect((await mcp.ask("knowledge_digest")).stale).toBeNull();
});
