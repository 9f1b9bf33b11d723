import { MixList, type Value } from "../../values/value.ts";
import { type Arguments, type Builtin, type BuiltinTable, takes } from "../builtin.ts";

type Halves = [before: string, after: string];

function delimiterOf(args: Arguments, index: number): string {
  if (args.text(index) === "") throw args.error("the delimiter must not be empty");
  return args.text(index);
}

function cut(text: string, delimiter: string, which: "first" | "last"): Halves | undefined {
  const index = which === "first" ? text.indexOf(delimiter) : text.lastIndexOf(delimiter);
  return index < 0 ? undefined : [text.slice(0, index), text.slice(index + delimiter.length)];
}

/** Nil stands for an absent delimiter, since "" is a real answer. */
function cutting(which: "first" | "last", pick: (halves: Halves) => Value): Builtin {
  return takes(2, (args) => {
    const halves = cut(args.text(0), delimiterOf(args, 1), which);
    return halves ? pick(halves) : null;
  });
}

export const DELIMITERS: BuiltinTable = {
  before: cutting("first", ([before]) => before),
  after: cutting("first", ([, after]) => after),
  before_last: cutting("last", ([before]) => before),
  after_last: cutting("last", ([, after]) => after),
  split_once: cutting("first", (halves) => new MixList(halves)),
  rsplit_once: cutting("last", (halves) => new MixList(halves)),
  between: takes(3, (args) => {
    const [opener, closer] = [delimiterOf(args, 1), delimiterOf(args, 2)];
    const rest = cut(args.text(0), opener, "first")?.[1] ?? "";
    return cut(rest, closer, "first")?.[0] ?? null;
  }),
};
