import { isMerged } from "./phases.ts";
import type { NewPhase } from "./transition.ts";
import { currentPhases, isConcluded, isFollowed, type Outcome, type WorkflowRecord } from "./workflow.ts";

/** Pure: what is known of a pull request that is followed, and what that does to its workflow. */

/** Threads that are to be answered once a phase's work has been pushed. They are numbered from 1 in its brief. */
export interface Owed {
  phase: string;
  threads: { thread: string; url: string }[];
}

export interface Followed {
  state: "open" | "merged" | "closed";
  checks: "none" | "pending" | "passing" | "failing";
  round: number;
  /** The ids of the comments and failed checks that have been dealt with. */
  handled: string[];
  /** The checks that were run again, as `<commit> <name>`, each with the id of the run that had failed. */
  reran: Record<string, string>;
  owed?: Owed;
  /** A round has begun, and its fixes have not reached the pull request. */
  is_behind?: boolean;
}

export type PullRequestEvent =
  | { type: "pull_request_opened"; url: string; follow?: boolean }
  /** Its branch on the remote was at this commit, when COSAW last pushed it or took it in. */
  | { type: "pushed_branch_seen"; tip: string }
  /** `standing` is what its workflow now says, if that waits at the pull request. */
  | { type: "pull_request_seen"; change: Partial<Followed>; standing?: Outcome }
  | { type: "round_began"; phases: NewPhase[]; change: Partial<Followed> }
  | { type: "pull_request_ended"; change: Pick<Followed, "state" | "is_behind"> };

/** A round goes on only for as long as its pull request is open. */
export function isInRound(record: WorkflowRecord): boolean {
  return record.pull?.state === "open" && record.pull.is_behind === true && !isConcluded(record);
}

/** All of its work is pushed, so what comes up there can be mended. */
export function waitsAtPullRequest(record: WorkflowRecord): boolean {
  return isFollowed(record) && record.state.is === "ended" && record.state.outcome.need === "pull_request";
}

export function nextPullRequest(record: WorkflowRecord, event: PullRequestEvent, at: string): WorkflowRecord {
  const { pull, state } = record;
  if (event.type === "pull_request_opened") {
    const first: Followed = { state: "open", checks: "pending", round: 0, handled: [], reran: {} };
    const known = event.url === record.pr_url ? pull : undefined;
    return {
      ...record,
      pr_url: event.url,
      pull: event.follow ? { ...first, ...known, state: "open", checks: "pending", is_behind: undefined } : undefined,
    };
  }
  if (event.type === "pushed_branch_seen") return { ...record, pushed_tip: event.tip };
  if (event.type === "pull_request_ended") {
    if (!pull || !(isFollowed(record) || isInRound(record))) return record;
    // Its workflow is taken up again, only so that it can end another way.
    return { ...record, pull: { ...pull, ...event.change }, state: state.is === "ended" ? state.from : state };
  }
  if (!pull || !isFollowed(record) || state.is !== "ended") return record;
  switch (event.type) {
    case "pull_request_seen": {
      const outcome = (waitsAtPullRequest(record) && event.standing) || state.outcome;
      return { ...record, pull: { ...pull, ...event.change }, state: { ...state, outcome } };
    }
    case "round_began": {
      if (!waitsAtPullRequest(record)) return record;
      const from = { is: "running" } as const;
      // A person may have had it go ahead without a phase, which must not fail it now.
      const isWhole = currentPhases(record).every(isMerged);
      return {
        ...record,
        state: isWhole ? from : { is: "landing", from, repaired: false, accepts_rewrite: false },
        phases: [...record.phases, ...event.phases.map((phase) => ({ ...phase, iteration: record.iteration }))],
        pull: { ...pull, ...event.change, round: pull.round + 1, is_behind: true },
        started_at: at,
      };
    }
  }
}
