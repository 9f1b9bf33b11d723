import type { Git } from "../../../host/git/git.ts";
import { Refusal } from "../../../host/refusal.ts";
import { quote } from "../../../operation/validate.ts";
import type { Diff } from "../../contract/diff.ts";
import { describeCommands } from "../../model/config.ts";
import { changedFilesIn } from "./files.ts";
import type { Range } from "./ranges.ts";

const LONGEST = { diff: 200_000, file: 500_000 };
/** A model's context is dearer than a terminal. */
export const LONGEST_FOR_MODEL = 40_000;

export const WITHOUT_RECORD = [".", ":(exclude,glob).cosaw/*/**"];
const IN_RECORD = /^\.cosaw\/[^/]+\//;
const PLAIN = ["diff", "--no-color", "--no-ext-diff", "--find-renames"];

export interface DiffRequest {
  path?: string;
  files_only?: boolean;
  viaTool?: boolean;
}

/** The length to which the longest must be cut, so that all fit. */
function fairShare(lengths: readonly number[], total: number): number {
  let room = total;
  for (const [index, length] of lengths.toSorted((a, b) => a - b).entries()) {
    const share = room / (lengths.length - index);
    if (length > share) return Math.floor(share);
    room -= length;
  }
  return Infinity;
}

function cutShort(patch: string, longest: number): string {
  if (patch.length <= longest) return patch;
  const kept = patch.slice(0, Math.max(patch.indexOf("\n"), patch.lastIndexOf("\n", longest)) + 1);
  return `${kept}[${patch.slice(kept.length).trimEnd().split("\n").length} more lines are not shown]\n`;
}

/** Each file is cut by itself, so that a long one cannot hide those after it. */
export function fitPatch(patch: string, longest: number): string {
  const patches = patch.split(/(?<=\n)(?=diff --git )/);
  const share = fairShare(
    patches.map(({ length }) => length),
    longest,
  );
  return patches.map((each) => cutShort(each, share)).join("");
}

function notChanged(path: string): Refusal {
  return new Refusal("not_found", `${quote(path)} is not among the files that changed.`);
}

/** A renamed file shows as one only beside its old name. */
async function pathspecOf(git: Git, { from, to }: Range, path: string): Promise<string[]> {
  const renames = await git.fields(["diff-tree", "-r", "-M", "-z", "--name-status", "--diff-filter=R", from, to]);
  const at = renames.findIndex((field, index) => index % 3 === 2 && field === path);
  // A file may have given way to a folder of its name.
  return [renames[at - 1] ?? [], path].flat().flatMap((each) => [`:(literal)${each}`, `:(literal,exclude)${each}/`]);
}

/** An attribute can call any file binary, so one that is asked for alone is judged by its content. */
async function patchOf(git: Git, subject: readonly string[], isOneFile: boolean): Promise<string> {
  const read = (...flags: string[]): Promise<string> => git.run([...PLAIN, "--unified=3", ...flags, ...subject]);
  const patch = await read();
  const asText = isOneFile && /^Binary files /m.test(patch) ? await read("--text") : patch;
  return asText.includes("\0") ? patch : asText;
}

export async function diffOf(git: Git, range: Range, { path, files_only, viaTool }: DiffRequest): Promise<Diff> {
  if (path?.startsWith("/") || path?.split("/").includes("..")) throw notChanged(path);
  const pathspec = path ? await pathspecOf(git, range, path) : undefined;
  const changed = await changedFilesIn(git, range, pathspec);
  if (path && !changed.some((file) => file.path === path)) throw notChanged(path);
  const subject = [range.from, range.to, "--", ...(pathspec ?? WITHOUT_RECORD)];
  const [stat, patch] = await Promise.all([
    files_only && !viaTool ? "" : git.run([...PLAIN, "--stat=120", ...subject]),
    files_only ? "" : patchOf(git, subject, path !== undefined),
  ]);
  const longest = viaTool ? LONGEST_FOR_MODEL : LONGEST[path ? "file" : "diff"];
  const { record = [], files = [] } = Object.groupBy(
    changed.filter((file) => !path || file.path === path),
    (file) => (IN_RECORD.test(file.path) ? "record" : "files"),
  );
  const diff = fitPatch(patch, longest);
  return {
    stat: stat.slice(-longest),
    // Thousands of files would not fit even as a line each.
    diff: viaTool ? diff.slice(0, 2 * longest) : diff,
    truncated: patch.length > longest,
    command: describeCommands([["git", "diff", ...subject]]),
    ...(!viaTool && { files, record }),
  };
}
