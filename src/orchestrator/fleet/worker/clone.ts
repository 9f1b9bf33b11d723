import { join } from "node:path";
import type { Handler } from "../../../engine/commands/handler.ts";
import { HANDLERS } from "../../../engine/commands/index.ts";
import { importWorkflow } from "../../../engine/commands/workflow/resume.ts";
import type { Command } from "../../../engine/contract/commands/command.ts";
import { COMMANDS, type CommandName } from "../../../engine/contract/commands/index.ts";
import { grantTrust } from "../../../engine/drivers/index.ts";
import { writeCheckpoint } from "../../../engine/integration/portable/checkpoint.ts";
import { checkpointBranch, integrationBranch } from "../../../engine/model/branches.ts";
import type { WorkflowRecord } from "../../../engine/model/workflow.ts";
import { statusOf, tasksOf } from "../../../engine/model/workflow.ts";
import { type Engine, Runtime } from "../../../engine/session/runtime.ts";
import { loadConfig } from "../../../engine/store/config/load.ts";
import { forgetEnvironment } from "../../../engine/store/owner.ts";
import { repoAt } from "../../../engine/store/repo.ts";
import { WorkflowStore } from "../../../engine/store/workflow-store.ts";
import { type Current, readCurrent, viewReport } from "../../../engine/supervisor/views.ts";
import { Git } from "../../../host/git/git.ts";
import { branchTip, setBranch } from "../../../host/git/refs.ts";
import { Refusal } from "../../../host/refusal.ts";
import { UNATTENDED } from "../../../operation/operation.ts";
import { validate } from "../../../operation/validate.ts";
import { type Call, type Launch, phaseIdOf } from "../protocol.ts";
import { Remote } from "./remote.ts";

/** One workflow in a clone of its own, run by the same engine as on a laptop. The engine knows nothing of the remote. */
export class Clone {
  readonly store: WorkflowStore;
  readonly git: Git;
  readonly remote: Remote;
  /** The checkpoint that the next one must descend from. The engine deletes its branch when it lands. */
  private lastCheckpoint?: string;

  constructor(
    private readonly engine: Engine,
    readonly root: string,
    readonly id: string,
  ) {
    this.store = new WorkflowStore(repoAt({ root, git_dir: join(root, ".git") }, engine.env), id);
    this.git = new Git(root, engine.env);
    this.remote = new Remote(this.git, id);
  }

  get runtime(): Runtime {
    return new Runtime(this.engine, this.store);
  }

  readCurrent(): Promise<Current> {
    return readCurrent(this.engine, this.store);
  }

  async start({ goal, target, land = true }: Launch): Promise<void> {
    // The engine would push a pull request's branch past the fence, so that waits until the worker has.
    const lands = land && loadConfig(this.store.repo).land !== "pr";
    const options = { ...goal, id: this.id, target, land: lands, trust: true };
    await this.run("plan" in goal ? "workflow_submit" : "workflow_start", options);
  }

  /** Takes up the record as it stands. Unlike `workflow-resume`, it retries nothing that has ended. */
  async resume(checkpoint: string): Promise<void> {
    this.lastCheckpoint = checkpoint;
    await setBranch(this.git, checkpointBranch(this.id), checkpoint);
    await grantTrust(this.store.repo);
    await importWorkflow(this.engine, this.store.repo, this.id);
    this.silence();
  }

  /** A workflow that was cancelled between two workers has a checkpoint that says it is running. It must not run. */
  async resumeToRead(checkpoint: string): Promise<void> {
    await this.resume(checkpoint);
    if (!this.store.isActive()) return;
    const outcome = { status: "cancelled" } as const;
    this.store.apply((record) => [
      { type: "ending_began", outcome },
      ...tasksOf(record).map(({ session }) => ({ type: "task_closed" as const, session })),
      { type: "ended", outcome },
    ]);
    this.store.deactivate(() => forgetEnvironment(this.store));
  }

  /** Runs a command about the workflow or, given a phase, about that phase's session. */
  async call({ command, phase, options }: Omit<Call, "workflow_id">): Promise<unknown> {
    if (phase === undefined) return this.run(command, { ...options, workflow_id: this.id });
    const { tasks } = viewReport({ store: this.store, record: this.store.read() });
    const task = tasks.find((each) => phaseIdOf(each) === phase);
    if (!task) throw new Refusal("not_found", `Phase ${phase} of ${this.id} has no session on its worker.`);
    return this.run(command, { ...options, session: task.session });
  }

  /** Stops every agent and gate, and saves their work on their branches. */
  async stop(): Promise<void> {
    if (this.store.isActive()) await this.call({ command: "workflow_cancel", options: {} });
  }

  async checkpoint(record: WorkflowRecord): Promise<string> {
    const { git, id, lastCheckpoint } = this;
    if (lastCheckpoint) await setBranch(git, checkpointBranch(id), lastCheckpoint);
    const landed = this.store.read();
    if (statusOf(landed) === "merged" && landed.gated && !(await branchTip(git, integrationBranch(id)))) {
      await setBranch(git, integrationBranch(id), landed.gated.commit);
    }
    this.lastCheckpoint = await writeCheckpoint(this.runtime, record);
    return this.lastCheckpoint;
  }

  private async run(name: CommandName, fields: Record<string, unknown>): Promise<unknown> {
    const { input, readOnly } = COMMANDS[name] as Command;
    const checked = validate(input, { ...fields, repo: this.root });
    const output = await (HANDLERS[name] as Handler<CommandName>)(checked as never, this.engine, UNATTENDED);
    if (!readOnly) this.silence();
    return output;
  }

  /** What ends in a clone has not ended until it is pushed, so the worker runs `notify`, not the engine. */
  private silence(): void {
    this.store.apply(({ config }) => ({ type: "reconfigured", config: { ...config, notify: [] } }));
  }
}
