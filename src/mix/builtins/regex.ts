import { codePointsOf, linesOf } from "../values/unicode.ts";
import { MixList, MixMap, type Value } from "../values/value.ts";
import { type Arguments, type BuiltinTable, takes } from "./builtin.ts";
import { compilePattern } from "./regex-dialect.ts";
import { checkMatchCount } from "./text/match-count.ts";

const CACHED_PATTERNS = 256;
const compiled = new Map<string, RegExp>();

function patternOf(args: Arguments): RegExp {
  const pattern = args.text(1);
  if (compiled.size > CACHED_PATTERNS) compiled.clear();
  try {
    const regex = compiled.get(pattern) ?? compilePattern(pattern);
    compiled.set(pattern, regex);
    return regex;
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw args.error(`invalid regex '${pattern}': ${error.message.replace("Invalid regular expression: ", "")}`);
  }
}

interface Found {
  match: RegExpExecArray;
  /** The text since the last match. */
  before: string;
}

interface Scanned {
  found: Found[];
  /** The text after the last match. */
  rest: string;
}

/** As in Rust, an empty match directly after another match does not count. */
function scan(args: Arguments): Scanned {
  const text = args.text(0);
  const found: Found[] = [];
  let end = 0;
  for (const match of text.matchAll(patternOf(args))) {
    if (match[0] === "" && match.index === end && found.length > 0) continue;
    found.push({ match, before: text.slice(end, match.index) });
    end = match.index + match[0].length;
  }
  return { found, rest: text.slice(end) };
}

function find(args: Arguments): Value {
  let end = 0;
  const matches = scan(args).found.map(({ match: [match, ...groups], before }) => {
    const start = end + codePointsOf(before).length;
    end = start + codePointsOf(match).length;
    const fields = MixMap.of({ match, start, end });
    return groups.length === 0 ? fields : fields.with("groups", new MixList(groups.map((group) => group ?? null)));
  });
  return new MixList(matches);
}

/** As in Rust, `$1x` names the group `1x`; `${1}x` is group 1 and an x. */
function expand(replacement: string, match: RegExpExecArray): string {
  return replacement.replace(/\$(?:\$|(\w+)|\{([^}]*)\})/g, (_, bare?: string, braced?: string) => {
    const name = bare ?? braced;
    if (name === undefined) return "$";
    return (/^\d+$/.test(name) ? match[Number(name)] : match.groups?.[name]) ?? "";
  });
}

function replaceAll({ found, rest }: Scanned, replacement: string): string {
  return found.map(({ match, before }) => before + expand(replacement, match)).join("") + rest;
}

export const REGEX: BuiltinTable = {
  re_match: takes(2, (args) => args.text(0).search(patternOf(args)) >= 0),
  grep_lines: takes(2, (args) => {
    const pattern = patternOf(args);
    return new MixList(linesOf(args.text(0)).filter((line) => line.search(pattern) >= 0));
  }),
  re_find: takes(2, find),
  re_split: takes(2, (args) => {
    const { found, rest } = scan(args);
    return new MixList([...found.map(({ before }) => before), rest]);
  }),
  re_replace: takes(3, (args) => replaceAll(scan(args), args.text(2))),
  re_replace_must: takes([3, 4], (args) => {
    const scanned = scan(args);
    checkMatchCount(args, scanned.found.length);
    return replaceAll(scanned, args.text(2));
  }),
};
