import { linesOf, trimText, withoutByteOrderMark } from "../../values/unicode.ts";
import { MixList, MixMap, type Value } from "../../values/value.ts";
import { type Arguments, type BuiltinTable, takes } from "../builtin.ts";

function filledLines(text: string): string[] {
  return linesOf(withoutByteOrderMark(text)).filter((line) => trimText(line) !== "");
}

/** The language promises a plain split: quotes mean nothing. */
function parseCsv(args: Arguments): MixList {
  const [delimiter = ","] = args.has(1) ? args.string(1) : "";
  const fieldsOf = (line: string): string[] => line.split(delimiter).map((field) => trimText(field));
  const [header = [], ...rows] = filledLines(args.text(0)).map(fieldsOf);
  const rowOf = (fields: string[]): MixMap => {
    return new MixMap(new Map(fields.map((field, index) => [header[index] ?? `col${index}`, field])));
  };
  return new MixList(rows.map(rowOf));
}

function parseIni(args: Arguments): MixMap {
  const sections = new Map<string, Map<string, Value>>();
  const open = (name: string): Map<string, Value> => sections.getOrInsertComputed(name, () => new Map());
  let section: Map<string, Value> | undefined;
  for (const line of filledLines(args.text(0)).map((each) => trimText(each))) {
    const equals = line.indexOf("=");
    if (line.startsWith("[") && line.endsWith("]")) {
      section = open(trimText(line.slice(1, -1)));
    } else if (equals >= 0 && !/^[#;]/.test(line)) {
      section ??= open("_global");
      section.set(trimText(line.slice(0, equals)), trimText(line.slice(equals + 1)));
    }
  }
  return new MixMap(new Map(sections.entries().map(([name, entries]) => [name, new MixMap(entries)])));
}

export const TABLES: BuiltinTable = {
  csv_parse: takes([1, 2], parseCsv),
  ini_parse: takes(1, parseIni),
};
