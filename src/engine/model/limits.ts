const SECOND = 1000;
const MINUTE = 60 * SECOND;

/** The bound on every remedy. docs/self-healing.md lists them for users. */
export const LIMITS = {
  crashesInARow: 5,
  falseStarts: 3,
  restarts: 20,
  stalls: 1,
  nudges: 2,
  migrations: 5,
  /** Fixes that reviewers may ask for on the same work. */
  revisions: 2,
  /** Times in one iteration that the main session is asked to change its plan. */
  replans: 3,
  /** Rounds of fixes on a pull request, for each iteration. */
  pullRequestRounds: 5,
  /** Between looks at a pull request. It doubles while nothing changes. */
  pullRequestPollMs: { shortest: SECOND, longest: MINUTE },
  /** A reviewer who has just commented may have more to say. */
  commentsSettleMs: 15 * SECOND,
  /** How much of an agent's words a reason repeats. */
  quotedLength: 400,
  quotedFindings: 5,
  /** Deliveries in a row that the agent took, and that never showed in its conversation. */
  lostDeliveries: 2,
  failedTurns: { busy: 12, other: 2 },
  /** Times that one of the supervisor's own actions may throw before a person is asked. */
  actionErrors: 4,
  /** A person may be about to speak to a task that they launched, and more so to one that they are watching. */
  nudgeAfterMs: { supervised: 3 * SECOND, byHand: 15 * SECOND, watched: 5 * MINUTE },
  /** How long a question may stay with a busy main session before the person hears of it. */
  mainAnswersMs: 3 * MINUTE,
  /** An agent that waits for a person is parked after `timeouts.park`, or sooner if another needs its room. */
  parkAfterMs: { byDefault: 10 * MINUTE, ifWanted: 15 * SECOND },
  /** The share of a budget at which a person is warned. */
  budgetWarning: 0.8,
  /** How long the merge queue waits for more tasks: after the last to arrive, and in all. */
  gatherMs: { quiet: 600, longest: 2 * SECOND },
  backgroundMs: 5 * MINUTE,
  firstBackoffMs: 5 * SECOND,
  longestBackoffMs: 5 * MINUTE,
  /** For a usage limit whose reset time is not known. */
  limitProbeMs: 30 * MINUTE,
  /** Between agents that continue after the same outage. */
  staggerMs: 3 * SECOND,
  startUpMs: 2 * MINUTE,
  /** An agent itself gives up on an MCP server after about 30 s. */
  toolListMs: 40 * SECOND,
  /** For one that is known to have exited, and that the agent may yet start again. */
  lostServerMs: 10 * SECOND,
  /** How long after the end of a turn its transcript may still be catching up. */
  transcriptLagMs: 10 * SECOND,
  compactStartMs: 30 * SECOND,
  inspectMs: { startUp: 700, dialog: 1500, shortest: 5 * SECOND, longest: MINUTE },
} as const;
