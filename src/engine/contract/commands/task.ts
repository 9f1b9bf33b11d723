import { Type } from "typebox";
import { closed } from "../../../operation/closed.ts";
import { Diff, diffOptions } from "../diff.ts";
import { Brief, PhaseId, revision, Slug, Title, text } from "../fields.ts";
import { LaunchOptions } from "../launch-options.ts";
import { Task, TaskBrief, TaskWithMessage, TaskWithScreen } from "../shapes.ts";
import { TranscriptStep } from "../transcript.ts";
import {
  Caveman,
  command,
  EXAMPLE_SESSION,
  forNeed,
  lastFew,
  ofSession,
  ofWorkflow,
  once,
  Trust,
  withTimeout,
} from "./command.ts";

const bySession = { positionals: ["session"], example: EXAMPLE_SESSION } as const;

const Key = Type.String({
  pattern: "^([!-~]|Enter|Escape|Tab|BTab|Space|BSpace|Up|Down|Left|Right|Home|End|PageUp|PageDown|C-[a-z])$",
  expected: "one character, or a key such as Enter, Escape, Up, Down, Tab, Space or C-c",
});

export const TASK_COMMANDS = {
  task_launch: command({
    description:
      "Launch one task agent now, in a new worktree and tmux session. Returns once the brief has provably reached it, " +
      "or when it needs input. It then stays complete until you merge it. To have phases launched, merged and landed " +
      "for you, add them and run the workflow instead.",
    input: closed({
      phase: PhaseId,
      slug: Slug,
      brief: Brief,
      branch_base: Type.Optional(revision("Where its branch starts. Defaults to the workflow's merged work.")),
      caveman: Caveman,
      target: LaunchOptions.properties.target,
      title: Title,
      trust: Trust,
      ...ofWorkflow,
    }),
    output: Task,
    cli: {
      positionals: ["repo", "phase", "slug", "brief", "branch_base", "caveman"],
      flags: { workflow_id: "workflow" },
      stdin: "brief",
      example: '. 1 limiter "Add a token-bucket limiter in src/limit.ts, with tests"',
    },
  }),
  task_list: command({
    description: "List the repo's tasks, or one workflow's.",
    input: closed(ofWorkflow),
    output: Type.Array(Task),
    readOnly: true,
    cli: { positionals: ["workflow_id"], example: "" },
  }),
  task_status: command({
    description: "Show a session's state and its screen, without attaching. For a closed one, its last screen.",
    input: closed({
      colour: Type.Optional(Type.Boolean({ description: "Keep the screen's ANSI colours." })),
      ...ofSession,
    }),
    output: TaskWithScreen,
    readOnly: true,
    cli: bySession,
  }),
  task_brief: command({
    description: "Show a session's brief, its delivery receipt and its report.",
    input: closed(ofSession),
    output: TaskBrief,
    readOnly: true,
    cli: bySession,
  }),
  task_transcript: command({
    description:
      "Show what an agent was told, said and did, oldest first. Messages that it has yet to receive come last.",
    input: closed({
      ...lastFew("steps", 1000),
      before: Type.Optional(Type.Integer({ minimum: 1, description: "Only steps with a lower number." })),
      after: Type.Optional(Type.Integer({ minimum: 0, description: "Only steps with a higher number." })),
      ...ofSession,
    }),
    output: Type.Array(TranscriptStep),
    readOnly: true,
    cli: bySession,
  }),
  task_wait: command({
    description: "Wait until a task is complete, idle, in need of input, or ended. Use it instead of polling.",
    input: closed({ ...withTimeout, ...ofSession }),
    output: Task,
    readOnly: true,
    cli: bySession,
  }),
  task_send: command({
    description:
      "Send an agent a message, such as the answer to its question. It arrives after the agent's next tool call, " +
      "or at once if the agent is idle. It is never typed into a dialog. The result says whether it is queued or received.",
    input: closed({
      text: text("The message."),
      wait: Type.Optional(
        Type.Boolean({
          description: "Return only once the agent has received it. Fails if the task ends or needs input first.",
        }),
      ),
      ...forNeed,
      ...once,
      ...withTimeout,
      ...ofSession,
    }),
    output: TaskWithMessage,
    cli: {
      positionals: ["session", "text"],
      stdin: "text",
      example: `${EXAMPLE_SESSION} "Use 100 requests a minute"`,
    },
  }),
  task_keys: command({
    description: "Press keys in an agent's terminal, to answer a dialog. Read its screen first.",
    input: closed({
      keys: Type.Array(Key, { minItems: 1, maxItems: 200, description: "Such as Down, Enter, Escape or 2." }),
      ...forNeed,
      ...ofSession,
    }),
    output: Task,
    cli: { positionals: ["session", "keys"], example: `${EXAMPLE_SESSION} Down Enter` },
  }),
  task_diff: command({
    description: "Show what a task has changed so far, uncommitted work included.",
    input: closed({ ...diffOptions, ...ofSession }),
    output: Diff,
    readOnly: true,
    cli: bySession,
  }),
  task_merge: command({
    description:
      "Put a finished task through the merge queue, into its workflow's branch. Waits for the verdict: merged, or " +
      "running again because a conflict or a red gate went back to its agent. Land the workflow to move the target.",
    input: closed({ ...withTimeout, ...ofSession }),
    output: Task,
    cli: bySession,
  }),
  task_retry: command({
    description:
      "Retry a task that failed, was cancelled or needs input. It keeps its work, reads the config again and has its " +
      "attempts back. Phases that were skipped for it then run.",
    input: closed(ofSession),
    output: Task,
    cli: bySession,
  }),
  task_close: command({
    description: "Close a session and remove its worktree. Its work, committed or not, is kept on its branch.",
    input: closed({
      force: Type.Optional(Type.Boolean({ description: "Close it even while it works." })),
      ...ofSession,
    }),
    output: Task,
    cli: bySession,
  }),
};
