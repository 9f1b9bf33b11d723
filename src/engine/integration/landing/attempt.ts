import { mergeTrees } from "../../../host/git/commits.ts";
import { fastForward, isAncestor, requireBranchTip, treeOfCommit } from "../../../host/git/refs.ts";
import { withSandboxHint } from "../../contract/sandbox.ts";
import type { NeedKind } from "../../contract/statuses.ts";
import { integrationBranch } from "../../model/branches.ts";
import { type Config, describeCommands } from "../../model/config.ts";
import type { Run } from "../../model/evidence.ts";
import { allSettled, checksOfMerged, exceptionsOf, isMerged } from "../../model/phases.ts";
import type { Gated, Outcome, WorkflowRecord } from "../../model/workflow.ts";
import { currentPhases, isConcluded, isUndo, landingOf, standsFor, wayOf } from "../../model/workflow.ts";
import { listed } from "../../session/prompts/send-backs.ts";
import type { Runtime } from "../../session/runtime.ts";
import type { Destination } from "../destinations/destination.ts";
import { judgeByBaseTests } from "../judging/base-tests.ts";
import { nameChecks, outputOfChecks, runChecks } from "../judging/checks.ts";
import { writeCheckpoint } from "../portable/checkpoint.ts";
import { asEnded } from "../portable/snapshot.ts";
import { commitForHistory, NeedsPerson } from "../queue/commit.ts";
import { describeRed, FLAKY_NOTE, type GateVerdict } from "../queue/gate.ts";
import { workAt } from "../review/reviewing.ts";
import { LastGate } from "./last-gate.ts";
import type { Breakage } from "./repair.ts";

const NOTHING_TO_JUDGE = { weakening: undefined, runs: [], flaky: false };

function sentences(...parts: (string | false | undefined)[]): string | undefined {
  return parts.filter(Boolean).join(" ") || undefined;
}

/** One attempt to land on the target as it stands now. */
export class LandingAttempt {
  private readonly record: WorkflowRecord;
  private readonly way: Config["land"];
  readonly finalRecord: WorkflowRecord;
  readonly lastGate: LastGate;

  constructor(
    private readonly runtime: Runtime,
    private readonly destination: Destination,
    /** The target's tip. */
    private readonly onto: string,
    private readonly signal?: AbortSignal,
  ) {
    this.record = runtime.store.read();
    this.way = wayOf(this.record);
    this.finalRecord = asEnded(this.record, this.way === "merge" ? "merged" : "ready");
    this.lastGate = new LastGate(runtime, this.finalRecord, onto, signal);
  }

  /** The target is the first parent, so that its first-parent history holds only gated commits. */
  private async withTarget(tip: string): Promise<string | Breakage> {
    const { runtime, onto, record } = this;
    if (await isAncestor(runtime.git, onto, tip)) return tip;
    const { tree, conflicts } = await mergeTrees(runtime.git, onto, tip);
    if (conflicts.length === 0) {
      const message = `Merge workflow ${record.id}`;
      return commitForHistory(runtime, { tree, parents: [onto, tip], message }, this.signal);
    }
    return {
      target: onto,
      summary: `${record.target} has moved, and conflicts with the workflow's work.`,
      conflicts,
      evidence: `There are conflict markers in:\n\n- ${conflicts.join("\n- ")}`,
    };
  }

  private async breakage(verdict: GateVerdict): Promise<Breakage> {
    const { onto, record } = this;
    const where = record.config.landing_gate === "warm" ? "" : " in a clean checkout";
    const base = await this.lastGate.run(onto, "base");
    if (!base.passed) {
      throw new NeedsPerson(
        withSandboxHint(
          `${describeRed(base)} on ${record.target} by itself${where}: the base is red already.`,
          record.config,
        ),
        "red_base",
      );
    }
    return {
      target: onto,
      summary: `${describeRed(verdict)}${where}, on the workflow's work together with ${record.target}.`,
      evidence: `<output>\n$ ${describeCommands(record.config.gate)}\n${verdict.output}\n</output>`,
    };
  }

  private async gate(tip: string): Promise<Gated | Breakage> {
    const { record, onto, way } = this;
    const before = record.gated;
    // A landing that was held up goes on with the very same commit, if that still passes.
    if (before?.commit === tip && before.onto === onto && before.way === way && (await this.lastGate.run(tip)).passed) {
      return before;
    }
    const merged = await this.withTarget(tip);
    if (typeof merged !== "string") return merged;
    const { commit, verdict, withoutRecord, notes } = await this.lastGate.find(merged);
    if (!verdict.passed) return this.breakage(verdict);
    const proof = await this.proveWhole(commit, merged);
    if (!("runs" in proof)) return proof;
    const { runs, flaky } = proof;
    if (flaky && !notes.includes(FLAKY_NOTE)) notes.unshift(FLAKY_NOTE);
    return { commit, onto, way, work: workAt(record, tip), without_record: withoutRecord || undefined, notes, runs };
  }

  /**
   * Each phase was proved on the work before it. A later one may since have broken its checks, or have broken the code
   * whose test it had removed while that still passed.
   */
  async proveWhole(
    commit: string,
    work: string,
    gatedIn: Runtime = this.runtime,
  ): Promise<{ runs: Run[]; flaky: boolean } | Breakage> {
    const { runtime, record, onto, signal } = this;
    const { gate, landing_gate } = record.config;
    const checks = checksOfMerged(record);
    const checked = await runChecks(gatedIn, checks, {
      commit,
      subject: "landing",
      clean: landing_gate !== "warm",
      signal,
    });
    if (checked.red.length > 0) {
      const summary = `The phases' ${nameChecks(checked.red)} failed on the workflow's work together with ${record.target}.`;
      return { target: onto, summary, evidence: `<output>\n${outputOfChecks(checked.red)}\n</output>` };
    }
    const trial = { ...exceptionsOf(record), base: onto, work, checks, thorough: true, subject: "landing", signal };
    // An undo takes away the tests of what it takes away.
    const { weakening, runs, flaky } = isUndo(record) ? NOTHING_TO_JUDGE : await judgeByBaseTests(runtime, trial);
    if (weakening) {
      const summary = `The workflow's work passes only with its changes to ${listed(weakening.files)}.`;
      return {
        target: onto,
        summary,
        evidence: `As ${record.target} has them:\n\n<output>\n${weakening.output}\n</output>`,
      };
    }
    const gateRun: Run = { what: "gate", tree: await treeOfCommit(runtime.git, commit), passed: true };
    return { runs: [...(gate.length > 0 ? [gateRun] : []), ...checked.runs, ...runs], flaky: flaky || checked.flaky };
  }

  private async deliver(gated: Gated): Promise<Outcome | undefined> {
    const { record, way } = this;
    const ready = (need: NeedKind, cause: string): Outcome => ({
      status: "ready",
      need,
      reason: sentences(...(gated.notes ?? []), cause),
    });
    if (way === "branch") {
      const repaired =
        landingOf(record.state)?.repaired && "It needed a repair, which you have not seen, so it did not land. ";
      return ready("review", `${repaired || ""}${integrationBranch(record.id)} is ready for review.`);
    }
    const arrival = await this.destination.deliver(gated, this.finalRecord);
    if (arrival.is === "target_moved") return undefined;
    return arrival.is === "landed" ? this.merged(gated) : ready(arrival.need, arrival.cause);
  }

  private rewritten(): Outcome {
    const { target, base } = this.record;
    const lost = `git log ${this.onto.slice(0, 12)}..${base.slice(0, 12)}`;
    const problem = `${target} was rewritten after this workflow began, and landing would bring back the commits that it dropped (${lost})`;
    return { status: "ready", need: "rewritten", reason: `${problem}.` };
  }

  merged({ notes = [] }: Gated): Outcome {
    const left = currentPhases(this.record).filter((phase) => !isMerged(phase));
    const without = left.length > 0 && `It landed without phase ${left.map(({ phase }) => phase).join(", ")}.`;
    const checked = checksOfMerged(this.record).length > 0 ? "only its phases' checks were run" : "nothing checked it";
    const ungated = this.record.config.gate.length === 0 && `It was ungated: no gate is configured, so ${checked}.`;
    const overruled =
      this.record.objection && "No reviewer approved it: a person landed it after it had stopped for them.";
    return { status: "merged", reason: sentences(...notes, without, ungated, overruled) };
  }

  /** Undefined if the target moved meanwhile, and all must be done again. */
  async attempt(): Promise<Outcome | Breakage | undefined> {
    const { runtime, onto, record } = this;
    const { git, store } = runtime;
    const branch = integrationBranch(record.id);
    const tip = await requireBranchTip(git, branch);
    // It landed just before a crash, or somebody merged the branch for themselves.
    if (record.gated && standsFor(record.gated, tip) && (await isAncestor(git, record.gated.commit, onto)))
      return this.merged(record.gated);

    const acceptsRewrite = this.way === "branch" || landingOf(record.state)?.accepts_rewrite;
    if (!acceptsRewrite && !(await isAncestor(git, record.base, onto))) return this.rewritten();

    const gated = await this.gate(tip);
    if (!("commit" in gated)) return gated;
    if (this.way === "merge" && (await this.destination.tip()) !== onto) return undefined;

    // A cancellation, or a phase that was added during the gate, wins.
    this.signal?.throwIfAborted();
    const current = store.apply({ type: "gated", gated });
    if (isConcluded(current) || !allSettled(current) || wayOf(current) !== this.way) return undefined;
    const objection = await fastForward(git, branch, gated.commit);
    if (objection && (await requireBranchTip(git, branch)) !== tip) return undefined;
    if (objection) throw new NeedsPerson(`${branch} could not move: ${objection} Clear that`);
    await this.keepRecord(gated);
    return this.deliver(gated);
  }

  async keepRecord({ without_record }: Gated): Promise<void> {
    if (this.record.config.record === "branch" || without_record) await writeCheckpoint(this.runtime, this.finalRecord);
  }

  /** For a gate that is shared: its work and its record on top of `onto`, unless they conflict. */
  async stack(tip: string): Promise<{ work: string; commit: string } | undefined> {
    const work = await this.withTarget(tip);
    return typeof work === "string" ? { work, commit: await this.lastGate.recorded(work) } : undefined;
  }
}
