import { checkLength } from "../values/text.ts";
import { codePointIndex, codePointsOf, linesOf, sliceText, trimText, wordsOf } from "../values/unicode.ts";
import { MixList } from "../values/value.ts";
import { type Arguments, type Builtin, type BuiltinTable, takes } from "./builtin.ts";
import { checkMatchCount } from "./text/match-count.ts";

/** An empty separator is found before and after every character. */
function split(text: string, separator: string): string[] {
  return separator === "" ? ["", ...text, ""] : text.split(separator);
}

function repeat(text: string, times: number): string {
  if (text === "") return "";
  checkLength(text.length * times);
  return text.repeat(times);
}

export function padding(text: string, width: number, fill: string): string {
  return repeat(fill, Math.max(0, width - codePointsOf(text).length));
}

export function fillOf(args: Arguments): string {
  const fill = args.optionalText(2) ?? " ";
  if ([...fill].length !== 1) throw args.error(`the fill must be exactly one character, not '${fill}'`);
  return fill;
}

function paddingFor(args: Arguments): string {
  return padding(args.text(0), args.count(1), fillOf(args));
}

function trimming(side: "both" | "start" | "end"): Builtin {
  return takes([1, 2], (args) => trimText(args.text(0), side, args.optionalText(1)));
}

export const STRINGS: BuiltinTable = {
  upper: takes(1, (args) => args.text(0).toUpperCase()),
  lower: takes(1, (args) => args.text(0).toLowerCase()),
  left: takes(2, (args) => sliceText(args.text(0), 0, args.count(1))),
  right: takes(2, (args) => (args.count(1) === 0 ? "" : sliceText(args.text(0), -args.count(1)))),
  substr: takes([2, 3], (args) => {
    const start = args.count(1);
    return sliceText(args.text(0), start, args.has(2) ? start + args.count(2) : undefined);
  }),
  pos: takes(2, (args) => codePointIndex(args.text(1), args.text(1).indexOf(args.text(0))) + 1),
  lastpos: takes(2, (args) => codePointIndex(args.text(1), args.text(1).lastIndexOf(args.text(0))) + 1),
  starts_with: takes(2, (args) => args.text(0).startsWith(args.text(1))),
  ends_with: takes(2, (args) => args.text(0).endsWith(args.text(1))),
  trim: trimming("both"),
  strip: trimming("both"),
  ltrim: trimming("start"),
  rtrim: trimming("end"),
  strip_prefix: takes(2, (args) => {
    const [text, prefix] = [args.text(0), args.text(1)];
    return text.startsWith(prefix) ? text.slice(prefix.length) : text;
  }),
  strip_suffix: takes(2, (args) => {
    const [text, suffix] = [args.text(0), args.text(1)];
    return text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text;
  }),
  replace: takes(3, (args) => split(args.text(0), args.text(1)).join(args.text(2))),
  replace_must: takes([3, 4], (args) => {
    if (args.text(1) === "") throw args.error("the text to replace must not be empty");
    const pieces = args.text(0).split(args.text(1));
    checkMatchCount(args, pieces.length - 1);
    return pieces.join(args.text(2));
  }),
  replace_first: takes(3, (args) => args.text(0).replace(args.text(1), () => args.text(2))),
  count_of: takes(2, (args) => (args.text(1) === "" ? 0 : args.text(0).split(args.text(1)).length - 1)),
  split: takes([1, 2], (args) => new MixList(split(args.text(0), args.optionalText(1) ?? " "))),
  join: takes([1, 2], (args) => {
    const texts = args.list(0).items.map((item) => args.textFrom(item));
    return texts.join(args.optionalText(1) ?? " ");
  }),
  lines: takes(1, (args) => new MixList(linesOf(args.text(0)))),
  fields: takes(1, (args) => new MixList(wordsOf(args.text(0)))),
  chars: takes(1, (args) => new MixList([...args.text(0)])),
  words: takes(1, (args) => wordsOf(args.text(0)).length),
  word: takes(2, (args) => wordsOf(args.text(0))[args.integer(1) - 1] ?? null),
  repeat: takes(2, (args) => repeat(args.text(0), args.count(1))),
  lpad: takes([2, 3], (args) => paddingFor(args) + args.text(0)),
  rpad: takes([2, 3], (args) => args.text(0) + paddingFor(args)),
  template: takes(2, (args) => {
    const { entries } = args.map(1);
    return args.text(0).replace(/\{([^{}]*)\}/g, (placeholder, key: string) => {
      const value = entries.get(key);
      return value === undefined ? placeholder : args.textFrom(value);
    });
  }),
};
