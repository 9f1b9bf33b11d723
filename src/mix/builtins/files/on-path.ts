import { closeSync, openSync } from "node:fs";
import type { ScriptHost } from "../../host.ts";
import { locate } from "../../paths.ts";
import { textOf } from "../../values/text.ts";
import type { Value } from "../../values/value.ts";
import { type Arguments, type Builtin, takes } from "../builtin.ts";

/** Acts on the path that is the first argument, and turns the system's error into one that can be caught. */
export function onPath<Result>(
  args: Arguments,
  host: ScriptHost,
  act: (path: string) => Result,
  path = args.path(0),
): Result {
  return args.attempt(() => act(locate(host, path)), path);
}

/** A builtin that does something to a path, and yields nil. */
export function changing(
  count: number | [number, number],
  change: (path: string, args: Arguments) => unknown,
): Builtin {
  return takes(count, (args, host) => {
    onPath(args, host, (path) => change(path, args));
    return null;
  });
}

export function openFile(path: string, flags: string | number, mode?: number): Disposable & { descriptor: number } {
  const descriptor = openSync(path, flags, mode);
  return { descriptor, [Symbol.dispose]: () => closeSync(descriptor) };
}

/** Permission bits, given as their value or as octal text. */
export function modeOf(args: Arguments, value: Value, code = "VALUE_OUT_OF_RANGE"): number {
  const mode =
    typeof value === "string" && /^(0o)?[0-7]+$/.test(value) ? Number.parseInt(value.replace("o", ""), 8) : value;
  if (typeof mode === "number" && Number.isInteger(mode) && mode >= 0 && mode <= 0o7777) return mode;
  throw args.error(`a mode is written as 0o644 or "0644", up to 0o7777, not '${textOf(value)}'`, code);
}
