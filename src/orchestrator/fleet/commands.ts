import type { Command } from "../../engine/contract/commands/command.ts";
import { COMMANDS, type CommandName, type InputOf } from "../../engine/contract/commands/index.ts";
import { launchOptionsIn } from "../../engine/contract/launch-options.ts";
import { step } from "../../engine/contract/remedies.ts";
import type { Task, Workflow } from "../../engine/contract/shapes.ts";
import { Refusal } from "../../host/refusal.ts";
import type { Mirror } from "../service/mirror.ts";
import { idsInLine, moveInBacklog } from "./backlog.ts";
import type { Connection } from "./connection.ts";
import { Dispatch } from "./dispatch.ts";
import { leftBacklog, withWorkflow } from "./entry.ts";
import { type Entry, phaseIdOf } from "./protocol.ts";
import { relay } from "./relay.ts";
import { checkRepoAllowed, checkRepoUrl } from "./repo-url.ts";
import type { SessionNames } from "./session-names.ts";
import type { Streams } from "./streams.ts";

interface Parts {
  connection: Connection;
  streams: Streams;
  mirror: Mirror;
  names: SessionNames;
  repoAllow: readonly string[];
}

type Input = Record<string, unknown> & { workflow_id?: string; session?: string };

/** What there is to read about a workflow that no worker has begun. */
const NOTHING_YET: Partial<Record<CommandName, unknown>> = {
  workflow_events: [],
  workflow_gates: [],
  bus_read: [],
  workflow_diff: { stat: "", diff: "", truncated: false, command: "", files: [], record: [] },
};

/** The engine's commands, for workflows on the fleet. Some the ledger can serve; the rest go to a worker. */
export class FleetCommands {
  private readonly dispatch: Dispatch;

  constructor(private readonly parts: Parts) {
    this.dispatch = new Dispatch(parts.connection, parts.streams);
  }

  /** Copies an entry into the mirror, and returns its workflow. */
  record({ report }: Entry): Workflow {
    const named = this.parts.names.translate(report, report.tasks);
    this.parts.mirror.record([named], "fleet");
    return named.workflow;
  }

  async call(name: CommandName, input: Input): Promise<unknown> {
    if (name === "workflow_start" || name === "workflow_submit") {
      return this.record(await this.start(input as InputOf<typeof name>));
    }
    const { repo: _repo, workflow_id: id = "", session, ...options } = input;
    if (session !== undefined) return this.aboutSession(name, session, options);
    if (name === "workflow_cancel") return this.record(await this.dispatch.cancel(id));

    const entry = await this.parts.streams.ledger.get(id);
    switch (name) {
      case "workflow_get":
        return this.record(entry);
      case "workflow_feedback":
        return this.record(await this.feedback(entry, input as InputOf<typeof name>));
      case "workflow_run":
        return this.record(await this.steer(name, entry, options));
      case "workflow_pause":
        return this.record(await this.pause(entry));
      case "workflow_move":
        return this.record(await moveInBacklog(this.parts.streams.ledger, entry, Number(options.position)));
      case "workflow_undo":
        throw new Refusal("conflict", `Workflow ${id} ran on the fleet, which has no undo. Nothing was changed.`, [
          "Use git revert in a clone.",
        ]);
      case "workflow_land":
        await this.steer(name, entry);
        return this.record(await this.dispatch.outcome(id, Number(options.timeout ?? Infinity)));
      case "phase_edit":
      case "phase_drop":
        if (entry.stage !== "settled") return this.forward(name, entry, options);
        throw new Refusal("conflict", `Workflow ${id} has ended, so no worker has its plan. Nothing was changed.`, [
          step("To have it planned again,", "workflow_feedback", id),
        ]);
      default:
        return (entry.checkpoint ? undefined : NOTHING_YET[name]) ?? this.forward(name, entry, options);
    }
  }

  private async start(input: InputOf<"workflow_start" | "workflow_submit">): Promise<Entry> {
    const { id = crypto.randomUUID(), repo = "" } = input;
    // The workers have the last word. A list here only brings the refusal forward.
    if (this.parts.repoAllow.length > 0) checkRepoAllowed(repo, this.parts.repoAllow);
    else checkRepoUrl(repo);
    const { ledger } = this.parts.streams;
    if (input.after === id)
      throw new Refusal("invalid", `Workflow ${id} cannot come after itself. Nothing was started.`);
    if (input.after && !(await ledger.find(input.after)))
      throw new Refusal("not_found", `The fleet has no workflow ${input.after} to come after. Nothing was started.`);
    return this.dispatch.start({
      behind: input.queue ? await idsInLine(ledger, repo, input.target) : undefined,
      ...launchOptionsIn(input),
      id,
      repo_url: repo,
      goal:
        "plan" in input
          ? { plan: input.plan }
          : { prompt: input.prompt, file: input.file, issue: input.issue, title: input.title },
      created_at: new Date().toISOString(),
    });
  }

  private async feedback(entry: Entry, input: InputOf<"workflow_feedback">): Promise<Entry> {
    const { id, status, iteration: current } = entry.report.workflow;
    const { text, iteration = current + 1 } = input;
    if (current >= iteration) return entry;
    if (entry.stage === "settled") return this.dispatch.order(entry, { command: "workflow_feedback", text, iteration });
    throw new Refusal(
      "conflict",
      `Workflow ${id} is ${status}, and feedback starts its next iteration. Wait for it to end, or message its agents.`,
    );
  }

  private async pause(entry: Entry): Promise<Entry> {
    const { ledger } = this.parts.streams;
    const { id, status } = entry.report.workflow;
    if (entry.stage === "settled")
      throw new Refusal("conflict", `Workflow ${id} is ${status}, so there is nothing to pause.`);
    const paused = await ledger.update(id, (now = entry) => (now.behind ? withWorkflow(now, { paused: true }) : now));
    if (!paused.behind) await this.forward("workflow_pause", paused, {});
    return ledger.get(id);
  }

  /** Retries or lands: as a new job if it has ended, and otherwise on the worker that has it. */
  private async steer(command: "workflow_run" | "workflow_land", entry: Entry, options: Input = {}): Promise<Entry> {
    const { id, status, phases } = entry.report.workflow;
    if (status === "merged") return entry;
    if (command === "workflow_land" && !phases.some((phase) => phase.status === "merged")) {
      throw new Refusal("conflict", `No phase of ${id} has merged, so there is nothing to land.`);
    }
    if (options.budget !== undefined && entry.stage !== "held")
      throw new Refusal("conflict", `The budget of ${id} can change only while a worker has it. Nothing was changed.`);
    if (entry.stage === "settled") return this.dispatch.order(entry, { command });
    if (entry.behind) {
      return this.parts.streams.ledger.update(id, (now = entry) =>
        now.report.workflow.paused ? withWorkflow(now, { paused: undefined }) : leftBacklog(now),
      );
    }
    if (entry.stage === "held") await this.forward(command, entry, options);
    return this.parts.streams.ledger.get(id);
  }

  private async aboutSession(name: CommandName, session: string, options: Input): Promise<unknown> {
    const task = this.parts.mirror.findTask(session);
    if (!task) throw new Refusal("not_found", `There is no session ${session}.`, [step("To list them,", "task_list")]);
    const entry = await this.parts.streams.ledger.get(task.workflow_id);
    if ((COMMANDS[name] as Command).readOnly) return this.forward(name, entry, options, task);
    if (entry.stage !== "settled") {
      const output = await this.forward(name, entry, options, task);
      this.record(await this.parts.streams.ledger.get(task.workflow_id));
      return output;
    }
    if (name === "task_close") return task;
    if (name === "task_retry" && (task.status === "failed" || task.status === "cancelled")) {
      this.record(await this.dispatch.order(entry, { command: name, phase: phaseIdOf(task) }));
      return task;
    }
    throw new Refusal("conflict", `${session} is ${task.status}, and its workflow has ended. Nothing was changed.`);
  }

  private async forward(command: CommandName, entry: Entry, options: Input, task?: Task): Promise<unknown> {
    const { workflow, tasks } = entry.report;
    const call = { command, workflow_id: workflow.id, phase: task && phaseIdOf(task), options };
    const isRead = (COMMANDS[command] as Command).readOnly === true;
    const output = await relay(this.parts.connection, entry, call, isRead);
    if (!task || Array.isArray(output)) return this.parts.names.translate(output, tasks);
    // A worker that has only just read the checkpoint may have another name for it still.
    return Object.hasOwn(output as object, "session") ? { ...(output as object), session: task.session } : output;
  }
}
