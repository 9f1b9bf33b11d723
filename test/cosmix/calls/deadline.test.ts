import { expect, test } from "bun:test";
import { deadlineSeconds, withDeadline } from "../../../src/cosmix/calls/deadline.ts";
import { UNATTENDED } from "../../../src/operation/operation.ts";

const setTo = (seconds) => ({ COSMIX_MCP_TOOL_DEADLINE_SECS: seconds });

test.each([
  [undefined, [120, 600, 0]],
  ["5", [5, 600, 0]],
  ["900", [900, 900, 0]],
  ["0", [0, 0, 0]],
])("a setting of %s gives a Bus call, a script and indexing %j", (setting, seconds) => {
  const tools = ["bus_call", "mix_execute", "index_workspace"];
  expect(tools.map((tool) => deadlineSeconds(tool, setTo(setting)))).toEqual(seconds);
});

test.each(["2m", "-1"])("a setting of %s is refused", (setting) => {
  expect(() => deadlineSeconds("bus_call", setTo(setting))).toThrow("a number of seconds");
});

test("a handler that never returns is aborted, and its call fails", async () => {
  let seen: AbortSignal;
  const run = (_input, _context, { signal }) => {
    seen = signal;
    return new Promise(() => {});
  };
  const stuck = withDeadline({ name: "stuck", readOnly: true, run }, setTo("0.001"));
  await expect(stuck.run({}, {}, UNATTENDED)).rejects.toThrow("Nothing was changed.");
  expect(seen.aborted).toBe(true);
});
