import { checkSize, joinBytes } from "../values/bytes.ts";
import { textOf } from "../values/text.ts";
import { decodeUtf8 } from "../values/unicode.ts";
import { MixBuffer, MixBytes, MixList, typeOf, type Value } from "../values/value.ts";
import { type Arguments, type BuiltinTable, MANY, takes } from "./builtin.ts";

/** The bytes that a value stands for: its own, a string's UTF-8, or the one that a number names. */
function pieceOf(args: Arguments, value: Value): Buffer {
  if (value instanceof MixBytes) return value.data;
  if (typeof value === "string") return Buffer.from(value);
  if (typeof value !== "number") {
    throw args.error(`expected a byte, a string, bytes or a buffer, got ${typeOf(value)}`, "TYPE_MISMATCH");
  }
  if (Number.isInteger(value) && value >= 0 && value <= 255) return Buffer.of(value);
  throw args.error(`a byte is a whole number from 0 to 255, not ${textOf(value)}`, "VALUE_OUT_OF_RANGE");
}

function splice(args: Arguments, items: readonly Value[]): Buffer {
  return joinBytes(items.map((item) => pieceOf(args, item)));
}

/** The second argument, as something to search for. An empty one is most likely an unset variable. */
export function needleOf(args: Arguments): Buffer {
  const needle = pieceOf(args, args.value(1));
  if (needle.length === 0) throw args.error("the bytes to look for must not be empty");
  return needle;
}

function split(args: Arguments): MixList {
  const data = Buffer.from(args.bytes(0));
  const separator = needleOf(args);
  const pieces: MixBytes[] = [];
  let start = 0;
  for (let end = data.indexOf(separator); end >= 0; end = data.indexOf(separator, start)) {
    pieces.push(new MixBytes(data.subarray(start, end)));
    start = end + separator.length;
  }
  return new MixList([...pieces, new MixBytes(data.subarray(start))]);
}

function concat(args: Arguments): MixBytes {
  const number = args.values.findIndex((value) => typeof value === "number");
  if (number >= 0) throw args.mismatch(number, "bytes, a buffer or a string (see bytes_from)");
  return new MixBytes(splice(args, args.values));
}

function fromHex(args: Arguments): MixBytes {
  const text = args.string(0);
  if (text.length % 2 === 1 || /[^\da-f]/i.test(text)) throw args.error("expected pairs of hex digits, and no more");
  return new MixBytes(Buffer.from(text, "hex"));
}

function fromBase64(args: Arguments): MixBytes {
  const data = Buffer.from(args.text(0), "base64");
  // The decoder skips what it does not understand, and only the way back shows that it did.
  if (data.toString("base64") !== args.text(0)) throw args.error("the text is not padded, standard base64");
  return new MixBytes(data);
}

function makeBuffer(args: Arguments): MixBuffer {
  const first = args.has(0) ? args.value(0) : "";
  if (typeof first !== "number") return new MixBuffer(splice(args, first instanceof MixList ? first.items : [first]));
  checkSize(first);
  return new MixBuffer(Buffer.alloc(args.integerWithin(0, 0)));
}

function bufferOf(args: Arguments): MixBuffer {
  const value = args.value(0);
  if (value instanceof MixBuffer) return value;
  throw args.mismatch(0, "a buffer");
}

function setByte(args: Arguments): null {
  const { data } = bufferOf(args);
  const index = args.integerWithin(1, 0);
  if (index >= data.length)
    throw args.error(`index ${index} out of range (length ${data.length})`, "VALUE_OUT_OF_RANGE");
  data[index] = args.integerWithin(2, 0, 255);
  return null;
}

export const BYTES: BuiltinTable = {
  bytes_len: takes(1, (args) => args.bytes(0).length),
  string_to_bytes: takes(1, (args) => new MixBytes(Buffer.from(args.string(0)))),
  bytes_to_string: takes([1, 2], (args) => {
    const data = args.bytes(0);
    return args.options(1, ["lossy"]).flag("lossy") ? data.toString() : args.attempt(() => decodeUtf8(data));
  }),
  bytes_find: takes([2, 3], (args) => args.bytes(0).indexOf(needleOf(args), args.has(2) ? args.integer(2) : 0)),
  bytes_starts_with: takes(2, (args) => {
    const prefix = pieceOf(args, args.value(1));
    return args.bytes(0).subarray(0, prefix.length).equals(prefix);
  }),
  bytes_ends_with: takes(2, (args) => {
    const [data, suffix] = [args.bytes(0), pieceOf(args, args.value(1))];
    return data.subarray(Math.max(0, data.length - suffix.length)).equals(suffix);
  }),
  bytes_split: takes(2, split),
  bytes_concat: takes([1, MANY], concat),
  bytes_from: takes(1, (args) => new MixBytes(splice(args, args.list(0).items))),
  bytes_to_hex: takes(1, (args) => args.bytes(0).toString("hex")),
  bytes_from_hex: takes(1, fromHex),
  base64_encode: takes(1, (args) => args.content(0).toString("base64")),
  base64_decode: takes(1, fromBase64),
  buffer: takes([0, 1], makeBuffer),
  buffer_push: takes([2, MANY], (args) => {
    bufferOf(args).append(splice(args, args.values.slice(1)));
    return null;
  }),
  buffer_get: takes(2, (args) => bufferOf(args).data[args.exactInteger(1)] ?? null),
  buffer_set: takes(3, setByte),
  freeze: takes(1, (args) => new MixBytes(Buffer.from(args.bytes(0)))),
};
