import { expect, test } from "bun:test";
import { checkAgents } from "../../src/engine/commands/workflow/staffing.ts";
import { failureOf } from "../../src/engine/drivers/acp/dialects.ts";
import { traitsOf } from "../../src/engine/drivers/driver.ts";
import { DRIVER } from "../../src/engine/drivers/index.ts";
import { agentOf, chosenAgent, successorOf } from "../../src/engine/model/agents.ts";
import { situationOf } from "../../src/engine/model/assess.ts";
import { DEFAULT_CONFIG, overlay } from "../../src/engine/model/config.ts";
import { decide } from "../../src/engine/model/decide.ts";
import { fold } from "../../src/engine/model/fold.ts";
import { freshSignals } from "../../src/engine/model/signals.ts";
import { DEFAULT_THRESHOLDS } from "../../src/engine/model/thresholds.ts";
import { added, recordAfter } from "../support/records.ts";

const configWith = (file) => overlay(DEFAULT_CONFIG, file);
const phase = (id, agent) => ({ type: "phase_added", phase: { ...added(id, []).phase, agent } });
const config = configWith({
  agent: { model: "opus", args: ["--verbose"] },
  agents: { cheap: { model: "haiku" }, a: { kind: "codex", fallback: "b" }, b: { kind: "gemini", fallback: "a" } },
});

test.each([
  [{}, {}, ["claude", "opus", ["--verbose"]]],
  [{}, { agent: "cheap" }, ["claude", "haiku", ["--verbose"]]],
  [{}, { agent: "codex" }, ["codex", undefined, []]],
  [{ agent: "codex", model: "big" }, {}, ["codex", "big", []]],
  [{ agent: "codex", model: "big" }, { model: "small" }, ["codex", "small", []]],
  [{ agent: "codex", model: "big" }, { agent: "claude" }, ["claude", "opus", ["--verbose"]]],
])("a launch with %j and a phase with %j get their own program's model and arguments", (options, choice, wanted) => {
  const { kind, model, args } = chosenAgent({ config, options }, choice);
  expect([kind, model, args]).toEqual(wanted);
});

test.each([
  [{}, "codx", /no agent called codx.*codex/],
  [{ agents: { a: { kind: "codex", fallback: "nobody" } } }, "a", /no agent called nobody/],
  [{}, "gemini", /Gemini CLI \(gemini\) was not found/],
  [{ agents: { a: { kind: "acp" } } }, "a", /Set its command/],
  [{ budget_usd: 5 }, "codex", /Codex reports no cost/],
  [
    { budget_usd: 5, agents: { a: { kind: "opencode", fallback: "codex" } } },
    "a",
    /Codex, a fallback, reports no cost/,
  ],
])("with %j, the agent %s is refused", (file, agent, why) => {
  const env = { PATH: "/nowhere", COSAW_CODEX_BIN: process.execPath, COSAW_OPENCODE_BIN: process.execPath };
  expect(() => checkAgents({ config: configWith(file), options: {} }, [{ agent }], env)).toThrow(why);
});

test("two agents that fall back on each other each get a task once more, and then it waits", () => {
  const record = recordAfter([phase("1", "a"), { type: "task_launched", phase: "1", session: "s" }], { config });
  const handedTo = [];
  for (;;) {
    record.phases[0].task.handed_to = handedTo;
    const next = successorOf(record, "s", { agent: agentOf(record, "s") });
    if (!next) break;
    handedTo.push(next);
  }
  expect(handedTo).toEqual(["b", "a"]);
});

test("a rate limit holds back that provider's launches, and no other's", () => {
  const record = recordAfter([
    ...[phase("1", "codex"), phase("2", "codex"), phase("3", "claude"), { type: "run_began" }],
    { type: "task_admitted", phase: "1", session: "s" },
    { type: "agent_started", session: "s" },
  ]);
  const signals = { ...freshSignals(0), read_at: 0, tools_listed: true, briefed: true };
  fold(signals, { type: "failed", failure: "busy", message: "429" }, 0);
  const clock = { now: 1, gaps: [] };
  const seen = new Map([["s", { signals, pane: { dead: false }, agent: traitsOf(DRIVER) }]]);
  const situation = situationOf(record, seen, { clock, thresholds: DEFAULT_THRESHOLDS });
  const actions = decide({ situations: [situation], clock });
  expect(actions.filter((action) => action.phase).map((action) => action.phase)).toEqual(["3"]);
});

test.each([
  [{ code: -32_000, message: "Authentication required" }, "login"],
  [{ code: -32_603, message: "Internal error: Incorrect API key provided" }, "login"],
  [{ code: 429, message: "Rate limit exceeded. Try again later." }, "busy"],
  [{ code: 429, message: "You have exhausted your daily quota on this model." }, "usage_limit"],
  [{ code: -32_603, message: "Internal error: The usage limit has been reached" }, "usage_limit"],
  [{ code: -32_603, message: "Internal error" }, "other"],
])("the ACP error %j is %s", (error, failure) => {
  expect(failureOf(error).failure).toBe(failure);
});
