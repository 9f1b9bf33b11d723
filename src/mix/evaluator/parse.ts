import { MixError } from "../error.ts";
import type { StatementOf } from "../parser/tree.ts";
import { textOf } from "../values/text.ts";
import { trimText, WHITE_SPACE } from "../values/unicode.ts";
import { MixBytes } from "../values/value.ts";
import { evaluate } from "./expressions.ts";
import type { State } from "./state.ts";

/** The text before and from an index, where -1 stands for the end. */
function cut(text: string, index: number): [string, string] {
  return index < 0 ? [text, ""] : [text.slice(0, index), text.slice(index)];
}

/** Cuts at single white space characters, so a run of them gives empty pieces. */
function splitAtSpaces(text: string, count: number): string[] {
  const pieces: string[] = [];
  let rest = text;
  while (pieces.length < count - 1) {
    const [piece, remainder] = cut(rest, rest.search(WHITE_SPACE));
    pieces.push(piece);
    rest = remainder.slice(1);
  }
  return [...pieces, trimText(rest)];
}

/** `literals` holds, for each variable, the literal that precedes it. */
function splitAtLiterals(text: string, literals: readonly (string | undefined)[]): string[] {
  let rest = text;
  return literals.map((before, index) => {
    if (before !== undefined && rest.includes(before)) rest = rest.slice(rest.indexOf(before) + before.length);
    if (index === literals.length - 1) return rest;
    const after = literals[index + 1];
    if (after === undefined) rest = trimText(rest, "start");
    const [piece, remainder] = cut(rest, after === undefined ? rest.search(WHITE_SPACE) : rest.indexOf(after));
    rest = remainder;
    return piece;
  });
}

export function executeParse(state: State, { subject, slots }: StatementOf<"parse">): void {
  const value = evaluate(state, subject);
  if (value instanceof MixBytes) {
    throw new MixError(`parse: expected text, got ${value.type}; use bytes_to_string`, "TYPE_MISMATCH");
  }
  const text = textOf(value);
  const literals = slots.map(({ after }) => after && textOf(evaluate(state, after)));
  const hasLiterals = literals.some((literal) => literal !== undefined);
  const pieces = hasLiterals ? splitAtLiterals(text, literals) : splitAtSpaces(text, slots.length);
  for (const [index, { name }] of slots.entries()) state.locals.set(name, pieces[index] ?? "");
}
