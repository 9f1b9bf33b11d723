import { MixSyntaxError, readData } from "../data.ts";
import { encodeData, encodeJson, fromJson } from "../values/encoding.ts";
import type { Value } from "../values/value.ts";
import { type Arguments, type BuiltinTable, takes } from "./builtin.ts";
import { readUtf8 } from "./files.ts";

function parseData(args: Arguments, text: string, origin = ""): Value {
  try {
    return readData(text);
  } catch (error) {
    throw error instanceof MixSyntaxError ? args.error(origin + error.message) : error;
  }
}

export const DATA: BuiltinTable = {
  json_parse: takes(1, (args) => {
    try {
      return fromJson(JSON.parse(args.text(0)));
    } catch (error) {
      throw error instanceof SyntaxError ? args.error(error.message) : error;
    }
  }),
  json_encode: takes(1, (args) => encodeJson(args.value(0), args.flag(1))),
  data_parse: takes(1, (args) => parseData(args, args.text(0))),
  load_data: takes(1, (args, host) => parseData(args, readUtf8(args, host), `'${args.text(0)}': `)),
  data_encode: takes(1, (args) => encodeData(args.value(0), args.flag(1))),
};
