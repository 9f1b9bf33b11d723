import { repoNames } from "../../engine/contract/names.ts";
import { step, wordNeed } from "../../engine/contract/remedies.ts";
import type { Task, Workflow, WorkflowReport } from "../../engine/contract/shapes.ts";
import { Refusal } from "../../host/refusal.ts";
import { REST } from "../advice.ts";
import type { CosawBackend } from "../backend/backend.ts";
import type { Backends, Origin } from "../backend/backends.ts";
import type { Store } from "../database/store.ts";
import type { TaskQuery } from "../database/tasks.ts";
import type { WorkflowQuery } from "../database/workflows.ts";
import type { Feed, FeedEvent } from "../events/feed.ts";
import type { TrackedWorkflow } from "../shapes.ts";
import type { PathMap } from "../workspace/path-map.ts";
import { withoutEngine } from "./endings.ts";

export const DEFAULT_MAX_ITERATIONS = 3;
/** A change is stamped a moment before it can be read, so each catch-up looks a little further back. */
const OVERLAP_MS = 5000;
const MAX_REPLAYED = 1000;
const MOST_TASKS = 10_000;

type Explanation = Pick<Task, "reason" | "need">;

/** How to reach the engine about one workflow. */
export interface Whereabouts {
  backend: CosawBackend;
  origin: Origin;
  workflow_id: string;
  repo: string;
}

/**
 * The cross-repo copy of the engine's records. Every change passes through here, which stores it and then
 * announces it. What comes out has the caller's paths, and never waits for the engine.
 */
export class Mirror {
  private catchingUp?: Promise<WorkflowReport[]>;

  constructor(
    private readonly store: Store,
    private readonly feed: Feed,
    private readonly paths: PathMap,
    private readonly backends: Backends,
  ) {}

  findWorkflow(id: string): TrackedWorkflow | undefined {
    const stored = this.store.workflows.get(id);
    return stored && this.presentWorkflow(stored.workflow);
  }

  findTask(session: string): Task | undefined {
    const task = this.store.tasks.get(session);
    return task && this.presentTask(task);
  }

  workflows(query: WorkflowQuery = {}): TrackedWorkflow[] {
    const repo = query.repo && this.paths.toContainer(query.repo);
    return this.store.workflows.list({ ...query, repo }).map((workflow) => this.presentWorkflow(workflow));
  }

  /** Each repo that has had a workflow, with a name that no other has. */
  repos(): Map<string, string> {
    return repoNames([...this.store.workflows.repos()].map((repo) => this.paths.toHost(repo)));
  }

  tasks(query: TaskQuery = {}): Task[] {
    return this.store.tasks.list(query).map((task) => this.presentTask(task));
  }

  /** The latest state of all that changed after an event, or undefined if that is too much to replay. */
  changesAfter(eventId: number): FeedEvent[] | undefined {
    const workflows = this.store.workflows.changedAfter(eventId, MAX_REPLAYED + 1);
    const tasks = this.store.tasks.changedAfter(eventId, MAX_REPLAYED + 1);
    if (workflows.length + tasks.length > MAX_REPLAYED) return undefined;
    return [
      ...workflows.map((stored) => this.workflowEvent(stored.eventId, stored.workflow)),
      ...tasks.map((stored) => this.taskEvent(stored.eventId, stored.task)),
    ].sort((a, b) => a.id - b.id);
  }

  record(reports: readonly WorkflowReport[], origin: Origin): void {
    const changes = (): FeedEvent[] => reports.flatMap((report) => this.putReport(report, origin));
    this.feed.publish(this.store.transaction(changes));
  }

  recordWorkflow(workflow: Workflow, origin: Origin): TrackedWorkflow {
    this.record([{ workflow, tasks: [] }], origin);
    return this.presentWorkflow(workflow);
  }

  /** Takes reports that list every task that this host's engine has. A failed launch takes its task back. */
  recordWhole(reports: readonly WorkflowReport[]): void {
    const changes = (): FeedEvent[] => reports.flatMap((report) => this.putReport(this.withUnlisted(report), "local"));
    this.feed.publish(this.store.transaction(changes));
  }

  /** Reads all that this host's engine has done since the last time. Callers at the same moment share a call. */
  catchUp(): Promise<WorkflowReport[]> {
    this.catchingUp ??= this.readChanges().finally(() => {
      this.catchingUp = undefined;
    });
    return this.catchingUp;
  }

  /** A catch-up that begins after this call. One that is under way may have looked too early. */
  async refresh(): Promise<void> {
    await this.catchingUp?.catch(() => {});
    await this.catchUp();
  }

  /** For a task that was just acted on, so that the lists show the effect at once. It stands, whether or not they can. */
  async refreshAndPresent(task: Task): Promise<Task> {
    await this.refresh().catch(() => {});
    return this.presentTask(task);
  }

  presentTask(task: Task): Task {
    return {
      ...task,
      // On a fleet, the worker may know the session by another name.
      ...this.explain({ ...task, need: task.need && { ...task.need, session: task.session } }),
      worktree: this.paths.toHost(task.worktree),
    };
  }

  async locate(id: string): Promise<Whereabouts> {
    const stored = await this.findOrCatchUp(() => this.store.workflows.get(id));
    if (!stored)
      throw new Refusal("not_found", `There is no workflow ${id}.`, [step("To list them,", "workflow_list")]);
    const { origin, workflow } = stored;
    return { backend: this.backends.of(origin), origin, workflow_id: id, repo: workflow.repo };
  }

  async locateTask(session: string): Promise<Whereabouts> {
    const task = await this.findOrCatchUp(() => this.store.tasks.get(session));
    if (!task) throw new Refusal("not_found", `There is no session ${session}.`, [step("To list them,", "task_list")]);
    return this.locate(task.workflow_id);
  }

  /** Something started from the command line a moment ago may not have been reported yet. */
  private async findOrCatchUp<T>(find: () => T | undefined): Promise<T | undefined> {
    const known = find();
    if (known) return known;
    await this.refresh();
    return find();
  }

  private async readChanges(): Promise<WorkflowReport[]> {
    const began = new Date().toISOString();
    const last = this.store.caughtUpAt("local");
    const since = last && new Date(Date.parse(last) - OVERLAP_MS).toISOString();
    const reports = await this.backends.local.call("workflow_changes", { since });
    if (reports.length === 0) return reports;
    this.recordWhole(reports);
    this.store.setCaughtUpAt("local", began);
    return reports;
  }

  private withUnlisted({ workflow, tasks }: WorkflowReport): WorkflowReport {
    const listed = new Set(tasks.map(({ session }) => session));
    const known = this.store.tasks.list({ workflow_id: workflow.id, limit: MOST_TASKS });
    return { workflow, tasks: [...tasks, ...known.filter(({ session }) => !listed.has(session)).map(withoutEngine)] };
  }

  /** Tasks come first, so that whoever sees a workflow end has already seen its tasks end. */
  private putReport({ workflow, tasks }: WorkflowReport, origin: Origin): FeedEvent[] {
    const known = this.store.workflows.get(workflow.id)?.workflow;
    // Reports, answers and catch-ups race each other.
    if (known && known.updated_at > workflow.updated_at) return [];
    const events = tasks.flatMap((task) => this.putTask(task));
    if (Bun.deepEquals(known, workflow)) return events;
    const eventId = this.feed.nextId();
    this.store.workflows.put({ workflow, origin, eventId });
    return [...events, this.workflowEvent(eventId, workflow)];
  }

  private putTask(task: Task): FeedEvent[] {
    if (Bun.deepEquals(this.store.tasks.get(task.session), task)) return [];
    const eventId = this.feed.nextId();
    this.store.tasks.put({ task, eventId });
    return [this.taskEvent(eventId, task)];
  }

  private workflowEvent(id: number, workflow: Workflow): FeedEvent {
    return { id, type: "workflow", data: this.presentWorkflow(workflow) };
  }

  private taskEvent(id: number, task: Task): FeedEvent {
    return { id, type: "task", data: this.presentTask(task) };
  }

  /** A record with no `need`, as the first release stored them, keeps the words that it came with. */
  private explain({ reason, need }: Explanation): Explanation {
    if (!need || reason === undefined) return { reason: reason && this.paths.toHostIn(reason), need: undefined };
    const cause = this.paths.toHostIn(need.cause);
    const shown = { ...need, cause, plan_file: need.plan_file && this.paths.toHost(need.plan_file) };
    return { reason: wordNeed(shown, REST), need: shown };
  }

  private presentWorkflow(workflow: Workflow): TrackedWorkflow {
    return {
      ...workflow,
      ...this.explain(workflow),
      phases: workflow.phases.map((phase) => ({ ...phase, ...this.explain(phase) })),
      repo: this.paths.toHost(workflow.repo),
      plan_file: workflow.plan_file && this.paths.toHost(workflow.plan_file),
      max_iterations: this.store.workflows.maxIterations(workflow.id) ?? DEFAULT_MAX_ITERATIONS,
    };
  }
}
