import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { listFolder, unlessMissing, writeAtomically, writeJson } from "../../host/files.ts";
import { withLock } from "../../host/flock.ts";
import { appendLine, readLastLines } from "../../host/json-lines.ts";
import { Refusal } from "../../host/refusal.ts";
import { step } from "../contract/remedies.ts";
import type { WorkflowEvent } from "../contract/shapes.ts";
import { explainTask, explainWorkflow } from "../model/shown.ts";
import type { TaskFacts } from "../model/task.ts";
import { standingOf } from "../model/task.ts";
import { type Event, transition } from "../model/transition.ts";
import type { WorkflowRecord } from "../model/workflow.ts";
import { costOf, needsSupervisor, statusOf, tasksOf } from "../model/workflow.ts";
import { now } from "./clock.ts";
import { decodeRecord, encodeRecord, parseStoredRecord } from "./record-format.ts";
import { knownRepos, type Repo, wake } from "./repo.ts";
import { noteSpending } from "./spending.ts";

export const RECORD_FILE = "workflow.json";

/** An event, several, or a function that chooses them from the record as it stands under its lock. */
export type Change = Event | Event[] | ((record: WorkflowRecord) => Event | Event[] | undefined);

/** A record is read far more often than it changes, and that of a large plan is slow to decode. */
let lastRead: { bytes: Buffer; record: WorkflowRecord } | undefined;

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

  /** Its readers share the result, so none may change it in place. */
  read(): WorkflowRecord {
    const path = this.path(RECORD_FILE);
    const bytes = unlessMissing(() => readFileSync(path));
    if (!bytes) throw new Refusal("not_found", `There is no workflow ${this.id} in ${this.repo.root}.`);
    if (!lastRead?.bytes.equals(bytes))
      lastRead = { bytes, record: decodeRecord(parseStoredRecord(new TextDecoder().decode(bytes), path)) };
    return lastRead.record;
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
    this.log({ type: "workflow_status", status: statusOf(record), detail: explainWorkflow(record).reason });
    this.save(record);
  }

  requireLive(): void {
    if (this.isSnapshot) {
      throw new Refusal("conflict", `Workflow ${this.id} was recorded elsewhere.`, [
        step("First", "workflow_resume", this.id),
      ]);
    }
  }

  /** Takes the record through `transition` under its lock, and logs each status that moved. Nothing else changes it. */
  apply(change: Change): WorkflowRecord {
    this.requireLive();
    return withLock(this.localPath("record.lock"), () => {
      const before = this.read();
      const events = [(typeof change === "function" ? change(before) : change) ?? []].flat();
      // Strictly later, so that it tells one version of the record from the next.
      const at = new Date(Math.max(Date.now(), Date.parse(before.updated_at) + 1)).toISOString();
      const after = events.reduce((record, event) => transition(record, event, at), before);
      if (Bun.deepEquals(before, after)) return before;
      const record = { ...after, updated_at: at };
      const spent = costOf(record) - costOf(before);
      if (spent > 0) noteSpending(this.repo.home, spent);
      this.logChanges(before, record);
      this.save(record);
      return record;
    });
  }

  note(session: string, facts: Partial<TaskFacts>): void {
    this.apply({ type: "task_noted", session, facts });
  }

  private save(record: WorkflowRecord): void {
    // The marker comes first, so that no crash leaves work that the supervisor does not know of.
    if (needsSupervisor(record) && !this.isActive()) this.markActive();
    rmSync(join(this.repo.live, "collected", this.id), { force: true });
    writeJson(this.path(RECORD_FILE), encodeRecord(record), { durable: true });
    wake(this.repo.live);
  }

  private logChanges(before: WorkflowRecord, after: WorkflowRecord): void {
    const known = new Map(tasksOf(before).map((task) => [task.session, standingOf(task).status]));
    for (const task of tasksOf(after)) {
      const { session } = task;
      const { status } = standingOf(task);
      if (known.get(session) === status) continue;
      this.log({ type: "task_status", session, status, detail: explainTask(after, task).reason });
    }
    if (after.warning && after.warning.text !== before.warning?.text)
      this.log({ type: "budget_warning", detail: after.warning.text });
    if (after.pause?.kind !== before.pause?.kind)
      this.log({ type: after.pause ? "paused" : "unpaused", detail: after.pause?.cause });
    const status = statusOf(after);
    if (statusOf(before) !== status)
      this.log({ type: "workflow_status", status, detail: explainWorkflow(after).reason });
  }

  private markActive(): void {
    mkdirSync(join(this.repo.live, "active"), { recursive: true });
    writeFileSync(join(this.repo.live, "active", this.id), "");
  }

  /** It has left nothing behind as of this version of its record, so gc passes it over until that changes. */
  markCollected(version: string): void {
    withLock(this.localPath("record.lock"), () => {
      if (this.read().updated_at === version) writeAtomically(join(this.repo.live, "collected", this.id), "");
    });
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

export function activeStores(repo: Repo): WorkflowStore[] {
  return listFolder(join(repo.live, "active"))
    .map((id) => new WorkflowStore(repo, id))
    .filter((store) => store.exists());
}

export function liveStores(repo: Repo): WorkflowStore[] {
  const stores = listFolder(join(repo.live, "workflows")).map((id) => new WorkflowStore(repo, id));
  return stores.filter((store) => store.exists());
}

export function uncollectedStores(repo: Repo): WorkflowStore[] {
  const collected = new Set(listFolder(join(repo.live, "collected")));
  const ids = listFolder(join(repo.live, "workflows")).filter((id) => !collected.has(id));
  return ids.map((id) => new WorkflowStore(repo, id));
}

/** The live workflows, and the committed ones that have no live store here. */
export function allStores(repo: Repo): WorkflowStore[] {
  const live = liveStores(repo);
  const ids = new Set(live.map(({ id }) => id));
  const committed = listFolder(join(repo.root, ".cosaw")).filter((id) => !ids.has(id));
  return [...live, ...committed.map((id) => new WorkflowStore(repo, id, true)).filter((store) => store.exists())];
}

/** In this repo, or else in another of this user's. */
export function findRecord(repo: Repo, id: string): WorkflowRecord | undefined {
  const here = new WorkflowStore(repo, id).readIfAble() ?? new WorkflowStore(repo, id, true).readIfAble();
  return (
    here ??
    knownRepos(repo.env)
      .values()
      .map((other) => new WorkflowStore(other, id).readIfAble())
      .find(Boolean)
  );
}
