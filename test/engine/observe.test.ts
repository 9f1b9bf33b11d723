import { expect, test } from "bun:test";
import { join } from "node:path";
import { assessed, situationOf } from "../../src/engine/model/assess.ts";
import { DEFAULT_THRESHOLDS } from "../../src/engine/model/thresholds.ts";
import { statusOf } from "../../src/engine/model/workflow.ts";
import { observe } from "../../src/engine/session/observe.ts";
import { Bus, MAIN } from "../../src/engine/store/bus.ts";
import { patchSignals, readSignals } from "../../src/engine/store/signals.ts";
import { isLocked } from "../../src/host/flock.ts";
import { liveTask } from "../support/records.ts";
import { briefedSession, workflowOnDisk } from "../support/sessions.ts";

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
  const phases = [{ phase: "1", slug: "a", after: [], iteration: 1, task: liveTask(TASK) }];
  const files = workflowOnDisk({ main: liveTask(PLANNER, "main"), phases });
  const bus = new InterruptedBus(files.store.folder);
  const observersBus = new InterruptedBus(files.store.folder);
  const task = briefedSession({ ...files, bus }, TASK);
  const planner = briefedSession({ ...files, bus }, PLANNER, "main");

  function hear(agent) {
    agent.look();
    if (way === "hook") agent.hook("PostToolUse");
    else agent.hook("UserPromptSubmit", { prompt: agent.paste() });
  }

  function status() {
    const record = files.store.read();
    const panes = [TASK, PLANNER].map((owner) => ({ owner, dead: false }));
    const seen = observe({ ...files, bus: observersBus }, record, panes);
    const clock = { now: Date.now(), gaps: [] };
    return statusOf(assessed(situationOf(record, seen, { clock, thresholds: DEFAULT_THRESHOLDS })).record);
  }

  for (const { folder } of [task, planner]) patchSignals(folder, { turn: way === "hook" ? "working" : "stopped" });
  const steps = {
    ask: () => task.outbox.write({ type: "report", report: { kind: "blocked", text: "Which database?" } }),
    relay: () => task.look(),
    hearQuestion: () => hear(planner),
    answer: () => bus.send({ from: MAIN, to: TASK, kind: "message", text: "SQLite." }),
    rest: () => {
      planner.hook("Stop");
      planner.look();
      patchSignals(planner.folder, { handed: undefined });
    },
    hearAnswer: () => hear(task),
  };
  const isHoldingSignals = () => [task, planner].some(({ folder }) => isLocked(join(folder, "signals.lock")));
  return { steps, status, bus, observersBus, task, isHoldingSignals };
}

test.each(["paste", "hook"])("a question is not the person's at any step of its answer by %s", (way) => {
  const { steps, status } = conversation(way);
  const seen = Object.values(steps).map((step) => {
    step();
    return status();
  });
  expect(seen).toEqual(Array(6).fill("running"));
});

test.each(["paste", "hook"])("nor when the agents get ahead of a look, wherever it pauses (%s)", (way) => {
  const wrong = [];
  const names = Object.keys(conversation(way).steps);
  for (let from = 0; from < names.length; from++) {
    for (let to = from + 1; to <= names.length; to++) {
      for (let pause = 0; pause < 6; pause++) {
        const { steps, status, observersBus, isHoldingSignals } = conversation(way);
        for (const name of names.slice(0, from)) steps[name]();
        const meanwhile = names.slice(from, to);
        let pauses = 0;
        observersBus.aroundRead = () => {
          // No other process could look at a session while this one holds its lock.
          if (!isHoldingSignals() && pauses++ === pause) for (const name of meanwhile) steps[name]();
        };
        if (status() !== "running") wrong.push({ pause, meanwhile });
      }
    }
  }
  expect(wrong).toEqual([]);
});

test("a question that the main session lets pass is the person's", () => {
  const { steps, status } = conversation("paste");
  for (const step of [steps.ask, steps.relay, steps.hearQuestion, steps.rest]) step();
  expect(status()).toBe("needs_input");
});

test.each(["paste", "hook"])(
  "an engine that dies as a message by %s leaves the inbox has noted where to find it",
  (way) => {
    const { steps, bus, task } = conversation(way);
    steps.answer();
    bus.aroundMove = () => {
      if (bus.unread(TASK).messages.length === 0) throw new Error("Killed");
    };
    steps.hearAnswer();
    expect(task.look).toThrow("Killed");
    expect(readSignals(task.folder).handed.inbox.from).toBe(0);
  },
);
