import { changedFiles } from "../../../host/git/commits.ts";
import { treeWithFilesOf } from "../../../host/git/trees.ts";
import { checkpointBranch } from "../../model/branches.ts";
import type { WorkflowRecord } from "../../model/workflow.ts";
import { listed } from "../../session/prompts/send-backs.ts";
import type { Runtime } from "../../session/runtime.ts";
import { isManifest } from "../../store/config/propose.ts";
import { isLockfile } from "../judging/file-kinds.ts";
import { LeakFinder } from "../portable/leaks.ts";
import { commitForHistory } from "../queue/commit.ts";
import { FLAKY_NOTE, type GateVerdict, runGate } from "../queue/gate.ts";
import { styledSubject } from "../queue/message.ts";
import { treeToLand } from "./recorded.ts";

/** Tools that check every file, by what shows in a gate's command or output, and where each is told to skip some. */
const IGNORE_FILES: [sign: RegExp, file: string][] = [
  [/prettier/i, ".prettierignore"],
  [/markdownlint|\bMD\d{3}\b/, ".markdownlintignore"],
  [/stylelint/i, ".stylelintignore"],
];

export interface Candidate {
  commit: string;
  verdict: GateVerdict;
  withoutRecord: boolean;
  notes: string[];
}

/** Finds the commit that is to land, and gates exactly that. */
export class LastGate {
  constructor(
    private readonly runtime: Runtime,
    /** As it is to be committed. */
    private readonly record: WorkflowRecord,
    /** The target's tip. */
    private readonly onto: string,
    private readonly signal?: AbortSignal,
  ) {}

  run(commit: string, subject = "landing", trustsRed = false): Promise<GateVerdict> {
    const { gate: commands, landing_gate } = this.record.config;
    const clean = landing_gate !== "warm";
    return runGate(this.runtime, { commit, commands, subject, clean, trustsRed, signal: this.signal });
  }

  private async commit(tree: string, parent: string, subject: string): Promise<string> {
    const message = await styledSubject(this.runtime.git, this.record.base, subject, "chore");
    return commitForHistory(this.runtime, { tree, parents: [parent], message }, this.signal);
  }

  private recordNote(output: string): string {
    const { id, config } = this.record;
    const evidence = `${config.gate.flat().join(" ")}\n${output}`;
    const [, file = "the ignore file of the tool that objects"] =
      IGNORE_FILES.find(([sign]) => sign.test(evidence)) ?? [];
    return (
      `The workflow's record fails the gate, so it was left out and is on ${checkpointBranch(id)}. ` +
      `To have records committed, add the line .cosaw/*/ to ${file}.`
    );
  }

  /** The work itself, if records are kept on a branch. */
  async recorded(work: string): Promise<string> {
    const { runtime, record } = this;
    if (record.config.record === "branch") return work;
    return this.commit(await treeToLand(runtime, work, record), work, `Record workflow ${record.id}`);
  }

  private async withRecord(work: string): Promise<Candidate> {
    const { record } = this;
    const plain = { withoutRecord: false, notes: [] };
    const commit = await this.recorded(work);
    if (commit === work) return { ...plain, commit, verdict: await this.run(work) };
    const verdict = await this.run(commit, "landing", true);
    if (verdict.passed) return { ...plain, commit, verdict };
    const alone = await this.run(work);
    if (!alone.passed) return { ...plain, commit: work, verdict: alone };
    // Unless the gate named the record, the difference between the two runs may have been luck.
    const again = verdict.output.includes(`.cosaw/${record.id}`) ? verdict : await this.run(commit);
    if (again.passed) return { ...plain, commit, verdict: { ...again, flaky: true } };
    return { commit: work, verdict: alone, withoutRecord: true, notes: [this.recordNote(verdict.output)] };
  }

  /** What the gate rewrote that finishes this work: its own files, reformatted, and the lockfile of a manifest it changed. */
  private async finishingTouches(work: string, { rewrite }: GateVerdict): Promise<string[]> {
    if (!rewrite) return [];
    const changed = await changedFiles(this.runtime.git, this.onto, work);
    return rewrite.files.filter((file) =>
      isLockfile(file) ? changed.some(isManifest) : changed.includes(file) && !rewrite.by_setup.includes(file),
    );
  }

  /** The work as the gate left it, if that passes and is then left alone. */
  private async asRewritten(work: string, verdict: GateVerdict): Promise<Candidate | undefined> {
    const { runtime, onto } = this;
    const files = await this.finishingTouches(work, verdict);
    if (!verdict.rewrite || files.length === 0) return undefined;
    const tree = await treeWithFilesOf(runtime.git, work, verdict.rewrite.tree, files);
    if ((await (await LeakFinder.open(runtime, [onto])).inTree(work, tree)).length > 0) return undefined;
    const next = await this.withRecord(await this.commit(tree, work, "Apply the changes that the gate makes"));
    if (!next.verdict.passed || next.verdict.rewrite?.files.some((file) => files.includes(file))) return undefined;
    return {
      ...next,
      notes: [...next.notes, `The gate rewrote ${listed(files)}; that was committed, and gated again.`],
    };
  }

  async find(work: string): Promise<Candidate> {
    const first = await this.withRecord(work);
    if (!first.verdict.passed) return first;
    const candidate = (await this.asRewritten(work, first.verdict)) ?? first;
    const { flaky, rewrite } = candidate.verdict;
    if (flaky) candidate.notes.unshift(FLAKY_NOTE);
    if (rewrite) {
      const passed = `Setup or the gate changes ${listed(rewrite.files)} as it runs, and passed with that change`;
      candidate.notes.push(`${passed}, which is not committed.`);
    }
    return candidate;
  }
}
