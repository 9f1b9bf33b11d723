import { Type } from "typebox";
import { EXAMPLE_SESSION, inRepo, ofSession } from "../../engine/contract/commands/command.ts";
import { COMMANDS } from "../../engine/contract/commands/index.ts";
import { text } from "../../engine/contract/fields.ts";
import { Workflow } from "../../engine/contract/shapes.ts";
import { shellSurface } from "../../engine/contract/surfaces.ts";
import type { Caller } from "../../engine/index.ts";
import { runInteractively } from "../../host/program.ts";
import { closed } from "../../operation/closed.ts";
import { FailedWith } from "../../operation/failed-with.ts";
import { type Operation, operationsOn } from "../../operation/operation.ts";
import { onByDefault } from "../../operation/switch.ts";
import { CONTROL_OPERATIONS } from "../control-operations.ts";
import { completion, diff, logs, report, status } from "../people/commands.ts";

const define = operationsOn<Caller>();
const Nothing = Type.Undefined();
const Words = Type.Array(Type.String());

function flag(description: string) {
  return Type.Optional(Type.Boolean({ description }));
}

const engine = () => import("../../engine/index.ts");

async function repoOf(caller: Caller, folder: string | undefined) {
  return (await engine()).locateRepo(caller, folder);
}

const run = define({
  name: "run",
  description:
    "Turn a goal or a plan into merged, checked work. It waits, shows progress on a terminal, and prints the workflow. " +
    "It exits 0 only on merged, or on ready where that is the end asked for. Ctrl-C detaches.",
  input: closed({
    ...COMMANDS.workflow_start.input.properties,
    prompt: Type.Optional(text("The goal, which a main session splits into phases.")),
    plan: Type.Optional(Type.String({ description: "A YAML or JSON file of phases, to run with no main session." })),
    gate: onByDefault({
      on: "in a repo with no config, propose a gate, and with no terminal use it if it passes.",
      off: "in a repo with no config, run ungated instead of with a proposed gate. A configured gate still applies.",
    }),
    detach: flag("Return once it has started."),
  }),
  output: Workflow,
  cli: { positionals: ["prompt"], stdin: "prompt", example: '"add rate limiting and document it"' },
  run: async (input, caller) => (await import("./run.ts")).runGoal(input, caller),
});

const init = define({
  name: "init",
  description:
    "Set a repo up for COSAW. It trusts the repo in Claude Code, registers the cosaw MCP server, proposes setup and " +
    "a gate, and has your own Claude sessions there report their context.",
  input: closed({
    local: flag("For you alone: edit no tracked file."),
    undo: flag("Remove what init added."),
    ...inRepo,
  }),
  output: Type.Object({
    repo: Type.String(),
    trusted: Type.Boolean(),
    gate: Type.Array(Words),
    setup: Type.Array(Words),
    sandbox: Type.Boolean(),
    files: Words,
    next: Type.String(),
  }),
  cli: { example: "--local" },
  async run({ local = false, undo, repo }, caller) {
    const { init, undoInit } = await engine();
    return undo ? undoInit(await repoOf(caller, repo)) : init(await repoOf(caller, repo), local);
  },
});

const doctor = define({
  name: "doctor",
  description: "Check that this host and repo can run agents. Each problem comes with its remedy.",
  input: closed(inRepo),
  output: Type.Object({
    ok: Type.Boolean(),
    checks: Type.Array(
      Type.Object({
        name: Type.String(),
        status: Type.String(),
        detail: Type.String(),
        remedy: Type.Optional(Type.String()),
      }),
    ),
  }),
  cli: { example: "" },
  async run({ repo }, { env }) {
    const checks = await (await engine()).diagnose(repo, env);
    const problems = checks
      .filter(({ status }) => status === "problem")
      .map(({ name, detail, remedy }) => `${name}: ${detail} ${remedy}`);
    if (problems.length > 0) throw new FailedWith({ ok: false, checks }, problems.join("\n"));
    return { ok: true, checks };
  },
});

const demo = define({
  name: "demo",
  description:
    "Watch a whole run, with no Claude account. It uses a sample repo, the real Claude Code and a scripted model, in a throwaway home.",
  input: closed({}),
  output: Workflow,
  cli: { example: "" },
  run: async () => (await import("../demo/demo.ts")).runDemo(),
});

const attach = define({
  name: "attach",
  description: "Open an agent's terminal. Leave it again with Ctrl-B, then D.",
  input: closed(ofSession),
  output: Type.Union([Type.Object({ command: Words }), Nothing]),
  cli: { positionals: ["session"], example: EXAMPLE_SESSION },
  async run({ session, repo }, caller) {
    const { attachCommand, findByPrefix } = await engine();
    const { name, store } = await findByPrefix(caller, session, ["session"]);
    const { command, env } = await attachCommand(caller, { session: name, repo: repo ?? store.repo.root });
    // Off a terminal there is nothing to attach, so it gives the command instead.
    if (!process.stdin.isTTY) return { command };
    await runInteractively(command, env);
    return undefined;
  },
});

const gc = define({
  name: "gc",
  description:
    "Remove what ended workflows left behind. Unmerged work, records and other hosts' things are never removed.",
  input: closed(inRepo),
  output: Type.Object({
    worktrees: Words,
    branches: Words,
    processes: Type.Array(Type.Integer()),
    kept: Words,
  }),
  cli: { example: "" },
  run: async ({ repo }, caller) => (await engine()).collectGarbage(caller, await repoOf(caller, repo)),
});

function server(mode: "mcp" | "agent", description: string): Operation<Caller> {
  const run = async (): Promise<undefined> => void (await (await import("../serve.ts")).serve(mode));
  return define({ name: mode, description, input: closed({}), output: Nothing, cli: { example: "" }, run });
}

const complete = define({
  name: "complete",
  description: "List what the last word of a command line could become, for the completion scripts.",
  input: closed({ words: Type.Optional(Type.Array(Type.String(), { description: "The words so far." })) }),
  output: Type.String(),
  cli: { positionals: ["words"], example: "-- diff add-" },
  run: async ({ words = [] }, caller): Promise<string> =>
    (await (await import("../people/completion.ts")).complete(caller, CLI_COMMANDS, words)).join("\n"),
});

const FOR_PEOPLE = [run, status, report, diff, logs, attach, init, doctor, demo, gc, completion];

export const PROGRAM = {
  program: "cosaw-mcp",
  description: "hand Claude Code a goal, and get back merged, checked work.",
  surface: shellSurface(process.env),
  forPeople: FOR_PEOPLE,
};

export const CLI_COMMANDS: Operation<Caller>[] = [
  ...FOR_PEOPLE,
  ...CONTROL_OPERATIONS,
  server("mcp", "Serve the main session's tools over MCP, on stdio."),
  server("agent", "Serve a task agent's report tools over MCP, on stdio."),
  complete,
];
