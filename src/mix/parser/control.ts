import type { Token } from "../syntax/token.ts";
import { parseExpression } from "./expressions.ts";
import type { Parser } from "./parser.ts";
import { parseBlock } from "./statements.ts";
import type { Branch, LoopBody, Statement, StatementOf } from "./tree.ts";

function parseBranch(parser: Parser): Branch {
  const test = parseExpression(parser);
  parser.skipNewlines();
  parser.expect("then", "after the condition");
  return { test, body: parseBlock(parser) };
}

function takeElif(parser: Parser): boolean {
  return parser.take("elif") || (parser.sees("if", 1) && parser.take("else") && parser.take("if"));
}

export function parseIf(parser: Parser): Statement {
  const opener = parser.next();
  const branches = [parseBranch(parser)];
  while (takeElif(parser)) branches.push(parseBranch(parser));
  const otherwise = parser.take("else") ? parseBlock(parser) : [];
  parser.close(opener);
  return { kind: "if", at: opener.at, branches, otherwise };
}

export function parseSelect(parser: Parser): Statement {
  const opener = parser.next();
  const subject = parseExpression(parser);
  const branches: Branch[] = [];
  parser.skipSeparators();
  while (parser.take("when")) branches.push(parseBranch(parser));
  const otherwise = parser.take("otherwise") ? parseBlock(parser) : [];
  parser.close(opener);
  return { kind: "select", at: opener.at, subject, branches, otherwise };
}

function parseLoopBody(parser: Parser, opener: Token): LoopBody {
  const label = parser.take("label") ? parser.word("a label's name") : undefined;
  const body = parseBlock(parser);
  parser.close(opener, opener.text === "for" ? "next" : "done");
  return { label, body };
}

export function parseFor(parser: Parser): Statement {
  const opener = parser.next();
  const { at } = opener;
  const each = parser.take("each");
  const name = parser.variable("after 'for'");
  if (!each && parser.take("=")) {
    const from = parseExpression(parser);
    parser.expect("to", "after the first value");
    const to = parseExpression(parser);
    const step = parser.take("step") ? parseExpression(parser) : undefined;
    return { kind: "count", at, name, from, to, step, ...parseLoopBody(parser, opener) };
  }
  const second = parser.take(",") ? parser.variable("after ','") : undefined;
  parser.expect("in", "after the loop's variable");
  const subject = parseExpression(parser);
  return { kind: "each", at, name, second, subject, ...parseLoopBody(parser, opener) };
}

/** `loop` is `while` without a test. */
export function parseWhile(parser: Parser): Statement {
  const opener = parser.next();
  const test = opener.text === "while" ? parseExpression(parser) : undefined;
  return { kind: "while", at: opener.at, test, ...parseLoopBody(parser, opener) };
}

export function parseJump(parser: Parser): Statement {
  const { at, text } = parser.next();
  const label = parser.peek().kind === "word" ? parser.next().text : undefined;
  const test = parser.take("if") ? parseExpression(parser) : undefined;
  return { kind: "jump", at, keyword: text === "break" ? "break" : "continue", label, test };
}

function parseHandler(parser: Parser): StatementOf<"try">["handler"] {
  const message = parser.variable("after 'catch'");
  const error = parser.take(",") ? parser.variable("after ','") : undefined;
  return { message, error, body: parseBlock(parser) };
}

export function parseTry(parser: Parser): Statement {
  const opener = parser.next();
  const body = parseBlock(parser);
  const handler = parser.take("catch") ? parseHandler(parser) : undefined;
  const cleanup = parser.take("finally") ? parseBlock(parser) : undefined;
  if (!handler && !cleanup) throw parser.expected("'catch' or 'finally' after 'try'");
  parser.close(opener);
  return { kind: "try", at: opener.at, body, handler, cleanup };
}
