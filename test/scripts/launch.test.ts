import { expect, test } from "bun:test";
import { dirname, join } from "node:path";
import { ROOT } from "../../scripts/compile.ts";
import { run } from "../../src/host/program.ts";
import { fakeAgent } from "../support/fake-agent.ts";
import { createSandbox, writeFiles } from "../support/sandbox.ts";

test("the cosaw script runs the main job in the caller's folder, with the caller's environment", async () => {
  const claude = fakeAgent();
  const gate = ["sh", "-c", 'echo "$PATH $npm_config_prefix$INIT_CWD" > "$HOME/seen"'];
  await using box = await createSandbox({ claude, config: { gate } });
  writeFiles(box.home, {
    "plan.yaml": "purpose: Try\nphases: [{phase: 1, slug: a, brief: 'RUN: touch made'}]",
  });
  const callersPath = `${dirname(claude)}:${box.env.PATH}`;
  // What `npm run` sets, before it starts the script in the project's folder.
  const fromNpm = {
    PATH: `${ROOT}/node_modules/.bin:${callersPath}`,
    INIT_CWD: box.home,
    npm_config_prefix: "/usr",
  };
  const env = { ...box.env, ...fromNpm, COSAW_CLAUDE_BIN: undefined, COSAW_MCP_BIN: undefined };

  const script = ["sh", "scripts/launch.sh", "cosaw-mcp"];
  const { stdout } = await run([...script, "run", "--repo", "repo", "--plan", "plan.yaml"], {
    cwd: ROOT,
    env,
  });

  expect(JSON.parse(stdout).status).toBe("merged");
  expect(box.has("made")).toBe(true);
  expect(await Bun.file(join(box.home, "seen")).text()).toBe(`${callersPath} \n`);
});
