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
  weight: number;
}

const MOST_TERMS = 48;
/** Scoring costs time for each row, so a query scores about this many however large the store is. */
const ROW_BUDGET = 4000;
/** What FTS5 gives a term that half of its rows hold. */
const NO_WEIGHT = 1e-6;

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
  if (rare.length === 0) return common.length > 0 ? [joined(common, "AND"), joined(common, "OR")] : [];
  const telling = common.filter(({ weight }) => weight > NO_WEIGHT);
  const anyRare = joined(rare, "OR");
  return telling.length > 0 ? [anyRare, `${anyRare} AND ${joined(telling, "OR")}`] : [anyRare];
}

/** BM25 over the full-text index, at a cost that does not grow with the store. */
export class WordIndex {
  private total = 0;
  /** Counting a term reads all its rows, and the dearest terms are those that every query has. */
  private readonly commonCounts = new Map<string, number>();

  constructor(private readonly database: Database) {}

  /** The entries that share a word with the text, each once, best first. */
  match(text: string): WordMatch[] {
    const total = numberFrom(this.database, "SELECT count(*) FROM words_docsize");
    if (total !== this.total) this.commonCounts.clear();
    this.total = total;
    const terms = queryWords(text)
      .slice(0, MOST_TERMS)
      .map((word) => this.termOf(`"${word}"`))
      .sort((a, b) => a.rows - b.rows);
    // A word that no entry holds still counts against every match.
    const fullCoverage = terms.reduce((sum, { weight }) => sum + weight, 0);

    const score = this.database.query<WordMatch, [string, number]>(SCORE_MATCHES);
    const best = new Map<number, WordMatch>();
    for (const expression of new Set(expressionsFor(terms.filter(({ rows }) => rows > 0)))) {
      for (const match of score.all(expression, fullCoverage)) {
        if (match.coverage > (best.get(match.id)?.coverage ?? 0)) best.set(match.id, match);
      }
    }
    return [...best.values()].sort((a, b) => b.coverage - a.coverage);
  }

  private termOf(phrase: string): Term {
    const rows = this.commonCounts.get(phrase) ?? numberFrom(this.database, "SELECT count(*) FROM words(?)", phrase);
    if (rows > ROW_BUDGET) this.commonCounts.set(phrase, rows);
    return { phrase, rows, weight: Math.max(NO_WEIGHT, Math.log((this.total - rows + 0.5) / (rows + 0.5))) };
  }
}
