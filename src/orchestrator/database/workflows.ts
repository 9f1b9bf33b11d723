import type { Database } from "bun:sqlite";
import type { Workflow } from "../../engine/contract/shapes.ts";
import type { WorkflowStatus } from "../../engine/contract/statuses.ts";
import type { Origin } from "../backend/backends.ts";
import { type Page, parseRecord, readPage } from "./page.ts";

export interface WorkflowQuery extends Page {
  status?: WorkflowStatus;
  repo?: string;
  search?: string;
}

const REPO = "record ->> 'repo'";
const SEARCHED = `printf('%s %s %s %s %s', id, record ->> 'purpose', record ->> 'target', ${REPO},
  (SELECT group_concat(value ->> 'slug', ' ') FROM json_each(record, '$.phases')))`;

export interface StoredWorkflow {
  workflow: Workflow;
  origin: Origin;
  /** The event that announced its last change. */
  eventId: number;
}

interface Row {
  record: string;
  origin: Origin;
  event_id: number;
}

function fromRow(row: Row): StoredWorkflow {
  return { workflow: parseRecord(row), origin: row.origin, eventId: row.event_id };
}

export class WorkflowTable {
  /** Finding them reads every record, and each list of workflows needs them. */
  private knownRepos?: Set<string>;

  constructor(private readonly database: Database) {}

  get(id: string): StoredWorkflow | undefined {
    const row = this.database.query<Row, [string]>("SELECT * FROM workflows WHERE id = ?").get(id);
    return row ? fromRow(row) : undefined;
  }

  list({ status, repo, search: words, ...page }: WorkflowQuery): Workflow[] {
    const narrowing = { filters: { status, [REPO]: repo }, search: { text: SEARCHED, words } };
    return readPage(this.database, { table: "workflows", order: ["created_at", "id"], ...narrowing }, page);
  }

  repos(): ReadonlySet<string> {
    this.knownRepos ??= new Set(
      this.database.query(`SELECT DISTINCT ${REPO} FROM workflows`).values().flat().map(String),
    );
    return this.knownRepos;
  }

  changedAfter(eventId: number, limit: number): StoredWorkflow[] {
    return this.database
      .query<Row, [number, number]>("SELECT * FROM workflows WHERE event_id > ? ORDER BY event_id LIMIT ?")
      .all(eventId, limit)
      .map(fromRow);
  }

  put({ workflow, origin, eventId }: StoredWorkflow): void {
    this.knownRepos?.add(workflow.repo);
    this.database
      .query("INSERT OR REPLACE INTO workflows VALUES (?, ?, ?, ?, ?, ?)")
      .run(workflow.id, origin, workflow.status, workflow.created_at, eventId, JSON.stringify(workflow));
  }

  maxIterations(id: string): number | undefined {
    return this.database
      .query<{ max_iterations: number }, [string]>("SELECT * FROM iteration_limits WHERE workflow_id = ?")
      .get(id)?.max_iterations;
  }

  /** Set before the workflow exists, so that no crash can leave it without its bound. */
  setMaxIterations(id: string, maxIterations: number): void {
    this.database.query("INSERT OR REPLACE INTO iteration_limits VALUES (?, ?)").run(id, maxIterations);
  }
}
