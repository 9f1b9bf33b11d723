import { ConfigFile } from "../../src/engine/contract/config-file.ts";
import { commandOf } from "../../src/operation/arguments.ts";
import { exampleOf, parameterRows, summaryOf, usageOf } from "../../src/operation/help.ts";
import type { JsonSchema } from "../../src/operation/json-schema.ts";
import type { Operation } from "../../src/operation/operation.ts";
import { block, code, GENERATED, linkTo, paragraphs, prose, table } from "./markdown.ts";
import { fieldTable, shapeSections, typeOf } from "./shapes.ts";
import { PROGRAMS, type Program, TOOL_SERVERS, type ToolServer } from "./surface.ts";

const CLI_CONVENTIONS = `- A result is JSON on standard output. Progress goes to standard error, and only on a terminal.
- A failure is plain text on standard error, with exit code 1. With \`--json-errors\` before the command, it is one line of \`{code, message}\`.
- Text is literal, even if it begins with a dash. After \`--\`, no word is a flag.
- Every command has \`--help\`. In the results below, \`?\` marks a key that may be absent.

The MCP tools are in [Tools](tools.md), and \`phase-orchestrator\` is in [REST](rest.md).`;

const TOOL_CONVENTIONS = `Each server speaks MCP on standard input and output. A result comes as text and, unless it is plain text, as \`structuredContent\` too; a list is \`{items}\` there. A failure sets \`isError\`. Below, \`?\` marks what is optional.`;

function commandSection(program: string, operation: Operation<never>): string {
  const rows = parameterRows(operation).map(([label, meaning]) => [code(label), prose(meaning)]);
  const result = typeOf(operation.output as JsonSchema);
  return paragraphs(
    `### ${commandOf(operation)}`,
    block("text", usageOf(program, operation)),
    prose(operation.description),
    table(["Argument", "Meaning"], rows),
    result === "nothing" ? "" : `Prints: ${result}`,
    block("sh", exampleOf(program, operation)),
  );
}

function programSection({ name, commands }: Program): string {
  const index = commands.map((operation) => [linkTo(commandOf(operation)), prose(summaryOf(operation))]);
  return paragraphs(
    `## ${name}`,
    table(["Command", "Does"], index),
    ...commands.map((operation) => commandSection(name, operation)),
  );
}

function toolSection(name: string, { description, input, output, readOnly }: Operation<never>): string {
  return paragraphs(
    `### ${name}`,
    prose(description) + (readOnly ? " It changes nothing." : ""),
    fieldTable("Argument", input as JsonSchema),
    `Returns: ${typeOf(output as JsonSchema)}`,
  );
}

function serverSection({ command, audience, toolPrefix, operations }: ToolServer): string {
  const index = operations.map((operation) => [linkTo(toolPrefix + operation.name), prose(summaryOf(operation))]);
  return paragraphs(
    `## ${command}`,
    audience,
    table(["Tool", "Does"], index),
    ...operations.map((operation) => toolSection(toolPrefix + operation.name, operation)),
  );
}

function configSchema(): string {
  const schema = {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: ".cosaw/config.json",
    ...ConfigFile,
  };
  // `expected` is our own keyword, and an editor in strict mode would stumble on it.
  return JSON.stringify(schema, (key, value) => (key === "expected" ? undefined : value), 2);
}

/** The text of each generated file, by its path in the project. */
export function generatedFiles(): Record<string, string> {
  const programs = PROGRAMS.map(programSection);
  const cli = paragraphs("# Commands", GENERATED, CLI_CONVENTIONS, ...programs, "## Results", ...shapeSections());
  const tools = paragraphs("# Tools", GENERATED, TOOL_CONVENTIONS, ...TOOL_SERVERS.map(serverSection));
  return {
    "docs/cli.md": `${cli}\n`,
    "docs/tools.md": `${tools}\n`,
    "docs/config.schema.json": `${configSchema()}\n`,
  };
}
