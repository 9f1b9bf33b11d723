import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative } from "node:path";
import { isWithin } from "./paths.ts";

/** The path, and then what it becomes as each link on the way is followed, from the outermost in. */
function spellingsOf(path: string): string[] {
  if (dirname(path) === path) return [path];
  const throughParents = spellingsOf(dirname(path)).map((parent) => join(parent, basename(path)));
  return existsSync(path) ? [...new Set([...throughParents, realpathSync(path)])] : throughParents;
}

/** Where an absolute path lies within a folder, by whichever links it is spelt. The folder itself is at "". */
export function placeIn(folder: string, path: string): string | undefined {
  if (!isAbsolute(path)) return undefined;
  const folders = spellingsOf(folder);
  return spellingsOf(path)
    .flatMap((spelling) => folders.filter((each) => isWithin(each, spelling)).map((each) => relative(each, spelling)))
    .at(0);
}

export function leadsInto(folder: string, path: string): boolean {
  return placeIn(folder, path) !== undefined;
}

const PATH_START = String.raw`(?<=^|[\s:=,;"']|(?:^|\s)-[A-Za-z]|file://|:///)`;
const PATH_REST = String.raw`[^\s:,;"']*`;

/** Rewrites each absolute path in a value such as `/a:/b` or `--require /a/b.js`. Those in `folders` may hold spaces. */
export function replacePaths(text: string, folders: string[], replace: (path: string) => string): string {
  const starts = [...folders.map((folder) => RegExp.escape(folder)), "/(?!/)"];
  return text.replace(new RegExp(`${PATH_START}(?:${starts.join("|")})${PATH_REST}`, "g"), replace);
}

export function pathsIn(text: string, folders: string[]): string[] {
  const found: string[] = [];
  replacePaths(text, folders, (path) => {
    found.push(path);
    return path;
  });
  return found;
}
