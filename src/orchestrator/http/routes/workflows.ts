import { Type } from "typebox";
import { lastFew } from "../../../engine/contract/commands/command.ts";
import { COMMANDS } from "../../../engine/contract/commands/index.ts";
import { Diff, diffOptions } from "../../../engine/contract/diff.ts";
import { IdempotencyKey, WorkflowId } from "../../../engine/contract/fields.ts";
import { normalisePlan } from "../../../engine/contract/plan.ts";
import { GateRun, Message, WorkflowEvent, WorkflowReport } from "../../../engine/contract/shapes.ts";
import { WORKFLOW_STATUSES } from "../../../engine/contract/statuses.ts";
import { closed } from "../../../operation/closed.ts";
import { cursorOf } from "../../database/page.ts";
import { WorkflowRequest } from "../../service/requests.ts";
import { TrackedWorkflow } from "../../shapes.ts";
import { route } from "../route.ts";
import { paged, untilVerdict } from "./fields.ts";

const byId = { id: WorkflowId };

const { phase, brief, after, checks, may_change, agent, model } = COMMANDS.phase_edit.input.properties;

export const WORKFLOW_ROUTES = [
  route({
    name: "workflow_start",
    method: "POST",
    path: "/api/workflows",
    status: 202,
    description:
      "Start a workflow. Give a workspace, and a prompt, a file or an issue for a main session to plan, or a purpose and phases.",
    input: WorkflowRequest,
    output: TrackedWorkflow,
    normalise: normalisePlan,
    run: (request, { launcher }) => launcher.workflow(request),
  }),
  route({
    name: "workflow_list",
    method: "GET",
    path: "/api/workflows",
    description: "List the workflows of every repo, newest first, however they were started.",
    input: closed({
      status: Type.Optional(Type.Enum(WORKFLOW_STATUSES)),
      repo: Type.Optional(Type.String({ description: "Only this repo's, by its path or URL." })),
      search: Type.Optional(
        Type.String({ description: "Words to find in its id, purpose, repo, target or phases' slugs." }),
      ),
      ...paged,
    }),
    output: Type.Array(TrackedWorkflow),
    cursorOf: ({ created_at, id }) => cursorOf(created_at, id),
    run: (query, { mirror }) => mirror.workflows(query),
  }),
  route({
    name: "workflow_get",
    method: "GET",
    path: "/api/workflows/:id",
    description: COMMANDS.workflow_get.description,
    input: closed(byId),
    output: TrackedWorkflow,
    run: ({ id }, { workflows }) => workflows.get(id),
  }),
  route({
    name: "workflow_feedback",
    method: "POST",
    path: "/api/workflows/:id/feedback",
    status: 202,
    description: `${COMMANDS.workflow_feedback.description} Past max_iterations, the answer is 409.`,
    input: closed({
      ...byId,
      feedback: COMMANDS.workflow_feedback.input.properties.text,
      idempotency_key: Type.Optional(IdempotencyKey),
    }),
    output: TrackedWorkflow,
    run: ({ id, feedback, idempotency_key }, { workflows }) => workflows.feedback(id, feedback, idempotency_key),
  }),
  route({
    name: "workflow_cancel",
    method: "POST",
    path: "/api/workflows/:id/cancel",
    description: COMMANDS.workflow_cancel.description,
    input: closed(byId),
    output: TrackedWorkflow,
    run: ({ id }, { workflows }) => workflows.cancel(id),
  }),
  route({
    name: "workflow_land",
    method: "POST",
    path: "/api/workflows/:id/land",
    description: COMMANDS.workflow_land.description,
    input: closed({ ...byId, ...untilVerdict }),
    output: TrackedWorkflow,
    run: ({ id, timeout }, { workflows }) => workflows.land(id, timeout),
  }),
  route({
    name: "workflow_retry",
    method: "POST",
    path: "/api/workflows/:id/retry",
    status: 202,
    description:
      "Run again whatever did not merge in a failed or cancelled workflow. The config is read again. It also continues a paused one, and begins a queued one now.",
    input: closed({ ...byId, budget: COMMANDS.workflow_run.input.properties.budget }),
    output: TrackedWorkflow,
    run: ({ id, budget }, { workflows }) => workflows.retry(id, budget),
  }),
  route({
    name: "workflow_pause",
    method: "POST",
    path: "/api/workflows/:id/pause",
    description: COMMANDS.workflow_pause.description,
    input: closed(byId),
    output: TrackedWorkflow,
    run: ({ id }, { workflows }) => workflows.pause(id),
  }),
  route({
    name: "workflow_move",
    method: "POST",
    path: "/api/workflows/:id/move",
    description: COMMANDS.workflow_move.description,
    input: closed({ ...byId, position: COMMANDS.workflow_move.input.properties.position }),
    output: TrackedWorkflow,
    run: ({ id, position }, { workflows }) => workflows.move(id, position),
  }),
  route({
    name: "workflow_undo",
    method: "POST",
    path: "/api/workflows/:id/undo",
    description: COMMANDS.workflow_undo.description,
    input: closed({ ...byId, ...untilVerdict }),
    output: TrackedWorkflow,
    run: ({ id, timeout }, { workflows }) => workflows.undo(id, timeout),
  }),
  route({
    name: "workflow_resume",
    method: "POST",
    path: "/api/workflows/:id/resume",
    status: 202,
    description: "Take over a workflow that another host or user ran in this repo. No merged phase is redone.",
    input: closed(byId),
    output: TrackedWorkflow,
    run: ({ id }, { workflows }) => workflows.resume(id),
  }),
  route({
    name: "phase_edit",
    method: "POST",
    path: "/api/workflows/:id/phases/:phase/edit",
    description: COMMANDS.phase_edit.description,
    input: closed({ ...byId, phase, brief, after, checks, may_change, agent, model }),
    output: TrackedWorkflow,
    run: ({ id, ...edit }, { workflows }) => workflows.changePlan("phase_edit", id, edit),
  }),
  route({
    name: "phase_drop",
    method: "POST",
    path: "/api/workflows/:id/phases/:phase/drop",
    description: COMMANDS.phase_drop.description,
    input: closed({ ...byId, phase, reason: COMMANDS.phase_drop.input.properties.reason }),
    output: TrackedWorkflow,
    run: ({ id, ...drop }, { workflows }) => workflows.changePlan("phase_drop", id, drop),
  }),
  route({
    name: "workflow_report",
    method: "POST",
    path: "/api/workflows/:id/report",
    openTo: "engine",
    description: "Take a workflow's state from the engine. With no body, the orchestrator asks the engine for it.",
    input: Type.Object({ ...byId, ...Type.Partial(WorkflowReport).properties }),
    output: TrackedWorkflow,
    run: ({ id, workflow, tasks = [] }, { workflows }) => workflows.report(id, workflow && { workflow, tasks }),
  }),
  route({
    name: "workflow_diff",
    method: "GET",
    path: "/api/workflows/:id/diff",
    description: COMMANDS.workflow_diff.description,
    input: closed({ ...byId, ...diffOptions, iteration: COMMANDS.workflow_diff.input.properties.iteration }),
    output: Diff,
    run: ({ id, ...options }, { workflows }) => workflows.read("workflow_diff", id, options),
  }),
  route({
    name: "workflow_log",
    method: "GET",
    path: "/api/workflows/:id/log",
    description: COMMANDS.workflow_events.description,
    input: closed({ ...byId, ...lastFew("events", 200) }),
    output: Type.Array(WorkflowEvent),
    run: ({ id, limit }, { workflows }) => workflows.read("workflow_events", id, { limit }),
  }),
  route({
    name: "workflow_gates",
    method: "GET",
    path: "/api/workflows/:id/gates",
    description: COMMANDS.workflow_gates.description,
    input: closed({ ...byId, ...lastFew("runs", 20), running: COMMANDS.workflow_gates.input.properties.running }),
    output: Type.Array(GateRun),
    run: ({ id, ...options }, { workflows }) => workflows.read("workflow_gates", id, options),
  }),
  route({
    name: "workflow_gate_log",
    method: "GET",
    path: "/api/workflows/:id/gates/:log",
    description: COMMANDS.workflow_gate_log.description,
    input: closed({ ...byId, log: COMMANDS.workflow_gate_log.input.properties.log }),
    output: COMMANDS.workflow_gate_log.output,
    run: ({ id, log }, { workflows }) => workflows.read("workflow_gate_log", id, { log }),
  }),
  route({
    name: "workflow_dismiss",
    method: "POST",
    path: "/api/workflows/:id/dismiss",
    description: COMMANDS.workflow_dismiss.description,
    input: closed(byId),
    output: TrackedWorkflow,
    run: ({ id }, { workflows }) => workflows.dismiss(id),
  }),
  route({
    name: "workflow_messages",
    method: "GET",
    path: "/api/workflows/:id/messages",
    description: COMMANDS.bus_read.description,
    input: closed({ ...byId, ...lastFew("messages", 100) }),
    output: Type.Array(Message),
    run: ({ id, limit }, { workflows }) => workflows.read("bus_read", id, { limit }),
  }),
];
