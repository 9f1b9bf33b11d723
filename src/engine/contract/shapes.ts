import { type Static, Type } from "typebox";
import { Evidence } from "./evidence.ts";
import { Need } from "./needs.ts";
import { PHASE_STATUSES, TASK_STATUSES, WORKFLOW_STATUSES } from "./statuses.ts";

const Text = Type.String();
const Count = Type.Integer();
const Time = Type.String({ description: "ISO 8601, UTC" });
const Reason = Type.Optional(Type.String({ description: "Why it has this status, and what to do about it." }));
const Unpriced = Type.Optional(
  Type.Boolean({ description: "An agent that reports no cost has worked on it, so cost_usd is too low." }),
);

export const Phase = Type.Object({
  phase: Text,
  slug: Text,
  after: Type.Array(Text),
  status: Type.Enum(PHASE_STATUSES),
  reason: Reason,
  need: Type.Optional(Need),
  session: Type.Optional(Text),
  checks: Type.Optional(Type.Array(Type.Array(Text))),
  may_change: Type.Optional(Type.Array(Text)),
  agent: Type.Optional(Text),
  model: Type.Optional(Text),
  iteration: Count,
});
export type Phase = Static<typeof Phase>;

export const Workflow = Type.Object({
  id: Text,
  purpose: Text,
  status: Type.Enum(WORKFLOW_STATUSES),
  reason: Reason,
  need: Type.Optional(Need),
  queued: Type.Optional(Type.Boolean({ description: "It is in the backlog, and has not begun." })),
  position: Type.Optional(Type.Integer({ description: "Its place in its target's backlog, from 1." })),
  after: Type.Optional(Type.String({ description: "The workflow that has to land before it begins." })),
  paused: Type.Optional(Type.Boolean()),
  budget_usd: Type.Optional(Type.Number({ description: "The cost at which it pauses." })),
  undoes: Type.Optional(Type.String({ description: "The workflow whose changes it reverts." })),
  undone_by: Type.Optional(Text),
  issue_url: Type.Optional(Text),
  repo: Text,
  target: Text,
  branch: Type.String({ description: "The integration branch." }),
  gated: Type.Boolean({ description: "False when no gate is configured, so that merges are unchecked." }),
  sandboxed: Type.Optional(Type.Boolean({ description: "All of its agents and gates ran in the sandbox." })),
  refused_hosts: Type.Optional(Type.Array(Text, { description: "Those that the sandbox kept it from." })),
  iteration: Count,
  main_session: Type.Optional(Text),
  landed: Type.Optional(
    Type.Object(
      {
        from: Text,
        to: Text,
        own: Type.Optional(
          Type.Object(
            { from: Text, to: Text },
            { description: "Its part of that, if other workflows landed with it." },
          ),
        ),
      },
      { description: "The target's commits before and after." },
    ),
  ),
  evidence: Type.Optional(Evidence),
  pr_url: Type.Optional(Text),
  pr: Type.Optional(
    Type.Object(
      {
        url: Text,
        state: Type.Enum(["open", "merged", "closed"]),
        checks: Type.Enum(["none", "pending", "passing", "failing"]),
        round: Type.Integer({ description: "How many rounds of fixes have begun." }),
      },
      { description: "Its pull request, if that is followed." },
    ),
  ),
  plan_file: Type.Optional(Text),
  host: Type.Optional(Text),
  cost_usd: Type.Number(),
  unpriced: Unpriced,
  created_at: Time,
  updated_at: Time,
  ended_at: Type.Optional(Time),
  phases: Type.Array(Phase),
});
export type Workflow = Static<typeof Workflow>;

export const Task = Type.Object({
  session: Text,
  role: Type.Enum(["task", "main", "reviewer"]),
  parked: Type.Optional(Type.Boolean({ description: "It has no process while it waits. A message resumes it." })),
  agent: Type.Optional(Type.String({ description: "The name of the agent that has it." })),
  unpriced: Unpriced,
  workflow_id: Text,
  phase: Text,
  slug: Text,
  status: Type.Enum(TASK_STATUSES),
  reason: Reason,
  need: Type.Optional(Need),
  alive: Type.Boolean(),
  pid: Type.Optional(Count),
  auto_merge: Type.Optional(Type.Boolean({ description: "False if, once complete, it waits for task-merge." })),
  branch: Text,
  worktree: Text,
  attempts: Type.Integer({ description: "Which try at passing the merge queue this is, from 1." }),
  cost_usd: Type.Number(),
  started_at: Time,
  delivered_at: Type.Optional(Time),
  ended_at: Type.Optional(Time),
});
export type Task = Static<typeof Task>;

export const TaskWithScreen = Type.Object({ ...Task.properties, screen: Text });
export type TaskWithScreen = Static<typeof TaskWithScreen>;

export const TaskWithMessage = Type.Object({
  ...Task.properties,
  message: Type.Object(
    { id: Text, status: Type.Enum(["queued", "received"]) },
    { description: "This message: received once it is in the agent's conversation. delivered_at is the brief's." },
  ),
});
export type TaskWithMessage = Static<typeof TaskWithMessage>;

export const TaskBrief = Type.Object({
  session: Text,
  brief: Text,
  receipt: Type.Optional(Type.Object({ delivery: Text, at: Time })),
  knowledge: Type.Optional(Type.String({ description: "The knowledge that was added to the brief." })),
  report: Type.Optional(Text),
});
export type TaskBrief = Static<typeof TaskBrief>;

export const Message = Type.Object({
  id: Text,
  at: Time,
  from: Text,
  sent_by: Type.Optional(Type.String({ description: "Who sent it, if they gave another name as from." })),
  to: Text,
  kind: Type.Enum(["message", "status", "complete", "failed", "blocked", "handoff", "instruction"]),
  text: Text,
  output: Type.Optional(Type.String({ description: "A command's output, which the committed record omits." })),
});
export type Message = Static<typeof Message>;

export const WorkflowEvent = Type.Object({
  at: Time,
  type: Type.String({ description: "Such as task_status, workflow_status, delivery, gate or feedback." }),
  session: Type.Optional(Text),
  status: Type.Optional(Text),
  detail: Type.Optional(Text),
});
export type WorkflowEvent = Static<typeof WorkflowEvent>;

export const GateRun = Type.Object({
  at: Time,
  subject: Type.String({
    description:
      "A session's name, batch, base or landing. After a comma: whom it is for, what was run, or what it waits for.",
  }),
  result: Type.Enum(["passed", "flaky", "cached", "failed", "running"], { description: "running only if asked for." }),
  seconds: Type.Number(),
  output: Type.String({ description: "The tail of what it printed and, for a red run, its failures." }),
  log: Type.Optional(Type.String({ description: "For a red run: the name of its full log." })),
  iteration: Type.Optional(Count),
});
export type GateRun = Static<typeof GateRun>;

export const Thresholds = Type.Object({ soft: Type.Array(Count), compact: Count, migrate: Count });
export type Thresholds = Static<typeof Thresholds>;

export const ContextStatus = Type.Object({
  session: Text,
  tokens: Count,
  window: Count,
  level: Type.Enum(["ok", "soft", "compact", "migrate"]),
  source: Type.Enum(["statusline", "transcript", "screen", "none"]),
  thresholds: Type.Object(Thresholds.properties, { description: "As scaled to this session's window." }),
  compactions: Count,
  migrations: Count,
  cost_usd: Type.Number(),
});
export type ContextStatus = Static<typeof ContextStatus>;

export const ContextPoint = Type.Object({
  at: Time,
  tokens: Count,
  delta: Count,
  mark: Type.Optional(Type.Enum(["compaction", "migration"])),
});
export type ContextPoint = Static<typeof ContextPoint>;

/** What the engine sends up to the orchestrator. Its tasks include the main session. */
export const WorkflowReport = Type.Object({ workflow: Workflow, tasks: Type.Array(Task) });
export type WorkflowReport = Static<typeof WorkflowReport>;
