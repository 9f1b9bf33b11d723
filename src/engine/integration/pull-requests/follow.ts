import { readJsonIfWhole, writeJson } from "../../../host/files.ts";
import { isAncestor } from "../../../host/git/refs.ts";
import { messageOf } from "../../../host/refusal.ts";
import { phaseKey } from "../../model/branches.ts";
import { remarksOnWorkflow } from "../../model/evidence.ts";
import { LIMITS } from "../../model/limits.ts";
import { type Followed, isInRound, type Owed, waitsAtPullRequest } from "../../model/pull-request.ts";
import type { NewPhase } from "../../model/transition.ts";
import { isFollowed, type Outcome, unusedPhaseId, type WorkflowRecord } from "../../model/workflow.ts";
import { paragraphs } from "../../session/prompts/compose.ts";
import { listed } from "../../session/prompts/send-backs.ts";
import type { Runtime } from "../../session/runtime.ts";
import { catchUp, pushedTip } from "../catch-up.ts";
import { targetTip } from "../destinations/upstream.ts";
import { withoutPaths, withoutSecrets } from "../portable/scrub.ts";
import { addressOfPullRequest, forgeAt } from "./address.ts";
import { type Comment, type Forge, ForgeError, type PullRequest } from "./forge.ts";
import { briefForChecks, judgeChecks, type RedChecks } from "./red-checks.ts";
import { briefForComments, markOf, replyTo, type Sorted, sortComments, threadsOf } from "./threads.ts";

/** The supervisor's look at a pull request. What it has dealt with is in the record, so a look can be repeated. */

const FAILURES_BEFORE_TELLING = 3;

interface Schedule {
  /** The version of the record that the last look left. A newer one is looked at soon again. */
  after: string;
  due_at: number;
  pause_ms: number;
  failures: number;
  limited_until?: number;
}

function standingWith(record: WorkflowRecord, ...notes: (string | false)[]): Outcome {
  const sentences = [
    ...remarksOnWorkflow(record),
    ...(record.gated?.notes ?? []),
    ...notes,
    `The pull request is open: ${record.pr_url}`,
  ];
  return { status: "ready", need: "pull_request", reason: sentences.filter(Boolean).join(" ") };
}

class Look {
  constructor(
    private readonly runtime: Runtime,
    private readonly record: WorkflowRecord,
    private readonly pull: Followed,
    private readonly forge: Forge,
    private readonly number: number,
  ) {}

  private async end({ state, url, head }: PullRequest): Promise<void> {
    const { git, store } = this.runtime;
    const { gated, id } = this.record;
    // A merge can come just before a round's push.
    const missedPush =
      gated !== undefined && head !== gated.commit && (await isAncestor(git, head, gated.commit).catch(() => false));
    store.apply((now) => {
      const is_behind = now.pull?.is_behind || missedPush;
      const rest = is_behind
        ? `Its last round of fixes was not part of that. What it had done is kept on the branches under cosaw/${id}/. `
        : "";
      const outcome: Outcome = {
        status: state === "merged" ? state : "cancelled",
        reason: `Its pull request was ${state}. ${rest}See ${url}`,
      };
      const mayEnd = isFollowed(now) || isInRound(now);
      return mayEnd
        ? [
            { type: "pull_request_ended", change: { state, is_behind } },
            { type: "ending_began", outcome },
          ]
        : undefined;
    });
  }

  /** A reply carries a mark, so one that was posted just before a crash is not posted again. */
  private async answer(owed: Owed, comments: readonly Comment[]): Promise<void> {
    const { runtime, record } = this;
    const hideSecrets = await withoutSecrets(runtime);
    const phase = record.phases.find((each) => each.phase === owed.phase);
    const { commit: pushed = "", work = pushed } = record.gated ?? {};
    const merged = phase?.task?.merge?.to ?? work;
    // After a rewrite of the branch, its work is in another commit.
    const commit = (await isAncestor(runtime.git, merged, pushed).catch(() => false)) ? merged : work;
    for (const [index, { thread, url }] of owed.threads.entries()) {
      const mark = markOf(record.id, owed, thread);
      const first = comments.find((comment) => comment.thread === thread);
      if (!first || comments.some(({ body }) => body.includes(mark))) continue;
      const words = withoutPaths(runtime)(hideSecrets(replyTo(index + 1, phase, commit)));
      await this.forge.reply(this.number, thread, paragraphs(!first.place && `In answer to ${url}`, words, mark));
    }
    runtime.store.apply({ type: "pull_request_seen", change: { owed: undefined } });
  }

  private async beginRound({ toMend, checks }: RedChecks, sorted: Sorted, causes: string): Promise<void> {
    const { runtime, record, pull } = this;
    const { store } = runtime;
    const phases: NewPhase[] = [];
    const addPhase = (stem: string, slug: string, brief: string): string => {
      const phase = { phase: unusedPhaseId(record, stem), slug, after: [], caveman: false, round: pull.round + 1 };
      store.writeDocument("briefs", phaseKey(phase), brief);
      phases.push(phase);
      return phase.phase;
    };
    if (toMend.length > 0) addPhase("ci", "red-checks", await briefForChecks(this.forge, toMend));
    const threads = threadsOf(sorted);
    const owed =
      threads.length > 0 ? { phase: addPhase("pr", "comments", briefForComments(sorted)), threads } : undefined;
    await catchUp(runtime);
    const handled = [...pull.handled, ...[...toMend, ...sorted.fresh].map(({ id }) => id)];
    store.log({ type: "pull_request", status: `round ${pull.round + 1}`, detail: causes });
    store.apply({ type: "round_began", phases, change: { handled, owed, checks } });
  }

  /** Returns whether something is about to need another look. */
  async take(): Promise<boolean> {
    const { runtime, record, pull, forge, number } = this;
    const current = await forge.get(number);
    if (current.state !== "open") await this.end(current);
    if (current.state !== "open" || !waitsAtPullRequest(record)) return false;

    const comments = await forge.comments(number);
    if (pull.owed) await this.answer(pull.owed, comments);
    const sorted = await sortComments(forge, comments, pull.handled, record.config.pr_bots ?? []);
    const red = await judgeChecks(forge, pull, current.head, () => targetTip(runtime.git, record));
    const causes = [
      red.toMend.length > 0 && `the check ${listed(red.toMend.map(({ name }) => name))} fails`,
      sorted.fresh.length > 0 && "it has new comments",
      current.hasConflict && (await this.lacksTarget(current)) && `it conflicts with ${record.target}`,
    ]
      .filter(Boolean)
      .join(", and ");
    const isSettling = sorted.fresh.some(({ at }) => Math.abs(Date.now() - Date.parse(at)) < LIMITS.commentsSettleMs);
    const hasRounds = pull.round < LIMITS.pullRequestRounds * record.iteration;
    const standing = standingWith(
      record,
      red.onBase.length > 0 &&
        `The check ${listed(red.onBase.map(({ name }) => name))} fails on ${record.target} too, and is left alone.`,
      red.unmended.length > 0 &&
        `It needs you: the check ${listed(red.unmended.map(({ name }) => name))} still fails after a round of fixes.`,
      sorted.strangers.length > 0 &&
        `Comments by ${listed(sorted.strangers)} are not acted on: they are not known to have write access.`,
      causes !== "" &&
        !hasRounds &&
        `It needs you: after ${pull.round} rounds of fixes, ${causes}. Feedback on the workflow allows more.`,
    );
    runtime.store.apply({ type: "pull_request_seen", change: { checks: red.checks, reran: red.reran }, standing });
    if (causes && hasRounds && !isSettling) await this.beginRound(red, sorted, causes);
    return isSettling;
  }

  /** GitHub goes on reporting a conflict for a moment after the push that settled it. */
  private async lacksTarget({ head }: PullRequest): Promise<boolean> {
    const { git } = this.runtime;
    const [target, pushed] = [await targetTip(git, this.record), await pushedTip(this.runtime)];
    return pushed === head && !(await isAncestor(git, target, head));
  }
}

/** Returns whether the record has changed. */
export async function followPullRequest(runtime: Runtime, signal?: AbortSignal): Promise<boolean> {
  const { store } = runtime;
  const record = store.read();
  const address = addressOfPullRequest(record.pr_url);
  if (!record.pull || !address || !(isFollowed(record) || isInRound(record))) return false;
  const path = store.localPath("follow.json");
  const last = readJsonIfWhole<Schedule>(path);
  // In a round the record changes all the time, and says nothing of the pull request.
  const isSame = last !== undefined && (last.after === record.updated_at || isInRound(record));
  if (Date.now() < Math.max(last?.limited_until ?? 0, isSame ? last.due_at : 0)) return false;

  const { shortest, longest } = LIMITS.pullRequestPollMs;
  let [failures, isBusy] = [0, false];
  let limited_until: number | undefined;
  try {
    isBusy = await new Look(runtime, record, record.pull, forgeAt(runtime, address, signal), address.number).take();
  } catch (error) {
    limited_until = error instanceof ForgeError ? error.retryAt : undefined;
    failures = limited_until ? 0 : (last?.failures ?? 0) + 1;
    if (failures <= 1)
      store.log({ type: "pull_request", status: limited_until ? "rate limit" : "error", detail: messageOf(error) });
    if (failures === FAILURES_BEFORE_TELLING) {
      const standing = standingWith(
        record,
        `It cannot be followed just now (${messageOf(error)}), and is tried again. Check gh auth status.`,
      );
      store.apply({ type: "pull_request_seen", change: {}, standing });
    }
  }
  const after = store.read().updated_at;
  const hasChanged = after !== record.updated_at;
  const pause_ms = isSame && !hasChanged && !isBusy ? Math.min(longest, last.pause_ms * 2) : shortest;
  writeJson(path, { after, due_at: Date.now() + pause_ms, pause_ms, failures, limited_until } satisfies Schedule);
  return hasChanged;
}
