import { literal, parseExpression } from "./expressions.ts";
import type { Parser } from "./parser.ts";
import type { Expression, Message, Statement } from "./tree.ts";

/** What may follow a `send` that is used as a value. */
const AFTER_VALUE = [")", "]", "}", ",", ":", "then"];

function parseOperand(parser: Parser): Expression {
  return parser.withSpacesSeparating(true, () => parseExpression(parser));
}

function seesName(parser: Parser): boolean {
  return parser.peek().kind === "word" || parser.peek().kind === "keyword";
}

/** A word or keyword as it was typed, so that `fn` stays `fn`. */
function takeName(parser: Parser): string {
  const { at, end } = parser.next();
  return parser.source.text.slice(at, end);
}

function parseVerb(parser: Parser): Expression {
  const { at, kind } = parser.peek();
  if (["string", "template", "variable", "command"].includes(kind) || parser.sees("(")) return parseOperand(parser);
  if (!seesName(parser) || (parser.atBlockEnd && !parser.sees(".", 1))) throw parser.expected("a verb");
  let verb = takeName(parser);
  while (parser.take(".")) {
    if (!seesName(parser)) throw parser.expected("a word after '.' in the verb");
    verb += `.${takeName(parser)}`;
  }
  if (parser.sees("=")) throw parser.error(`expected a verb before the argument '${verb}='`, at);
  if (parser.sees("-") && parser.touching) throw parser.error("a verb with a hyphen must be quoted", at);
  return literal(at, verb);
}

function takeKey(parser: Parser): string | undefined {
  const quoted = parser.peek().kind === "string";
  if (!parser.sees("=", 1) || !(quoted || seesName(parser))) return undefined;
  const key = quoted ? parser.next().text : takeName(parser);
  parser.next();
  return key;
}

function parseMessage(parser: Parser): Message {
  const { at } = parser.peek();
  const message: Message = { at, verb: parseVerb(parser), args: [] };
  for (;;) {
    const key = takeKey(parser);
    if (key === undefined && (parser.atStatementEnd || parser.seesAny(AFTER_VALUE))) return message;
    message.args.push({ key, value: parseOperand(parser) });
  }
}

export function parseSend(parser: Parser): Expression {
  const { at } = parser.next();
  return { kind: "send", at, target: parseOperand(parser), message: parseMessage(parser) };
}

export function parseEmit(parser: Parser): Statement {
  const { at } = parser.next();
  return { kind: "emit", at, target: parseOperand(parser), message: parseMessage(parser) };
}

export function parseAddress(parser: Parser): Statement {
  const opener = parser.next();
  const target = parseOperand(parser);
  const messages: Message[] = [];
  for (parser.skipSeparators(); !parser.atBlockEnd; parser.skipSeparators()) {
    if (parser.seesAny(["send", "emit"]) && !parser.sees(".", 1)) {
      throw parser.error(`each line of 'address' is already a send: drop '${parser.peek().text}' and its target`);
    }
    messages.push(parseMessage(parser));
  }
  parser.close(opener);
  return { kind: "address", at: opener.at, target, messages };
}
