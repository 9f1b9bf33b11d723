import Type from "typebox";
import { closed } from "../../operation/closed.ts";
import { FailedWith } from "../../operation/failed-with.ts";
import { type Operation, operationsOn } from "../../operation/operation.ts";
import type { CosmixContext } from "../context.ts";
import { MixResult, Timeout } from "./schema.ts";

const operation = operationsOn<CosmixContext>();

const mix = operation({
  name: "mix",
  description: "Run a Mix script. Its output and its exit code become this command's.",
  input: closed({
    file: Type.String({ description: "The script, or - to read it from standard input." }),
    args: Type.Optional(
      Type.Array(Type.String(), {
        description: "The script's $1, $2, …. Put -- before any that look like flags.",
      }),
    ),
    timeout: Timeout,
    json: Type.Optional(
      Type.Boolean({
        description: "Capture the output, and print what mix_execute returns, with the engine that ran.",
      }),
    ),
  }),
  output: Type.Union([MixResult, Type.Undefined()]),
  cli: { positionals: ["file", "args"], example: "report.mix monday" },
  async run({ file, args = [], timeout, json = false }, context, { signal }) {
    const { readScript } = await import("./script-file.ts");
    const { executeScript } = await import("./execute.ts");
    const script = await readScript(file);
    const execution = { script, name: file, args, timeout, attached: !json, signal };
    const { result, whyStopped } = await executeScript(execution, context);
    if (whyStopped) throw new FailedWith(json ? result : undefined, whyStopped);
    process.exitCode = result.exit_code;
    return json ? result : undefined;
  },
});

export const mixCommands: Operation<CosmixContext>[] = [mix];
