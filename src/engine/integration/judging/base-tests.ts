import { parse } from "node:path";
import { commitTree } from "../../../host/git/commits.ts";
import { treeWithContents, treeWithFilesOf } from "../../../host/git/trees.ts";
import type { Commands } from "../../model/config.ts";
import type { Run } from "../../model/evidence.ts";
import type { Runtime } from "../../session/runtime.ts";
import { showsFailedTest } from "../queue/excerpt.ts";
import { type GateVerdict, runGate } from "../queue/gate.ts";
import { isTest, isTestData } from "./file-kinds.ts";
import { findJudges, type Judge, type Judges, matchesAny } from "./judges.ts";

/** The base's tests judge the work: where it changed what judges it, the gate runs again with the base's version of that. */

export interface Trial {
  /** The commit whose tests are to judge. */
  base: string;
  /** The merged work, on which the gate has passed. */
  work: string;
  checks: Commands;
  /** Globs for the judges that it may change. */
  excused: readonly string[];
  /** Files whose change is somebody else's, or awaits a judgement. They stay as the work has them. */
  settled?: readonly string[];
  /** Also see whether a new test hides the failure of an old one, at the cost of another gate. */
  thorough?: boolean;
  subject: string;
  signal?: AbortSignal;
}

export interface Weakening {
  files: string[];
  /** How the base's version fails. */
  output: string;
}

export interface Judgement {
  /** Changes that hide a failure, and that nothing excuses. */
  weakening?: Weakening;
  /** Excused changes, if the base's version of them fails. */
  declared: string[];
  runs: Run[];
  flaky: boolean;
}

/** A check that picks one test by name, or reads a file, may be meant for what the work adds to that file. */
const LOOKS_FOR_NEW_CONTENT = /::|\s-[kt]\s|\bgrep\b|name-pattern/;

const MISSING =
  /not found|no such file|no module named|ImportError|can(not|'t|ould not) (find|open|resolve)|could not find/i;

function missesOneOf(files: readonly string[], output: string): boolean {
  const complaints = output.split("\n").filter((line) => MISSING.test(line));
  return files.some((file) => complaints.some((line) => line.includes(parse(file).name)));
}

class BaseTests {
  readonly runs: Run[] = [];
  flaky = false;

  constructor(
    private readonly runtime: Runtime,
    private readonly trial: Trial,
    private readonly judges: Judges,
    private readonly commands: Commands,
  ) {}

  private gate(commit: string, commands: Commands): Promise<GateVerdict> {
    const { subject, signal } = this.trial;
    // The work's own version has run in the warm worktree, and may have left anything there.
    const clean = this.runtime.store.read().config.landing_gate !== "warm";
    return runGate(this.runtime, {
      commit,
      commands,
      subject: `${subject}, with the base's tests`,
      clean,
      signal,
    });
  }

  private async withBase(restored: readonly Judge[], leftOut: readonly string[]): Promise<string> {
    const { git } = this.runtime;
    const { base, work } = this.trial;
    const whole = restored.filter(({ content }) => content === undefined).map(({ path }) => path);
    const mixed = restored.flatMap(({ path, content }) => (content === undefined ? [] : [[path, content] as const]));
    const tree = await treeWithContents(git, await treeWithFilesOf(git, work, base, whole), mixed);
    return treeWithFilesOf(git, tree, await git.run(["mktree"], { input: "" }), leftOut);
  }

  private async runWith(
    restored: readonly Judge[],
    leftOut: readonly string[],
    commands: Commands,
  ): Promise<GateVerdict> {
    const { git } = this.runtime;
    const { work } = this.trial;
    const tree = await this.withBase(restored, leftOut);
    const verdict = await this.gate(
      await commitTree(git, { tree, parents: [work], message: "Put the base's tests back" }),
      commands,
    );
    this.runs.push({ what: "base_tests", tree, passed: verdict.passed });
    this.flaky ||= verdict.flaky;
    return verdict;
  }

  /** New tests may need new helpers, and so are left out. A gate that measures coverage needs them, and gets a second try. */
  private async failureWith(restored: readonly Judge[], commands: Commands): Promise<GateVerdict | undefined> {
    const { addedTests } = this.judges;
    const verdict = await this.runWith(restored, addedTests, commands);
    if (verdict.passed) return undefined;
    return addedTests.length > 0 && (await this.runWith(restored, [], commands)).passed ? undefined : verdict;
  }

  /** A script that was only made more lenient passes the base's code too. One that is code, or was broken, does not. */
  private async onlyLoosens(scripts: readonly Judge[]): Promise<boolean> {
    const { git, store } = this.runtime;
    const { base, work } = this.trial;
    const { gate } = store.read().config;
    if (!(await this.gate(base, gate)).passed) return false;
    const tree = await treeWithFilesOf(
      git,
      base,
      work,
      scripts.map(({ path }) => path),
    );
    return (await this.gate(await commitTree(git, { tree, parents: [base], message: "Try the work's scripts" }), gate))
      .passed;
  }

  /**
   * A doubtful script may be the code under test, and putting that back would hide the very fault that is looked for.
   * So they go back last, the nearest first, and without the checks, which are meant to fail on the base's code.
   */
  async weakeningBy(judges: readonly Judge[]): Promise<Weakening | undefined> {
    for (const level of new Set(judges.map(({ doubt }) => doubt).sort((a, b) => a - b))) {
      const restored = judges.filter(({ doubt }) => doubt <= level);
      const failure = await this.failureWith(
        restored,
        level > 0 ? this.runtime.store.read().config.gate : this.commands,
      );
      if (!failure) continue;
      if (level > 0 && !(await this.onlyLoosens(restored.filter(({ doubt }) => doubt > 0)))) return undefined;
      return { files: restored.map(({ path }) => path), output: failure.output };
    }
    return undefined;
  }

  /** A test file runs in the same process as the others, so one that the work may write can switch those off. */
  async silencingBy(tests: readonly string[], restored: readonly Judge[]): Promise<Weakening | undefined> {
    const files = tests.filter((path) => !isTestData(path));
    if (files.length === 0) return undefined;
    const certain = restored.filter(({ doubt }) => doubt === 0);
    const { passed, output } = await this.runWith(certain, files, this.runtime.store.read().config.gate);
    if (passed) return undefined;
    if (showsFailedTest(output) && !missesOneOf(files, output)) return { files, output };
    // The gate cannot do without those files, so this run says nothing about the work.
    this.runs.pop();
    return undefined;
  }
}

/** The checks that the base's files can run: those that name no script, target or config which the work brings. */
async function checksForBase({ git }: Runtime, { base, work, checks }: Trial, { changed }: Judges): Promise<Commands> {
  const manifests = changed.filter(({ content }) => content !== undefined);
  const wordsAt = async (commit: string): Promise<string[]> => {
    const texts = await Promise.all(manifests.map(({ path }) => git.ask(["cat-file", "blob", `${commit}:${path}`])));
    return [...texts.join("\n").matchAll(/^\s*"?([\w:.-]+?)"?\s*:(?![\w=])/gm)].map(([, name = ""]) => name);
  };
  const [before, after] = await Promise.all([wordsAt(base), wordsAt(work)]);
  const brought = [
    ...after.filter((name) => !before.includes(name)),
    ...changed.filter(({ isNew }) => isNew).map(({ path }) => path),
  ];
  return checks.filter((check) => {
    const line = check.join(" ");
    return (
      !LOOKS_FOR_NEW_CONTENT.test(line) &&
      !line.split(/[\s;&|]+/).some((word) => brought.includes(word.replace(/^\.\//, "")))
    );
  });
}

/** With `findDeclared`, it also finds out whether the excused changes made a difference. */
export async function judgeByBaseTests(runtime: Runtime, trial: Trial, findDeclared = false): Promise<Judgement> {
  const { config } = runtime.store.read();
  if (config.gate.length + trial.checks.length === 0) return { declared: [], runs: [], flaky: false };
  const called = [...config.gate, ...config.task_gate, ...config.setup];
  const judges = await findJudges(runtime.git, { ...trial, commands: called, protected: config.protected ?? [] });
  const tests = new BaseTests(runtime, trial, judges, [
    ...config.gate,
    ...(await checksForBase(runtime, trial, judges)),
  ]);
  const excused = judges.changed.filter(({ path }) => matchesAny(trial.excused, path));
  const others = judges.changed.filter((judge) => !excused.includes(judge));
  const makesNoDifference = findDeclared && excused.length > 0 && !(await tests.weakeningBy(judges.changed));
  const declared = makesNoDifference ? [] : excused.map(({ path }) => path);
  const free = [...declared.filter(isTest), ...judges.addedTests];
  const weakening =
    (makesNoDifference ? undefined : await tests.weakeningBy(others)) ??
    (trial.thorough && config.gate.length > 0 ? await tests.silencingBy(free, others) : undefined);
  return { weakening, declared, runs: tests.runs, flaky: tests.flaky };
}
