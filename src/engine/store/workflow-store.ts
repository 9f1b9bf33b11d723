import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { listFolder, readText, unlessMissing, writeAtomically, writeJson } from "../../host/files.ts";
import { withLock } from "../../host/flock.ts";
import { appendLine, readLastLines } from "../../host/json-lines.ts";
import { messageOf, Refusal } from "../../host/refusal.ts";
import type { WorkflowEvent } from "../contract/shapes.ts";
import { hasEnded } from "../contract/statuses.ts";
import { isOutstanding, now, RECORD_FORMAT, type TaskRecord, taskOf, tasksOf, type WorkflowRecord } from "./record.ts";
import { type Repo, wake } from "./repo.ts";

export const RECORD_FILE = "workflow.json";

export function parseRecord(text: string, where: string): WorkflowRecord {
  let record: WorkflowRecord;
  try {
    record = JSON.parse(text) as WorkflowRecord;
  } catch (error) {
    throw new Refusal("conflict", `${where} is damaged (${messageOf(error)}). It is untouched. Restore it from git.`);
  }
  if (record.format <= RECORD_FORMAT) return record;
  const problem = `${where} was written by a newer COSAW (format ${record.format}; this one reads ${RECORD_FORMAT})`;
  throw new Refusal("conflict", `${problem}. It is untouched. Upgrade cosaw-mcp to open it.`);
}

/** One workflow's folder: the live one, or else the snapshot in the work tree, which is only ever read. */
export class WorkflowStore {
  readonly folder: string;

  constructor(
    readonly repo: Repo,
    readonly id: string,
    readonly isSnapshot = false,
  ) {
    this.folder = isSnapshot ? join(repo.root, ".cosaw", id) : join(repo.live, "workflows", id);
  }

  path(...parts: string[]): string {
    return join(this.folder, ...parts);
  }

  /** What belongs to this host, and never enters a snapshot. */
  localPath(...parts: string[]): string {
    return this.path("local", ...parts);
  }

  exists(): boolean {
    return existsSync(this.path(RECORD_FILE));
  }

  read(): WorkflowRecord {
    const text = readText(this.path(RECORD_FILE));
    if (text === undefined) throw new Refusal("not_found", `There is no workflow ${this.id} in ${this.repo.root}.`);
    return parseRecord(text, this.path(RECORD_FILE));
  }

  /** For searches: one workflow's unreadable record is no reason to refuse work on another. */
  readIfAble(): WorkflowRecord | undefined {
    try {
      return this.read();
    } catch (error) {
      if (error instanceof Refusal) return undefined;
      throw error;
    }
  }

  /** The record is the last file of a new workflow to be written: until then, the workflow does not exist. */
  create(record: WorkflowRecord): void {
    this.log({ type: "workflow_status", status: record.status, detail: record.reason });
    this.save(record);
  }

  requireLive(): void {
    if (this.isSnapshot) {
      throw new Refusal(
        "conflict",
        `Workflow ${this.id} was recorded elsewhere. First run: cosaw-mcp workflow-resume ${this.id}`,
      );
    }
  }

  /** Changes the record under its lock, and logs each status that the change moved. */
  update(change: (record: WorkflowRecord) => void): WorkflowRecord {
    this.requireLive();
    return withLock(this.localPath("record.lock"), () => {
      const before = this.read();
      const record = structuredClone(before);
      change(record);
      if (Bun.deepEquals(before, record)) return record;
      // Strictly later, so that it tells one version of the record from the next.
      record.updated_at = new Date(Math.max(Date.now(), Date.parse(before.updated_at) + 1)).toISOString();
      this.logChanges(before, record);
      this.save(record);
      return record;
    });
  }

  updateTask(session: string, change: (task: TaskRecord, record: WorkflowRecord) => void): WorkflowRecord {
    return this.update((record) => change(taskOf(record, session), record));
  }

  private save(record: WorkflowRecord): void {
    // The marker comes first, so that no crash leaves work that the supervisor does not know of.
    if (needsSupervisor(record) && !this.isActive()) this.markActive();
    writeJson(this.path(RECORD_FILE), record, { durable: true });
    wake(this.repo.live);
  }

  private logChanges(before: WorkflowRecord, after: WorkflowRecord): void {
    const known = new Map(tasksOf(before).map((task) => [task.session, task.status]));
    for (const { session, status, reason } of tasksOf(after)) {
      if (known.get(session) !== status) this.log({ type: "task_status", session, status, detail: reason });
    }
    if (before.status !== after.status) {
      this.log({ type: "workflow_status", status: after.status, detail: after.reason });
    }
  }

  private markActive(): void {
    mkdirSync(join(this.repo.live, "active"), { recursive: true });
    writeFileSync(join(this.repo.live, "active", this.id), "");
  }

  isActive(): boolean {
    return existsSync(join(this.repo.live, "active", this.id));
  }

  /** Takes the workflow off the supervisor's list, unless someone has just given it more to do. */
  deactivate(tidy: () => void): void {
    withLock(this.localPath("record.lock"), () => {
      if (needsSupervisor(this.read())) return;
      tidy();
      rmSync(join(this.repo.live, "active", this.id), { force: true });
    });
    wake(this.repo.live);
  }

  remove(): void {
    rmSync(this.folder, { recursive: true, force: true });
    rmSync(join(this.repo.live, "active", this.id), { force: true });
  }

  log(event: Omit<WorkflowEvent, "at">): void {
    appendLine(this.path("events.jsonl"), { at: now(), ...event });
  }

  events(limit: number): WorkflowEvent[] {
    return readLastLines(this.path("events.jsonl"), limit);
  }

  writeDocument(kind: DocumentKind, name: string, text: string): void {
    writeAtomically(this.path(kind, `${name}.md`), text, { durable: true });
  }

  /** Byte for byte, so a byte order mark stays. */
  readDocument(kind: DocumentKind, name: string): string | undefined {
    return unlessMissing(() => readFileSync(this.path(kind, `${name}.md`), "utf8"));
  }
}

export type DocumentKind = "briefs" | "prompts" | "reports" | "handoffs" | "knowledge";

export function needsSupervisor(record: WorkflowRecord): boolean {
  const underway = record.status !== "open" && !hasEnded(record.status);
  return tasksOf(record).some(isOutstanding) || underway || record.ending !== undefined;
}

export function activeStores(repo: Repo): WorkflowStore[] {
  return listFolder(join(repo.live, "active"))
    .map((id) => new WorkflowStore(repo, id))
    .filter((store) => store.exists());
}

export function liveStores(repo: Repo): WorkflowStore[] {
  const stores = listFolder(join(repo.live, "workflows")).map((id) => new WorkflowStore(repo, id));
  return stores.filter((store) => store.exists());
}

/** The live workflows, and the committed ones that have no live store here. */
export function allStores(repo: Repo): WorkflowStore[] {
  const live = liveStores(repo);
  const ids = new Set(live.map(({ id }) => id));
  const committed = listFolder(join(repo.root, ".cosaw")).filter((id) => !ids.has(id));
  return [...live, ...committed.map((id) => new WorkflowStore(repo, id, true)).filter((store) => store.exists())];
}
