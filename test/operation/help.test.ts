import { expect, test } from "bun:test";
import { join } from "node:path";
import { ROOT } from "../../scripts/compile.ts";
import { PROGRAMS } from "../../scripts/reference/surface.ts";
import { run } from "../../src/host/program.ts";
import { commandOf, parametersOf, parseArguments } from "../../src/operation/arguments.ts";
import { parameterRows } from "../../src/operation/help.ts";
import { meaningWhenOff } from "../../src/operation/switch.ts";
import { validate } from "../../src/operation/validate.ts";
import { compiledBinary } from "../support/binary.ts";
import { scratchFolder } from "../support/scratch.ts";

const home = scratchFolder("home");
const env = { HOME: home, PATH: "/usr/bin:/bin" };
const ORCHESTRATOR = "phase-orchestrator";

async function output(program, ...words) {
  const command =
    program === ORCHESTRATOR
      ? [process.execPath, join(ROOT, `src/bin/${program}.ts`)]
      : [await compiledBinary(program)];
  const { stdout, stderr } = await run([...command, ...words], { cwd: home, env });
  return stdout + stderr;
}

async function listedCommands(program) {
  const [, list] = (await output(program, "--help")).split("Commands:\n");
  return [...list.matchAll(/^ {2}(\S+(?: \S+)?) {2}/gm)].map(([, command]) => command);
}

/** The words after the command in its help's example, as a shell splits them. */
async function exampleWords(program, command) {
  const [, example] = (await output(program, ...command.split(" "), "--help")).split("Example:\n  ");
  expect(example).toStartWith(`${program} ${command}`);
  const { stdout } = await run(["sh", "-c", `printf '%s\\0' ${example.replace(/ < \S+$/m, "")}`], { env });
  return stdout.split("\0").slice(1 + command.split(" ").length, -1);
}

test.each(PROGRAMS)("each command of $name is listed, and its example is valid", async ({ name, commands }) => {
  expect(await listedCommands(name)).toEqual(commands.map(commandOf));
  for (const operation of commands) {
    const words = await exampleWords(name, commandOf(operation));
    validate(operation.input, parseArguments(operation, words), `The example of ${operation.name}`);
  }
});

test("every --no- flag says what turning it off does, and its tool's parameter says what both values do", () => {
  const commands = PROGRAMS.flatMap((program) => program.commands);
  const negated = commands.flatMap(parametersOf).filter(({ flag, schema }) => flag && schema.default === true);
  expect(negated.filter(({ schema }) => !meaningWhenOff(schema.description))).toEqual([]);
  expect(Object.fromEntries(commands.flatMap(parameterRows))).toMatchObject({
    "--no-land": "Stop at ready, with the gated branch, for review.",
    "--no-caveman": "The agent replies in ordinary prose.",
  });
  expect(negated.find(({ flag }) => flag === "land").schema.description).toMatch(
    /^True, the default: land .* False: stop/,
  );
});

test(`each command of ${ORCHESTRATOR} has an example that parses`, async () => {
  const commands = await listedCommands(ORCHESTRATOR);
  expect(commands).toContain("serve");
  for (const command of commands) {
    // Parsing stops at the first fault, so one planted at the end shows that there was none before, and serves nothing.
    const words = [...(await exampleWords(ORCHESTRATOR, command)), "--planted"];
    expect(await output(ORCHESTRATOR, command, ...words)).toBe("Unknown flag --planted.\n");
  }
});

test.each([
  ["cosaw-mcp", "task-lanch", "task-launch"],
  ["cosmix-mcp", "serach", "search"],
  [ORCHESTRATOR, "srve", "serve"],
])("%s %s suggests %s", async (program, typed, meant) => {
  expect(await output(program, typed)).toEndWith(`Did you mean "${meant}"?\n`);
});
