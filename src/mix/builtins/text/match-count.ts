import type { Arguments } from "../builtin.ts";

/** For an edit that must not miss: raises unless the second argument was found, and as often as `count` says. */
export function checkMatchCount(args: Arguments, found: number): void {
  const options = args.options(3, ["count"]);
  const wanted = options.count("count", found);
  if (options.has("count") && wanted === 0) throw options.invalid("count", "at least 1");
  if (found === 0) throw args.error(`'${args.text(1)}' was not found`, "NEEDLE_ABSENT");
  if (found !== wanted) throw args.error(`expected ${wanted} of '${args.text(1)}', found ${found}`, "NEEDLE_COUNT");
}
