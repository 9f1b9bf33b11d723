import { Type } from "typebox";
import { EXAMPLE_SESSION, inRepo } from "../../engine/contract/commands/command.ts";
import { identifier } from "../../engine/contract/fields.ts";
import type { Caller } from "../../engine/index.ts";
import { closed } from "../../operation/closed.ts";
import { operationsOn } from "../../operation/operation.ts";

/** Commands that print text for people. What they do loads on first use, since help needs none of it. */

const define = operationsOn<Caller>();
const Text = Type.Union([Type.String(), Type.Undefined()]);
const load = () => import("./show.ts");

function flag(description: string) {
  return Type.Optional(Type.Boolean({ description }));
}

function prefix(what: string) {
  return identifier(`${what}, or enough of its start to tell it from the others.`, 160);
}

const everyRepo = { repo: Type.Optional({ ...inRepo.repo, description: "Only this repo. By default, all of yours." }) };

export const status = define({
  name: "status",
  description:
    "Show what needs you, what is under way and what has ended, in every repo. Each need comes with its next command.",
  input: closed({
    watch: flag("Keep it live. Select an agent to see its screen, answer it or attach."),
    short: flag("One line, for a prompt or a status bar."),
    ...everyRepo,
  }),
  output: Text,
  cli: { example: "--watch" },
  run: async (input, caller) => (await load()).showStatus(input, caller),
});

export const report = define({
  name: "report",
  description: "Tell a workflow's story in Markdown. With no id, it tells of all that ended in the last day.",
  input: closed({ workflow_id: Type.Optional(prefix("A workflow's id")), ...everyRepo }),
  output: Text,
  cli: { positionals: ["workflow_id"], example: "add-rate" },
  run: async (input, caller) => (await load()).showReport(input, caller),
});

export const diff = define({
  name: "diff",
  description: "Page through a workflow's or a task's changes, as git diff shows them.",
  input: closed({
    name: prefix("A workflow's id or a session's name"),
    iteration: Type.Optional(
      Type.Integer({ minimum: 1, description: "Only what this iteration of a workflow changed." }),
    ),
    ...everyRepo,
  }),
  output: Text,
  cli: { positionals: ["name"], example: "add-rate" },
  run: async (input, caller) => (await load()).showDiff(input, caller),
});

export const logs = define({
  name: "logs",
  description: "Page through what an agent was told, said and did.",
  input: closed({
    session: prefix("A session's name"),
    follow: flag("Print each step as it comes, until the session closes."),
    ...everyRepo,
  }),
  output: Text,
  cli: { positionals: ["session"], example: `${EXAMPLE_SESSION} --follow` },
  run: async (input, caller) => (await load()).showLogs(input, caller),
});

export const completion = define({
  name: "completion",
  description: "Print the script that has your shell complete commands, flags, ids and sessions.",
  input: closed({ shell: Type.Enum(["bash", "zsh", "fish"], { description: "bash, zsh or fish." }) }),
  output: Text,
  cli: { positionals: ["shell"], example: "bash" },
  run: async ({ shell }) => (await import("./completion.ts")).COMPLETION_SCRIPTS[shell],
});
