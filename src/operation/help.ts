import { commandOf, type Parameter, parametersOf, type Signature } from "./arguments.ts";
import { meaningWhenOff } from "./switch.ts";

const WIDTH = 100;

function labelOf({ field, flag, schema }: Parameter): string {
  if (!flag) return `<${field}${schema.type === "array" ? "..." : ""}>`;
  if (schema.type === "boolean") return schema.default === true ? `--no-${flag}` : `--${flag}`;
  const list = schema.items?.type === "array" ? "json" : "a,b";
  return `--${flag} <${schema.enum?.join("|") ?? (schema.type === "array" ? list : field)}>`;
}

export function usageOf(program: string, operation: Signature): string {
  const labels = parametersOf(operation).map((parameter) =>
    parameter.required ? labelOf(parameter) : `[${labelOf(parameter)}]`,
  );
  return [program, commandOf(operation), ...labels].join(" ");
}

export function exampleOf(program: string, operation: Signature): string {
  return `${program} ${commandOf(operation)} ${operation.cli?.example ?? ""}`.trimEnd();
}

export function summaryOf(operation: Signature): string {
  return operation.description.split(/(?<=\.)\s/)[0] ?? "";
}

function meaningOf({ flag, schema }: Parameter): string {
  const { description = "" } = schema;
  const isNegated = flag !== undefined && schema.default === true;
  return isNegated ? (meaningWhenOff(description) ?? `Turns ${flag} off.`) : description;
}

/** Each parameter as it is typed, with what it means. */
export function parameterRows(operation: Signature): [string, string][] {
  return parametersOf(operation).map((parameter) => {
    const stdin = operation.cli?.stdin === parameter.field ? " Give - to read standard input." : "";
    return [labelOf(parameter), meaningOf(parameter) + stdin];
  });
}

function columns(rows: [string, string][]): string {
  const indent = Math.max(...rows.map(([label]) => label.length)) + 4;
  const lines = rows.map(([label, text]) => {
    const wrapped = Bun.wrapAnsi(text, WIDTH - indent).replaceAll("\n", `\n${" ".repeat(indent)}`);
    return `  ${label}`.padEnd(indent) + wrapped;
  });
  return lines.join("\n");
}

export function commandHelp(program: string, operation: Signature): string {
  const rows = parameterRows(operation);
  const sections = [
    `Usage: ${usageOf(program, operation)}`,
    Bun.wrapAnsi(operation.description, WIDTH),
    ...(rows.length > 0 ? [columns(rows)] : []),
    `Example:\n  ${exampleOf(program, operation)}`,
  ];
  return sections.join("\n\n");
}

export function programHelp(
  program: string,
  description: string,
  operations: readonly Signature[],
  forPeople: readonly Signature[] = [],
): string {
  const list = (some: readonly Signature[]): string => columns(some.map((each) => [commandOf(each), summaryOf(each)]));
  const others = list(operations.filter((operation) => !forPeople.includes(operation)));
  return [
    `${program}: ${description}`,
    ...(forPeople.length > 0
      ? [`Commands:\n${list(forPeople)}`, `For scripts and programs:\n${others}`]
      : [`Commands:\n${others}`]),
    `For a command's arguments and an example: ${program} <command> --help`,
  ].join("\n\n");
}
