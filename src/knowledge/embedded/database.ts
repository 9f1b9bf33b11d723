import { Database } from "bun:sqlite";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { withLock } from "../../host/flock.ts";
import { messageOf, Refusal } from "../../host/refusal.ts";
import type { Layout } from "../domain.ts";
import type { Settings } from "../settings.ts";
import { FTS_TOKENIZER } from "../text/words.ts";
import { migrateFromFormat1 } from "./migration.ts";

const FORMAT_VERSION = 2;
export const BUSY_TIMEOUT_MS = 30_000;

// FTS5 gives no weight to a word that half of its rows hold, and in a new store most words are such words.
// Rows of typical length that no query matches make a small store score as a large one does.
const BALLAST_ROWS = 32;
const BALLAST_TEXT = "0ballast0 ".repeat(100);

const SCHEMA = `
  -- Narrow, because a query joins it to every row that matches.
  CREATE TABLE entries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    path TEXT NOT NULL,
    key TEXT NOT NULL,
    source TEXT NOT NULL,
    domain TEXT NOT NULL,
    votes INTEGER NOT NULL DEFAULT 0,
    retrievals INTEGER NOT NULL DEFAULT 0,
    created_at INTEGER NOT NULL,
    retrieved_at INTEGER,
    superseded_by INTEGER,
    superseded_because TEXT,
    UNIQUE (path, key)
  );
  CREATE INDEX entries_by_source ON entries (source, domain);
  CREATE TABLE contents (
    id INTEGER PRIMARY KEY REFERENCES entries ON DELETE CASCADE,
    heading TEXT NOT NULL,
    text TEXT NOT NULL,
    metadata TEXT NOT NULL
  );
  CREATE TABLE files (
    path TEXT PRIMARY KEY,
    domain TEXT NOT NULL,
    sections INTEGER NOT NULL,
    stamp TEXT,
    hash TEXT
  ) WITHOUT ROWID;

  -- A superseded entry has no row in any table from here on, so no search can reach it.
  CREATE VIRTUAL TABLE words USING fts5(heading, text, tokenize = ${FTS_TOKENIZER});
  CREATE TABLE unembedded (id INTEGER PRIMARY KEY);
  CREATE TABLE vectors (id INTEGER PRIMARY KEY, vector BLOB NOT NULL);
  CREATE TABLE sketches (serial INTEGER PRIMARY KEY AUTOINCREMENT, id INTEGER NOT NULL UNIQUE, bits BLOB NOT NULL);

  -- Processes keep the sketches in memory. A new epoch tells them that appending is not enough.
  CREATE TABLE vector_state (model TEXT, epoch INTEGER NOT NULL);
  INSERT INTO vector_state VALUES (NULL, 0);
  CREATE TRIGGER vector_removed AFTER DELETE ON vectors BEGIN
    DELETE FROM sketches WHERE id = old.id;
    UPDATE vector_state SET epoch = epoch + 1;
  END;
  CREATE TRIGGER entry_moved AFTER UPDATE OF domain ON entries WHEN old.domain != new.domain BEGIN
    UPDATE vector_state SET epoch = epoch + 1;
  END;
`;

const ADDED_IN_FORMAT_2 = `
  -- The key is of the model and the text, so a change of model finds none of the old ones.
  CREATE TABLE task_vectors (serial INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, vector BLOB NOT NULL);
`;

export function storePath(dataFolder: string): string {
  return join(dataFolder, "knowledge.db");
}

function create(database: Database): void {
  database.run("PRAGMA journal_mode = WAL");
  write(database, () => {
    database.run(SCHEMA + ADDED_IN_FORMAT_2);
    const insert = database.query("INSERT INTO words (rowid, heading, text) VALUES (?, '', ?)");
    for (let row = 1; row <= BALLAST_ROWS; row++) insert.run(-row, BALLAST_TEXT);
    database.run(`PRAGMA user_version = ${FORMAT_VERSION}`);
  });
}

function migrate(database: Database, layout: Layout): void {
  write(database, () => {
    database.run(ADDED_IN_FORMAT_2);
    migrateFromFormat1(database, layout);
    database.run(`PRAGMA user_version = ${FORMAT_VERSION}`);
  });
}

function connect(path: string, layout: Layout): Database {
  // SQLite would make it readable by all, and it holds copies of private documents.
  if (!existsSync(path)) writeFileSync(path, "", { mode: 0o600 });
  const database = new Database(path, { strict: true });
  database.run(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`);
  const version = numberFrom(database, "PRAGMA user_version");
  if (version > FORMAT_VERSION) {
    database.close();
    throw new Refusal(
      "conflict",
      `The knowledge store ${path} has format ${version}, and this release reads up to ${FORMAT_VERSION}. It is untouched. Upgrade COSAW to use it.`,
    );
  }
  if (version === 0) create(database);
  if (version === 1) migrate(database, layout);
  database.run("PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL; PRAGMA mmap_size = 1073741824");
  return database;
}

/** Held while the store is opened, and so for as long as it takes to create or migrate. */
export function openingLockPath(dataFolder: string): string {
  return join(dataFolder, "open.lock");
}

export function openDatabase({ dataFolder, ...layout }: Layout & Pick<Settings, "dataFolder">): Database {
  const path = storePath(dataFolder);
  try {
    mkdirSync(dataFolder, { recursive: true, mode: 0o700 });
    // SQLite does not wait when two processes switch a new file to WAL at once.
    return withLock(openingLockPath(dataFolder), () => connect(path, layout));
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw new Refusal(
      "unavailable",
      `Cannot open the knowledge store ${path}: ${messageOf(error)}. It is untouched. Move it aside to start a new one, or set COSMIX_DATA_DIR to another folder.`,
    );
  }
}

/** Takes the write lock first: a transaction that upgrades from reading fails instead of waiting. */
export function write<T>(database: Database, change: () => T): T {
  return database.transaction(change).immediate();
}

export function numberFrom(database: Database, sql: string, ...values: (string | number)[]): number {
  return Number(database.query(sql).values(...values)[0]?.[0] ?? 0);
}
