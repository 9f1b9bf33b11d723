import type { Database } from "bun:sqlite";
import { dirname } from "node:path";
import { gitRootOf } from "../checkouts.ts";
import { domainOf, type Layout } from "../domain.ts";
import { searchable } from "../text/words.ts";
import type { Passage } from "./vectors.ts";

/** Format 1 indexed `MaxAckPending` as one word. A superseded entry has no words, and gets none. */
function splitNames(database: Database): void {
  const passages = database.query<Passage, []>("SELECT id, heading, text FROM contents");
  const rewrite = database.query(
    "UPDATE words SET heading = ?2, text = ?3 WHERE rowid = ?1 AND (heading != ?2 OR text != ?3)",
  );
  for (const { id, heading, text } of passages.iterate()) rewrite.run(id, searchable(heading), searchable(text));
}

/** Format 1 filed a repo that has no CLAUDE.md under the domain around it. Skills have no path, and stay there. */
function separateRepos(database: Database, layout: Layout): void {
  const files = database.query<{ path: string; domain: string }, []>("SELECT path, domain FROM files").all();
  const moves = [
    "UPDATE contents SET metadata = json_set(metadata, '$.domain', ?2) WHERE id IN (SELECT id FROM entries WHERE path = ?1)",
    "UPDATE entries SET domain = ?2 WHERE path = ?1",
    "UPDATE files SET domain = ?2 WHERE path = ?1",
  ].map((sql) => database.query(sql));
  for (const [folder, inFolder] of Map.groupBy(files, ({ path }) => dirname(path))) {
    const root = gitRootOf(folder);
    if (!root) continue;
    const { name, outer } = domainOf(root, layout);
    for (const { path } of inFolder.filter(({ domain }) => domain === outer)) {
      for (const move of moves) move.run(path, name);
    }
  }
}

/** Ids, votes and vectors stay as they are. The caller holds a transaction. */
export function migrateFromFormat1(database: Database, layout: Layout): void {
  splitNames(database);
  separateRepos(database, layout);
}
