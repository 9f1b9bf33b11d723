import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import type { ScriptHost } from "./host.ts";
import type { Loader } from "./parser/tree.ts";
import { locate, realPath, resolvePath } from "./paths.ts";
import { Source } from "./syntax/source.ts";
import { decodeUtf8 } from "./values/unicode.ts";

/** The script, or a file that it loads. */
export interface ScriptFile {
  source: Source;
  /** With its links resolved. A script that came as text has none. */
  path?: string;
  /** Whether it is another file than the script, and so has to be named in an error. */
  loaded: boolean;
}

export function entryFile(text: string, host: ScriptHost): ScriptFile {
  const path = host.name === "-" ? undefined : realPath(locate(host, host.name));
  return { source: new Source(text), path, loaded: false };
}

/** The real path of a file to load: beside the file that asks, else in the working folder. Throws if there is none. */
export function findScriptFile(host: ScriptHost, from: ScriptFile, loader: Loader, name: string): string {
  const beside = loader !== "source" && from.path && realPath(locate({ cwd: dirname(from.path) }, name));
  return beside || resolvePath(locate(host, name));
}

export function readScriptFile(path: string): ScriptFile {
  return { source: new Source(decodeUtf8(readFileSync(path))), path, loaded: true };
}
