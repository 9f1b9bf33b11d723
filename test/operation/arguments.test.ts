import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { Type } from "typebox";
import { formatArguments, parseArguments } from "../../src/operation/arguments.ts";
import { echo } from "./sample.ts";

test.each([
  [["a", "b"], {}],
  [["a", "b", "", "false"], { pinned: false }],
  [["--max-lines", "7", "a", "b"], { max_lines: 7 }],
  [["a", "--max-lines=7", "b"], { max_lines: 7 }],
  [["a", "b", "--sizes", "1, 2.5,"], { sizes: [1, 2.5] }],
  [["a", "b", "--sync"], { sync: true }],
  [["a", "b", "--no-sync"], { sync: false }],
  [["a", "b", "--sync=false"], { sync: false }],
  [["a", "b", "--folder", "--sync"], { folder_id: "--sync" }],
  [["a", "b", "--folder=x = y\nz"], { folder_id: "x = y\nz" }],
])("%j is read", (words, more) => {
  expect(parseArguments(echo, words)).toEqual({ title: "a", text: "b", ...more });
});

test.each(["- one\n- two", "--force is gone; remove it", "-h", "---", "42", "true", ""])("%j is literal text", (text) =>
  expect(parseArguments(echo, ["a", text]).text).toBe(text),
);

test("after --, even a known flag is text", () => {
  expect(parseArguments(echo, ["--", "--sync", "--"])).toEqual({ title: "--sync", text: "--" });
});

test.each(["", "7x", "0x10", "1e3", "true"])("%j is not made into a number", (text) => {
  expect(parseArguments(echo, [`--max-lines=${text}`]).max_lines).toBe(text);
});

test("a list given by position takes all the remaining words, commas and all", () => {
  const input = Type.Object({ session: Type.String(), keys: Type.Array(Type.String()) });
  const keys = { ...echo, input, cli: { positionals: ["session", "keys"], example: "" } };
  expect(parseArguments(keys, ["s", "Down", "a,b"])).toEqual({ session: "s", keys: ["Down", "a,b"] });
});

test.each([
  [["--max-line=3"], 'Unknown flag --max-line. Did you mean "--max-lines"?'],
  [["--no-colour"], "Unknown flag --no-colour."],
  [["a", "b", "--colour"], "--colour needs a value."],
  [["a", "b", "c", "true", "more"], 'Unexpected argument "more". Put text with spaces in quotes.'],
])("%j is refused", (words, message) => {
  expect(() => parseArguments(echo, words)).toThrow(message);
});

test("whatever a program formats is parsed back the same", () => {
  const text = fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom("--", "--sync", "--help", "-x"));
  const fields = {
    title: text,
    text,
    parent: text.filter(Boolean),
    pinned: fc.boolean(),
    max_lines: fc.integer(),
    sizes: fc.array(fc.integer()),
    sync: fc.boolean(),
    folder_id: text,
  };
  const roundTrip = fc.property(fc.record(fields, { requiredKeys: ["title", "text"] }), (input) => {
    const [command, ...words] = formatArguments(echo, input);
    expect([command, parseArguments(echo, words)]).toEqual(["note-add", input]);
  });
  fc.assert(roundTrip, { seed: 1, numRuns: 300 });
});

test("a command that passes words on says how to pass it a flag", () => {
  const passing = {
    ...echo,
    input: Type.Object({ words: Type.Array(Type.String()) }),
    cli: { positionals: ["words"] },
  };
  expect(() => parseArguments(passing, ["a", "--apply"])).toThrow("To pass it on as an argument, put -- first.");
});
