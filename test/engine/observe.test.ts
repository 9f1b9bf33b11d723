import { expect, test } from "bun:test";
import { join } from "node:path";
import { assessed, situationOf } from "../../src/engine/model/assess.ts";
import { DEFAULT_CONFIG } from "../../src/engine/model/config.ts";
import { DEFAULT_THRESHOLDS } from "../../src/engine/model/thresholds.ts";
import { statusOf } from "../../src/engine/model/workflow.ts";
import { body, leadIn, newDeliveryId } from "../../src/engine/session/envelope.ts";
import { takeEvent } from "../../src/engine/session/intake.ts";
import { observe } from "../../src/engine/session/observe.ts";
import { Bus, MAIN } from "../../src/engine/store/bus.ts";
import { patchSignals, readSignals } from "../../src/engine/store/signals.ts";
import { liveTask } from "../support/records.ts";
import { scratchFolder } from "../support/scratch.ts";

const TASK = "phase-1-a";
const PLANNER = "main-w";

/** A real bus, which lets another process have its turn wherever a busy host could. */
class InterruptedBus extends Bus {
  aroundRead = () => {};
  aroundMove = () => {};

  unread(recipient) {
    this.aroundRead();
    const unread = super.unread(recipient);
    this.aroundRead();
    return unread;
  }

  moveCursor(recipient, offset) {
    this.aroundMove();
    super.moveCursor(recipient, offset);
    this.aroundMove();
  }
}

/** A task's question and its answer, as the steps that the two agents' tools and hooks take on disk. */
function conversation(way: "paste" | "hook") {
  const home = scratchFolder();
  const folderOf = (session) => join(home, session);
  const bus = new InterruptedBus(home);
  const observersBus = new InterruptedBus(home);
  const inboxOf = (session) => (session === PLANNER ? MAIN : session);
  const hook = (session, event) =>
    takeEvent(
      { folder: folderOf(session), inbox: inboxOf(session), bus, store: { repo: { home, live: home } } },
      event,
    );
  const stop = (session) => hook(session, { type: "stopped", message: "", background: 0 });

  function hear(session) {
    if (way === "hook") return hook(session, { type: "tool" });
    const id = newDeliveryId();
    const { from, to } = bus.unread(inboxOf(session));
    patchSignals(folderOf(session), { expected: { id, what: "message", inbox: { from, to } } });
    return hook(session, { type: "prompt", text: leadIn(id, "message", "file") + body(id, "text") });
  }

  function status() {
    const phases = [{ phase: "1", slug: "a", after: [], iteration: 1, task: liveTask(TASK) }];
    const record = {
      state: { is: "running" },
      iteration: 1,
      config: DEFAULT_CONFIG,
      main: liveTask(PLANNER, "main"),
      phases,
    };
    const panes = [TASK, PLANNER].map((owner) => ({ owner, dead: false }));
    const seen = observe({ bus: observersBus, folderOf, markOf: (session) => session }, record, panes);
    const clock = { now: Date.now(), gaps: [] };
    return statusOf(assessed(situationOf(record, seen, { clock, thresholds: DEFAULT_THRESHOLDS })).record);
  }

  for (const session of [TASK, PLANNER]) {
    const turn = way === "hook" ? "working" : "stopped";
    patchSignals(folderOf(session), { read_at: 1, tools_listed: true, briefed: true, turn });
  }
  const steps = {
    ask: () => bus.send({ from: TASK, to: MAIN, kind: "blocked", text: "Which database?" }),
    block: () => patchSignals(folderOf(TASK), { blocked: "Which database?" }),
    hearQuestion: () => hear(PLANNER),
    answer: () => bus.send({ from: MAIN, to: TASK, kind: "message", text: "SQLite." }),
    rest: () => {
      stop(PLANNER);
      patchSignals(folderOf(PLANNER), { handed: undefined });
    },
    hearAnswer: () => hear(TASK),
  };
  return { steps, status, bus, observersBus, signalsOf: (session) => readSignals(folderOf(session)) };
}

test.each(["paste", "hook"])(
  "a question is not the person's while a hook is halfway through a delivery by %s",
  (way) => {
    const { steps, status, bus } = conversation(way);
    const seen = [];
    bus.aroundMove = () => seen.push(status());
    for (const step of Object.values(steps)) step();
    expect(seen).toEqual(["running", "running", "running", "running"]);
  },
);

test.each(["paste", "hook"])("nor when the agents get ahead of a look, wherever it pauses (%s)", (way) => {
  const wrong = [];
  const names = Object.keys(conversation(way).steps);
  for (let from = 0; from < names.length; from++) {
    for (let to = from + 1; to <= names.length; to++) {
      for (let pause = 0; pause < 6; pause++) {
        const { steps, status, observersBus } = conversation(way);
        for (const name of names.slice(0, from)) steps[name]();
        const meanwhile = names.slice(from, to);
        let pauses = 0;
        observersBus.aroundRead = () => {
          if (pauses++ === pause) for (const name of meanwhile) steps[name]();
        };
        if (status() !== "running") wrong.push({ pause, meanwhile });
      }
    }
  }
  expect(wrong).toEqual([]);
});

test("a question that the main session lets pass is the person's", () => {
  const { steps, status } = conversation("paste");
  for (const step of [steps.ask, steps.block, steps.hearQuestion, steps.rest]) step();
  expect(status()).toBe("needs_input");
});

test.each(["paste", "hook"])(
  "a hook that dies as a message by %s leaves the inbox has noted where to find it",
  (way) => {
    const { steps, bus, signalsOf } = conversation(way);
    steps.answer();
    bus.aroundMove = () => {
      if (bus.unread(TASK).messages.length === 0) throw new Error("Killed");
    };
    expect(steps.hearAnswer).toThrow("Killed");
    expect(signalsOf(TASK).handed.inbox.from).toBe(0);
  },
);
