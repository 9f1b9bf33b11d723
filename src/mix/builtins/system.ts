import { accessSync, constants, statSync } from "node:fs";
import { hostname } from "node:os";
import { Abort, Exit, MixError } from "../error.ts";
import type { ScriptHost } from "../host.ts";
import { joinPaths, locate, resolvePath } from "../paths.ts";
import { MixList, MixMap } from "../values/value.ts";
import { type Arguments, type BuiltinTable, takes } from "./builtin.ts";
import { onPath } from "./files/on-path.ts";

const EXIT_PANIC = 101;
/** Where Mix's names differ from Bun's. */
const PLATFORM_NAMES: Record<string, string> = { darwin: "macos", x64: "x86_64", arm64: "aarch64" };

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** `Bun.which` would resolve the answer, and a relative entry of PATH, against another folder than the script's. */
function which(args: Arguments, host: ScriptHost): string | null {
  const name = args.string(0);
  const candidates = (host.env.PATH ?? "").split(":").map((folder) => joinPaths(folder, name));
  return candidates.find((path) => isProgram(locate(host, path))) ?? null;
}

function changeFolder(args: Arguments, host: ScriptHost): null {
  host.cwd = onPath(args, host, (path) => {
    if (!statSync(path).isDirectory()) throw new Error("not a folder");
    accessSync(path, constants.X_OK);
    return resolvePath(path);
  });
  return null;
}

function groups(): MixList {
  const ids = new Set([...(process.getgroups?.() ?? []), process.getegid?.() ?? 0]);
  return new MixList([...ids].sort((left, right) => left - right));
}

export const SYSTEM: BuiltinTable = {
  env: takes([1, 2], (args, { env }) => {
    const value = Object.hasOwn(env, args.text(0)) && env[args.text(0)];
    return value || (args.values.length > 1 ? args.value(1) : "");
  }),
  args: takes(0, (_, host) => new MixList([...host.args])),
  cwd: takes(0, (_, host) => host.cwd),
  exit: takes([0, 1], (args) => {
    throw new Exit(args.has(0) ? args.integer(0) & 0xff : 0);
  }),
  raise: takes([2, 3], (args) => {
    const code = args.text(0);
    if (!/^[A-Z][A-Z0-9]*(_[A-Z0-9]+)*$/.test(code)) throw args.error(`the code must be UPPER_SNAKE, not '${code}'`);
    throw new MixError(args.text(1), code, { details: args.has(2) ? args.map(2) : null });
  }),
  panic: takes([0, 1], (args, host) => {
    host.write("stderr", `panic: ${args.optionalText(0) ?? "no reason was given"}\n`);
    throw new Abort(EXIT_PANIC);
  }),
  chdir: takes(1, changeFolder),
  which: takes(1, which),
  pid: takes(0, () => process.pid),
  uid: takes(0, () => process.geteuid?.() ?? null),
  gid: takes(0, () => process.getegid?.() ?? null),
  groups: takes(0, groups),
  hostname: takes(0, () => hostname()),
  platform: takes(0, () => {
    const { platform, arch } = process;
    return MixMap.of({ os: PLATFORM_NAMES[platform] ?? platform, arch: PLATFORM_NAMES[arch] ?? arch });
  }),
};
