import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { DEFAULT_CONFIG } from "../../src/engine/model/config.ts";
import { isMerged, unmetDependencies } from "../../src/engine/model/phases.ts";
import { explainWorkflow } from "../../src/engine/model/shown.ts";
import { isOpen, isUnderway } from "../../src/engine/model/task.ts";
import { transition } from "../../src/engine/model/transition.ts";
import { isHeld, landingOf, statusOf, tasksOf } from "../../src/engine/model/workflow.ts";
import { decodeRecord, encodeRecord } from "../../src/engine/store/record-format.ts";
import { added, EPOCH, recordAfter } from "../support/records.ts";

const WAIT = { kind: "question", cause: "Which?", since: EPOCH };
const OUTCOMES = [
  { status: "merged" },
  { status: "cancelled", reason: "It was cancelled." },
  { status: "failed", reason: "It failed.", need: "failed" },
  { status: "ready", reason: "Look.", need: "review" },
  { status: "ready", reason: "It was rewritten.", need: "rewritten" },
];

/** Every event that names only what the record has, whether or not it makes sense just now. */
function eventsFor(record) {
  const ofTasks = tasksOf(record).flatMap(({ session }) => [
    ...[
      { type: "agent_started" },
      { type: "task_noted", facts: { merge: { from: "a", to: "b", work: "c" }, cost_usd: 1 } },
      { type: "task_noted", facts: { cost_usd: 0.5 } },
      { type: "remedy_tried", remedy: "nudges" },
      { type: "migrated", migration: 1 },
      { type: "task_held", kind: "fault", cause: "Broken." },
      { type: "task_held", kind: "refused", cause: "Refused." },
      { type: "task_messaged" },
      { type: "task_queued" },
      { type: "merge_began" },
      { type: "merge_withdrawn" },
      { type: "sent_back", reason: "Red.", free: false, warned: [] },
      { type: "task_merged" },
      { type: "task_failed", reason: "It died." },
      { type: "task_cancelled" },
      { type: "task_set_aside" },
      { type: "task_closed", remark: "Kept." },
      { type: "task_retried" },
      { type: "launch_undone", drops_phase: false },
      { type: "review_given", verdict: { verdict: "approve", summary: "Fine." } },
    ].map((event) => ({ ...event, session })),
    {
      type: "observed",
      standings: { [session]: { status: "needs_input", wait: WAIT } },
      notice: { is: "session_waits", session, wait: WAIT },
    },
  ]);
  const ofPhases = record.phases.flatMap(({ phase }) => [
    ...["task_admitted", "task_launched"].map((type) => ({ type, phase, session: `phase-${phase}` })),
    { type: "phase_edited", phase, edit: { checks: [["true"]] } },
    { type: "phase_dropped", phase, reason: "Not needed." },
  ]);
  return [
    ...ofTasks,
    ...ofPhases,
    ...OUTCOMES.flatMap((outcome) => ["ending_began", "ended"].map((type) => ({ type, outcome }))),
    ...["merge", "branch"].map((way) => ({ type: "gated", gated: { commit: "c", onto: "o", way } })),
    added("1"),
    added("2", ["1"]),
    { type: "repair_added", phase: { ...added("repair-1").phase, repairs: "o" } },
    { type: "planning_began", session: "main-w", plan_only: false },
    { type: "review_began", session: "review-1-w", subject: { from: "a", commit: "b", tree: "t" } },
    { type: "replan_asked", phases: ["1"] },
    { type: "run_began" },
    { type: "landing_requested" },
    { type: "halted", kind: "red_base", cause: "Red." },
    { type: "observed", standings: {} },
    { type: "observed", standings: {}, notice: { is: "no_room" } },
    { type: "moved_here", sessions: {} },
    { type: "queued", entry: { holds: "plan", rank: 1 } },
    { type: "backlog_left", base: "b" },
    { type: "paused", kind: "paused", cause: "It was paused." },
    { type: "unpaused" },
    { type: "budget_neared", warning: { of: "budget", text: "Near." } },
  ];
}

/** Events that stop work are most of those above, so a walk that took them at their share would seldom get far. */
const FORWARD =
  /^(phase_added|task_admitted|agent_started|task_queued|task_noted|task_merged|task_closed|gated|ended|backlog_left|unpaused)$/;

function checkPromises(before, event, after) {
  for (const [index, was] of before.phases.entries()) {
    const phase = after.phases[index];
    if (isMerged(was)) expect(isMerged(phase), "merged work stays merged").toBe(true);
    if (isMerged(phase) && !isMerged(was)) expect(phase.task.merge, "merged names its commit").toBeDefined();
    if (phase.dropped) expect(isMerged(phase), "a dropped phase never merges").toBe(false);
    if (!was.task && phase.task)
      expect(unmetDependencies(after, phase), "it starts after its dependencies").toEqual([]);
    if (was.task && phase.task)
      expect(phase.task.cost_usd, "money is never unspent").toBeGreaterThanOrEqual(was.task.cost_usd);
    expect(phase.task?.attempts ?? 1).toBeLessThanOrEqual(after.config.max_attempts);
  }
  const { state } = after;
  if (before.pause || before.backlog) {
    const agents = (record) => record.phases.filter(({ task }) => task).length;
    expect(agents(after), "no task begins while it is paused or queued").toBeLessThanOrEqual(agents(before));
  }
  if (state.is === "ending") expect(tasksOf(after).some(isUnderway), "nothing starts while it ends").toBe(false);
  if (state.is === "ended") expect(tasksOf(after).some(isOpen), "an ended workflow has no process").toBe(false);
  if (statusOf(after) === "merged") expect(after.gated, "only gated work has merged").toBeDefined();
  if (before.state.is === "ending" && before.state.outcome.status === "merged") {
    expect(state.outcome.status, "a landing is never hidden").toBe("merged");
  }
  if (event.type === "gated" && after !== before && event.gated.way === "merge" && isHeld(after)) {
    expect(landingOf(state), "held work lands only as a person saw it").toMatchObject({ repaired: false });
  }
  if (["needs_input", "ready", "failed"].includes(statusOf(after))) {
    expect(explainWorkflow(after).need, "whatever waits says for what").toBeDefined();
  }
}

test("no order of events reaches a state that breaks a promise, or one that cannot be stored", () => {
  const reached = new Set();
  const choices = fc.array(fc.tuple(fc.nat(), fc.nat(9)), { minLength: 60, maxLength: 60 });
  const property = fc.property(fc.boolean(), choices, (land, steps) => {
    let record = recordAfter([], { options: { land }, config: { ...DEFAULT_CONFIG, max_attempts: 2 } });
    for (const [pick, mood] of steps) {
      const all = eventsFor(record);
      const forward = all.filter(
        (event) => FORWARD.test(event.type) && !Bun.deepEquals(transition(record, event, EPOCH), record),
      );
      const events = mood < 4 && forward.length > 0 ? forward : all;
      const event = events[pick % events.length];
      const untouched = structuredClone(record);
      const after = transition(record, event, EPOCH);
      expect(record).toEqual(untouched);
      checkPromises(record, event, after);
      const stored = JSON.parse(JSON.stringify(encodeRecord(after)));
      expect(JSON.parse(JSON.stringify(encodeRecord(decodeRecord(stored))))).toEqual(stored);
      expect(decodeRecord(stored).state).toEqual(after.state);
      for (const name of [after.state.is, statusOf(after), ...tasksOf(after).map(({ state }) => `task ${state.is}`)])
        reached.add(name);
      record = after;
    }
  });
  fc.assert(property, { seed: 15, numRuns: 200, endOnFailure: true });
  // Eight workflow statuses, five more states, and eight states of a task: the walk has been everywhere.
  expect(reached.size).toBe(21);
});

test("a need keeps its id while it lasts, and the same cause again is another need", () => {
  const halted = (at) =>
    transition(
      recordAfter([added("1"), { type: "run_began" }]),
      { type: "halted", kind: "fault", cause: "Broken." },
      at,
    );
  const idOf = (record) => explainWorkflow(record).need.id;
  expect(idOf(decodeRecord(encodeRecord(halted(EPOCH))))).toBe(idOf(halted(EPOCH)));
  expect(idOf(halted("2027-01-01T00:00:00.000Z"))).not.toBe(idOf(halted(EPOCH)));
});

test.each([
  ["ready", "cosaw/w/integration is ready for review. To land it, run: cosaw-mcp workflow-land w", "review"],
  ["ready", "main could not move. Commit those files, then run: cosaw-mcp workflow-land w", "obstacle"],
  ["failed", "phase-1-a failed. main is untouched. To retry, run: cosaw-mcp workflow-run w", "failed"],
  ["failed", "It passed the budget. Raise it, then run: cosaw-mcp workflow-run w", "failed"],
])("a %s record that the first release left with only a sentence has its need: %s", (status, reason, kind) => {
  const { need } = explainWorkflow(decodeRecord({ ...encodeRecord(recordAfter([])), status, reason }));
  expect([need.kind, need.cause.includes("cosaw-mcp"), reason.startsWith(need.cause.slice(0, -1))]).toEqual([
    kind,
    false,
    true,
  ]);
});

test("what this release added to a record does not outlive an earlier release's change to it", () => {
  const stored = encodeRecord(
    recordAfter([added("1"), { type: "run_began" }, { type: "halted", kind: "red_base", cause: "Red." }]),
  );
  const halt = "The disk is full. Put that right, then run: cosaw-mcp workflow-run w";
  expect(decodeRecord({ ...stored, halt, reason: halt }).state.hold).toMatchObject({
    kind: "fault",
    cause: "The disk is full. Put that right.",
  });
  expect(decodeRecord({ ...stored, halt: undefined, reason: undefined, status: "running" }).state).toEqual({
    is: "running",
  });
});
