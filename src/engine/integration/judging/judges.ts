import { basename, dirname, parse } from "node:path";
import { type Change, changesBetween } from "../../../host/git/changes.ts";
import type { Git } from "../../../host/git/git.ts";
import type { Commands } from "../../model/config.ts";
import { calledFiles, type RepoFile } from "./called-files.ts";
import {
  canSilenceOtherTests,
  isMixedManifest,
  isRunnerConfig,
  isRunnerScript,
  isTest,
  looksLikeHarness,
} from "./file-kinds.ts";
import { judgedAsBase } from "./manifests.ts";

/** Finds which of a task's changes are to the things that judge it. */

export interface Judge {
  path: string;
  isNew: boolean;
  /** For a manifest: the work's version, with only what decides the gate put back. */
  content?: string;
  /** For a script that may as well be the code under test: how many calls from the gate it is, from 1. Else 0. */
  doubt: number;
}

export interface Judges {
  changed: Judge[];
  /** Ordinary new tests. They judge nothing that was there before. */
  addedTests: string[];
}

export interface Comparison {
  base: string;
  work: string;
  /** All that runs for the gate. */
  commands: Commands;
  checks: Commands;
  protected: readonly string[];
  settled?: readonly string[];
}

export function matchesAny(globs: readonly string[], path: string): boolean {
  return globs.some((given) => {
    const glob = given.replace(/^\.?\/|\/$/g, "");
    return [glob, `${glob}/**`, ...(glob.includes("/") ? [] : [`**/${glob}`])].some((each) =>
      new Bun.Glob(each).match(path),
    );
  });
}

async function filesOf(git: Git, base: string, changes: readonly Change[]): Promise<RepoFile[]> {
  const entries = await git.fields(["ls-tree", "-r", "-z", "--full-tree", base]);
  const known = entries
    .filter((entry) => entry.startsWith("100"))
    .map((entry) => ({
      path: entry.slice(entry.indexOf("\t") + 1),
      isExecutable: entry.startsWith("100755"),
      isNew: false,
    }));
  const added = changes
    .filter(({ kind }) => kind === "A")
    .map(({ path }) => ({ path, isExecutable: false, isNew: true }));
  return [...known, ...added];
}

class Finder {
  private readonly known: string[];

  constructor(
    private readonly git: Git,
    private readonly comparison: Comparison,
    files: readonly RepoFile[],
    private readonly called: ReadonlyMap<string, number>,
    private readonly checked: ReadonlyMap<string, number>,
  ) {
    this.known = files.filter(({ isNew }) => !isNew).map(({ path }) => path);
  }

  private async read(revision: string, path: string): Promise<string> {
    return (await this.git.attempt(["cat-file", "blob", `${revision}:${path}`])).stdout;
  }

  /** A new file that changes what the gate runs just by being there. */
  private async takesOver(path: string): Promise<boolean> {
    const [name, folder] = [basename(path), dirname(path)];
    // `go test ./...` does not enter another module.
    if (name === "go.mod") return this.known.some((each) => each.startsWith(`${folder}/`));
    const makefiles = this.known.filter(
      (each) => /^(GNUm|M|m)akefile$/.test(basename(each)) && (this.called.has(each) || this.checked.has(each)),
    );
    if (/^(GNUm|m)akefile$/.test(name)) return makefiles.some((each) => dirname(each) === folder);
    // Make takes a target for done if there is a file or a folder of that name.
    const [top = ""] = path.split("/");
    if (!makefiles.includes("Makefile") || this.known.some((each) => each.startsWith(`${top}/`))) return false;
    return new RegExp(`^${RegExp.escape(top)} *:`, "m").test(await this.read(this.comparison.base, "Makefile"));
  }

  /** A test imports it or runs it. */
  private async isUnderTest(path: string): Promise<boolean> {
    const { base, protected: globs } = this.comparison;
    const name = basename(path).replace(/[^\w-]/g, ".");
    const stem = parse(path).name.replace(/[^\w-]/g, ".");
    const pattern = `(^|[^[:alnum:]_])(${name}|(import|from|require).*[^[:alnum:]_]${stem})([^[:alnum:]_]|$)`;
    const { stdout } = await this.git.attempt(["grep", "-l", "-z", "-I", "-E", "-e", pattern, base]);
    const users = stdout.split("\0").map((each) => each.slice(base.length + 1));
    return users.some((user) => user !== path && !this.runsOthers(user) && (isTest(user) || matchesAny(globs, user)));
  }

  private runsOthers(path: string): boolean {
    return this.called.has(path) && isRunnerScript(path);
  }

  async classify({ kind, path }: Change): Promise<Judge | "added test" | undefined> {
    const { base, work } = this.comparison;
    const isNew = kind === "A";
    const judge: Judge = { path, isNew, doubt: 0 };
    if (matchesAny(this.comparison.protected, path) || isRunnerConfig(path)) return judge;
    if (isNew && (await this.takesOver(path))) return judge;
    if (isTest(path)) return !isNew || canSilenceOtherTests(await this.read(work, path)) ? judge : "added test";
    const depth = this.called.get(path);
    if (isMixedManifest(path) && !(isNew && depth !== undefined && path.endsWith(".mk"))) {
      if (kind === "D") return judge;
      const [own, theirs] = await Promise.all([this.read(work, path), isNew ? "" : this.read(base, path)]);
      const content = judgedAsBase(path, own, theirs);
      return content === own ? undefined : { ...judge, content };
    }
    if (looksLikeHarness(path) || path.endsWith(".mk"))
      return this.called.has(path) || this.checked.has(path) ? judge : undefined;
    // A check is there to run the code that the work changes, so only the gate's scripts are in doubt.
    return depth === undefined || (await this.isUnderTest(path)) ? undefined : { ...judge, doubt: depth + 1 };
  }
}

export async function findJudges(git: Git, comparison: Comparison): Promise<Judges> {
  const { base, work, commands, checks } = comparison;
  const changes = (await changesBetween(git, base, work)).filter(({ path }) => !path.startsWith(".cosaw/"));
  const files = await filesOf(git, base, changes);
  const [called, checked] = await Promise.all([
    calledFiles(git, base, files, commands),
    calledFiles(git, base, files, checks),
  ]);
  const finder = new Finder(git, comparison, files, called, checked);
  const judges: Judges = { changed: [], addedTests: [] };
  for (const change of changes.filter(({ path }) => !comparison.settled?.includes(path))) {
    const found = await finder.classify(change);
    if (found === "added test") judges.addedTests.push(change.path);
    else if (found) judges.changed.push(found);
  }
  return judges;
}
