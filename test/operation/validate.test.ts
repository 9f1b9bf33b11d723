import { expect, test } from "bun:test";
import { Type } from "typebox";
import { didYouMean } from "../../src/operation/suggest.ts";
import { quote, validate } from "../../src/operation/validate.ts";
import { echo } from "./sample.ts";

const NOTE = { title: "a", text: "b" };

test.each([
  [{ title: "a" }, "text is required."],
  [{ title: "a", txet: "b" }, 'unknown key "txet". Did you mean "text"?'],
  [{ ...NOTE, owner: "me" }, 'unknown key "owner". Known keys: title, text, parent,'],
  [{ ...NOTE, title: "a b" }, "title must be one word."],
  [{ ...NOTE, colour: "blue" }, "colour must be one of red, green."],
  [{ ...NOTE, max_lines: 7.9 }, "max_lines must be integer."],
  [{ ...NOTE, max_lines: 0 }, "max_lines must be >= 1."],
  [{ ...NOTE, sizes: [1, "x"] }, "sizes[1] must be number."],
  [null, "the input must be a set of keys with values."],
])("%j is refused by name", (input, message) => {
  expect(() => validate(echo.input, input)).toThrow(`Invalid input: ${message}`);
});

test("a nested fault is named by its path and its source", () => {
  const plan = Type.Object({ notes: Type.Array(echo.input) });
  expect(() => validate(plan, { notes: [NOTE, { title: "a" }] }, "plan.yaml")).toThrow(
    expect.objectContaining({ code: "invalid", message: "plan.yaml: notes[1].text is required." }),
  );
});

test("a valid value comes back as it is, with no defaults filled in", () => {
  expect(validate(echo.input, { ...NOTE })).toEqual(NOTE);
});

test("quoted text stays on one short line, with no escape byte", () => {
  expect(quote("a\n\x1b[2J")).toBe('"a\\n\\u001b[2J"');
  expect(quote("x".repeat(10_000))).toHaveLength(81);
});

const COMMANDS = ["run", "gc", "task-list", "task-launch", "workflow-list"];

test.each([
  ["rnu", "run"],
  ["RUN", "run"],
  ["task-lst", "task-list"],
  ["task_launch", "task-launch"],
  ["workflows-list", "workflow-list"],
])("%s suggests %s", (typed, meant) => {
  expect(didYouMean(typed, COMMANDS)).toBe(` Did you mean "${meant}"?`);
});

test("a word that is close to nothing suggests nothing", () => {
  for (const typed of ["", "ls", "deploy", "x".repeat(1_000_000)]) expect(didYouMean(typed, COMMANDS)).toBe("");
});
