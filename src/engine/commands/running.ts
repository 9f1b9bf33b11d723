import { writeJson } from "../../host/files.ts";
import { Git } from "../../host/git/git.ts";
import { canSandbox } from "../../host/sandbox/bubblewrap.ts";
import type { InputOf } from "../contract/commands/index.ts";
import type { Plan } from "../contract/plan.ts";
import type { Workflow } from "../contract/shapes.ts";
import { trustsAgents } from "../drivers/index.ts";
import { targetTip } from "../integration/destinations/upstream.ts";
import { type Agent, chosenAgent } from "../model/agents.ts";
import { type Config, DEFAULT_CONFIG, overlay, withOptions } from "../model/config.ts";
import { startablePhases } from "../model/phases.ts";
import { isOpen, standingOf } from "../model/task.ts";
import { isHeld, isSupervised, statusOf, tasksOf, type WorkflowRecord } from "../model/workflow.ts";
import { answerPath, hasRepoConfig, loadConfigFor, readConfigFiles } from "../store/config/load.ts";
import { type Proposal, proposeCommands } from "../store/config/propose.ts";
import { openRepo, type Repo } from "../store/repo.ts";
import { WorkflowStore } from "../store/workflow-store.ts";
import { type Current, viewWorkflow } from "../supervisor/views.ts";
import type { Caller } from "./handler.ts";
import { startGoal, submitPlan } from "./starting.ts";
import { checkCanLaunch, defaultTarget } from "./workflow/create.ts";
import { type Goal, type GoalSource, readGoal } from "./workflow/goal-source.ts";
import { checkAfter } from "./workflow/queue.ts";
import { tryGate } from "./workflow/trial.ts";
import { follow, progressOf } from "./workflow/wait.ts";

type Request = Omit<InputOf<"workflow_submit">, "plan">;

/** Whether anything can still move on by itself. */
function isMoving(record: WorkflowRecord): boolean {
  const open = tasksOf(record).filter(
    (task) => isOpen(task) && !(task.role === "main" && standingOf(task).status === "idle"),
  );
  if (record.pause) return open.some((task) => ["running", "merging"].includes(standingOf(task).status));
  const hasRoom = open.length < Math.min(record.config.max_parallel, record.config.max_agents ?? Infinity);
  const mayLaunch = isSupervised(record) && hasRoom && startablePhases(record).length > 0;
  return mayLaunch || open.some((task) => standingOf(task).status !== "needs_input");
}

/** The engine's side of `run`: a request that has been checked, and about which a person may still be asked. */
export class PreparedRun {
  /** The proposed commands, if they are to hold for this workflow alone. */
  private proposal?: Proposal;

  private constructor(
    private readonly caller: Caller,
    private readonly request: Request,
    readonly repo: Repo,
    readonly target: string,
    private readonly base: string,
    private readonly config: Config,
  ) {}

  /** Refuses whatever could only fail. */
  static async from(request: Request, caller: Caller): Promise<PreparedRun> {
    const repo = await openRepo(request.repo, caller.env);
    checkAfter(repo, request);
    const target = request.target || (await defaultTarget(repo));
    const config = withOptions(await loadConfigFor(repo, target), request);
    const base = await targetTip(new Git(repo.root, repo.env), { target, config });
    await checkCanLaunch({ config, options: request }, caller.env);
    return new PreparedRun(caller, request, repo, target, base, config);
  }

  get isTrusted(): boolean {
    return trustsAgents(this.repo);
  }

  get agent(): Agent {
    return chosenAgent({ config: this.config, options: this.request });
  }

  /** Nobody has said whether the repo has a gate. */
  async lacksConfig(): Promise<boolean> {
    const { repo, request } = this;
    const isRetry = request.id !== undefined && new WorkflowStore(repo, request.id).exists();
    return !isRetry && this.config.gate.length === 0 && !(await hasRepoConfig(repo, this.target));
  }

  /** The config with the gate that the repo's files suggest, if they suggest one. A person's own setup still wins. */
  proposed(): Config | undefined {
    const { gate, setup } = proposeCommands(this.repo.checkout);
    return gate && overlay(this.config, this.config.setup.length > 0 ? { gate } : { gate, setup });
  }

  /** The answers are kept for this clone, outside the work tree: they are asked once, and `git status` does not change. */
  keepAnswers({ gate, sandbox }: { gate: boolean; sandbox: boolean }): void {
    const answers = { ...(gate && proposeCommands(this.repo.checkout)), ...(sandbox && { sandbox }) };
    writeJson(answerPath(this.repo), answers, { durable: true });
  }

  /** It is off, nobody has said that it should be, and it would work here. */
  async couldSandbox(): Promise<boolean> {
    const isUnsaid = readConfigFiles(this.repo).every((file) => file?.sandbox === undefined);
    return !this.config.sandbox && isUnsaid && canSandbox(this.repo.env);
  }

  /** Takes the proposed gate for this workflow if it passes on the base, and otherwise says how it failed. */
  async tryProposed(proposed: Config, signal: AbortSignal): ReturnType<typeof tryGate> {
    const failure = await tryGate(this.repo, proposed, { target: this.target, base: this.base }, signal);
    if (!failure) this.proposal = proposeCommands(this.repo.checkout);
    return failure;
  }

  /** The config that the workflow would get now. */
  async terms(): Promise<Config> {
    const config = await loadConfigFor(this.repo, this.target, overlay(DEFAULT_CONFIG, this.proposal ?? {}));
    return withOptions(config, this.request);
  }

  readGoal(source: GoalSource): Promise<Goal> {
    return readGoal(this.caller, this.repo, source);
  }

  start(work: Plan | { goal: Goal; plan_only?: boolean }, trust: boolean | undefined): Promise<Workflow> {
    const options = { ...this.request, trust, proposal: this.proposal };
    return "goal" in work
      ? startGoal(this.caller, work.goal, { ...options, plan_only: work.plan_only })
      : submitPlan(this.caller, work, options);
  }

  /** Returns at its end or, unless somebody is there to answer, once only a person can move it on. */
  async follow(id: string, options: { isAttended: boolean; signal: AbortSignal }): Promise<Workflow> {
    const isOver = ({ record }: Current): boolean =>
      record.state.is === "ended" || (!options.isAttended && statusOf(record) === "needs_input" && !isMoving(record));
    const waiting = { signal: options.signal, onUpdate: progressOf(this.caller) };
    return viewWorkflow(await follow(this.caller, new WorkflowStore(this.repo, id), isOver, waiting));
  }

  lastRecorded(id: string): Workflow {
    const store = new WorkflowStore(this.repo, id);
    return viewWorkflow({ store, record: store.read() });
  }

  /** `ready` counts only where that is the end that was asked for. */
  endedAsAsked({ id, status, need }: Workflow): boolean {
    if (status !== "ready") return status === "merged";
    const record = new WorkflowStore(this.repo, id).read();
    const isForReview = need?.kind === "review" && isHeld(record) && !record.objection;
    return isForReview || need?.kind === "plan" || need?.kind === "pull_request";
  }
}
