import { Database, SQLiteError } from "bun:sqlite";
import { Refusal } from "../../host/refusal.ts";
import type { Origin } from "../backend/backends.ts";
import { BriefTable } from "./briefs.ts";
import { KeyTable } from "./keys.ts";
import { MetricTable } from "./metrics.ts";
import { migrate } from "./migrations.ts";
import { TaskTable } from "./tasks.ts";
import { WorkflowTable } from "./workflows.ts";

function open(path: string): Database {
  try {
    const database = new Database(path, { create: true, strict: true });
    migrate(database);
    return database;
  } catch (error) {
    if (!(error instanceof SQLiteError)) throw error;
    throw new Refusal(
      "unavailable",
      `Cannot open ${path}: ${error.message}. If it is damaged, move it aside: workflows and tasks are read ` +
        "again from their repos, and only stored briefs and metrics are lost.",
    );
  }
}

/** The SQLite database: one class for each table. Paths in it are as the engine sees them. */
export class Store implements Disposable {
  private readonly database: Database;
  readonly workflows: WorkflowTable;
  readonly tasks: TaskTable;
  readonly briefs: BriefTable;
  readonly metrics: MetricTable;
  readonly keys: KeyTable;

  constructor(path: string) {
    this.database = open(path);
    this.workflows = new WorkflowTable(this.database);
    this.tasks = new TaskTable(this.database);
    this.briefs = new BriefTable(this.database);
    this.metrics = new MetricTable(this.database);
    this.keys = new KeyTable(this.database);
  }

  transaction<T>(work: () => T): T {
    return this.database.transaction(work)();
  }

  lastEventId(): number {
    const highest = this.database.query<{ id: number | null }, []>(
      "SELECT max(event_id) AS id FROM workflows UNION ALL SELECT max(event_id) FROM tasks",
    );
    return Math.max(...highest.all().map(({ id }) => id ?? 0));
  }

  /** When the last catch-up that succeeded began. */
  caughtUpAt(origin: Origin): string | undefined {
    return this.database
      .query<{ began_at: string }, [Origin]>("SELECT began_at FROM catch_ups WHERE origin = ?")
      .get(origin)?.began_at;
  }

  setCaughtUpAt(origin: Origin, time: string): void {
    this.database.query("INSERT OR REPLACE INTO catch_ups VALUES (?, ?)").run(origin, time);
  }

  [Symbol.dispose](): void {
    this.database.close();
  }
}
