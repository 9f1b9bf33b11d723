import type { Stream } from "../host.ts";
import { textOf } from "../values/text.ts";
import { sliceText } from "../values/unicode.ts";
import type { Value } from "../values/value.ts";
import { type Arguments, type Builtin, type BuiltinTable, MANY, takes } from "./builtin.ts";
import { checkPlaces, fixed } from "./decimals.ts";
import { padding } from "./strings.ts";

const PLACEHOLDER = /%([-0]*)(\d+|\*)?(?:\.(\*|\d*))?(.?)/gsu;
const DEFAULT_PLACES = 6;

function convert(args: Arguments, conversion: string, value: Value, precision?: number): string {
  if (conversion === "s") return sliceText(textOf(value), 0, precision);
  const number = args.numberFrom(value);
  if (conversion === "d") return textOf(Math.trunc(number));
  return fixed(number, checkPlaces(args, precision ?? DEFAULT_PLACES));
}

function align(text: string, width: number, style: "left" | "right" | "zeros"): string {
  if (style === "left") return text + padding(text, width, " ");
  if (style === "right") return padding(text, width, " ") + text;
  return text.replace(/^-?/, (sign) => sign + padding(text, width, "0"));
}

function format(args: Arguments): string {
  const next = args.reader();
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
  return takes([1, MANY], (args, host) => {
    host.write(stream, format(args));
    return null;
  });
}

const SIZE_UNITS = ["KB", "MB", "GB", "TB"];

function formatBytes(args: Arguments): string {
  let size = args.number(0);
  let unit = "B";
  for (const larger of SIZE_UNITS) {
    if (Math.abs(size) >= 1024) [size, unit] = [size / 1024, larger];
  }
  return `${fixed(size, unit === "B" ? 0 : 1)} ${unit}`;
}

function formatNumber(args: Arguments): string {
  const text = fixed(args.number(0), checkPlaces(args, args.has(1) ? args.count(1) : 0));
  return text.replace(/\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));
}

export const FORMAT: BuiltinTable = {
  fmt: takes([1, MANY], format),
  format_bytes: takes(1, formatBytes),
  format_number: takes([1, 2], formatNumber),
  printf: printing("stdout"),
  eprintf: printing("stderr"),
};
