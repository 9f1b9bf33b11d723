import type { Static, TObject, TSchema } from "typebox";
import { validate } from "./validate.ts";

/** What a transport lends to one call. */
export interface Call {
  /** Aborted when the caller gives up. */
  signal: AbortSignal;
  progress(message: string, done?: number, total?: number): void;
  /** For a caller who does not see standard error: the message goes with the result. */
  warn?(message: string): void;
  /** The name that an MCP client gave itself. */
  client?: string;
}

export interface CommandLine<Field extends string = string> {
  /** Defaults to the operation's name with dashes. May be two words. */
  command?: string;
  /** The fields given by position, in order. Every other field is a `--flag`. */
  positionals?: readonly Field[];
  /** Flags whose name is not their field's. */
  flags?: Partial<Record<Field, string>>;
  /** The field for which `-` means standard input. */
  stdin?: Field;
  /** The arguments of one realistic call, for `--help`. */
  example: string;
}

/** One definition, served as an MCP tool, a subcommand or a route. */
export interface Operation<Context, Input extends TObject = TObject, Output extends TSchema = TSchema> {
  /** In snake_case. */
  name: string;
  /** Written for a model. The first sentence also stands alone in the list of commands. */
  description: string;
  input: Input;
  output: Output;
  readOnly?: boolean;
  cli?: CommandLine;
  run(input: Static<Input>, context: Context, call: Call): Static<Output> | Promise<Static<Output>>;
}

/** Fixes the context's type, and leaves each operation's input and output to be inferred from its schemas. */
export function operationsOn<Context>() {
  return <Input extends TObject, Output extends TSchema>(
    operation: Operation<Context, Input, Output> & { cli?: CommandLine<keyof Static<Input> & string> },
  ): Operation<Context> => operation as unknown as Operation<Context>;
}

/** A call that nobody watches or cancels. */
export const UNATTENDED: Call = { signal: new AbortController().signal, progress: () => {} };

export async function invoke<Context>(
  operation: Operation<Context>,
  input: unknown,
  context: Context,
  call: Call = UNATTENDED,
): Promise<unknown> {
  return operation.run(validate(operation.input, input), context, call);
}
