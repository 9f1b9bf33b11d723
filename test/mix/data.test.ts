import { expect, test } from "bun:test";
import { MixSyntaxError, parseMixData } from "../../src/mix/data.ts";

const NODE = `# this node
wg_ip: "192.0.2.7"   -- on the mesh
noded: {
  port: 4_200,
  tags: [red, "sky blue",],
}
motd: <<END
  two
lines
END
`;

test("reads a node's settings, however the file was saved", () => {
  const expected = {
    wg_ip: "192.0.2.7",
    noded: { port: 4200, tags: ["red", "sky blue"] },
    motd: "  two\nlines",
  };
  expect(parseMixData(NODE)).toEqual(expected);
  expect(parseMixData(`\uFEFF${NODE.replaceAll("\n", "\r\n")}`)).toEqual(expected);
  expect(parseMixData(NODE.trimEnd())).toEqual(expected);
});

test.each([
  ["", {}],
  ["\n-- nothing\n", {}],
  ["a: 1, b: -2.5,\nc: nil", { a: 1, b: -2.5, c: null }],
  ["\n{end: true, 'x-y': false}\n", { end: true, "x-y": false }],
  ["[0x1F, on, fn, [], {}]", [31, "on", "fn", [], {}]],
  [String.raw`a: '~/x', b: "\~/x \$HOME $(id)"`, { a: "~/x", b: "~/x $HOME $(id)" }],
])("reads %j", (text, expected) => {
  expect(parseMixData(text)).toEqual(expected);
});

test("a key named __proto__ is only a key", () => {
  const data = parseMixData("__proto__: {admin: true}");
  expect(Object.keys(data)).toEqual(["__proto__"]);
  expect(data.admin).toBeUndefined();
});

test.each(
  [
    ["a: 1\na: 2", "line 2:1: duplicate key 'a'"],
    ["a: {b: 1, b: 2}", "line 1:11: duplicate key 'b'"],
    ["a: 1; b: 2", "found ';'"],
    ["a: $x", "line 1:4: strict data has no variables"],
    [`a: "$\{x}"`, "no substitutions"],
    ['a: "~/x"', "no substitutions"],
    ["a: <<E\n$(id)\nE", "no substitutions"],
    ["a: $(id)", "no command substitutions"],
    ['a: env("HOME")', "no calls"],
    ["a: (1)", "found '('"],
    ["a: 1 + 2", "found '+'"],
    ["a: -b", "a number after '-'"],
    ["a: {b: 1\nc: 2}", "line 2:1: expected ',' or '}'"],
    ["a: [1\n2]", "line 2:1: expected ',' or ']'"],
    ["a:\n  b: 1", "line 1:3: expected a plain value"],
    ["1: a", "expected a key"],
    ["{} {}", "expected the end of the document"],
    ["ip: 192.0.2.7", "Lexer error at line 1:5: invalid number '192.0.2.7': quote it"],
    ["[".repeat(10_000), "nesting too deep"],
  ].map(([text, message]) => [message, text]),
)("refuses with: %s", (message, text) => {
  expect(() => parseMixData(text)).toThrow(MixSyntaxError);
  expect(() => parseMixData(text)).toThrow(message);
});
