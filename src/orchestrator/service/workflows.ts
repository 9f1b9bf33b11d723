import { dismiss } from "../../engine/contract/attention.ts";
import type { CommandName, InputOf, OutputOf } from "../../engine/contract/commands/index.ts";
import type { WorkflowReport } from "../../engine/contract/shapes.ts";
import { Refusal } from "../../host/refusal.ts";
import { OneAtATime } from "../one-at-a-time.ts";
import type { TrackedWorkflow } from "../shapes.ts";
import type { Idempotency } from "./idempotency.ts";
import type { LostWorkflows } from "./lost.ts";
import type { Mirror } from "./mirror.ts";

/** How long a request waits for a gate's verdict before it answers as things stand. */
export const VERDICT_SECONDS = 60;

type Options<Name extends CommandName> = Omit<InputOf<Name>, "workflow_id" | "repo">;
type Reading =
  "workflow_diff" | "workflow_events" | "workflow_gates" | "workflow_gate_log" | "bus_read" | "phase_brief";
type Action =
  | "workflow_get"
  | "workflow_pause"
  | "workflow_move"
  | "workflow_undo"
  | "workflow_cancel"
  | "workflow_land"
  | "workflow_run"
  | "workflow_resume"
  | "workflow_feedback";

/** Asks the engine about one workflow, or has it act on one. For lists, read the mirror. */
export class Workflows {
  private readonly feedbackQueue = new OneAtATime();

  constructor(
    private readonly mirror: Mirror,
    private readonly idempotency: Idempotency,
    private readonly lost: LostWorkflows,
    private readonly home: string,
  ) {}

  /** As the engine has it now or, if it cannot say, as the mirror has it. */
  async get(id: string): Promise<TrackedWorkflow> {
    try {
      return await this.act("workflow_get", id, {});
    } catch (error) {
      this.lost.settle(id, error);
      const remembered = this.mirror.findWorkflow(id);
      if (remembered && error instanceof Refusal) return remembered;
      throw error;
    }
  }

  async read<Name extends Reading>(name: Name, id: string, options: Options<Name>): Promise<OutputOf<Name>> {
    const { backend, workflow_id, repo } = await this.mirror.locate(id);
    return backend.call(name, { ...options, workflow_id, repo } as InputOf<Name>);
  }

  cancel(id: string): Promise<TrackedWorkflow> {
    return this.act("workflow_cancel", id, {});
  }

  /** Not through the engine, which knows nothing of a fleet's workflows, or of one whose repo is gone. */
  async dismiss(id: string): Promise<TrackedWorkflow> {
    const workflow = await this.get(id);
    dismiss(this.home, workflow);
    return workflow;
  }

  land(id: string, timeout = VERDICT_SECONDS): Promise<TrackedWorkflow> {
    return this.act("workflow_land", id, { timeout });
  }

  retry(id: string, budget?: number): Promise<TrackedWorkflow> {
    return this.act("workflow_run", id, { budget });
  }

  pause(id: string): Promise<TrackedWorkflow> {
    return this.act("workflow_pause", id, {});
  }

  move(id: string, position: number): Promise<TrackedWorkflow> {
    return this.act("workflow_move", id, { position });
  }

  /** Returns the workflow that undoes it. */
  undo(id: string, timeout = VERDICT_SECONDS): Promise<TrackedWorkflow> {
    return this.act("workflow_undo", id, { timeout });
  }

  resume(id: string): Promise<TrackedWorkflow> {
    return this.act("workflow_resume", id, {});
  }

  /** Returns the whole workflow, since a change to one phase may start or free others. */
  async changePlan<Name extends "phase_edit" | "phase_drop">(
    name: Name,
    id: string,
    options: Options<Name>,
  ): Promise<TrackedWorkflow> {
    const { backend, workflow_id, repo } = await this.mirror.locate(id);
    await backend.call(name, { ...options, workflow_id, repo } as InputOf<Name>);
    return this.get(id);
  }

  /** Relaunches an ended workflow as its next iteration, up to its bound. */
  feedback(id: string, text: string, key?: string): Promise<TrackedWorkflow> {
    // Two at once would claim the same iteration, and the engine would take the second for a retry.
    return this.feedbackQueue.run(id, () =>
      this.idempotency.once({
        key,
        request: { id, text },
        claim: async () => String(await this.nextIteration(id)),
        perform: (iteration) => this.act("workflow_feedback", id, { text, iteration: Number(iteration) }),
      }),
    );
  }

  /** Takes what this host's engine sent up. With no report, it goes and asks. */
  async report(id: string, report?: WorkflowReport): Promise<TrackedWorkflow> {
    if (!report) {
      await this.mirror.refresh();
      return this.get(id);
    }
    if (report.workflow.id !== id || report.tasks.some((task) => task.workflow_id !== id)) {
      throw new Refusal("invalid", `Invalid input: workflow.id and each task's workflow_id must be ${id}.`);
    }
    this.mirror.record([report], "local");
    return this.mirror.findWorkflow(id) as TrackedWorkflow;
  }

  private async nextIteration(id: string): Promise<number> {
    const { iteration, max_iterations } = await this.act("workflow_get", id, {});
    if (iteration < max_iterations) return iteration + 1;
    throw new Refusal(
      "conflict",
      `Workflow ${id} has used all ${max_iterations} of its iterations (max_iterations). Nothing was started. ` +
        "Look at what keeps failing, then start a new workflow.",
    );
  }

  private async act<Name extends Action>(name: Name, id: string, options: Options<Name>): Promise<TrackedWorkflow> {
    const { backend, origin, workflow_id, repo } = await this.mirror.locate(id);
    const workflow = await backend.call<Action>(name, { ...options, workflow_id, repo });
    return this.mirror.recordWorkflow(workflow, origin);
  }
}
