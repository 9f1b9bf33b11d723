import { describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { bash, createSandbox, say, writeFiles } from "../../support/sandbox.ts";
import { until } from "../../support/until.ts";

const CONFIG = ".config/opencode/opencode.json";
const PLAN = [{ phase: 1, slug: "a", brief: "THE BRIEF" }];

/** The real OpenCode, started by a line of shell in which it is "$0" "$@". */
async function withOpenCode(line = 'exec "$0" "$@"') {
  const box = await createSandbox({
    otherAgents: true,
    scenes: [{ cue: "THE BRIEF", steps: [bash("touch work"), say("===PHASE_COMPLETE===")] }],
  });
  const command = ["sh", "-c", line, box.env.COSAW_OPENCODE_BIN];
  await box.configure({ agent: { kind: "opencode", permission_mode: "dontAsk", allowed_tools: ["Bash"], command } });
  const inHome = (path) => readFileSync(join(box.home, path), "utf8");
  return { ...box, inHome, config: inHome(CONFIG) };
}

describe.concurrent("as OpenCode starts", () => {
  test("copies in a new home take turns, so one makes the database, and the config stays as it was", async () => {
    await using box = await withOpenCode(
      'test -e ~/.local/share/opencode/opencode.db || echo none >> ~/found; exec "$0" "$@"',
    );
    await Promise.all(["1", "2"].map((phase) => box.cosaw("task-launch", ".", phase, "a", "THE BRIEF")));
    expect([box.inHome("found"), box.inHome(CONFIG)]).toEqual(["none\n", box.config]);
  });

  test("a kill only has it started again", async () => {
    await using box = await withOpenCode(
      'mkdir ~/killed 2>/dev/null && echo Loading >&2 && kill -9 $$; exec "$0" "$@"',
    );
    const { id, status, reason } = await box.runPlan(PLAN);
    expect(status, reason).toBe("merged");
    expect(await box.events(id, "restart")).toHaveLength(1);
  });

  test("a cancellation puts back the config that it has changed", async () => {
    // Its answers go nowhere, so it stays at its start.
    await using box = await withOpenCode('exec "$0" "$@" 3>&1 >/dev/null');
    const { id } = await box.startPlan(PLAN);
    await until("it to change the config", () => box.inHome(CONFIG).includes("$schema"));
    await box.cosaw("workflow-cancel", id);
    expect(box.inHome(CONFIG)).toBe(box.config);
  });

  test("a broken config is named, and once it is mended, nothing that was said of it is committed", async () => {
    await using box = await withOpenCode();
    writeFiles(box.home, { [CONFIG]: '{\n  "model": "x/m"\n  "apiKey": "hunter-two-too"\n}\n' });
    const { id, reason } = await box.runPlan(PLAN);
    expect(reason).toContain(`${CONFIG} is not valid JSON`);
    expect(reason).not.toContain("hunter-two-too");
    expect((await box.attempt(["logs", "phase-1-a"])).stdout).toMatch(/not valid JSON.*CommaExpected at line 3/s);

    writeFiles(box.home, { [CONFIG]: box.config });
    await box.cosaw("workflow-run", id);
    expect((await box.cosaw("workflow-wait", id)).status).toBe("merged");
    expect(box.read(`.cosaw/${id}/events.jsonl`)).toContain("before it was ready. What it said is left out");
    expect(await box.git("log", "--patch", "--text", "main")).not.toContain("not valid JSON");
  });
});
