import type { Database } from "bun:sqlite";
import type { Task } from "../../engine/contract/shapes.ts";
import type { TaskStatus } from "../../engine/contract/statuses.ts";
import type { Origin } from "../backend/backends.ts";
import { type Page, parseRecord, readPage } from "./page.ts";

export interface TaskQuery extends Page {
  workflow_id?: string;
  status?: TaskStatus;
}

export interface StoredTask {
  task: Task;
  /** The event that announced its last change. */
  eventId: number;
}

interface Row {
  record: string;
  event_id: number;
}

function fromRow(row: Row): StoredTask {
  return { task: parseRecord(row), eventId: row.event_id };
}

export class TaskTable {
  constructor(private readonly database: Database) {}

  get(session: string): Task | undefined {
    const row = this.database.query<Row, [string]>("SELECT record FROM tasks WHERE session = ?").get(session);
    return row ? parseRecord(row) : undefined;
  }

  list({ workflow_id, status, ...page }: TaskQuery): Task[] {
    const filters = { workflow_id, status };
    return readPage(this.database, { table: "tasks", order: ["started_at", "session"], filters }, page);
  }

  alive(origin: Origin): Task[] {
    return this.database
      .query<Row, [Origin]>(
        `SELECT tasks.record FROM tasks CROSS JOIN workflows ON workflows.id = workflow_id
         WHERE alive AND origin = ?`,
      )
      .all(origin)
      .map(parseRecord<Task>);
  }

  changedAfter(eventId: number, limit: number): StoredTask[] {
    return this.database
      .query<Row, [number, number]>("SELECT * FROM tasks WHERE event_id > ? ORDER BY event_id LIMIT ?")
      .all(eventId, limit)
      .map(fromRow);
  }

  put({ task, eventId }: StoredTask): void {
    const { session, workflow_id, status, alive, started_at } = task;
    this.database
      .query("INSERT OR REPLACE INTO tasks VALUES (?, ?, ?, ?, ?, ?, ?)")
      .run(session, workflow_id, status, alive, started_at, eventId, JSON.stringify(task));
  }
}
