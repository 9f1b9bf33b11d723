import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { styledRuns } from "../../../src/orchestrator/dashboard/text/ansi.ts";
import { contrast } from "../../../src/orchestrator/dashboard/text/palette.ts";

const classesOf = (codes: string) => styledRuns(`\x1b[${codes}mx`)[0].classes;

test.each([
  ["31", "f1"],
  ["92;1", "f10 bold"],
  ["38;5;174;3", "f174 italic"],
  ["38;2;255;135;0", "f208"],
  ["48;5;237", "b237"],
  ["7", "f0 b7"],
  ["2", "f8"],
  ["1;2;22", ""],
  ["31;44;39;49", ""],
  ["4:3;58;5;1", "underline"],
  ["31;", ""],
])("the codes %s give the classes %j", (codes, classes) => expect(classesOf(codes)).toBe(classes));

test("a style lasts across lines, until it is reset", () => {
  expect(styledRuns("\x1b[32ma\nb\x1b[mc")).toEqual([
    { text: "a\nb", classes: "f2" },
    { text: "c", classes: "" },
  ]);
});

test("links and cursor movements are dropped, and their text kept", () => {
  const screen = "\x1b]8;;javascript:1\x1b\\here\x1b]8;;\x1b\\\x1b[2K!";
  expect(styledRuns(screen)).toEqual([{ text: "here!", classes: "" }]);
});

test("any colour on any background comes out readable", () => {
  const colour = fc.nat(255);
  const isReadable = fc.property(colour, colour, (ink, paper) => {
    const classes = classesOf(`38;5;${ink};48;5;${paper}`);
    const foreground = Number(classes.match(/f(\d+)/)?.[1] ?? 7);
    expect(contrast(foreground, paper)).toBeGreaterThanOrEqual(4.5);
  });
  fc.assert(isReadable, { seed: 1, numRuns: 500 });
});
