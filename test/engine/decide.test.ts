import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { traitsOf } from "../../src/engine/drivers/driver.ts";
import { DRIVER } from "../../src/engine/drivers/index.ts";
import { assessed, situationOf } from "../../src/engine/model/assess.ts";
import { awakeSince } from "../../src/engine/model/clock.ts";
import { DEFAULT_CONFIG } from "../../src/engine/model/config.ts";
import { decide } from "../../src/engine/model/decide.ts";
import { fold } from "../../src/engine/model/fold.ts";
import { judge } from "../../src/engine/model/judge.ts";
import { isMerged } from "../../src/engine/model/phases.ts";
import { freshSignals } from "../../src/engine/model/signals.ts";
import { isOpen } from "../../src/engine/model/task.ts";
import { DEFAULT_THRESHOLDS } from "../../src/engine/model/thresholds.ts";
import { transition } from "../../src/engine/model/transition.ts";
import { added, liveTask, recordAfter } from "../support/records.ts";

const TRAITS = traitsOf(DRIVER);

/** A model of the world around `decide`: agents behave as the dice say, and actions are performed, or lost to a crash. */
class Simulation {
  now = 0;
  records = [];
  agents = new Map();
  merged = [];

  constructor(
    plans,
    readonly cap: number,
    private readonly seed: number,
  ) {
    this.records = plans.map((plan, index) =>
      recordAfter(
        // Each phase may come after any that precede it, which gives every acyclic graph.
        [
          ...plan.map((after, id) => added(`${id}`, [...new Set(after)].filter((other) => other < id).map(String))),
          { type: "run_began" },
        ],
        {
          id: `w${index}`,
          created_at: new Date(index).toISOString(),
          config: { ...DEFAULT_CONFIG, max_parallel: cap },
        },
      ),
    );
  }

  apply({ id }, ...events) {
    const at = new Date(this.now).toISOString();
    this.records = this.records.map((record) =>
      record.id === id ? events.reduce((each, event) => transition(each, event, at), record) : record,
    );
  }

  rolls = 0;
  roll = (sides: number) => Number(Bun.hash(`${this.seed} ${this.rolls++}`) % BigInt(sides));

  boot(session: string, briefed = false) {
    const { crashes = 0, failures = 0 } = this.agents.get(session)?.signals ?? {};
    const signals = {
      ...freshSignals(this.now),
      read_at: this.now,
      tools_listed: true,
      briefed,
      crashes,
      failures,
    };
    this.agents.set(session, { signals, pane: { dead: false }, unread: briefed });
  }

  letAgentsWork() {
    for (const { signals, pane } of this.agents.values()) {
      if (pane.dead || signals.turn !== "working") continue;
      const outcome = this.roll(10);
      if (outcome === 0) pane.dead = true;
      else if (outcome === 1) fold(signals, { type: "failed", failure: "busy", message: "529" }, this.now);
      else if (outcome === 2) fold(signals, { type: "stopped", message: "Hm.", background: 0 }, this.now);
      else if (outcome < 7) {
        fold(signals, { type: "stopped", message: "===PHASE_COMPLETE===", background: 0 }, this.now);
      }
    }
  }

  step(record, session, step) {
    const tell = (type, more = {}) => this.apply(record, { type, session, ...more });
    const agent = this.agents.get(session);
    if (step === "launch") {
      expect(this.agents.has(session)).toBe(false);
      this.boot(session);
      tell("agent_started");
    } else if (step === "revive") {
      expect(agent.pane.dead).toBe(true);
      tell("remedy_tried", { remedy: "restarts" });
      agent.signals.crashes++;
      this.boot(session, agent.signals.briefed);
    } else if (step === "brief" || step === "deliver") {
      expect(agent.signals.turn).toBe("stopped");
      Object.assign(agent, { unread: false }).signals.briefed = true;
      fold(agent.signals, { type: "prompt", text: "", automatic: false }, this.now);
    } else if (step === "nudge") {
      agent.unread = true;
      tell("remedy_tried", { remedy: "nudges" });
    } else if (step === "carry_on") {
      agent.unread = true;
      agent.signals.continued_at = this.now;
    } else if (step === "enqueue") {
      tell("task_queued");
    } else if (step === "fail") {
      tell("task_failed");
    } else if (step === "close") {
      this.agents.delete(session);
      tell("task_closed");
    }
  }

  perform(action) {
    const record = this.records.find(({ id }) => id === action.workflow);
    if (action.type === "step") return this.step(record, action.session, action.step);
    if (action.type === "start") {
      const phase = record.phases.find(({ phase }) => phase === action.phase);
      expect(phase.task).toBeUndefined();
      expect(phase.after.filter((id) => !this.merged.includes(`${record.id}-${id}`))).toEqual([]);
      this.apply(record, { type: "task_admitted", phase: phase.phase, session: `${record.id}-${phase.phase}` });
    } else if (action.type === "merge") {
      const { session } = action;
      expect(this.merged).not.toContain(session);
      if (this.roll(3) > 0) {
        this.apply(record, { type: "task_noted", session, facts: { merge: {} } }, { type: "task_merged", session });
        this.merged.push(session);
      } else {
        this.apply(record, { type: "sent_back", session, reason: "Red.", warned: [] });
        this.agents.get(session).unread = true;
      }
    } else if (action.type === "land") {
      expect(record.phases.every(isMerged)).toBe(true);
      this.apply(
        record,
        { type: "gated", gated: { way: "merge" } },
        { type: "ending_began", outcome: { status: "merged" } },
      );
    } else if (action.type === "end") this.apply(record, { type: "ending_began", outcome: action.outcome });
    else if (action.type === "finish") this.apply(record, { type: "ended", outcome: record.state.outcome });
  }

  tick() {
    this.now += 20_000;
    this.letAgentsWork();
    const clock = { now: this.now, gaps: [] };
    const situations = this.records.map((record) => {
      const open = record.phases.flatMap(({ task }) => (task && isOpen(task) ? [task.session] : []));
      const seen = open.map((session) => [
        session,
        { agent: TRAITS, ...(this.agents.get(session) ?? { signals: freshSignals(this.now), unread: false }) },
      ]);
      return assessed(situationOf(record, new Map(seen), { clock, thresholds: DEFAULT_THRESHOLDS }));
    });
    this.records = situations.map(({ record }) => record);
    for (const situation of situations) {
      // The person answers whatever needs them.
      for (const [session, { status }] of situation.verdicts) {
        if (status === "needs_input") this.agents.get(session).unread = true;
      }
    }
    const before = structuredClone(this.records);
    const actions = decide({ situations, clock });
    expect(this.records).toEqual(before);
    for (const action of actions) if (this.roll(5) > 0) this.perform(action);
    expect(
      this.records.flatMap(({ phases }) => phases).filter(({ task }) => task && isOpen(task)).length,
    ).toBeLessThanOrEqual(this.cap);
  }
}

test("never two agents on a phase, never past the cap, never a start before its dependencies merged, and always an end", () => {
  const plan = fc.array(fc.array(fc.nat(5), { maxLength: 3 }), { minLength: 1, maxLength: 6 });
  const endings = new Set();
  const property = fc.property(
    fc.array(plan, { minLength: 1, maxLength: 3 }),
    fc.integer({ min: 1, max: 4 }),
    fc.nat(),
    (plans, cap, seed) => {
      const world = new Simulation(plans, cap, seed);
      const isOver = () => world.records.every(({ state }) => state.is === "ended");
      for (let ticks = 0; ticks < 2000 && !isOver(); ticks++) world.tick();
      expect([isOver(), world.agents.size]).toEqual([true, 0]);
      for (const { state, phases } of world.records) {
        const { status } = state.outcome;
        expect(status).toBe(phases.some(({ task }) => task?.state.is === "failed") ? "failed" : "merged");
        endings.add(status);
      }
    },
  );
  fc.assert(property, { seed: 2027, numRuns: 150 });
  expect(endings).toEqual(new Set(["merged", "failed"]));
});

test("an agent whose MCP server died before listing its tools is restarted, and only then flagged", () => {
  const task = liveTask("phase-1-a");
  const stepAt = (now, crashes = 0) => {
    const seen = {
      agent: TRAITS,
      signals: { ...freshSignals(0), read_at: 1, crashes },
      pane: { dead: false },
      unread: false,
    };
    const { status, step } = judge({
      ...seen,
      task,
      config: DEFAULT_CONFIG,
      thresholds: DEFAULT_THRESHOLDS,
      clock: { now, gaps: [] },
    });
    return `${status} ${step}`;
  };
  expect([stepAt(30_000), stepAt(60_000), stepAt(60_000, 3)]).toEqual([
    "starting inspect",
    "starting revive",
    "needs_input inspect",
  ]);
});

test("time that the host slept counts toward neither a stall nor a deadline", () => {
  const hour = 3_600_000;
  const task = liveTask("phase-1-a");
  const record = {
    id: "w",
    state: { is: "running" },
    options: { land: true },
    iteration: 1,
    created_at: new Date(0).toISOString(),
    config: { ...DEFAULT_CONFIG, timeouts: { ...DEFAULT_CONFIG.timeouts, workflow: 7200 } },
    phases: [{ phase: "1", slug: "a", after: [], iteration: 1, task }],
  };
  const signals = { ...freshSignals(0), read_at: 0, tools_listed: true, briefed: true, turn: "working" };
  const actionsAt = (clock) => {
    const situation = situationOf(
      record,
      new Map([[task.session, { agent: TRAITS, signals, pane: { dead: false }, unread: false }]]),
      { clock, thresholds: DEFAULT_THRESHOLDS },
    );
    return decide({ situations: [situation], clock }).map((action) => action.step ?? action.type);
  };
  expect(actionsAt({ now: hour, gaps: [] })).toEqual(["unstall"]);
  expect(actionsAt({ now: 9 * hour, gaps: [] })).toEqual(["end"]);
  expect(actionsAt({ now: 9 * hour, gaps: [[1000, 9 * hour]] })).toEqual(["inspect"]);
  expect(
    awakeSince(50, {
      now: 100,
      gaps: [
        [0, 60],
        [90, 95],
      ],
    }),
  ).toBe(35);
});
