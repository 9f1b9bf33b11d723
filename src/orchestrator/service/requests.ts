import { type Static, Type } from "typebox";
import { Caveman } from "../../engine/contract/commands/command.ts";
import {
  Brief,
  goalSources,
  IdempotencyKey,
  identifier,
  PhaseId,
  Purpose,
  revision,
  Slug,
  Title,
  text,
} from "../../engine/contract/fields.ts";
import { LaunchOptions } from "../../engine/contract/launch-options.ts";
import { Plan } from "../../engine/contract/plan.ts";
import { closed } from "../../operation/closed.ts";
import { DEFAULT_MAX_ITERATIONS } from "./mirror.ts";

export const BriefId = identifier("A stored brief's id.");

const Workspace = Type.String({
  description: "A git repo or an empty folder, under an allowed root, by its path on the caller's host.",
  pattern: "^/[^\\x00\\n]*$",
  maxLength: 4096,
  expected: "an absolute path",
});

export const WorkflowRequest = closed({
  workspace: Type.Optional(Workspace),
  repo_url: Type.Optional(
    Type.String({ description: "On a fleet, in place of workspace.", minLength: 1, maxLength: 2048 }),
  ),
  prompt: Type.Optional(text("A goal, for a main session to plan.")),
  brief_id: Type.Optional(identifier("A stored brief, as the prompt.")),
  file: Type.Optional(
    Type.String({
      description: "A Markdown file that holds the goal, by its path within the repo.",
      pattern: "^(?!/|(.*/)?\\.\\.(/|$))[^\\x00\\n]+$",
      maxLength: 4096,
      expected: "a path within the repo",
    }),
  ),
  issue: goalSources.issue,
  title: Title,
  purpose: Type.Optional(Purpose),
  phases: Type.Optional(Plan.properties.phases),
  ...LaunchOptions.properties,
  max_iterations: Type.Optional(
    Type.Integer({
      description: "How many iterations there may be, the first included.",
      default: DEFAULT_MAX_ITERATIONS,
      minimum: 1,
      maximum: 100,
      expected: "a whole number from 1 to 100",
    }),
  ),
  idempotency_key: Type.Optional(IdempotencyKey),
});
export type WorkflowRequest = Static<typeof WorkflowRequest>;

export const TaskRequest = closed({
  workspace: Workspace,
  phase: Type.Optional(PhaseId),
  slug: Type.Optional(Slug),
  brief: Type.Optional(Brief),
  brief_id: Type.Optional(identifier("A stored brief, in place of brief. It may also supply phase and slug.")),
  workflow_id: Type.Optional(identifier("A workflow in the same repo, to add the task to.")),
  branch_base: Type.Optional(revision("Where its branch starts. Defaults to the workflow's merged work.")),
  caveman: Caveman,
  target: LaunchOptions.properties.target,
  title: Title,
});
export type TaskRequest = Static<typeof TaskRequest>;

export const BriefRequest = closed({
  title: Type.Optional(Type.String({ description: "Defaults to the brief's first line.", maxLength: 200 })),
  brief: Brief,
  phase: Type.Optional(identifier("The phase of a task that is launched from it, unless the launch names one.")),
  slug: Type.Optional(identifier("The slug of a task that is launched from it, unless the launch names one.")),
});
export type BriefRequest = Static<typeof BriefRequest>;
