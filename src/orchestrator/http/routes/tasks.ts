import { Type } from "typebox";
import { forNeed, lastFew, once } from "../../../engine/contract/commands/command.ts";
import { COMMANDS } from "../../../engine/contract/commands/index.ts";
import { Diff, diffOptions } from "../../../engine/contract/diff.ts";
import { identifier, SessionName } from "../../../engine/contract/fields.ts";
import { ContextPoint, ContextStatus, Task, TaskBrief, TaskWithScreen } from "../../../engine/contract/shapes.ts";
import { TASK_STATUSES } from "../../../engine/contract/statuses.ts";
import { closed } from "../../../operation/closed.ts";
import { POINTS_KEPT } from "../../database/metrics.ts";
import { cursorOf } from "../../database/page.ts";
import { TaskRequest } from "../../service/requests.ts";
import { VERDICT_SECONDS } from "../../service/workflows.ts";
import { MetricPoint } from "../../shapes.ts";
import { route } from "../route.ts";
import { paged, untilVerdict } from "./fields.ts";

const bySession = { session: SessionName };

const { limit, before, after } = COMMANDS.task_transcript.input.properties;

export const TASK_ROUTES = [
  route({
    name: "task_launch",
    method: "POST",
    path: "/api/tasks",
    status: 201,
    description:
      "Launch one task agent. Give a workspace, a phase, a slug, and a brief or a brief_id. It answers once the " +
      "brief has reached the agent. The task then stays complete until it is merged.",
    input: TaskRequest,
    output: Task,
    normalise: (input) => (typeof input.phase === "number" ? { ...input, phase: String(input.phase) } : input),
    run: (request, { launcher }) => launcher.task(request),
  }),
  route({
    name: "task_list",
    method: "GET",
    path: "/api/tasks",
    description: "List the tasks and main sessions of every repo, newest first.",
    input: closed({
      workflow_id: Type.Optional(identifier("Only this workflow's.")),
      status: Type.Optional(Type.Enum(TASK_STATUSES)),
      ...paged,
    }),
    output: Type.Array(Task),
    cursorOf: ({ started_at, session }) => cursorOf(started_at, session),
    run: (query, { mirror }) => mirror.tasks(query),
  }),
  route({
    name: "task_get",
    method: "GET",
    path: "/api/tasks/:session",
    description: "Show a task, or a main session.",
    input: closed(bySession),
    output: Task,
    run: ({ session }, { tasks }) => tasks.get(session),
  }),
  route({
    name: "task_close",
    method: "DELETE",
    path: "/api/tasks/:session",
    description: COMMANDS.task_close.description,
    input: closed({ ...bySession, force: COMMANDS.task_close.input.properties.force }),
    output: Task,
    run: ({ session, force }, { tasks }) => tasks.act("task_close", session, { force }),
  }),
  route({
    name: "task_screen",
    method: "GET",
    path: "/api/tasks/:session/screen",
    description: COMMANDS.task_status.description,
    input: closed({ ...bySession, colour: COMMANDS.task_status.input.properties.colour }),
    output: TaskWithScreen,
    run: ({ session, colour }, { tasks }) => tasks.screen(session, colour),
  }),
  route({
    name: "task_diff",
    method: "GET",
    path: "/api/tasks/:session/diff",
    description: COMMANDS.task_diff.description,
    input: closed({ ...bySession, ...diffOptions }),
    output: Diff,
    run: ({ session, ...options }, { tasks }) => tasks.read("task_diff", session, options),
  }),
  route({
    name: "task_transcript",
    method: "GET",
    path: "/api/tasks/:session/transcript",
    description: COMMANDS.task_transcript.description,
    input: closed({ ...bySession, limit, before, after }),
    output: COMMANDS.task_transcript.output,
    run: ({ session, ...options }, { tasks }) => tasks.read("task_transcript", session, options),
  }),
  route({
    name: "task_brief",
    method: "GET",
    path: "/api/tasks/:session/brief",
    description: COMMANDS.task_brief.description,
    input: closed(bySession),
    output: TaskBrief,
    run: ({ session }, { tasks }) => tasks.read("task_brief", session, {}),
  }),
  route({
    name: "task_context",
    method: "GET",
    path: "/api/tasks/:session/context",
    description: "Show a session's context size against its thresholds, and how it has grown.",
    input: closed({ ...bySession, ...lastFew("readings", 300) }),
    output: Type.Object({ ...ContextStatus.properties, history: Type.Array(ContextPoint) }),
    run: async ({ session, limit }, { tasks }) => ({
      ...(await tasks.read("context_status", session, {})),
      history: await tasks.read("context_history", session, { limit }),
    }),
  }),
  route({
    name: "task_metrics",
    method: "GET",
    path: "/api/tasks/:session/metrics",
    description: `Show the last ${POINTS_KEPT} points of a session's CPU, memory and I/O, oldest first.`,
    input: closed(bySession),
    output: Type.Array(MetricPoint),
    async run({ session }, { mirror, monitor }) {
      await mirror.locateTask(session);
      return monitor.history(session);
    },
  }),
  route({
    name: "task_send",
    method: "POST",
    path: "/api/tasks/:session/messages",
    status: 202,
    description: COMMANDS.task_send.description,
    input: closed({
      ...bySession,
      text: COMMANDS.task_send.input.properties.text,
      wait: COMMANDS.task_send.input.properties.wait,
      timeout: COMMANDS.task_send.input.properties.timeout,
      ...forNeed,
      ...once,
    }),
    output: COMMANDS.task_send.output,
    run: ({ session, ...options }, { tasks }) => tasks.act("task_send", session, options),
  }),
  route({
    name: "task_keys",
    method: "POST",
    path: "/api/tasks/:session/keys",
    description: COMMANDS.task_keys.description,
    input: closed({ ...bySession, keys: COMMANDS.task_keys.input.properties.keys, ...forNeed }),
    output: Task,
    run: ({ session, ...options }, { tasks }) => tasks.act("task_keys", session, options),
  }),
  route({
    name: "task_merge",
    method: "POST",
    path: "/api/tasks/:session/merge",
    description: COMMANDS.task_merge.description,
    input: closed({ ...bySession, ...untilVerdict }),
    output: Task,
    run: ({ session, timeout = VERDICT_SECONDS }, { tasks }) => tasks.act("task_merge", session, { timeout }),
  }),
  route({
    name: "task_retry",
    method: "POST",
    path: "/api/tasks/:session/retry",
    status: 202,
    description: COMMANDS.task_retry.description,
    input: closed(bySession),
    output: Task,
    run: ({ session }, { tasks }) => tasks.act("task_retry", session, {}),
  }),
];
