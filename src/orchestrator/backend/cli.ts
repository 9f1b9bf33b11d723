import type { Command } from "../../engine/contract/commands/command.ts";
import { COMMANDS, type CommandName, type InputOf, type OutputOf } from "../../engine/contract/commands/index.ts";
import { errorFrom } from "../../host/failure.ts";
import { type Environment, type RunResult, run } from "../../host/program.ts";
import { formatArguments } from "../../operation/arguments.ts";
import { JSON_ERRORS_FLAG } from "../../operation/cli.ts";
import { CALL_TIMEOUT_MS, type CosawBackend, noAnswer } from "./backend.ts";
import { cosawMcpCommand } from "./locate.ts";

function failureOf(name: CommandName, { code, stderr, timedOut }: RunResult): Error {
  const lastLine = stderr.trim().split("\n").at(-1) ?? "";
  if (!lastLine.startsWith('{"code"')) {
    return noAnswer(name, timedOut ? "it timed out" : `exit ${code} ${lastLine}`.trim());
  }
  return errorFrom(JSON.parse(lastLine));
}

/** One cosaw-mcp process for each call. */
export class CliBackend implements CosawBackend {
  private readonly closing = new AbortController();

  constructor(private readonly env: Environment) {}

  async call<Name extends CommandName>(name: Name, input: InputOf<Name>): Promise<OutputOf<Name>> {
    const command = { name, ...(COMMANDS[name] as Command) };
    const fields: Record<string, unknown> = input;
    // Long text goes through standard input: an argument is limited in size, and anyone can read it in ps.
    const piped = command.cli?.stdin;
    const words = formatArguments(command, piped ? { ...fields, [piped]: "-" } : fields);
    const result = await run([...cosawMcpCommand(this.env), JSON_ERRORS_FLAG, ...words], {
      cwd: "/",
      env: this.env,
      input: piped && String(fields[piped]),
      timeoutMs: CALL_TIMEOUT_MS,
      signal: this.closing.signal,
    });
    if (result.code !== 0) throw failureOf(name, result);
    return JSON.parse(result.stdout) as OutputOf<Name>;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.closing.abort();
  }
}
