import type { Database } from "bun:sqlite";
import { queryWords } from "../text/words.ts";
import { numberFrom } from "./database.ts";

export interface WordMatch {
  id: number;
  source: string;
  domain: string;
  /** BM25, as a share of what an entry of average length would get for holding each word once. */
  coverage: number;
}

interface Term {
  phrase: string;
  rows: number;
}

const MOST_TERMS = 48;
/** Scoring costs time for each row, so a query scores about this many however large the store is. */
const ROW_BUDGET = 6000;

const SCORE_MATCHES = `
  SELECT id, source, domain, -bm25(words, 2, 1) / ?2 AS coverage
  FROM words CROSS JOIN entries ON id = words.rowid
  WHERE words MATCH ?1 ORDER BY words.rowid DESC LIMIT ${ROW_BUDGET}`;

function joined(terms: readonly Term[], operator: "AND" | "OR"): string {
  return `(${terms.map(({ phrase }) => phrase).join(` ${operator} `)})`;
}

/**
 * Queries whose rows are worth scoring, given the terms rarest first. No term appears twice in one, so the
 * best score that a row gets is its exact BM25. Past the budget, a row needs one of the rarer terms.
 */
function expressionsFor(terms: readonly Term[]): string[] {
  let rows = 0;
  const rare = terms.filter((term) => {
    rows += term.rows;
    return rows <= ROW_BUDGET;
  });
  const common = terms.slice(rare.length);
  if (common.length === 0) return rare.length > 0 ? [joined(rare, "OR")] : [];
  if (rare.length === 0) return [...new Set([joined(common, "AND"), joined(common, "OR")])];
  const [anyRare, anyCommon] = [joined(rare, "OR"), joined(common, "OR")];
  return [`${anyRare} AND ${anyCommon}`, `${anyRare} NOT ${anyCommon}`];
}

/** The entries that share a word with the text, best first. */
export function matchWords(database: Database, text: string): WordMatch[] {
  const total = numberFrom(database, "SELECT count(*) FROM words_docsize");
  const terms = queryWords(text)
    .slice(0, MOST_TERMS)
    .map((word) => `"${word}"`)
    .map((phrase) => ({ phrase, rows: numberFrom(database, "SELECT count(*) FROM words(?)", phrase) }))
    .sort((a, b) => a.rows - b.rows);
  // FTS5's own weight for a term. A word that no entry holds still counts against every match.
  const weights = terms.map(({ rows }) => Math.max(1e-6, Math.log((total - rows + 0.5) / (rows + 0.5))));
  const fullCoverage = weights.reduce((sum, weight) => sum + weight, 0);

  const score = database.query<WordMatch, [string, number]>(SCORE_MATCHES);
  const expressions = expressionsFor(terms.filter(({ rows }) => rows > 0));
  return expressions
    .flatMap((expression) => score.all(expression, fullCoverage))
    .sort((a, b) => b.coverage - a.coverage);
}
