import { rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { Git } from "../../host/git/git.ts";
import { requireBranchTip, resolveCommit, setBranch } from "../../host/git/refs.ts";
import { Refusal } from "../../host/refusal.ts";
import { Alarm } from "../../host/watch.ts";
import { UNATTENDED } from "../../operation/operation.ts";
import { validate } from "../../operation/validate.ts";
import type { Command } from "../contract/commands/command.ts";
import { COMMANDS, type CommandName } from "../contract/commands/index.ts";
import type { Workflow, WorkflowReport } from "../contract/shapes.ts";
import { grantTrust } from "../drivers/index.ts";
import { Fence } from "../integration/destinations/fence.ts";
import { withNextCheckpoint } from "../integration/destinations/fenced-remote.ts";
import { NETWORK_TIMEOUT_MS } from "../integration/destinations/upstream.ts";
import { checkpointBranch, integrationBranch } from "../model/branches.ts";
import { isMerged } from "../model/phases.ts";
import { standingOf } from "../model/task.ts";
import { isConcluded, isSupervised, statusOf, tasksOf, type WorkflowRecord } from "../model/workflow.ts";
import { type Engine, Runtime } from "../session/runtime.ts";
import { allowPush, markFenced, openRequest, readTrouble } from "../store/fenced.ts";
import { currentOwner, forgetEnvironment } from "../store/owner.ts";
import { repoAt, WAKE_FILE } from "../store/repo.ts";
import { releaseSessionName } from "../store/sessions.ts";
import { WorkflowStore } from "../store/workflow-store.ts";
import { isNewsworthy, notify } from "../supervisor/announce.ts";
import { reviveSupervisors } from "../supervisor/presence.ts";
import { readCurrent, viewReport } from "../supervisor/views.ts";
import type { Handler } from "./handler.ts";
import { HANDLERS } from "./index.ts";
import { importWorkflow } from "./workflow/resume.ts";

/** The most unfinished work that a dead host takes with it. */
const UNFINISHED_MS = 60_000;

/** Throws if the caller no longer holds the workflow. It is called just before each push. */
export type HoldCheck = () => Promise<unknown>;

/** What no later holder should have to do again. */
function progressOf(record: WorkflowRecord): string {
  return JSON.stringify([
    record.iteration,
    isSupervised(record),
    record.pause?.kind,
    record.phases.map(isMerged),
    record.reviews?.map(({ verdict }) => verdict),
  ]);
}

/** One workflow in a clone of its own, whose destination is the clone's remote. It is what a fleet worker drives. */
export class FencedClone {
  private readonly store: WorkflowStore;
  private readonly git: Git;
  private readonly fence: Fence;
  private lastPush?: { progress: string; at: number };

  constructor(
    private readonly engine: Engine,
    private readonly root: string,
    readonly id: string,
  ) {
    this.store = new WorkflowStore(repoAt({ root, git_dir: join(root, ".git") }, engine.env), id);
    this.git = new Git(root, engine.env);
    this.fence = new Fence(this.git, id);
  }

  private get runtime(): Runtime {
    return new Runtime(this.engine, this.store);
  }

  /** The folder that is to hold the clone must exist. */
  async cloneFrom(url: string, branch: string | undefined): Promise<void> {
    const options = ["--quiet", "--origin=origin", "--single-branch", ...(branch ? [`--branch=${branch}`] : [])];
    await this.git
      .in(dirname(this.root))
      .run(["clone", ...options, "--", url, this.root], { timeoutMs: NETWORK_TIMEOUT_MS });
    if (!(await resolveCommit(this.git, "HEAD"))) {
      throw new Refusal("invalid", `${url} has no commit on its default branch. Push one, or name a target.`);
    }
    const name = url.replace(/\.git$/, "").replace(/[^\w-]+/g, "-");
    markFenced(this.store.repo, { project: join(this.store.repo.home, "remotes", name) });
  }

  /** Undefined if no holder has pushed one. */
  fetchCheckpoint(): Promise<string | undefined> {
    return this.fence.fetch();
  }

  /** The checkpoint that the remote last took, if this clone has the workflow. */
  async pushedCheckpoint(): Promise<string | undefined> {
    return this.store.exists() ? this.fence.checkpoint() : undefined;
  }

  private async open(checkpoint: string): Promise<void> {
    await setBranch(this.git, checkpointBranch(this.id), checkpoint);
    await grantTrust(this.store.repo);
    await importWorkflow(this.engine, this.store.repo, this.id);
  }

  /** Fences out every earlier holder, and goes on from the record as it stands. It retries nothing that has ended. */
  async takeOver(checkpoint: string, host: string): Promise<void> {
    await this.open(await this.fence.claim(checkpoint, host));
  }

  /** A workflow that was cancelled between two holders has a checkpoint that says it is running. It must not run. */
  async openToRead(checkpoint: string): Promise<void> {
    await this.open(checkpoint);
    if (!this.store.isActive()) return;
    const outcome = { status: "cancelled" } as const;
    this.store.apply((record) => [
      { type: "ending_began", outcome },
      ...tasksOf(record).map(({ session }) => ({ type: "task_closed" as const, session })),
      { type: "ended", outcome },
    ]);
    this.store.deactivate(() => forgetEnvironment(this.store));
  }

  async call(name: CommandName, fields: Record<string, unknown>): Promise<unknown> {
    const checked = validate((COMMANDS[name] as Command).input, { ...fields, repo: this.root });
    return (HANDLERS[name] as Handler<CommandName>)(checked as never, this.engine, UNATTENDED);
  }

  async report(): Promise<WorkflowReport> {
    return viewReport(await readCurrent(this.engine, this.store));
  }

  /** It rings whenever the engine has news. */
  alarm(): Alarm {
    return new Alarm(this.store.repo.live, WAKE_FILE);
  }

  /** It is neither ending nor ended. */
  get isUnderway(): boolean {
    return !isConcluded(this.store.read());
  }

  /** Why a landing cannot reach the remote just now. */
  get trouble(): string | undefined {
    return readTrouble(this.store.repo);
  }

  /** Starts its supervisor if that is gone. False once the engine has nothing more to do. */
  async keepRunning(): Promise<boolean> {
    if (!this.store.isActive()) return false;
    await reviveSupervisors(this.store.repo);
    return true;
  }

  /** Lets a landing that is waiting make its push, if `mayLand` still says so once it has asked. */
  async answerLanding(mayLand: () => Promise<boolean>): Promise<void> {
    const request = openRequest(this.store.repo);
    if (request && (await mayLand())) allowPush(this.store.repo, request);
  }

  /** A workflow that is ready for review also gets its integration branch pushed. */
  pushCheckpoint(checkHold: HoldCheck, recordToSave = (): WorkflowRecord => this.store.read()): Promise<void> {
    return withNextCheckpoint(this.runtime, recordToSave, async (checkpoint, record) => {
      const branch = integrationBranch(this.id);
      const isReady = statusOf(record) === "ready";
      const review = isReady ? { branch, commit: await requireBranchTip(this.git, branch) } : undefined;
      await checkHold();
      await this.fence.pushCheckpoint(checkpoint, review);
      this.lastPush = { progress: progressOf(record), at: performance.now() };
    });
  }

  /**
   * The newest record that a successor can go on from. It names the commit of a landing that has just been pushed, so
   * that the successor finds it on the target and does not land again.
   */
  private unfinishedRecord(earlier: WorkflowRecord): WorkflowRecord {
    const current = this.store.read();
    return isConcluded(current) ? { ...earlier, gated: current.gated } : current;
  }

  async pushCheckpointIfDue(checkHold: HoldCheck): Promise<void> {
    const record = this.store.read();
    if (isConcluded(record)) return;
    const isWorking = record.phases.some(({ task }) => task && standingOf(task).status === "running");
    const isOld = isWorking && performance.now() - (this.lastPush?.at ?? 0) > UNFINISHED_MS;
    if (isOld || progressOf(record) !== this.lastPush?.progress)
      await this.pushCheckpoint(checkHold, () => this.unfinishedRecord(record));
  }

  /** Stops its agents, and pushes their work with the record as it was while they ran. False if it landed first. */
  async release(checkHold: HoldCheck): Promise<boolean> {
    const running = this.store.read();
    await this.stop();
    if (statusOf(this.store.read()) === "merged") return false;
    await this.pushCheckpoint(checkHold, () => running);
    return true;
  }

  /** Runs the config's `notify`, once for each time that the workflow needs input or ends. */
  async notify(workflow: Workflow): Promise<void> {
    if (isNewsworthy(this.runtime, workflow)) await notify(this.runtime, workflow);
  }

  /** Stops every agent and gate, and saves their work on their branches. */
  async stop(): Promise<void> {
    if (this.store.isActive()) await this.call("workflow_cancel", { workflow_id: this.id });
  }

  async remove(): Promise<void> {
    const { store } = this;
    await this.stop();
    for (const { session } of store.exists() ? tasksOf(store.read()) : []) releaseSessionName(store.repo.home, session);
    for (const folder of [currentOwner(store.repo).worktrees, this.root])
      rmSync(folder, { recursive: true, force: true });
  }
}
