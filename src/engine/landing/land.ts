import { join } from "node:path";
import { acquireLock } from "../../host/flock.ts";
import { mergeTrees } from "../../host/git/commits.ts";
import { fastForward, isAncestor, requireBranchTip } from "../../host/git/refs.ts";
import { Refusal } from "../../host/refusal.ts";
import { amend } from "../amend.ts";
import { type Config, describeCommands } from "../config/config.ts";
import { commitForHistory, NeedsPerson } from "../merge/commit.ts";
import { describeRed, FLAKY_NOTE, runGate } from "../merge/gate.ts";
import { styledSubject } from "../merge/message.ts";
import { endQueueProcesses } from "../merge/scratch.ts";
import { writeCheckpoint } from "../portable/checkpoint.ts";
import { withoutPaths, withoutSecrets } from "../portable/scrub.ts";
import { asEnded, treeWithSnapshot } from "../portable/snapshot.ts";
import type { Runtime } from "../runtime.ts";
import { type Ending, integrationBranch, type WorkflowRecord } from "../store/record.ts";
import { beginEnding } from "../workflow/ending.ts";
import { allSettled, currentPhases, isMerged } from "../workflow/phases.ts";
import { publish } from "./pull-request.ts";
import { type Breakage, startRepair } from "./repair.ts";
import { targetTip } from "./upstream.ts";

/** How often the target may move during the gate before a person is told. */
const ROUNDS = 10;

/** One attempt to land on the target as it stands now. */
class Landing {
  private readonly record: WorkflowRecord;
  private flaky = false;
  private readonly way: Config["land"];

  constructor(
    private readonly runtime: Runtime,
    /** The target's tip. */
    private readonly onto: string,
    private readonly signal?: AbortSignal,
  ) {
    this.record = runtime.store.read();
    const { land } = this.record.config;
    const asked = land === "pr" ? "pr" : "merge";
    const unasked = this.record.review ? "branch" : land;
    this.way = this.record.land_requested ? asked : unasked;
  }

  private get finalRecord(): WorkflowRecord {
    return asEnded(this.record, this.way === "merge" ? "merged" : "ready");
  }

  /** The target is the first parent, so that its first-parent history holds only gated commits. */
  private async withTarget(tip: string): Promise<string | Breakage> {
    const { runtime, onto, record } = this;
    if (await isAncestor(runtime.git, onto, tip)) return tip;
    const { tree, conflicts } = await mergeTrees(runtime.git, onto, tip);
    if (conflicts.length === 0) {
      return commitForHistory(
        runtime,
        { tree, parents: [onto, tip], message: `Merge workflow ${record.id}` },
        this.signal,
      );
    }
    const summary = `${record.target} has moved, and conflicts with the workflow's work.`;
    return {
      target: onto,
      summary,
      conflicts,
      evidence: `There are conflict markers in:\n\n- ${conflicts.join("\n- ")}`,
    };
  }

  private async withRecord(commit: string): Promise<string> {
    const { runtime, record } = this;
    if (record.config.record === "branch") return commit;
    const [tree, message] = await Promise.all([
      treeWithSnapshot(runtime, commit, this.finalRecord),
      styledSubject(runtime.git, record.base, `Record workflow ${record.id}`, "chore"),
    ]);
    return commitForHistory(runtime, { tree, parents: [commit], message }, this.signal);
  }

  private async breakageIn(commit: string): Promise<Breakage | undefined> {
    const { runtime, onto, record, signal } = this;
    const commands = record.config.gate;
    const verdict = await runGate(runtime, { commit, commands, subject: "landing", signal });
    if (verdict.flaky) this.flaky = true;
    if (verdict.passed) return undefined;
    const base = await runGate(runtime, { commit: onto, commands, subject: "base", signal });
    if (!base.passed) {
      const remedy = `Fix it (the output: cosaw-mcp workflow-gates ${record.id})`;
      throw new NeedsPerson(`${describeRed(base)} on ${record.target} by itself: the base is red already. ${remedy}`);
    }
    const output = withoutPaths(runtime)(withoutSecrets(runtime)(verdict.output));
    const summary = `${describeRed(verdict)} on the workflow's work together with ${record.target}.`;
    return {
      target: onto,
      summary,
      evidence: `\`${describeCommands(commands)}\` ended with:\n\n<output>\n${output}\n</output>`,
    };
  }

  private async deliver(commit: string): Promise<Ending | undefined> {
    const { runtime, record, way } = this;
    const { git, store } = runtime;
    const landIt = `cosaw-mcp workflow-land ${record.id}`;
    if (way === "branch") {
      return {
        status: "ready",
        reason: `${integrationBranch(record.id)} is ready for review. To land it, run: ${landIt}`,
      };
    }
    if (way === "pr") {
      const url = await publish(runtime, record, this.flaky, this.signal);
      store.update((stored) => amend(stored, { pr_url: url }));
      return { status: "ready", reason: `The pull request is open: ${url}` };
    }
    const objection = await fastForward(git, record.target, commit, {
      timeoutMs: record.config.timeouts.setup * 1000,
    });
    if (!objection) return this.merged();
    if ((await targetTip(git, record)) !== this.onto) return undefined;
    const lock = objection.match(/'([^']+\.lock)'/)?.[1];
    const said = lock ? "git is locked" : objection.replace(/\s*(Please .*|Aborting)/g, "").replace(/\s+/g, " ");
    const remedy = lock ? `If no git is running, delete ${lock}` : "Commit, move or stash (git stash -u) those files";
    return {
      status: "ready",
      reason: `${record.target} could not move, and nothing of yours was touched (${said}). ${remedy}, then run: ${landIt}`,
    };
  }

  private rewritten(): Ending {
    const { id, target, base } = this.record;
    const lost = `git log ${this.onto.slice(0, 12)}..${base.slice(0, 12)}`;
    const problem = `${target} was rewritten after this workflow began, and landing would bring back the commits that it dropped (${lost})`;
    return {
      status: "ready",
      reason: `${problem}. To land all the same, run: cosaw-mcp workflow-land ${id}`,
    };
  }

  private merged(): Ending {
    const left = currentPhases(this.record).filter((phase) => !isMerged(phase));
    const without = left.length > 0 && `It landed without phase ${left.map(({ phase }) => phase).join(", ")}.`;
    const ungated =
      this.record.config.gate.length === 0 && "It was ungated: no gate is configured, so nothing checked it.";
    return { status: "merged", reason: [without, ungated].filter(Boolean).join(" ") || undefined };
  }

  /** Undefined if the target moved meanwhile, and all must be done again. */
  async attempt(): Promise<Ending | Breakage | undefined> {
    const { runtime, onto, record } = this;
    const { git, store } = runtime;
    const branch = integrationBranch(record.id);
    const tip = await requireBranchTip(git, branch);
    // It landed just before a crash, or somebody merged the branch for themselves.
    if (record.gated?.commit === tip && (await isAncestor(git, tip, onto))) return this.merged();

    if (!record.land_requested && !(await isAncestor(git, record.base, onto))) return this.rewritten();

    const merged = await this.withTarget(tip);
    if (typeof merged !== "string") return merged;
    // The very same commit again: an interrupted landing may have left that one's files in the checkout.
    const gated = { commit: tip, onto, way: this.way };
    const commit = Bun.deepEquals(record.gated, gated) ? tip : await this.withRecord(merged);
    const breakage = await this.breakageIn(commit);
    if (breakage) return breakage;
    if (this.way === "merge" && (await targetTip(git, record)) !== onto) return undefined;

    // A cancellation, or a phase that was added during the gate, wins.
    this.signal?.throwIfAborted();
    const current = store.update((stored) => amend(stored, { gated: { ...gated, commit } }));
    if (current.ending || !allSettled(current)) return undefined;
    const objection = await fastForward(git, branch, commit);
    if (objection && (await requireBranchTip(git, branch)) !== tip) return undefined;
    if (objection) throw new NeedsPerson(`${branch} could not move: ${objection} Clear that`);
    if (record.config.record === "branch") await writeCheckpoint(runtime, this.finalRecord);
    const ending = await this.deliver(commit);
    return ending && this.flaky ? { ...ending, reason: `${FLAKY_NOTE} ${ending.reason ?? ""}`.trim() } : ending;
  }
}

async function landInRounds(runtime: Runtime, signal?: AbortSignal): Promise<void> {
  const { store, git } = runtime;
  for (let round = 0; round < ROUNDS; round++) {
    const record = store.read();
    if (record.ending || !allSettled(record)) return;
    const outcome = await new Landing(runtime, await targetTip(git, record), signal).attempt();
    if (!outcome) continue;
    if ("status" in outcome) store.update((stored) => beginEnding(stored, outcome));
    else startRepair(runtime, outcome);
    return;
  }
  throw new NeedsPerson(`The target moved during each of ${ROUNDS} gate runs. Wait until it is quiet`);
}

/** Serial for the whole repo, across supervisors too. The target only ever moves forward, to a tree that passed the gate. */
export async function land(runtime: Runtime, signal?: AbortSignal): Promise<void> {
  const { store } = runtime;
  using _lock = await acquireLock(join(store.repo.live, "landing.lock"), signal);
  await endQueueProcesses(runtime);
  try {
    await landInRounds(runtime, signal);
  } catch (error) {
    if (!(error instanceof NeedsPerson || error instanceof Refusal)) throw error;
    await endQueueProcesses(runtime);
    const halt = `${error.message.replace(/\.$/, "")}, then run: cosaw-mcp workflow-run ${store.id}`;
    store.update((record) => amend(record, { halt }));
  }
}
