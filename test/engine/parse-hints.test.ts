import { expect, test } from "bun:test";
import { parsePlan } from "../../src/engine/contract/plan.ts";
import { parseEditedJson } from "../../src/engine/store/config/edited-json.ts";

const plan = (brief) => `purpose: Fix\nphases:\n  - phase: 1\n    slug: a\n    brief: ${brief}\n`;

test.each([
  ["a colon in a brief", plan("Acceptance: bun test passes"), /Line 5 holds text .* quotes/],
  ["a brief that opens with code", plan("`limit` must be 3"), /Line 5 holds text/],
  ["a code fence", `\`\`\`yaml\n${plan("Do it")}\`\`\`\n`, /Line 1 is a Markdown code fence/],
  ["a no-break space", plan("Do it").replace("purpose: ", "purpose:\u00a0"), /Line 1 has a no-break space/],
  ["a tab", plan("Do it").replace("    slug", "\tslug"), /Line 4 has a tab/],
  ["nothing", " \n", /is empty/],
])("a plan with %s is refused by its cause", (_, text, cause) => {
  expect(() => parsePlan(text)).toThrow(cause);
});

test("the same characters are harmless inside a block of text", () => {
  const { phases } = parsePlan(plan("|\n      Acceptance: this\u00a0passes\n      ```\n      \tbun test\n      ```"));
  expect(phases[0].brief).toBe("Acceptance: this\u00a0passes\n```\n\tbun test\n```\n");
});

test.each([
  ["curly quotes", '{\n  "gate": [“make”]\n}', /Line 2 has curly quotes/],
  [
    "a conflict",
    '{\r\n<<<<<<< HEAD\r\n  "squash": true\r\n=======\r\n>>>>>>> other\r\n}',
    /Line 2 is a merge conflict/,
  ],
])("a config with %s is refused by its cause", (_, text, cause) => {
  expect(() => parseEditedJson(text, "config.json")).toThrow(cause);
});
