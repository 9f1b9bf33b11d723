import { linesOf, wordsOf } from "../../values/unicode.ts";
import { type Arguments, type BuiltinTable, takes } from "../builtin.ts";
import { fillOf, padding } from "../strings.ts";

/** Text measured in other units than code points: UTF-8 bytes, graphemes and terminal cells. */

let segmenter: Intl.Segmenter | undefined;

function graphemesOf(text: string): string[] {
  segmenter ??= new Intl.Segmenter("en", { granularity: "grapheme" });
  return Array.from(segmenter.segment(text), ({ segment }) => segment);
}

function cellsOf(text: string): number {
  return Bun.stringWidth(text, { countAnsiEscapeCodes: true });
}

/** Turns the answer of `indexOf` into bytes, keeping -1. */
function byteIndex(text: string, unitIndex: number): number {
  return unitIndex < 0 ? -1 : Buffer.byteLength(text.slice(0, unitIndex));
}

function cellPadding(args: Arguments): string {
  const fill = fillOf(args);
  if (cellsOf(fill) !== 1) throw args.error(`the fill must be exactly one cell wide, not '${fill}'`);
  return padding("", args.count(1) - cellsOf(args.text(0)), fill);
}

/** A word that is longer than the width gets a line to itself. */
function wrapLine(line: string, width: number, measure: (text: string) => number): string {
  let wrapped = "";
  let used = 0;
  for (const word of wordsOf(line)) {
    const size = measure(word);
    const fits = wrapped !== "" && used + 1 + size <= width;
    if (wrapped !== "") wrapped += fits ? " " : "\n";
    wrapped += word;
    used = fits ? used + 1 + size : size;
  }
  return wrapped;
}

function wrap(args: Arguments, measure: (text: string) => number): string {
  const width = args.count(1);
  const lines = linesOf(args.text(0)).map((line) => wrapLine(line, width, measure));
  return lines.join("\n");
}

export const UNITS: BuiltinTable = {
  byte_length: takes(1, (args) => Buffer.byteLength(args.text(0))),
  byte_pos: takes(2, (args) => byteIndex(args.text(1), args.text(1).indexOf(args.text(0))) + 1),
  byte_lastpos: takes(2, (args) => byteIndex(args.text(1), args.text(1).lastIndexOf(args.text(0))) + 1),
  byte_index_of: takes(2, (args) => byteIndex(args.text(0), args.text(0).indexOf(args.text(1)))),
  grapheme_count: takes(1, (args) => graphemesOf(args.text(0)).length),
  grapheme_reverse: takes(1, (args) => graphemesOf(args.text(0)).reverse().join("")),
  grapheme_substr: takes([2, 3], (args) => {
    const start = args.count(1);
    const end = args.has(2) ? start + args.count(2) : undefined;
    return graphemesOf(args.text(0)).slice(start, end).join("");
  }),
  display_width: takes(1, (args) => cellsOf(args.text(0))),
  lpad_w: takes([2, 3], (args) => cellPadding(args) + args.text(0)),
  rpad_w: takes([2, 3], (args) => args.text(0) + cellPadding(args)),
  word_wrap: takes(2, (args) => wrap(args, (word) => [...word].length)),
  word_wrap_w: takes(2, (args) => wrap(args, cellsOf)),
};
