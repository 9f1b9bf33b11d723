import { existsSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { listFolder } from "../../../host/files.ts";
import { changesSince } from "../../../host/git/changes.ts";
import type { Git } from "../../../host/git/git.ts";
import { placeIn } from "../../../host/path-mentions.ts";
import type { Caution } from "../../contract/caution.ts";
import { RECORD_FILE } from "../../store/workflow-store.ts";

const PATH_LIKE = /[\p{L}\p{N}_./+-]+/gu;
const MOST_NAMED = 5;
/** Enough for any brief that a person wrote; a pasted log is not looked through to its end. */
const MOST_LOOKED_UP = 2000;

/** The words that could be paths, as from the top of the checkout. A plain word is taken for prose. */
function pathsMentioned(text: string, checkout: string): Set<string> {
  const words = (text.match(PATH_LIKE) ?? []).map((word) => word.replace(/^\.\/|\.+$/g, ""));
  const likely = [...new Set(words)].filter((word) => /[./]|^[A-Z]\w+$/.test(word)).slice(0, MOST_LOOKED_UP);
  return new Set(likely.map((word) => placeIn(checkout, word) ?? word).map((word) => word.replace(/(?<=.)\/$/, "")));
}

function foldersOf(file: string): string[] {
  return dirname(file) === "." ? [] : [dirname(file), ...foldersOf(dirname(file))];
}

async function ignoredAmong(git: Git, paths: Set<string>): Promise<string[]> {
  const isInside = (path: string): boolean => !/^\/|(^|\/)\.\.(\/|$)/.test(path);
  const isFile = (path: string): boolean =>
    existsSync(join(git.folder, path)) && statSync(join(git.folder, path)).isFile();
  const files = [...paths].filter(isInside).filter(isFile);
  const ignored = files.length > 0 ? await git.ask(["check-ignore", "-z", "--stdin"], { input: files.join("\0") }) : "";
  return (ignored ?? "").split("\0").filter(Boolean);
}

/** It stays out of the records of past workflows, which hold nothing of the person's and grow without end. */
async function untrackedFiles(git: Git): Promise<string[]> {
  const list = (...scope: string[]): Promise<string[]> =>
    git.fields(["--literal-pathspecs", "ls-files", "-z", "--others", "--exclude-standard", ...scope]);
  const besideRecords = listFolder(join(git.folder, ".cosaw"))
    .map((name) => `.cosaw/${name}`)
    .filter((path) => !existsSync(join(git.folder, path, RECORD_FILE)));
  const lists = [list("--exclude=/.cosaw/"), besideRecords.length > 0 ? list("--", ...besideRecords) : []];
  return (await Promise.all(lists)).flat();
}

function listed(files: string[]): string {
  const more = files.length > MOST_NAMED ? ` and ${files.length - MOST_NAMED} more` : "";
  return files.slice(0, MOST_NAMED).join(", ") + more;
}

export interface Wording {
  /** The goal, or the briefs. */
  text: string;
  /** The commit that agents start from. */
  base: string;
  /** The files that are copied into each worktree. */
  copied: string[];
}

/** The files that a text names and that agents, who start from a commit, will not see as the person does. */
export async function findUnseenFiles(git: Git, { text, base, copied }: Wording): Promise<Caution[]> {
  const paths = pathsMentioned(text, git.folder);
  if (paths.size === 0) return [];
  const isNamed = (file: string): boolean =>
    [file, basename(file), ...foldersOf(file)].some((name) => paths.has(name)) ||
    (file.includes(" ") && text.includes(basename(file)));
  const [untracked, changes, ignored] = await Promise.all([
    untrackedFiles(git),
    changesSince(git, base),
    ignoredAmong(git, paths),
  ]);
  const ofKind = (letter: string): string[] => changes.filter(({ kind }) => kind === letter).map(({ path }) => path);
  const [added, edited] = [ofKind("A"), ofKind("M")];
  const commit = "If that matters, cancel, commit to the branch that agents start from, and start again.";
  const include = "If they need it, list it in .worktreeinclude and start again.";
  const kinds = [
    { files: [...untracked, ...added], say: "Agents will not see", why: "not committed", remedy: commit },
    { files: edited, say: "Agents will see the committed version of", why: "yours differs", remedy: commit },
    { files: ignored, say: "Agents will not see", why: "ignored by git", remedy: include },
  ];
  return kinds.flatMap(({ files, say, why, remedy }) => {
    const named = files.filter((file) => isNamed(file) && !copied.includes(file));
    return named.length > 0 ? { detail: `${say} ${listed(named)} (${why}).`, remedy } : [];
  });
}
