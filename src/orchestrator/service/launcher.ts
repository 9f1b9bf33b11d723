import { launchOptionsIn } from "../../engine/contract/launch-options.ts";
import { type AskedGoal, newId, titleOf } from "../../engine/contract/names.ts";
import { checkPhaseGraph, type Plan } from "../../engine/contract/plan.ts";
import type { Task } from "../../engine/contract/shapes.ts";
import { Refusal } from "../../host/refusal.ts";
import type { Backends, Origin } from "../backend/backends.ts";
import type { Store } from "../database/store.ts";
import type { TrackedWorkflow } from "../shapes.ts";
import type { Workspaces } from "../workspace/workspaces.ts";
import type { Briefs } from "./briefs.ts";
import type { Idempotency } from "./idempotency.ts";
import type { Mirror } from "./mirror.ts";
import type { TaskRequest, WorkflowRequest } from "./requests.ts";

interface Parts {
  store: Store;
  backends: Backends;
  mirror: Mirror;
  workspaces: Workspaces;
  briefs: Briefs;
  idempotency: Idempotency;
}

function refuse(problem: string): never {
  throw new Refusal("invalid", `Invalid input: ${problem}`);
}

function requireOne<Request>(request: Request, ...fields: (keyof Request & string)[]): void {
  const given = fields.filter((field) => request[field] !== undefined);
  if (given.length === 0) refuse(`${fields.join(" or ")} is required.`);
  if (given.length > 1) refuse(`${given.join(" and ")} cannot be given together.`);
}

/**
 * The three ways to start work: a prompt, a plan, a single task. Each returns only once the engine has the
 * work on disk, so whatever was accepted outlives this process.
 */
export class Launcher {
  constructor(private readonly parts: Parts) {}

  async workflow({ idempotency_key: key, ...request }: WorkflowRequest): Promise<TrackedWorkflow> {
    const { store, backends, mirror, idempotency } = this.parts;
    const goal = this.goalOf(request);
    return this.atDestination(request, (origin, repo) =>
      idempotency.once({
        key,
        request,
        claim: () => newId("phases" in goal ? goal.purpose : titleOf(goal), "workflow"),
        async perform(id) {
          if (request.max_iterations) store.workflows.setMaxIterations(id, request.max_iterations);
          // Allowing a root is the explicit act that trusts the repos under it.
          const options = { ...launchOptionsIn(request), id, repo, trust: true };
          const backend = backends.of(origin);
          const started =
            "phases" in goal
              ? backend.call("workflow_submit", { plan: JSON.stringify(goal), ...options })
              : backend.call("workflow_start", { ...goal, ...options });
          return mirror.recordWorkflow(await started, origin);
        },
      }),
    );
  }

  /** Returns once the brief has provably reached the agent, or the agent needs input. */
  async task(request: TaskRequest): Promise<Task> {
    const { backends, mirror, workspaces, briefs } = this.parts;
    requireOne(request, "brief", "brief_id");
    const { workspace, brief_id: briefId, ...options } = request;
    const stored = briefId === undefined ? undefined : briefs.get(briefId, "brief_id");
    const phase = request.phase ?? stored?.phase ?? refuse("phase is required.");
    const slug = request.slug ?? stored?.slug ?? refuse("slug is required.");
    const brief = request.brief ?? stored?.brief ?? "";
    const title = request.title ?? stored?.title;
    const task = await workspaces.launchIn(workspace, request.target, (repo) =>
      backends.local.call("task_launch", { ...options, repo, phase, slug, brief, title, trust: true }),
    );
    return mirror.refreshAndPresent(task);
  }

  private goalOf(request: WorkflowRequest): AskedGoal | Plan {
    const { file, issue, title } = request;
    if (file !== undefined || issue !== undefined) {
      requireOne(request, "file", "issue", "phases", "brief_id");
      return { file, issue, prompt: request.prompt, title };
    }
    requireOne(request, "prompt", "phases", "brief_id");
    const { prompt, purpose, phases, brief_id: briefId = "" } = request;
    if (phases) {
      checkPhaseGraph(phases);
      return { purpose: purpose ?? refuse("purpose is required with phases."), phases };
    }
    if (purpose) refuse("purpose goes with phases; a prompt is its own purpose.");
    const stored = prompt === undefined ? this.parts.briefs.get(briefId, "brief_id") : undefined;
    return { prompt: prompt ?? stored?.brief ?? "", title: request.title ?? stored?.title };
  }

  private atDestination<T>(request: WorkflowRequest, launch: (origin: Origin, repo: string) => Promise<T>): Promise<T> {
    const { workspace, repo_url: url, target } = request;
    const { backends, workspaces } = this.parts;
    if (url === undefined) {
      return workspaces.launchIn(workspace ?? refuse("workspace is required."), target, (repo) =>
        launch("local", repo),
      );
    }
    requireOne(request, "workspace", "repo_url");
    if (!backends.fleet) refuse("repo_url needs a fleet. Set COSAW_NATS_URL, or give a workspace.");
    return launch("fleet", url);
  }
}
