import type { Stream } from "../host.ts";
import { textOf } from "../values/text.ts";
import { sliceText } from "../values/unicode.ts";
import type { Value } from "../values/value.ts";
import { type Arguments, type Builtin, type BuiltinTable, takes } from "./builtin.ts";
import { padding } from "./strings.ts";

const PLACEHOLDER = /%([-0]*)(\d+|\*)?(?:\.(\*|\d*))?(.?)/gsu;
const DEFAULT_PLACES = 6;
/** The most that `toFixed` gives. */
const MAX_PLACES = 100;

/** Like C's `%.Nf`: never an exponent, and an exact half goes to the even digit. */
function fixed(value: number, places: number): string {
  if (!Number.isFinite(value)) return textOf(value);
  if (Math.abs(value) >= 1e21) return BigInt(value) + (0).toFixed(places).slice(1);
  const exact = value.toFixed(MAX_PLACES);
  const cut = exact.indexOf(".") + 1 + places;
  const truncated = exact.slice(0, places === 0 ? cut - 1 : cut);
  return /^50*$/.test(exact.slice(cut)) && /[02468]$/.test(truncated) ? truncated : value.toFixed(places);
}

function convert(args: Arguments, conversion: string, value: Value, precision?: number): string {
  if (conversion === "s") return sliceText(textOf(value), 0, precision);
  const number = args.numberFrom(value);
  if (conversion === "d") return textOf(Math.trunc(number));
  const places = precision ?? DEFAULT_PLACES;
  if (places > MAX_PLACES) throw args.error(`at most ${MAX_PLACES} places can be shown`, "VALUE_OUT_OF_RANGE");
  return fixed(number, places);
}

function align(text: string, width: number, style: "left" | "right" | "zeros"): string {
  if (style === "left") return text + padding(text, width, " ");
  if (style === "right") return padding(text, width, " ") + text;
  return text.replace(/^-?/, (sign) => sign + padding(text, width, "0"));
}

function format(args: Arguments): string {
  let used = 0;
  const next = (): Value => {
    if (++used >= args.values.length) throw args.error(`not enough arguments for '${args.text(0)}'`);
    return args.value(used);
  };
  const size = (text: string): number => (text === "*" ? Math.trunc(args.numberFrom(next())) : Number(text));
  const fill = (whole: string, flags: string, widthText = "0", precisionText?: string, conversion = ""): string => {
    if (whole === "%%") return "%";
    if (!/^[sdf]$/.test(conversion)) throw args.error(`unknown format '${whole}': use %s, %d, %f or %%`);
    const width = widthText === "*" ? args.numberFrom(next()) : Number(widthText);
    if (!Number.isInteger(width) || width < 0)
      throw args.error(`a width must be a whole number from 0, got ${textOf(width)}`, "VALUE_OUT_OF_RANGE");
    const precision = precisionText === undefined ? undefined : Math.max(0, size(precisionText));
    const text = convert(args, conversion, next(), precision);
    if (flags.includes("-")) return align(text, width, "left");
    return align(text, width, flags.includes("0") && conversion !== "s" ? "zeros" : "right");
  };
  return args.text(0).replace(PLACEHOLDER, fill);
}

function printing(stream: Stream): Builtin {
  return takes(1, (args, host) => {
    host.write(stream, format(args));
    return null;
  });
}

export const FORMAT: BuiltinTable = {
  fmt: takes(1, format),
  printf: printing("stdout"),
  eprintf: printing("stderr"),
};
