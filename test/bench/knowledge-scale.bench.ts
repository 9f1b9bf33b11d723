// The cost of a query and of an idle re-index at 100,000 chunks, through the tools of the compiled binary.
// Usage: bun test/bench/knowledge-scale.bench.ts [chunks] [sections in each file]
// Queries use the real model. The chunks get synthetic vectors: embedding them would take half an hour.

import { openDatabase } from "../../src/knowledge/embedded/database.ts";
import { Vectors } from "../../src/knowledge/embedded/vectors.ts";
import { localModel } from "../../src/knowledge/model/source.ts";
import { readSettings } from "../../src/knowledge/settings.ts";
import { UNATTENDED } from "../../src/operation/operation.ts";
import { knowledgeHome, withModel } from "../support/knowledge.ts";
import { median, milliseconds, verdict } from "../support/measure.ts";
import { removeScratch } from "../support/scratch.ts";

const [CHUNKS = 100_000, SECTIONS_A_FILE = 50] = process.argv.slice(2).map(Number);
const WORDS_A_CHUNK = 120;
const VOCABULARY = 50_000;
const TOPICS = 300;
const QUERIES = 100;

let seed = 1;
function random() {
  seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
  return seed / 2 ** 32;
}

const SYLLABLES = "ba be bo da di do ka ko la li lo ma mi mo na ni no ra ri ro ta ti to va".split(" ");

/** Zipf's law, as in real prose: every query has words that most chunks share. */
function phrase(length: number) {
  const word = () => [...Math.floor(VOCABULARY ** random()).toString(SYLLABLES.length)];
  const spell = (digits) => digits.map((digit) => SYLLABLES[Number.parseInt(digit, SYLLABLES.length)]).join("");
  return Array.from({ length }, () => `${spell(word())}n`).join(" ");
}

function rawScan(all: Float32Array, query: Float32Array) {
  let best = { id: 0, cosine: -1 };
  for (let start = 0; start < all.length; start += query.length) {
    let cosine = 0;
    for (let index = 0; index < query.length; index++) cosine += query[index] * all[start + index];
    if (cosine > best.cosine) best = { id: start / query.length, cosine };
  }
  return best.id;
}

/** Real embeddings of a few phrases, each blurred many times, so that vectors cluster as real ones do. */
async function fillVectors(dataFolder: string, embedder) {
  const topics = [];
  for (let topic = 0; topic < TOPICS; topic++) topics.push(await embedder.embedQuery(phrase(12)));
  const all = new Float32Array((CHUNKS + 1) * topics[0].length);
  const vectors = new Vectors(openDatabase(readSettings({ COSMIX_DATA_DIR: dataFolder })));
  vectors.adopt(embedder.id);
  while (vectors.pending() > 0) {
    const batch = vectors.nextPending(5000).map((passage) => {
      const blurred = topics[passage.id % TOPICS].map((component) => component + (random() - 0.5) / 8);
      const length = Math.hypot(...blurred);
      const vector = blurred.map((component) => component / length);
      all.set(vector, passage.id * vector.length);
      return { ...passage, vector };
    });
    vectors.save(embedder.id, batch);
  }
  return all;
}

const lexical = knowledgeHome();
const semantic = knowledgeHome(await withModel(), lexical.home);
for (let file = 0; file < CHUNKS / SECTIONS_A_FILE; file++) {
  const sections = Array.from({ length: SECTIONS_A_FILE }, () => `## ${phrase(3)}\n\n${phrase(WORDS_A_CHUNK)}\n`);
  lexical.write({ [`docs/${file % 40}/${file}.md`]: sections.join("\n") });
}
await lexical.git("init");

{
  // Without a model the first run is at its quickest, which makes this ratio its worst.
  await using mcp = await lexical.serve();
  const index = () => milliseconds(() => mcp.ask("index_workspace", {}, { timeout: 600_000 }));
  const first = await index();
  const again = median([await index(), await index(), await index()]);
  console.log(`${CHUNKS} chunks: first index ${first.toFixed(0)} ms without vectors, unchanged ${again.toFixed(0)} ms`);
  verdict("unchanged / first", (100 * again) / first, 2, "%");
}

const embedder = await localModel(semantic.env)(UNATTENDED);
if (embedder.unavailable) throw new Error(embedder.unavailable);
const all = await fillVectors(semantic.env.COSMIX_DATA_DIR, embedder);
{
  await using mcp = await semantic.serve();
  const cold = await milliseconds(() => mcp.ask("context_search", { query: phrase(8) }));
  const times = { embedding: [], scan: [], search: [] };
  let nearestFound = 0;
  for (let round = 0; round < QUERIES; round++) {
    const query = phrase(3 + (round % 8));
    const vector = await embedder.embedQuery(query);
    times.embedding.push(await milliseconds(() => embedder.embedQuery(query)));
    times.scan.push(await milliseconds(() => rawScan(all, vector)));
    times.search.push(await milliseconds(() => mcp.ask("context_search", { query, limit: 10 })));
    const { docs } = await mcp.ask("context_search", { query, mode: "dense" });
    nearestFound += Number(docs[0]?.id === rawScan(all, vector));
  }
  const [embedding, scan, search] = Object.values(times).map(median);
  console.log(
    `medians: embedding ${embedding.toFixed(1)} ms, raw scan ${scan.toFixed(1)} ms, context_search ${search.toFixed(1)} ms`,
  );
  console.log(`first search, which loads the model and the sketches: ${cold.toFixed(0)} ms`);
  console.log(`the shortlist held the exact nearest vector for ${nearestFound} of ${QUERIES} queries`);
  verdict("search / (2 × embedding + raw scan)", search / (2 * embedding + scan), 1);
}
removeScratch();
