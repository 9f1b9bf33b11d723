import { Database } from "bun:sqlite";
import { FTS_TOKENIZER, isStopWord, wordsOf } from "./words.ts";

/** Any two tasks share these, so sharing them shows nothing. */
const TASK_WORDS = `add after again all also always another before brief call change check code commit complete
  create done each ensure every example existing file finish first fix following get give implement just keep
  let like make md more must need never new next now once one only other out over own phase please project put
  repo report run same see set some step sure take task test text thing too try two txt under until up update
  use using via want way without work write`;

const MOST_KEYWORDS = 48;

/** The words that a text uses most, and among equals, first. */
export function keywordsOf(text: string): string[] {
  const counts = new Map<string, number>();
  for (const word of wordsOf(text)) counts.set(word, (counts.get(word) ?? 0) + 1);
  const commonplace = new Set(wordsOf(TASK_WORDS));
  return [...counts]
    .filter(([word]) => word.length > 1 && !isStopWord(word) && !commonplace.has(word) && !/^\d+$/.test(word))
    .sort((a, b) => b[1] - a[1])
    .slice(0, MOST_KEYWORDS)
    .map(([word]) => word);
}

/** The telling words of each text, stemmed as the index stems them: SQLite lends its stemmer only to a table. */
export function stemsOf(texts: readonly string[]): Set<string>[] {
  using database = new Database(":memory:");
  database.run(`
    CREATE VIRTUAL TABLE texts USING fts5(text, content = '', tokenize = ${FTS_TOKENIZER});
    CREATE VIRTUAL TABLE stems USING fts5vocab(texts, instance)`);
  const insert = database.query("INSERT INTO texts (rowid, text) VALUES (?, ?)");
  const all = [...texts, TASK_WORDS];
  database.transaction(() => {
    for (const [index, text] of all.entries()) {
      insert.run(
        index,
        wordsOf(text)
          .filter((word) => word.length > 1 && !isStopWord(word))
          .join(" "),
      );
    }
  })();
  const stems = all.map(() => new Set<string>());
  for (const { doc, term } of database.query<{ doc: number; term: string }, []>("SELECT doc, term FROM stems").all()) {
    stems[doc]?.add(term);
  }
  const commonplace = stems.pop() ?? new Set();
  return stems.map((each) => each.difference(commonplace));
}
