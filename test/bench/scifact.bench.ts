// Retrieval quality on SciFact, through index_workspace and context_search of the compiled binary.
// Usage: bun test/bench/scifact.bench.ts <data folder> [folder that keeps the store between runs]
// The data folder holds corpus.jsonl.gz ({id, title, text}) and queries-*.jsonl ({query, relevant}).
import { readdirSync, readFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { knowledgeHome, withModel } from "../support/knowledge.ts";
import { removeScratch } from "../support/scratch.ts";

const BM25_BASELINE = 0.699;
const MARGIN = 0.02;
const DEPTH = 10;

const [data, kept] = process.argv.slice(2);
if (!data) {
  console.log("scifact: not run. Give it the folder that holds corpus.jsonl.gz and queries-*.jsonl.");
  process.exit();
}

function recordsOf(name: string) {
  const bytes = readFileSync(join(data, name));
  const text = new TextDecoder().decode(name.endsWith(".gz") ? Bun.gunzipSync(bytes) : bytes);
  return text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

function ndcg(ranked: string[], relevant: string[]) {
  const gain = (position: number) => 1 / Math.log2(position + 2);
  // A second section of one abstract takes up a place, and earns nothing.
  const earned = ranked.map((id, position) =>
    relevant.includes(id) && ranked.indexOf(id) === position ? gain(position) : 0,
  );
  const ideal = relevant.slice(0, DEPTH).map((_, position) => gain(position));
  return Math.sumPrecise(earned) / Math.sumPrecise(ideal);
}

const home = knowledgeHome(await withModel(), kept && resolve(kept));
for (const { id, title, text } of recordsOf("corpus.jsonl.gz")) home.write({ [`${id}.md`]: `# ${title}\n\n${text}\n` });
const claims = readdirSync(data)
  .filter((name) => /^queries.*\.jsonl$/.test(name))
  .flatMap(recordsOf);

const scores = {};
{
  await using mcp = await home.serve();
  const indexed = await mcp.ask("index_workspace", { wait: true }, { timeout: 3_600_000 });
  if (indexed.vectors_pending > 0) throw new Error(indexed.notice);
  console.log(`${indexed.files} abstracts in ${indexed.sections} sections, ${claims.length} claims`);
  for (const mode of ["lexical", "dense", "fused"]) {
    let total = 0;
    for (const { query, relevant } of claims) {
      const { docs } = await mcp.ask("context_search", { query, limit: DEPTH, mode });
      total += ndcg(
        docs.map(({ filename }) => basename(filename, ".md")),
        relevant,
      );
    }
    scores[mode] = total / claims.length;
    console.log(`${mode.padEnd(8)} nDCG@${DEPTH} ${scores[mode].toFixed(3)}`);
  }
}
removeScratch();
const lead = scores.fused - BM25_BASELINE;
console.log(`fused leads the BM25 baseline of ${BM25_BASELINE} by ${lead.toFixed(3)} (target: ${MARGIN})`);
process.exitCode = lead >= MARGIN ? 0 : 1;
