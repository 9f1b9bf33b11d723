import { Type } from "typebox";
import { closed } from "../../../operation/closed.ts";
import { Diff, diffOptions } from "../diff.ts";
import { Budget, goalSources, identifier, Purpose, Title, text } from "../fields.ts";
import { LaunchOptions } from "../launch-options.ts";
import { GateRun, Workflow, WorkflowEvent, WorkflowReport } from "../shapes.ts";
import { command, EXAMPLE_ID, inRepo, lastFew, ofWorkflow, Trust, withTimeout } from "./command.ts";

/** An empty workflow has nothing to begin. */
const { queue, after, ...ofAnyWorkflow } = LaunchOptions.properties;

const creation = {
  ...ofAnyWorkflow,
  id: Type.Optional(identifier("An id of your choosing. If it exists, that workflow is returned, so a retry is safe.")),
  ...inRepo,
};

const launch = { ...creation, queue, after, trust: Trust };

const byId = { positionals: ["workflow_id"], example: EXAMPLE_ID } as const;

export const WORKFLOW_COMMANDS = {
  workflow_create: command({
    description:
      "Create an empty workflow. The repo's config and the target branch are frozen into it. Add phases next.",
    input: closed({ purpose: Purpose, ...creation }),
    output: Workflow,
    cli: { positionals: ["purpose"], stdin: "purpose", example: '"Add rate limiting"' },
  }),
  workflow_start: command({
    description: "Start a main session that plans a goal and runs it. Returns at once.",
    input: closed({
      prompt: Type.Optional(text("The goal.")),
      ...goalSources,
      title: Title,
      plan_only: Type.Optional(Type.Boolean({ description: "Write an editable plan file, and launch no task." })),
      ...launch,
    }),
    output: Workflow,
    cli: { positionals: ["prompt"], stdin: "prompt", example: '"add rate limiting and document it"' },
  }),
  workflow_submit: command({
    description: "Create a workflow from a whole plan, and run it. Returns at once.",
    input: closed({
      plan: Type.String({
        description:
          "YAML or JSON text: {purpose, phases: [{phase, slug, brief, after?, checks?, may_change?, agent?, model?}]}.",
      }),
      ...launch,
    }),
    output: Workflow,
    cli: { positionals: ["plan"], stdin: "plan", example: "- < plan.yaml" },
  }),
  workflow_list: command({
    description: "List the repo's workflows, newest first. It includes records that were committed on other hosts.",
    input: closed({
      all: Type.Optional(Type.Boolean({ description: "Every repo that this user has run in." })),
      ...inRepo,
    }),
    output: Type.Array(Workflow),
    readOnly: true,
    cli: { example: "" },
  }),
  workflow_changes: command({
    description:
      "List workflows with their tasks, across all of this user's repos. It is for programs that mirror them.",
    input: closed({
      since: Type.Optional(Type.String({ description: "Only those active now, or changed since this ISO 8601 time." })),
      ...inRepo,
    }),
    output: Type.Array(WorkflowReport),
    readOnly: true,
    cli: { example: "--since 2027-01-01T00:00:00Z" },
  }),
  workflow_get: command({
    description: "Show a workflow and its phases. If it is stuck, `reason` says why and what to do.",
    input: closed(ofWorkflow),
    output: Workflow,
    readOnly: true,
    cli: byId,
  }),
  workflow_run: command({
    description:
      "Hand a workflow's phases to the supervisor. It launches each when its dependencies have merged, gates and merges " +
      "the results, and lands them on the target. Returns at once; do not poll. On a failed or cancelled workflow it " +
      "reads the config again and retries what did not merge. It continues a paused one, and begins a queued one now.",
    input: closed({ budget: Type.Optional(Budget), ...ofWorkflow }),
    output: Workflow,
    cli: byId,
  }),
  workflow_pause: command({
    description: "Let nothing new start in a workflow, and park its agents as their turns end. Their work is saved.",
    input: closed(ofWorkflow),
    output: Workflow,
    cli: byId,
  }),
  workflow_move: command({
    description: "Give a queued workflow another place in its target's backlog.",
    input: closed({
      position: Type.Integer({ minimum: 1, description: "Its new place. 1 is next, and any past the end is last." }),
      ...ofWorkflow,
    }),
    output: Workflow,
    cli: { positionals: ["workflow_id", "position"], example: `${EXAMPLE_ID} 1` },
  }),
  workflow_undo: command({
    description:
      "Revert what a landed workflow changed, as a new commit that passes the same gate. If later work is in the way, " +
      "nothing changes. Waits for the outcome, and returns the workflow that undoes it.",
    input: closed({ ...withTimeout, ...ofWorkflow }),
    output: Workflow,
    cli: byId,
  }),
  workflow_wait: command({
    description: "Wait until a workflow ends or needs input.",
    input: closed({ ...withTimeout, ...ofWorkflow }),
    output: Workflow,
    readOnly: true,
    cli: byId,
  }),
  workflow_diff: command({
    description: "Show what a workflow's merged phases change, without the record.",
    input: closed({
      ...diffOptions,
      iteration: Type.Optional(Type.Integer({ minimum: 1, description: "Only what this iteration changed." })),
      ...ofWorkflow,
    }),
    output: Diff,
    readOnly: true,
    cli: byId,
  }),
  workflow_events: command({
    description: "Read a workflow's event log, oldest first.",
    input: closed({ ...lastFew("events", 200), ...ofWorkflow }),
    output: Type.Array(WorkflowEvent),
    readOnly: true,
    cli: byId,
  }),
  workflow_gates: command({
    description:
      "Read a workflow's gate runs, each with the tail of its output. With no limit, earlier red runs come too.",
    input: closed({
      ...lastFew("runs", 20),
      running: Type.Optional(Type.Boolean({ description: "End with the run that is under way, if there is one." })),
      ...ofWorkflow,
    }),
    output: Type.Array(GateRun),
    readOnly: true,
    cli: byId,
  }),
  workflow_gate_log: command({
    description: "Read all that a red gate run printed.",
    input: closed({ log: identifier("The run's log, as the list of gate runs names it."), ...ofWorkflow }),
    output: Type.Object({
      text: Type.String(),
      truncated: Type.Boolean({ description: "A model gets only its end." }),
    }),
    readOnly: true,
    cli: { positionals: ["workflow_id", "log"], example: `${EXAMPLE_ID} red-1798761600000` },
  }),
  workflow_dismiss: command({
    description: "Take a failed workflow off the list of what needs you. Nothing else about it changes.",
    input: closed(ofWorkflow),
    output: Workflow,
    cli: byId,
  }),
  workflow_land: command({
    description:
      "Land a workflow's merged phases on its target. If the target has moved, they are merged and gated again first. " +
      "Waits for the outcome: merged, or another status with the reason.",
    input: closed({ ...withTimeout, ...ofWorkflow }),
    output: Workflow,
    cli: byId,
  }),
  workflow_cancel: command({
    description: "Stop a workflow's agents. Their work is saved on their branches, and the target is untouched.",
    input: closed(ofWorkflow),
    output: Workflow,
    cli: byId,
  }),
  workflow_feedback: command({
    description:
      "Relaunch an ended workflow as its next iteration. A main session plans phases that address the feedback, " +
      "on the same branch and pull request.",
    input: closed({
      text: text("Review comments, or the output of a failed build or health check."),
      iteration: Type.Optional(
        Type.Integer({
          minimum: 2,
          description: "The iteration to start. If it has started, nothing is done.",
        }),
      ),
      ...ofWorkflow,
    }),
    output: Workflow,
    cli: {
      positionals: ["workflow_id", "text"],
      stdin: "text",
      example: `${EXAMPLE_ID} "/health returns 500"`,
    },
  }),
  workflow_checkpoint: command({
    description: "Commit the record and all unfinished work to branches that can be pushed. Agents keep working.",
    input: closed(ofWorkflow),
    output: Type.Object({ ...Workflow.properties, branches: Type.Array(Type.String()), push: Type.String() }),
    cli: byId,
  }),
  workflow_resume: command({
    description: "Continue a workflow here, from its checkpoint or its committed record. No merged phase is redone.",
    input: closed({ trust: Trust, ...ofWorkflow }),
    output: Workflow,
    cli: byId,
  }),
  workflow_report: command({
    description: "Send a workflow's state to the orchestrator now. The supervisor also does so after each change.",
    input: closed(ofWorkflow),
    output: Type.Object({
      reported: Type.Boolean(),
      url: Type.Optional(Type.String()),
      reason: Type.Optional(Type.String()),
    }),
    cli: byId,
  }),
};
