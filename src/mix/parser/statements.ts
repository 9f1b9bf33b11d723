import { leftOut, whyLeftOut } from "../left-out.ts";
import type { Source } from "../syntax/source.ts";
import type { Token } from "../syntax/token.ts";
import { parseAddress, parseEmit } from "./bus.ts";
import { parseFor, parseIf, parseJump, parseSelect, parseTry, parseWhile } from "./control.ts";
import { literal, parseExpression, parsePrimary } from "./expressions.ts";
import { parseFunction } from "./functions.ts";
import { Parser } from "./parser.ts";
import type { Accessor, Block, Expression, Program, Statement, StatementOf } from "./tree.ts";

/** After a statement's first word, these show that the word is a value or a call, and no shell command. */
const AFTER_WORD_VALUE = ["(", "[", ".", "..", "+", "??", "?", "==", "!=", "eq", "ne", "and", "or"];

function parsePrint(parser: Parser): Statement {
  const { at, text } = parser.next();
  const values: Expression[] = [];
  const emptyBrackets = parser.sees(")", 1) && parser.take("(") && parser.take(")");
  if (!emptyBrackets && !parser.atStatementEnd) {
    do values.push(parseExpression(parser));
    while (parser.take(","));
  }
  return { kind: "print", at, stream: text === "print" ? "stdout" : "stderr", values };
}

/** Each variable keeps the last literal before it, which is all that splitting needs. */
function parseParse(parser: Parser): Statement {
  const { at } = parser.next();
  const subject = parseExpression(parser);
  parser.expect("with", "after the value to parse");
  const slots: StatementOf<"parse">["slots"] = [];
  let after: Expression | undefined;
  while (!parser.atStatementEnd) {
    const { kind, at, end } = parser.peek();
    if (kind === "variable") {
      slots.push({ name: parser.next().text, after });
      after = undefined;
    } else if (kind === "word" || kind === "keyword") {
      after = literal(parser.next().at, parser.source.text.slice(at, end));
    } else if (kind === "string" || kind === "template") {
      after = parsePrimary(parser);
    } else {
      throw parser.expected("a $variable, a word or a quoted string in the template");
    }
  }
  return { kind: "parse", at, subject, slots };
}

function parseExport(parser: Parser): Statement {
  const { at } = parser.next();
  const name = parser.word("a name without '$' after 'export'");
  parser.expect("=", "after the name");
  return { kind: "export", at, name, value: parseExpression(parser) };
}

function parseAlias(parser: Parser): Statement {
  const { at } = parser.next();
  if (parser.atStatementEnd) return { kind: "alias", at };
  const name = parser.peek().kind === "word" ? literal(at, parser.next().text) : parsePrimary(parser);
  return { kind: "alias", at, name, value: parser.take("=") ? parseExpression(parser) : undefined };
}

function parseKeywordStatement(parser: Parser, { at, text }: Token): Statement | undefined {
  if (text === "on") throw parser.unsupported(leftOut("an 'on' handler"));
  if (parser.sees("function") && !parser.sees("(", 1)) {
    const name = parser.peek(1).text;
    return { kind: "function", at, name, definition: parseFunction(parser, "named") };
  }
  if (parser.take("return")) {
    return { kind: "return", at, value: parser.atStatementEnd ? undefined : parseExpression(parser) };
  }
  if (parser.take("die")) return { kind: "die", at, value: parseExpression(parser) };
  if (parser.take("sh")) return { kind: "shell", at, command: parseExpression(parser) };
  switch (text) {
    case "print":
    case "eprint":
      return parsePrint(parser);
    case "if":
      return parseIf(parser);
    case "select":
      return parseSelect(parser);
    case "for":
      return parseFor(parser);
    case "while":
    case "loop":
      return parseWhile(parser);
    case "break":
    case "continue":
      return parseJump(parser);
    case "try":
      return parseTry(parser);
    case "parse":
      return parseParse(parser);
    case "export":
      return parseExport(parser);
    case "alias":
      return parseAlias(parser);
    case "include":
    case "source":
      return { kind: "load", at: parser.next().at, loader: text, path: parseExpression(parser) };
    case "emit":
      return parseEmit(parser);
    case "address":
      return parseAddress(parser);
    default:
      return undefined;
  }
}

function parseAssignment(parser: Parser, at: number, target: Expression): Statement {
  const path: Accessor[] = [];
  let root = target;
  for (; root.kind === "access"; root = root.subject) path.push(root.accessor);
  if (root.kind !== "variable") throw parser.error("only a $variable, or a part of one, can be assigned", at);
  return { kind: "assign", at, name: root.name, path: path.reverse(), value: parseExpression(parser) };
}

/** A statement that begins with a bare word and does not call it: the word alone, or a shell line. */
function parseBareWord(parser: Parser): Statement {
  const { at, text: word } = parser.next();
  if (parser.atStatementEnd) return { kind: "word", at, word };
  if (parser.sees("=")) throw parser.error(`a variable's name begins with '$': write $${word}`, at);
  if (word === "do") throw parser.error("Mix has no 'do': a loop's body follows its header directly", at);
  const shellLine = `${leftOut("running a bare shell line")}, or write sh "${word} …"`;
  throw parser.unsupported(`unexpected word '${word}': ${whyLeftOut(word) ?? shellLine}`, at);
}

function parseSimple(parser: Parser): Statement {
  const first = parser.peek();
  if (first.kind === "keyword") {
    const statement = parseKeywordStatement(parser, first);
    if (statement) return statement;
  }
  if (first.kind === "word" && !AFTER_WORD_VALUE.some((text) => parser.sees(text, 1))) return parseBareWord(parser);
  if (parser.seesAny(["/", "."])) throw parser.unsupported(`${leftOut("running a bare shell line")}, or write sh "…"`);
  const value = parseExpression(parser);
  return parser.take("=") ? parseAssignment(parser, first.at, value) : { kind: "expression", at: first.at, value };
}

function parseChain(parser: Parser): Statement {
  let left = parseSimple(parser);
  while (parser.seesAny(["&&", "||"])) {
    const { at, text } = parser.next();
    parser.skipNewlines();
    const right = parseSimple(parser);
    if ([left, right].some(({ kind }) => kind === "assign" || kind === "export")) {
      throw parser.error(`an assignment cannot be chained with '${text}'; for values, use 'and' and 'or'`, at);
    }
    left = { kind: "chain", at, operator: text === "&&" ? "&&" : "||", left, right };
  }
  if (parser.sees("|")) throw parser.unsupported(leftOut("the '|' pipe"));
  return left;
}

/** Statements up to a closing keyword, which is left for the caller. */
export function parseBlock(parser: Parser): Block {
  const body: Block = [];
  const readStatement = (): Statement => parser.withSpacesSeparating(false, () => parseChain(parser));
  const closed = (): boolean => parser.atBlockEnd || parser.atLegacyCloser;
  for (parser.skipSeparators(); !closed(); parser.skipSeparators()) {
    body.push(parser.nested(readStatement));
    if (parser.atSeparator || closed()) continue;
    const lineDropped = parser.source.text.slice(parser.peek(-1).end, parser.peek().at).includes("\n");
    throw parser.expected(lineDropped ? "';', since newlines are dropped inside brackets" : "the end of the statement");
  }
  return body;
}

export function parseProgram(source: Source): Program {
  const parser = new Parser(source);
  const body = parseBlock(parser);
  if (parser.peek().kind !== "eof") throw parser.error(`'${parser.peek().text}' has no block to close`);
  return { body, legacyClosers: parser.legacyClosers };
}
