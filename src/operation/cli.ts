import type { Surface } from "../host/advice.ts";
import { describeFailure } from "../host/failure.ts";
import { errnoOf, Refusal } from "../host/refusal.ts";
import { VERSION } from "../host/version.ts";
import { commandOf, parseArguments } from "./arguments.ts";
import { FailedWith } from "./failed-with.ts";
import { commandHelp, programHelp } from "./help.ts";
import { type Call, invoke, type Operation, UNATTENDED } from "./operation.ts";
import { didYouMean } from "./suggest.ts";
import { quote } from "./validate.ts";

export interface CliOptions<Context> {
  program: string;
  description: string;
  /** Those with a `cli` entry become commands. One that returns nothing prints nothing; a string prints as it is. */
  operations: readonly Operation<Context>[];
  /** The operations that help lists first, under a heading of their own. */
  forPeople?: readonly Operation<Context>[];
  context: Context;
  /** Words the advice of a refusal. */
  surface?: Surface;
}

/** Before the command, this makes a failure one line of JSON, a `Failure`, for a calling program. */
export const JSON_ERRORS_FLAG = "--json-errors";

const MAX_STDIN_BYTES = 8 * 1024 * 1024;

async function readStandardInput(): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of Bun.stdin.stream()) {
    size += chunk.length;
    if (size > MAX_STDIN_BYTES) throw new Refusal("invalid", "Standard input is over 8 MiB. Nothing was changed.");
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

/** Returns whether anybody still reads. */
export async function print(output: unknown): Promise<boolean> {
  if (output === undefined) return true;
  const text = typeof output === "string" ? output : JSON.stringify(output, null, 2);
  const ended = text === "" || text.endsWith("\n") ? text : `${text}\n`;
  // Awaited, because exiting would cut short what a slow pipe has not yet taken.
  const { promise, resolve } = Promise.withResolvers<unknown>();
  process.stdout.once("error", resolve).write(ended, resolve);
  const error = await promise;
  if (!error) process.stdout.off("error", resolve);
  // A reader such as `head` may leave before the end.
  if (error && errnoOf(error) !== "EPIPE") throw error;
  return !error;
}

const ON_TERMINAL: Call = {
  ...UNATTENDED,
  progress(message, done, total) {
    const counted = total ? `${message} (${done}/${total})` : message;
    if (process.stderr.isTTY) process.stderr.write(`${counted}\n`);
  },
};

async function dispatch<Context>(options: CliOptions<Context>, words: readonly string[]): Promise<unknown> {
  const { program, description, context } = options;
  const commands = new Map(options.operations.filter(({ cli }) => cli).map((each) => [commandOf(each), each]));
  const [first = "--help", ...afterFirst] = words;
  if (first === "--version") return `${program} ${VERSION}`;
  if (first === "help" && afterFirst.length > 0) return dispatch(options, [...afterFirst, "--help"]);
  if (["help", "--help", "-h"].includes(first))
    return programHelp(program, description, [...commands.values()], options.forPeople);

  const twoWords = commands.get(`${first} ${afterFirst[0]}`);
  const operation = twoWords ?? commands.get(first);
  if (!operation && first.startsWith("--")) {
    throw new Refusal("invalid", `Flags go after the command, as in: ${program} <command> ${first.split("=")[0]}`);
  }
  if (!operation) {
    const hint = didYouMean(first, [...commands.keys()]) || ` List the commands with: ${program} --help`;
    throw new Refusal("invalid", `There is no command ${quote(first)}.${hint}`);
  }
  const rest = twoWords ? afterFirst.slice(1) : afterFirst;
  const beforeLiterals = rest.includes("--") ? rest.slice(0, rest.indexOf("--")) : rest;
  if (beforeLiterals.includes("--help") || rest[0] === "-h") return commandHelp(program, operation);

  const input = parseArguments(operation, rest);
  const stdinField = operation.cli?.stdin;
  if (stdinField && input[stdinField] === "-") input[stdinField] = await readStandardInput();
  return invoke(operation, input, context, ON_TERMINAL);
}

/** Runs one command and returns its exit code: JSON on stdout, or plain text on stderr and 1. */
export async function runCli<Context>(options: CliOptions<Context>, words: readonly string[]): Promise<number> {
  const jsonErrors = words[0] === JSON_ERRORS_FLAG;
  try {
    await print(await dispatch(options, jsonErrors ? words.slice(1) : words));
    return 0;
  } catch (error) {
    if (error instanceof FailedWith) await print(error.output).catch(() => {});
    const failure = describeFailure(error, options.surface);
    process.stderr.write(`${jsonErrors ? JSON.stringify(failure) : failure.message}\n`);
    return 1;
  }
}
