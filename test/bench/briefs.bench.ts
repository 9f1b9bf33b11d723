// Whether a task's brief cites the page that answers it, and nothing where the docs have no answer.
// Usage: bun test/bench/briefs.bench.ts <data folder> [tune | report] [folder that keeps the store between runs]
// The tasks in brief-tasks/ are model-labelled. Change weights by `tune` alone, and publish `report`.
import { cpSync, existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { openKnowledgeLoop } from "../../src/knowledge/loop.ts";
import { compiledBinary } from "../support/binary.ts";
import { knowledgeHome, withModel } from "../support/knowledge.ts";
import { removeScratch } from "../support/scratch.ts";

const SETS = ["fastify", "celery", "git"];
const TARGETS = { answered: 0.8, silent: 0.9 };
const HOW_TO_FETCH = `briefs: not run. Give it a folder in which you have run:
  mkdir fastify celery git
  npm pack fastify@5.12.10 && tar xf fastify-*.tgz -C fastify --strip-components=1
  pip download celery==5.7.0 --no-binary celery --no-deps && tar xf celery-*.tar.gz -C celery --strip-components=1
  apt-get download git-doc  # on Debian 12, which has git 2.39.5
  dpkg-deb -x git-doc_*.deb deb && mv deb/usr/share/doc/git-doc git/Documentation`;

const [data, split = "report", kept] = process.argv.slice(2);
if (!data) {
  console.log(HOW_TO_FETCH);
  process.exit();
}

function tasksOf(set: string) {
  const lines = readFileSync(join(import.meta.dir, "brief-tasks", `${set}.jsonl`), "utf8");
  const tasks = Bun.JSONL.parse(lines).filter((task) => task.split === split);
  if (tasks.length === 0) throw new Error(`There is no half "${split}". Give tune or report.`);
  const missing = tasks.flatMap(({ pages }) => pages).find((page) => !existsSync(join(data, set, page)));
  if (missing) throw new Error(`${join(data, set, missing)} is missing.\n${HOW_TO_FETCH}`);
  return tasks;
}

/** The three sets are three repos of one user, and so share a store. */
async function briefsIn(home) {
  const loop = openKnowledgeLoop(home.env, [await compiledBinary("cosaw-mcp"), "indexer"]);
  for (const set of SETS) {
    const repo = join(home.home, set);
    const tasks = tasksOf(set).map(({ task }) => task);
    if (!existsSync(repo)) cpSync(join(data, set), repo, { recursive: true, verbatimSymlinks: true });
    const problem = await loop.prepare({ repo, checkout: repo, tasks, embedsDocuments: true });
    if (problem) throw new Error(problem);
  }
  const briefs = [];
  for (const set of SETS) {
    for (const { task, pages } of tasksOf(set)) {
      const began = performance.now();
      const brief = await openKnowledgeLoop(home.env).brief({ repo: join(home.home, set), text: task });
      const cited = (brief?.sources ?? []).map((source) => source.replace(/:\d+$/, ""));
      briefs.push({ set, pages, cited, ms: performance.now() - began });
    }
  }
  return briefs;
}

function score(label: string, briefs) {
  const covered = briefs.filter(({ pages }) => pages.length > 0);
  const uncovered = briefs.filter(({ pages }) => pages.length === 0);
  const answered = covered.filter(({ pages, cited }) => cited.some((page) => pages.includes(page))).length;
  const empty = covered.filter(({ cited }) => cited.length === 0).length;
  const silent = uncovered.filter(({ cited }) => cited.length === 0).length;
  const citations = briefs.flatMap(({ pages, cited }) => cited.map((page) => pages.includes(page)));
  const median = briefs.map(({ ms }) => ms).sort((a, b) => a - b)[briefs.length >> 1];
  console.log(
    `${label.padEnd(12)} answering page ${answered}/${covered.length} (${empty} empty),`,
    `nothing cited ${silent}/${uncovered.length},`,
    `labelled citations ${citations.filter(Boolean).length}/${citations.length}, ${median.toFixed(0)} ms a brief`,
  );
  return answered / covered.length >= TARGETS.answered && silent / uncovered.length >= TARGETS.silent;
}

score("words alone", await briefsIn(knowledgeHome()));
const fused = await briefsIn(knowledgeHome(await withModel(), kept && resolve(kept)));
for (const [set, briefs] of Map.groupBy(fused, ({ set }) => set)) score(`  ${set}`, briefs);
const isMet = score("fused", fused);
console.log(
  `targets: the answering page in ${TARGETS.answered * 100}%, and nothing cited for ${TARGETS.silent * 100}%`,
);
removeScratch();
process.exitCode = isMet ? 0 : 1;
