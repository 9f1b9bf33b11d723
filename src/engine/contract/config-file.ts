import { type Static, Type } from "typebox";
import { closed } from "../../operation/closed.ts";
import { agentName } from "./fields.ts";

const Words = Type.Array(Type.String(), { minItems: 1 });

function commands(description: string) {
  const expected = 'an argument array such as ["bun", "test"], or a list of them';
  return Type.Optional(Type.Union([Words, Type.Array(Words, { minItems: 1 })], { description, expected }));
}

function count(description: string, minimum = 1) {
  return Type.Optional(Type.Integer({ description, minimum }));
}

function positive(description: string) {
  return Type.Optional(Type.Number({ description, exclusiveMinimum: 0 }));
}

const PERMISSION_MODES = ["bypassPermissions", "acceptEdits", "dontAsk", "auto", "manual", "default", "plan"] as const;

const AGENT_KINDS = ["claude", "codex", "gemini", "opencode", "acp"] as const;

const Agent = closed({
  kind: Type.Optional(Type.Enum(AGENT_KINDS, { description: "Default claude." })),
  command: Type.Optional({ ...Words, description: "Its program, if that is not Claude Code. acp needs one." }),
  fallback: Type.Optional(agentName("The agent that takes a task over when this one reaches its usage limit.")),
  model: Type.Optional(Type.String({ pattern: "^[^-]", description: "Defaults to the agent's own choice." })),
  permission_mode: Type.Optional(Type.Enum(PERMISSION_MODES, { description: "Default bypassPermissions." })),
  allowed_tools: Type.Optional(
    Type.Array(Type.String(), { description: "Tools that run without asking, such as Bash." }),
  ),
  args: Type.Optional(Type.Array(Type.String(), { description: "More arguments for its program." })),
});

const Timeouts = closed({
  gate: positive("Seconds for one run of a gate. Default 1800."),
  setup: positive("Seconds for setup, and for teardown. Default 900."),
  commit: positive("Seconds for a commit, with its hooks and signing. Default 120."),
  stall: positive("Seconds in which a working agent shows no sign of life. Default 1800."),
  park: positive("Seconds that an agent waits for a person before its process is ended. Default 600."),
  workflow: positive("Seconds for the whole workflow. No limit by default."),
});

function list(description: string, pattern: string, expected: string) {
  return Type.Optional(Type.Array(Type.String({ pattern, expected }), { description }));
}

const SandboxExceptions = closed({
  network: list(
    "More hosts to reach. One with no port is allowed 80 and 443.",
    "^((\\*\\.)?[\\w-][\\w.-]*|\\[[\\da-fA-F:.]+\\])(:\\d{1,5})?$",
    "a host, such as example.com, *.example.com or localhost:5432",
  ),
  read: list("More paths to see. A relative one is in the main checkout.", "^[^\\x00]+$", "a path"),
  write: list("More paths to write. All of a workflow's agents and gates share them.", "^[^\\x00]+$", "a path"),
  env: list("Variables to pass in although they look like credentials.", "^\\w+$", "a variable's name"),
});

export const ConfigFile = closed({
  $schema: Type.Optional(Type.String()),
  gate: commands("Must pass on a merged tree before any branch moves to it. Without it, merges are ungated."),
  task_gate: commands("A quicker check for each task. The full gate then runs once, at landing."),
  gate_retries: count("Reruns of a red gate. A pass on a rerun is reported as flaky. Default 0.", 0),
  landing_gate: Type.Optional(
    Type.Enum(["clean", "warm"], {
      description:
        "With clean, the default, the last gate runs on exactly what lands, in a new checkout with setup run anew. " +
        "With warm it reuses the tasks' gate worktree, and their passes.",
    }),
  ),
  protected: Type.Optional(
    Type.Array(Type.String({ minLength: 1 }), {
      description: "Globs for more files that judge the work, beside the tests, scripts and configs that COSAW finds.",
    }),
  ),
  review: Type.Optional(
    Type.Enum(["auto", "workflow", "phase", "off"], {
      description:
        "What a reviewer reads before it lands. With auto, the default: each workflow that began from a goal, and " +
        "each disputed change to tests.",
    }),
  ),
  setup: commands("Runs in each new worktree."),
  teardown: commands("Runs in each worktree before it is removed."),
  notify: commands("Runs when a workflow needs input and when it ends, with the workflow as JSON on standard input."),
  max_parallel: count("Task agents at once in this repo. Default 4."),
  max_gates: count("Gates at once in this repo. Above 1, waiting tasks are gated side by side. Default 1."),
  max_agents: count("Agents of every role at once on this host, across repos. No limit by default."),
  max_attempts: count("Tries that a task has at the merge queue. Default 3."),
  timeouts: Type.Optional(Timeouts),
  budget_usd: positive("Stop a workflow whose estimated cost passes this."),
  daily_budget_usd: positive("Pause once all of your workflows on this host have cost this much in 24 hours."),
  notify_url: Type.Optional(
    Type.String({
      description: "A webhook that is told when a workflow needs input or ends. Keep it in a config of your own.",
      pattern: "^https?://\\S+$",
      expected: "an http or https URL",
    }),
  ),
  follow_pr: Type.Optional(
    Type.Boolean({ description: "With land: pr, mend red checks, review comments and conflicts until it is merged." }),
  ),
  pr_bots: list("The bots whose comments on a pull request are acted on.", "^\\S+$", "a login, such as reviewer[bot]"),
  land: Type.Optional(
    Type.Enum(["merge", "branch", "pr"], {
      description: "Move the target, stop at the gated branch, or open a pull request.",
    }),
  ),
  squash: Type.Optional(Type.Boolean({ description: "One commit for each phase. Default false." })),
  record: Type.Optional(
    Type.Enum(["commit", "branch"], {
      description: "Commit the record with the work, or keep it on the checkpoint branch.",
    }),
  ),
  knowledge: Type.Optional(
    Type.Boolean({
      description:
        "Index the repo's docs with a local model, and add them and what earlier agents learned to briefs. Default true.",
    }),
  ),
  agent: Type.Optional(Agent),
  agents: Type.Optional(
    Type.Record(
      Type.String(),
      closed({
        ...Agent.properties,
        description: Type.Optional(Type.String({ description: "What the planner should use it for." })),
      }),
      { description: "More agents by name, each as what differs from agent. Each kind is a name too." },
    ),
  ),
  roles: Type.Optional(
    closed({
      planner: Type.Optional(agentName("The agent for main sessions.")),
      reviewer: Type.Optional(agentName("The agent for reviewers.")),
    }),
  ),
  sandbox: Type.Optional(
    Type.Union([Type.Boolean(), SandboxExceptions], {
      description:
        "Confine agents, setup, gates, checks and hooks, on Linux. An object turns it on too. Default false.",
    }),
  ),
});
export type ConfigFile = Static<typeof ConfigFile>;
