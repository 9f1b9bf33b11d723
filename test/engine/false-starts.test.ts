import { expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { STARTS } from "../../src/engine/drivers/acp/opencode.ts";
import { guardStart } from "../../src/engine/drivers/acp/opencode-start.ts";
import { gistOf } from "../../src/engine/session/last-words.ts";
import { run } from "../../src/host/program.ts";
import { scratchFolder, writeFiles } from "../support/scratch.ts";

test.each([
  ["one\ntwo\nthree\nfour", "two three four"],
  ["Starting\nError: bad config\n  at line 3\n{\n}\nEnd", "Error: bad config at line 3"],
  ['Line 10: "apiKey": "hunter-two-too"\n  ^', 'Line 10: "apiKey": "<apiKey>" ^'],
  ["Error: api_key = hunter-two-too", "Error: api_key = <api_key>"],
  ["Error: sk-a1b2c3d4e5f6g7h8i9j0 was refused", "Error: <private> was refused"],
  ["Error: /work-3f9a1c7b2e/a1b2c3/opencode.json is bad", "Error: /work-3f9a1c7b2e/a1b2c3/opencode.json is bad"],
  ["Error: no API key: set one", "Error: no API key: set one"],
])("of the last words %j, a reason quotes %j", (said, quoted) => {
  expect(gistOf(said.split("\n"))).toBe(quoted);
});

test("the config that a killed relay left changed is put back by the next, and a later $schema is the user's own", async () => {
  const home = scratchFolder("home");
  const env = { HOME: home, [STARTS]: join(home, "starts") };
  const path = ".config/opencode/opencode.json";
  const [original, changed] = ["{}\n", '{\n  "$schema": "https://opencode.ai/config.json",}\n'];
  writeFiles(home, { [path]: original });
  const module = join(import.meta.dir, "../../src/engine/drivers/acp/opencode-start.ts");
  const dies = 'await (await import(process.argv[1])).guardStart({ worktree: "/none" }); process.kill(process.pid, 9)';
  await run([process.execPath, "-e", dies, module], { env });

  for (const expected of [original, changed]) {
    writeFiles(home, { [path]: changed });
    (await guardStart({ worktree: home }, env))[Symbol.dispose]();
    expect([readFileSync(join(home, path), "utf8"), readdirSync(env[STARTS])]).toEqual([expected, ["lock"]]);
  }
});
