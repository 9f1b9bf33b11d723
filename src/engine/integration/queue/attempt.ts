import { mergeTrees } from "../../../host/git/commits.ts";
import { WITHOUT_HOOKS } from "../../../host/git/git.ts";
import { isAncestor, resolveCommit, treeOfCommit } from "../../../host/git/refs.ts";
import { withSandboxHint } from "../../contract/sandbox.ts";
import { phaseKey } from "../../model/branches.ts";
import { type Commands, describeCommands } from "../../model/config.ts";
import type { TaskRecord } from "../../model/task.ts";
import { hasAttemptLeft } from "../../model/task-transitions.ts";
import type { Event } from "../../model/transition.ts";
import type { PhaseRecord } from "../../model/workflow.ts";
import { taskOf } from "../../model/workflow.ts";
import { currentSignals } from "../../session/intake.ts";
import { creditSkills, learnFrom } from "../../session/knowledge.ts";
import { instruct } from "../../session/lifecycle.ts";
import { paragraphs } from "../../session/prompts/compose.ts";
import { INSTRUCTIONS } from "../../session/prompts/instructions.ts";
import { FINISH_AGAIN, listed, SEND_BACKS } from "../../session/prompts/send-backs.ts";
import type { Runtime } from "../../session/runtime.ts";
import { ignoredWorkIn } from "../../session/worktree/retire.ts";
import { beginMerge, type TaskWorktree, undoSetupEdits } from "../../session/worktree/task-worktree.ts";
import { wantsAttention } from "../../store/bus.ts";
import { nameChecks, outputOfChecks, whyItCannotRun } from "../judging/checks.ts";
import { withoutSecrets } from "../portable/scrub.ts";
import { accountOf, type Findings } from "./account.ts";
import { commitForHistory, NeedsPerson } from "./commit.ts";
import { commitDeliverable } from "./deliverable.ts";
import { describeRed, runGate } from "./gate.ts";
import { ignoredFiles, type Setback } from "./left-out.ts";
import { memoryOf } from "./memory.ts";
import { gateHead, gateOf } from "./merge-gate.ts";
import { commitMessage, trailersFor, withTrailers } from "./message.ts";
import { moveBranch } from "./move-branch.ts";
import { type Proof, prove } from "./proof.ts";
import { lanesOf, scratchName } from "./scratch.ts";
import { traceable } from "./trailers.ts";

type Proven = Proof & { is: "proven" };

/** One task's attempt, at the head of its workflow's queue. Nothing moves until the last step, so a crash costs only time. */
export class MergeAttempt {
  private readonly task: TaskRecord;

  constructor(
    private readonly runtime: Runtime,
    private readonly phase: PhaseRecord,
    private readonly session: string,
    private readonly worktree: TaskWorktree,
    /** The integration branch's tip. */
    private readonly onto: string,
    private readonly signal?: AbortSignal,
  ) {
    this.task = taskOf(runtime.store.read(), session);
  }

  private get gate(): Commands {
    return gateOf(this.runtime.store.read().config, this.phase);
  }

  private async message(): Promise<string> {
    const { runtime, phase, task } = this;
    const [hideSecrets, message] = await Promise.all([
      withoutSecrets(runtime),
      commitMessage(runtime.git, runtime.store.read().base, phase.slug, task.report),
    ]);
    return withTrailers(runtime.git, hideSecrets(message), trailersFor(runtime.store.id, phase));
  }

  /** A task's first warning costs it no attempt: what it left out may have been meant to be. */
  private sendBack({ reason, instruction, output, warning }: Setback, alsoWarnedOf: string[] = []): void {
    const { runtime, session, task } = this;
    const free = warning !== undefined && !task.warned;
    if (free || hasAttemptLeft(task, runtime.store.read().config.max_attempts))
      instruct(runtime, session, instruction, output);
    runtime.store.log({ type: "sent_back", session, detail: reason });
    runtime.store.apply({ type: "sent_back", session, reason, free, warned: [...(warning ?? []), ...alsoWarnedOf] });
  }

  private warnOf(ignored: Setback): void {
    this.sendBack({ ...ignored, instruction: `${ignored.instruction} ${FINISH_AGAIN}` });
  }

  private async onConflict(files: string[]): Promise<void> {
    const { max_attempts } = this.runtime.store.read().config;
    // First, so that no crash can leave markers that nothing looks for.
    this.runtime.store.note(this.session, { conflicts: files });
    // A task that is about to fail keeps its branch as its agent left it.
    if (hasAttemptLeft(this.task, max_attempts)) {
      await undoSetupEdits(this.worktree);
      await beginMerge(this.worktree.git, this.onto);
    }
    this.sendBack({
      reason: `Merge conflict in ${files.join(", ")}.`,
      instruction: INSTRUCTIONS.conflict(files),
    });
  }

  /** Asked just after a gate, whose worktree then shows which ignored files a build makes. */
  private async ignoredFiles(): Promise<Setback | undefined> {
    const { runtime, worktree, task } = this;
    const gated = lanesOf(runtime).map((lane) => runtime.worktreeOf(scratchName(lane)));
    const { small, bulky } = await ignoredWorkIn(runtime, worktree, gated);
    const files = [...small, ...bulky].filter((file) => !worktree.copied.includes(file));
    return ignoredFiles(files, task.warned ?? []);
  }

  /** The agent's worktree gets the merged tree, since the failure may lie in how its work meets the others'. */
  private async returnMerged(
    work: string,
    tree: string,
    setback: Setback,
    ignored: Setback | undefined,
  ): Promise<void> {
    const { runtime, phase, onto, signal } = this;
    await creditSkills(runtime, this.task, false);
    if (!(await isAncestor(runtime.git, onto, work))) {
      const message = `Merge the other phases into phase ${phase.phase}`;
      const merged = await commitForHistory(runtime, { tree, parents: [work, onto], message, phase }, signal);
      await undoSetupEdits(this.worktree);
      await this.worktree.git.attempt([...WITHOUT_HOOKS, "merge", "--ff-only", "--no-autostash", merged]);
    }
    const reason = [setback.reason, ignored?.reason].filter(Boolean).join(" ");
    const instruction = paragraphs(ignored?.instruction, setback.instruction);
    this.sendBack({ reason, instruction, output: setback.output }, ignored?.warning);
  }

  /** Throws if it is no fault of the agent's. */
  private async setbackFor(proof: Exclude<Proof, { is: "proven" }>): Promise<Setback> {
    const { runtime, session, onto, signal, gate: commands } = this;
    if (proof.is === "weakened") {
      const { files, output } = proof.weakening;
      runtime.store.note(session, { test_changes: { questioned: files } });
      const reason = `Its work passes only with its changes to ${listed(files)}.`;
      return { reason, instruction: SEND_BACKS.weakened(files, proof.base), output };
    }
    if (proof.is === "red_checks") {
      for (const check of proof.checks) {
        const fault = whyItCannotRun(check);
        if (fault)
          throw new NeedsPerson(`Its ${nameChecks([check])} cannot run: ${fault}. This cost no attempt.`, "check");
      }
      const named = nameChecks(proof.checks);
      const reason = `Its ${named} ${proof.checks.every(({ verdict }) => verdict.timedOut) ? "timed out" : "failed"} on its merged work.`;
      return { reason, instruction: SEND_BACKS.redChecks(named), output: outputOfChecks(proof.checks) };
    }
    // A repair is asked for because its base is broken.
    const base = this.phase.repairs
      ? undefined
      : await runGate(runtime, { commit: onto, commands, subject: "base", signal });
    if (base && !base.passed) {
      throw new NeedsPerson(
        withSandboxHint(
          `${describeRed(base)} on the base too: it was red already, so this cost no attempt.`,
          runtime.store.read().config,
        ),
        "red_base",
      );
    }
    const reason = `${describeRed(proof.verdict)} on its merged work.`;
    return { reason, instruction: INSTRUCTIONS.redGate(describeCommands(commands)), output: proof.verdict.output };
  }

  /** Someone spoke to it while its work was in the queue, so that work may not be its last word. */
  private agentHasGoneOn(): boolean {
    const { runtime, session } = this;
    const hasUnread = runtime.bus.unread(session).messages.some(wantsAttention);
    const { turn, handed } = currentSignals(runtime, session);
    return hasUnread || turn === "working" || handed !== undefined;
  }

  /** Nothing stands in the way of work that has been proved. */
  async mayMerge(): Promise<boolean> {
    return !this.agentHasGoneOn() && !(await this.ignoredFiles());
  }

  /** Writes down all about a merge before the branch moves. Returns the event for once it has. */
  async noteMerge(range: NonNullable<TaskRecord["merge"]>, findings: Findings): Promise<Event> {
    const { runtime, phase, session, worktree } = this;
    const { facts, report, event } = await accountOf(runtime, { ...range, session, phase, worktree }, findings);
    runtime.store.writeDocument("reports", phaseKey(phase), report);
    runtime.store.note(session, facts);
    return event;
  }

  async learn(): Promise<void> {
    if (this.gate.length > 0) await creditSkills(this.runtime, this.task, true);
    await learnFrom(this.runtime, this.phase, this.task);
  }

  private async accept(
    commit: string,
    merge: NonNullable<TaskRecord["merge"]>,
    proof: Proven,
    unchanged: boolean,
  ): Promise<void> {
    const { runtime, session, onto, signal } = this;
    const ignored = await this.ignoredFiles();
    if (ignored) return this.warnOf(ignored);
    if (this.agentHasGoneOn()) {
      runtime.store.apply({ type: "merge_withdrawn", session });
      return;
    }
    const merged = await this.noteMerge(merge, { ...proof, unchanged });
    if (await moveBranch(runtime, { from: onto, to: commit }, [merged], signal)) await this.learn();
  }

  /** Its work adds nothing to where it began. That is not so when another phase has made the very same change. */
  private async changesNothing(work: string): Promise<boolean> {
    const { git } = this.runtime;
    const start = await git.run(["merge-base", work, this.onto]);
    return (await treeOfCommit(git, work)) === (await treeOfCommit(git, start));
  }

  private async mergeCommit(work: string, tree: string): Promise<string> {
    const { merges } = memoryOf(this.runtime);
    const key = JSON.stringify([this.onto, work, this.session, this.task.report?.summary]);
    const known = merges.get(key);
    // No ref holds it, so git may have pruned it.
    if (known && (await resolveCommit(this.runtime.git, known))) return known;
    const commit = await this.newMergeCommit(work, tree);
    if (merges.get(key) === known) merges.set(key, commit);
    return merges.get(key) ?? commit;
  }

  private async newMergeCommit(work: string, tree: string): Promise<string> {
    const { runtime, phase, task, onto, signal } = this;
    if (runtime.store.read().config.squash && !phase.repairs) {
      return commitForHistory(runtime, { tree, parents: [onto], message: await this.message(), phase }, signal);
    }
    const known = [onto, task.base, phase.repairs].filter((commit) => commit !== undefined);
    const parents = [onto, await traceable(runtime, phase, work, known, signal)];
    return commitForHistory(
      runtime,
      { tree, parents, message: `Merge phase ${phase.phase}: ${phase.slug}`, phase },
      signal,
    );
  }

  /** Commits what its agent left. Undefined if that is unfit, and has been sent back. */
  async commit(): Promise<string | undefined> {
    const { runtime, phase, task, worktree, onto, signal } = this;
    const deliverable = { task, worktree, onto, repairs: phase.repairs, message: () => this.message() };
    const work = await commitDeliverable(runtime, deliverable, signal);
    if (typeof work === "string") return work;
    this.sendBack(work);
    return undefined;
  }

  /** Undefined if it conflicts or adds nothing, which a task has to settle by itself. */
  async mergeCleanly(work: string): Promise<string | undefined> {
    const { git } = this.runtime;
    const { tree, conflicts } = await mergeTrees(git, this.onto, work);
    return conflicts.length > 0 || tree === (await treeOfCommit(git, this.onto))
      ? undefined
      : this.mergeCommit(work, tree);
  }

  async take(work: string): Promise<void> {
    const { runtime, phase, session, worktree, task, onto, signal } = this;
    // A crash may have come between the branch's move and the note that the task has merged.
    const noted = task.merge?.work === work ? task.merge : undefined;
    if (noted && (await isAncestor(runtime.git, noted.to, onto).catch(() => false))) {
      const proof = { is: "proven" as const, flaky: false, runs: task.runs ?? [], testChanges: task.test_changes };
      return this.accept(onto, noted, proof, task.unchanged ?? false);
    }
    const [{ tree, conflicts }, ontoTree] = await Promise.all([
      mergeTrees(runtime.git, onto, work),
      treeOfCommit(runtime.git, onto),
    ]);
    if (conflicts.length > 0) return this.onConflict(conflicts);
    // A repair's point may be only to make the target an ancestor.
    const addsNothing = tree === ontoTree && !phase.repairs;
    const unchanged = addsNothing && (await this.changesNothing(work));
    if (unchanged && !task.report?.no_changes) {
      const ignored = await this.ignoredFiles();
      if (ignored) return this.warnOf(ignored);
      return this.sendBack({ reason: "It changed nothing, and did not say why.", instruction: SEND_BACKS.unchanged() });
    }

    const merged = addsNothing ? onto : await this.mergeCommit(work, tree);
    const link = { session, phase, worktree, work, from: onto, to: merged };
    const needsGate = !addsNothing && this.gate.length > 0;
    const gate = needsGate ? () => gateHead(runtime, [link], { subject: session, signal }) : undefined;
    const proof = await prove(runtime, { phase, task, onto, merged, gate, signal });
    // Work that only repeats what it has merged before keeps that range.
    const merge = merged === onto && task.merge?.to === onto ? task.merge : { from: onto, to: merged, work };
    if (proof.is === "proven") return this.accept(merged, merge, proof, unchanged);
    const ignored = await this.ignoredFiles();
    return this.returnMerged(work, tree, await this.setbackFor(proof), ignored);
  }
}
