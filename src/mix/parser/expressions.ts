import type { Token } from "../syntax/token.ts";
import { parseSend } from "./bus.ts";
import { parseIf } from "./control.ts";
import { parseFunction } from "./functions.ts";
import type { Parser } from "./parser.ts";
import { parseTemplate } from "./templates.ts";
import { type Expression, PRECEDENCE } from "./tree.ts";

export function literal(at: number, value: null | boolean | number | string): Expression {
  return { kind: "literal", at, value };
}

export function parseExpression(parser: Parser): Expression {
  return parser.nested(() => {
    const test = parseBinary(parser, 0);
    const { at } = parser.peek();
    if (!parser.take("?")) return test;
    const whenTrue = parseExpression(parser);
    parser.expect(":", "in a conditional");
    return { kind: "ternary", at, test, whenTrue, whenFalse: parseExpression(parser) };
  });
}

function parseBinary(parser: Parser, level: number): Expression {
  const operators = PRECEDENCE[level];
  if (!operators) return parsePrefix(parser);
  let left = parseBinary(parser, level + 1);
  for (;;) {
    const operator = operators.find((each) => parser.sees(each));
    // In `send db get a=1 or=2`, the keyword names the next argument.
    if (!operator || (parser.spacesSeparate && parser.sees("=", 1))) return left;
    const { at } = parser.next();
    if (parser.sees("=")) throw parser.error(`Mix has no '${operator}=': write $x = $x ${operator} …`, at);
    left = { kind: "binary", at, operator, left, right: parseBinary(parser, level + 1) };
  }
}

function parsePrefix(parser: Parser): Expression {
  if (!parser.seesAny(["-", "not", "!"])) return parsePostfix(parser);
  const { at, text } = parser.next();
  return { kind: text === "-" ? "negate" : "not", at, operand: parser.nested(() => parsePrefix(parser)) };
}

function parseBracketed(parser: Parser): Expression {
  return parser.withSpacesSeparating(false, () => parseExpression(parser));
}

/** Takes a `(` or `[` that applies to what came before it. */
function takeSuffix(parser: Parser, bracket: string): boolean {
  return (parser.touching || !parser.spacesSeparate) && parser.take(bracket);
}

function parseArguments(parser: Parser): Expression[] {
  const args = parser.separated(")", () => parseBracketed(parser));
  if (parser.sees(",", -2)) throw parser.error("a call's arguments may not end in a comma", parser.peek(-2).at);
  return args;
}

function parseMember(parser: Parser, subject: Expression): Expression {
  const { at, kind, text: name } = parser.peek();
  if (kind !== "word" && kind !== "keyword" && !parser.sees("*")) throw parser.expected("a field's name");
  parser.next();
  if (takeSuffix(parser, "(")) return { kind: "method", at, name, subject, args: parseArguments(parser) };
  return { kind: "access", at, subject, accessor: { kind: "field", name } };
}

function parsePostfix(parser: Parser): Expression {
  let subject = parsePrimary(parser);
  for (;;) {
    const { at } = parser.peek();
    if (parser.take(".")) {
      subject = parseMember(parser, subject);
    } else if (takeSuffix(parser, "[")) {
      subject = { kind: "access", at, subject, accessor: { kind: "index", index: parseBracketed(parser) } };
      parser.expect("]", "after the index");
    } else if (takeSuffix(parser, "(")) {
      subject = { kind: "apply", at, callee: subject, args: parseArguments(parser) };
    } else {
      return subject;
    }
  }
}

function parseKeywordValue(parser: Parser, { at, text }: Token): Expression {
  if (parser.sees("if")) return { kind: "ifValue", at, statement: parseIf(parser) };
  if (parser.sees("function")) return { kind: "lambda", at, definition: parseFunction(parser, "anonymous") };
  if (parser.sees("send")) return parseSend(parser);
  if (parser.take("sh")) return { kind: "capture", at, command: parseExpression(parser) };
  if (parser.take("nil")) return literal(at, null);
  if (parser.take("true") || parser.take("false")) return literal(at, text === "true");
  if (parser.sees("emit")) throw parser.error("'emit' yields no value; use 'send' to get a reply");
  throw parser.error(`expected a value, found the keyword '${text}'; quote it if it is text`);
}

function parseGroup(parser: Parser, { at }: Token): Expression {
  if (parser.take("[")) return { kind: "list", at, items: parser.separated("]", () => parseBracketed(parser)) };
  if (parser.take("{")) {
    const readEntry = (): [string, Expression] => [parser.mapKey(), parseBracketed(parser)];
    return { kind: "map", at, entries: parser.separated("}", readEntry) };
  }
  if (!parser.take("(")) throw parser.expected("a value");
  const inner = parseBracketed(parser);
  if (parser.sees(",")) throw parser.error("parentheses hold one value; to print several, write: print a, b");
  parser.expect(")", "to close the bracket");
  return inner;
}

export function parsePrimary(parser: Parser): Expression {
  const token = parser.peek();
  const { at, text } = token;
  if (token.kind === "keyword") return parseKeywordValue(parser, token);
  if (token.kind === "symbol" || token.kind === "newline" || token.kind === "eof") return parseGroup(parser, token);
  parser.next();
  if (token.kind === "number") return literal(at, token.value);
  if (token.kind === "variable") return { kind: "variable", at, name: text };
  if (token.kind === "template") return parseTemplate(parser.source, at, token.pieces);
  if (token.kind === "command") return { kind: "capture", at, command: literal(at, text) };
  if (token.kind === "word" && takeSuffix(parser, "("))
    return { kind: "call", at, name: text, args: parseArguments(parser) };
  return literal(at, text);
}
