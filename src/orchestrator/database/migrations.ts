import type { Database } from "bun:sqlite";
import { Refusal } from "../../host/refusal.ts";

/**
 * Migration n is at index n - 1, and SQLite's user_version counts those applied. Add to the end; never
 * edit one. A record is kept whole, as JSON, beside the columns by which it is found.
 */
const MIGRATIONS = [
  `CREATE TABLE workflows (
     id TEXT PRIMARY KEY, origin TEXT NOT NULL, status TEXT NOT NULL, created_at TEXT NOT NULL,
     event_id INTEGER NOT NULL, record TEXT NOT NULL
   ) STRICT;
   CREATE INDEX workflows_by_age ON workflows (created_at, id);
   CREATE INDEX workflows_by_status ON workflows (status, created_at, id);
   CREATE INDEX workflows_by_event ON workflows (event_id);

   CREATE TABLE tasks (
     session TEXT PRIMARY KEY, workflow_id TEXT NOT NULL, status TEXT NOT NULL, alive INTEGER NOT NULL,
     started_at TEXT NOT NULL, event_id INTEGER NOT NULL, record TEXT NOT NULL
   ) STRICT;
   CREATE INDEX tasks_by_age ON tasks (started_at, session);
   CREATE INDEX tasks_by_status ON tasks (status, started_at, session);
   CREATE INDEX tasks_by_workflow ON tasks (workflow_id, started_at, session);
   CREATE INDEX tasks_by_event ON tasks (event_id);
   CREATE INDEX tasks_alive ON tasks (workflow_id) WHERE alive;

   CREATE TABLE briefs (id TEXT PRIMARY KEY, created_at TEXT NOT NULL, record TEXT NOT NULL) STRICT;
   CREATE INDEX briefs_by_age ON briefs (created_at, id);

   CREATE TABLE metrics (
     session TEXT NOT NULL, at INTEGER NOT NULL, cpu_percent REAL NOT NULL, memory_bytes INTEGER NOT NULL,
     read_bytes_per_second INTEGER, write_bytes_per_second INTEGER, processes INTEGER NOT NULL,
     PRIMARY KEY (session, at)
   ) STRICT, WITHOUT ROWID;

   CREATE TABLE iteration_limits (workflow_id TEXT PRIMARY KEY, max_iterations INTEGER NOT NULL) STRICT;
   CREATE TABLE idempotency_keys (key TEXT PRIMARY KEY, fingerprint TEXT NOT NULL, claim TEXT NOT NULL) STRICT;
   CREATE TABLE catch_ups (origin TEXT PRIMARY KEY, began_at TEXT NOT NULL) STRICT;`,
];

/** Brings the database up to date. One that a newer release wrote is refused before anything is written. */
export function migrate(database: Database): void {
  const version = database.query<{ user_version: number }, []>("PRAGMA user_version").get()?.user_version ?? 0;
  if (version > MIGRATIONS.length) {
    throw new Refusal(
      "conflict",
      `${database.filename} has format ${version}, and this release reads up to ${MIGRATIONS.length}. ` +
        "It is untouched. Upgrade COSAW, or set another COSAW_HOME.",
    );
  }
  database.run("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
  const apply = database.transaction((script: string, number: number) => {
    database.run(script);
    database.run(`PRAGMA user_version = ${number}`);
  });
  for (const [index, script] of MIGRATIONS.entries()) {
    if (index >= version) apply(script, index + 1);
  }
}
