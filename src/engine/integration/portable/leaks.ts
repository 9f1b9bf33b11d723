import type { Git } from "../../../host/git/git.ts";
import { phaseKey } from "../../model/branches.ts";
import type { Runtime } from "../../session/runtime.ts";
import { findPrivateValues, type PrivateValue, privateFiles } from "./private-values.ts";

/** Finds what is private to this machine in work that is about to land or be pushed. */

export interface Leak {
  file: string;
  /** Such as "holds the value of API_KEY in .env". It never quotes the value. */
  what: string;
}

/** Files smaller than this are the same by chance too often. */
const SMALLEST_COPY = 8;
const PATHS_AT_ONCE = 200;
const RAW = ["--raw", "--no-abbrev", "--no-renames", "--diff-filter=d", "-z"];

interface Written {
  path: string;
  blob: string;
  isNew: boolean;
}

function parseRaw(fields: readonly string[]): Written[] {
  return fields.flatMap((field, index) => {
    const [, blob, status] = field.match(/^\n?:+[\d ]+ (?:[0-9a-f]+ )+([0-9a-f]{40,}) ([A-Z]+)$/) ?? [];
    const path = fields[index + 1];
    return blob && path ? [{ path, blob, isNew: /^A+$/.test(status ?? "") }] : [];
  });
}

export class LeakFinder {
  private constructor(
    private readonly git: Git,
    private readonly values: readonly PrivateValue[],
    /** The personal files, by path and by blob. */
    private readonly personal: ReadonlyMap<string, string | undefined>,
    /** Commits that hold only what is public already. */
    private readonly known: readonly string[],
  ) {}

  static async open(runtime: Runtime, known: readonly string[]): Promise<LeakFinder> {
    const { git, store } = runtime;
    const [values, files] = await Promise.all([findPrivateValues(runtime), privateFiles(git)]);
    const briefs = store.read().phases.map((phase) => store.readDocument("briefs", phaseKey(phase)));
    const asked = [store.readDocument("prompts", "goal"), ...briefs].join("\n");
    const sized = files.filter(
      (file) => !file.includes("\n") && Bun.file(`${git.folder}/${file}`).size >= SMALLEST_COPY,
    );
    const blobs = sized.length > 0 ? await git.ask(["hash-object", "--stdin-paths"], { input: sized.join("\n") }) : "";
    const personal = new Map(files.map((file) => [file, blobs?.split("\n")[sized.indexOf(file)]]));
    // A setting that a brief asks for is meant to be in the work. A credential never is.
    const guarded = values.filter(({ value, isSecret }) => isSecret || !asked.includes(value));
    return new LeakFinder(git, guarded, personal, [...new Set(known)]);
  }

  private async filesHolding(
    values: readonly PrivateValue[],
    tree: string,
    paths?: readonly string[],
  ): Promise<string[]> {
    const grep = [
      "--literal-pathspecs",
      "grep",
      "-l",
      "-z",
      "--textconv",
      "--fixed-strings",
      "-f",
      "-",
      tree,
      "--",
      ...(paths ?? []),
    ];
    // On standard input, since an argument list is public. Each line of a value that has several is looked for.
    const lines = values.flatMap(({ value }) => value.split("\n").filter((line) => line.length >= SMALLEST_COPY));
    if (lines.length === 0) return [];
    const result = await this.git.attempt(grep, { input: lines.join("\n") });
    if (result.code > 1 || (result.code === 1 && result.stderr))
      throw new Error(`git grep failed: ${result.stderr.trim()}`);
    return result.stdout.split("\0").flatMap((line) => line.slice(tree.length + 1) || []);
  }

  private async isPublic(value: PrivateValue): Promise<boolean> {
    const found = await Promise.all(this.known.map((commit) => this.filesHolding([value], commit)));
    return found.flat().length > 0;
  }

  private async valuesIn(tree: string, paths: readonly string[]): Promise<Leak[]> {
    const leaks: Leak[] = [];
    for (let at = 0; at < paths.length; at += PATHS_AT_ONCE) {
      const suspects = await this.filesHolding(this.values, tree, paths.slice(at, at + PATHS_AT_ONCE));
      for (const value of suspects.length > 0 ? this.values : []) {
        const files = await this.filesHolding([value], tree, suspects);
        if (files.length === 0 || (await this.isPublic(value))) continue;
        leaks.push(...files.map((file) => ({ file, what: `holds a value from ${value.source}` })));
      }
    }
    return leaks;
  }

  private async among(tree: string, written: readonly Written[]): Promise<Leak[]> {
    const leaks: Leak[] = [];
    for (const { path, blob, isNew } of written) {
      const [original] = [...this.personal].find(([, each]) => each === blob) ?? [];
      if (!original && !(isNew && this.personal.get(path))) continue;
      // A personal file often begins as a copy of a committed example.
      const listings = await Promise.all(this.known.map((commit) => this.git.run(["ls-tree", "-r", commit])));
      if (listings.some((listing) => listing.includes(blob) || (`${listing}\n`.includes(`\t${path}\n`) && !original)))
        continue;
      leaks.push({ file: path, what: `is a copy of the personal file ${original ?? path}` });
    }
    return [
      ...leaks,
      ...(await this.valuesIn(
        tree,
        written.map(({ path }) => path),
      )),
    ];
  }

  /** In the files that differ between a commit and a tree. */
  async inTree(from: string, tree: string): Promise<Leak[]> {
    return this.among(tree, parseRaw(await this.git.fields(["diff", ...RAW, from, tree])));
  }

  /** Whether any commit that only `tip` has holds something private, in its files or in its message. */
  async inHistory(tip: string): Promise<boolean> {
    const commits = await this.git.fields([
      "log",
      "-z",
      "--no-show-signature",
      "--format=%H%n%B",
      tip,
      "--not",
      ...this.known,
    ]);
    for (const entry of commits) {
      const [commit = ""] = entry.split("\n");
      for (const value of this.values.filter((each) => entry.includes(each.value))) {
        if (!(await this.isPublic(value))) return true;
      }
      const written = parseRaw(
        await this.git.fields(["diff-tree", "-r", "-c", "--root", "--no-commit-id", ...RAW, commit]),
      );
      if ((await this.among(commit, written)).length > 0) return true;
    }
    return false;
  }
}
