import { textOf } from "../../values/text.ts";
import type { Value } from "../../values/value.ts";
import { type Arguments, type BuiltinTable, MANY, takes } from "../builtin.ts";
import { checkPlaces, fixed, scientific } from "../decimals.ts";
import { padding } from "../strings.ts";

const PLACEHOLDER = /%([-+0# ]*)(\d+|\*)?(?:\.(\*|\d*))?(?:hh|ll|[hlLqjzt])?(.?)/gsu;
const RADIXES: Record<string, number> = { d: 10, i: 10, u: 10, o: 8, x: 16, X: 16 };

interface Specifier {
  flags: string;
  precision?: number;
  conversion: string;
}

interface Converted {
  /** A sign or a radix, which goes before any zeros. */
  prefix: string;
  body: string;
  takesZeros: boolean;
}

function wholeNumber(args: Arguments, value: Value): number {
  const number = args.numberFrom(value);
  if (Number.isSafeInteger(number)) return number;
  throw args.error(`expected a whole number below 2^53, got ${textOf(number)}`, "VALUE_OUT_OF_RANGE");
}

function signOf(negative: boolean, flags: string): string {
  return negative ? "-" : (["+", " "].find((flag) => flags.includes(flag)) ?? "");
}

function convertInteger(number: number, { flags, precision, conversion }: Specifier): Converted {
  const signed = conversion === "d" || conversion === "i";
  const magnitude = signed ? BigInt(Math.abs(number)) : BigInt.asUintN(64, BigInt(number));
  const digits = number === 0 && precision === 0 ? "" : magnitude.toString(RADIXES[conversion]);
  let body = padding(digits, precision ?? 0, "0") + digits;
  let prefix = signed ? signOf(number < 0, flags) : "";
  if (flags.includes("#") && conversion === "o" && !body.startsWith("0")) body = `0${body}`;
  if (flags.includes("#") && RADIXES[conversion] === 16 && number !== 0) prefix = "0x";
  return { prefix, body, takesZeros: precision === undefined };
}

/** The digits of a number from 0, and its exponent if it is shown with one. */
function floatParts(magnitude: number, style: string, precision: number): { digits: string; power?: number } {
  if (style === "f") return { digits: fixed(magnitude, precision) };
  if (style === "e") return scientific(magnitude, precision);
  const places = Math.max(precision, 1) - 1;
  const rounded = scientific(magnitude, places);
  return rounded.power < -4 || rounded.power > places ? rounded : { digits: fixed(magnitude, places - rounded.power) };
}

function convertFloat(number: number, { flags, precision = 6, conversion }: Specifier): Converted {
  const prefix = signOf(number < 0 || Object.is(number, -0), flags);
  if (!Number.isFinite(number)) return { prefix, body: Number.isNaN(number) ? "nan" : "inf", takesZeros: false };
  const style = conversion.toLowerCase();
  const { digits, power } = floatParts(Math.abs(number), style, precision);
  let body = digits;
  if (flags.includes("#")) body = digits.includes(".") ? digits : `${digits}.`;
  else if (style === "g" && digits.includes(".")) body = digits.replace(/\.?0*$/, "");
  if (power !== undefined) body += `e${power < 0 ? "-" : "+"}${String(Math.abs(power)).padStart(2, "0")}`;
  return { prefix, body, takesZeros: true };
}

/** At most this many bytes, without splitting a character. */
function firstBytes(text: string, count = MANY): string {
  if (Buffer.byteLength(text) <= count) return text;
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(count)).read);
}

function character(args: Arguments, value: Value): string {
  const code = wholeNumber(args, value);
  if (code >= 0 && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff)) return String.fromCodePoint(code);
  throw args.error(`${code} is not the code of a character`, "VALUE_OUT_OF_RANGE");
}

function convert(args: Arguments, value: Value, specifier: Specifier): Converted {
  const { conversion, precision } = specifier;
  if (conversion === "s") return { prefix: "", body: firstBytes(textOf(value), precision), takesZeros: false };
  if (conversion === "c") return { prefix: "", body: character(args, value), takesZeros: false };
  if (conversion in RADIXES) return convertInteger(wholeNumber(args, value), specifier);
  checkPlaces(args, precision ?? 0);
  return convertFloat(args.numberFrom(value), specifier);
}

function layOut({ prefix, body, takesZeros }: Converted, width: number, flags: string): string {
  const text = prefix + body;
  if (width < 0 || flags.includes("-")) return text + padding(text, Math.abs(width), " ");
  if (takesZeros && flags.includes("0")) return prefix + padding(text, width, "0") + body;
  return padding(text, width, " ") + text;
}

function sprintf(args: Arguments): string {
  const next = args.reader();
  const size = (text: string): number => (text === "*" ? wholeNumber(args, next()) : Number(text));
  const fill = (whole: string, flags: string, widthText = "0", precisionText?: string, conversion = ""): string => {
    if (conversion === "%") return "%";
    if (!/^[diuoxXfFeEgGsc]$/.test(conversion)) throw args.error(`unknown conversion '${whole}'`);
    const width = size(widthText);
    const given = precisionText === undefined ? -1 : size(precisionText);
    const converted = convert(args, next(), { flags, conversion, precision: given < 0 ? undefined : given });
    const text = layOut(converted, width, flags);
    return "XFEG".includes(conversion) ? text.toUpperCase() : text;
  };
  return args.text(0).replace(PLACEHOLDER, fill);
}

export const SPRINTF: BuiltinTable = { sprintf: takes([1, MANY], sprintf) };
