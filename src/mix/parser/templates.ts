import type { Source } from "../syntax/source.ts";
import type { Piece, Span } from "../syntax/token.ts";
import { literal, parseExpression } from "./expressions.ts";
import { Parser } from "./parser.ts";
import type { Expression } from "./tree.ts";

function parseFallback(source: Source, span: Span): Expression {
  const parser = new Parser(source, span);
  parser.skipNewlines();
  if (parser.peek().kind === "eof") return literal(span.at, "");
  const value = parseExpression(parser);
  parser.skipNewlines();
  if (parser.peek().kind !== "eof") throw parser.expected("'}' after the fallback");
  return value;
}

/** A dotted path and perhaps a fallback. Only the fallback is an expression. */
function parseInterpolation(source: Source, { at, end }: Span): Expression {
  const text = source.text.slice(at, end);
  const operator = /\?[?:]/.exec(text);
  const path = text.slice(0, operator?.index).trim().split(".");
  if (!operator) return { kind: "interpolation", at, path };
  const value = parseFallback(source, { at: at + operator.index + 2, end });
  return {
    kind: "interpolation",
    at,
    path,
    fallback: { when: operator[0] === "??" ? "nil" : "falsy", value },
  };
}

export function parseTemplate(source: Source, at: number, pieces: readonly Piece[]): Expression {
  const parts = pieces.map((piece): Expression => {
    if (piece.kind === "text") return literal(at, piece.text);
    if (piece.kind === "home") return { kind: "home", at };
    if (piece.kind === "command") return { kind: "capture", at: piece.at, command: literal(at, piece.command) };
    return parseInterpolation(source, piece);
  });
  return { kind: "template", at, parts };
}
