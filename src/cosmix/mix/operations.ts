import Type from "typebox";
import { closed } from "../../operation/closed.ts";
import { FailedWith } from "../../operation/failed-with.ts";
import { type Operation, operationsOn } from "../../operation/operation.ts";
import type { CosmixContext } from "../context.ts";
import { causeFirst } from "./cause-first.ts";
import { MixResult, Timeout } from "./schema.ts";

const operation = operationsOn<CosmixContext>();

const mixExecute = operation({
  name: "mix_execute",
  description: [
    "Run a Mix script on this node, and return what it printed.",
    "Mix in brief: `$x = [1, 2]`; `print a, b`; `..` joins text; `if c then … else … end`; `for $x in $list … end`;",
    '`fn f($a) = $a * 2`; `try … catch $msg … end`; `run("cmd")` gives a shell command\'s output;',
    "`send service verb key=value` calls the Bus and sets $result and $rc. A bare word is a string, and `--` starts a comment.",
    "Each call starts afresh. A script may be 256 KiB long and print 1 MiB.",
  ].join(" "),
  input: closed({
    script: Type.String({ description: "The script's text." }),
    cwd: Type.Optional(Type.String({ description: "The folder to run it in. Defaults to the server's own." })),
    timeout: Timeout,
  }),
  output: MixResult,
  async run(input, context, { signal }) {
    const { executeScript } = await import("./execute.ts");
    const execution = { ...input, name: "-", args: [], attached: false, signal };
    const { result, whyStopped } = await executeScript(execution, context);
    if (result.exit_code === 0) return result;
    const summary = whyStopped ?? `The script failed with exit code ${result.exit_code}.`;
    throw new FailedWith(result, `${summary} Engine: ${result.engine}.\n${causeFirst(result)}`);
  },
});

export const mixOperations: Operation<CosmixContext>[] = [mixExecute];
