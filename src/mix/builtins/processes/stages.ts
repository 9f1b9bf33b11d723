import { isatty } from "node:tty";
import type { Input, Output, Stage } from "../../../host/jobs/job.ts";
import type { Environment } from "../../../host/program.ts";
import { timerDelay } from "../../../host/timers.ts";
import type { ScriptHost } from "../../host.ts";
import { joinPaths, locate } from "../../paths.ts";
import { textOf } from "../../values/text.ts";
import { isCollection, MixBytes, MixList, MixMap, typeOf, type Value } from "../../values/value.ts";
import type { Arguments } from "../builtin.ts";
import { modeOf } from "../files/on-path.ts";
import { Options } from "../options.ts";

/** Reads what a script says about one program. Every mistake is raised here, before anything is opened or started. */

export const SETTING_OPTIONS = ["cwd", "env", "clear_env"];
const PRIVATE_MODE = 0o600;

export function commandOf(args: Arguments, given: Value): string[] {
  if (!(given instanceof MixList)) throw args.error(`a command must be a list, got ${typeOf(given)}`, "TYPE_MISMATCH");
  if (given.size === 0) throw args.error("the list must begin with a program", "TYPE_MISMATCH");
  return given.items.map((item, index) => {
    if (typeof item !== "object" && !textOf(item).includes("\0")) return textOf(item);
    throw args.error(`word ${index} of the command must be text without a NUL, got ${typeOf(item)}`, "TYPE_MISMATCH");
  });
}

/** Zero seconds means no deadline. */
export function timeoutOf(options: Options, otherwise: number): number | undefined {
  return timerDelay(options.amount("timeout", otherwise)) || undefined;
}

function environmentOf(options: Options, host: ScriptHost): Environment {
  const given = options.value("env") ?? new MixMap();
  if (!(given instanceof MixMap)) throw options.invalid("env", "a map");
  const added = Array.from(given.entries, ([name, value]) => {
    const isText = typeof value !== "object" && !textOf(value).includes("\0");
    if (isText && /^[^=\0]+$/.test(name)) return [name, textOf(value)];
    throw options.error(`'${name}' cannot be set to a ${typeOf(value)}: give a plain name, and text without a NUL`);
  });
  return { ...(options.bool("clear_env") ? host.markers : host.env), ...Object.fromEntries(added) };
}

function pathOf(options: Options, name: string): string {
  const path = options.value(name);
  if (typeof path !== "object" && !textOf(path).includes("\0")) return textOf(path);
  throw options.invalid(name, "a path");
}

export function settingOf(options: Options, host: ScriptHost): Pick<Stage, "cwd" | "env"> {
  const cwd = options.has("cwd") ? joinPaths(host.cwd, pathOf(options, "cwd")) : host.cwd;
  return { cwd, env: environmentOf(options, host) };
}

function inputOf(options: Options, host: ScriptHost): Input {
  const given = options.value("stdin");
  if (given === null) return "null";
  if (given instanceof MixBytes) return { bytes: given.data };
  if (!isCollection(given)) return { bytes: Buffer.from(textOf(given)) };
  const wanted = "text, bytes, {file: path}, {null: true} or {inherit: true}";
  if (given instanceof MixList || given.size !== 1) throw options.invalid("stdin", wanted);
  const route = new Options(options.args, given, ["file", "null", "inherit"]);
  if (route.has("file")) return { file: locate(host, pathOf(route, "file")) };
  if (route.bool("null")) return "null";
  if (!route.bool("inherit")) throw options.invalid("stdin", wanted);
  if (isatty(0)) throw options.args.error("a terminal cannot be inherited as input; use run_stream", "STDIN_TERMINAL");
  return "inherit";
}

/** The first of the choices is the default. */
export type Destinations = readonly [Output & string, ...(Output & string)[]];

function outputOf(options: Options, name: string, host: ScriptHost, choices: Destinations): Output {
  const given = options.value(name);
  if (!(given instanceof MixMap)) return options.choice(name, choices);
  const route = new Options(options.args, given, ["file", "append", "mode"]);
  const mode = modeOf(options.args, route.value("mode") ?? PRIVATE_MODE, "OPTION_INVALID");
  return { file: locate(host, pathOf(route, "file")), append: route.bool("append"), mode };
}

export function stageOf(
  argv: Value,
  options: Options,
  host: ScriptHost,
  choices: Destinations = ["capture", "inherit", "null"],
): Stage {
  return {
    command: commandOf(options.args, argv),
    ...settingOf(options, host),
    stdin: inputOf(options, host),
    stdout: outputOf(options, "stdout", host, choices),
    stderr: options.value("stderr") === "stdout" ? "stdout" : outputOf(options, "stderr", host, choices),
  };
}

/** One of several programs is written as its command alone, or as a map that holds it under `argv`. */
export function entryOf(args: Arguments, entry: Value, known: readonly string[]): { argv: Value; options: Options } {
  const given = entry instanceof MixMap ? entry : MixMap.of({ argv: entry });
  const options = new Options(args, given, ["argv", ...known]);
  return { argv: options.value("argv"), options };
}
