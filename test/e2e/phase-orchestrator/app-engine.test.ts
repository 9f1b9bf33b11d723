import { expect, test } from "bun:test";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../../scripts/compile.ts";
import { run } from "../../../src/host/program.ts";
import { startOrchestrator } from "../../orchestrator/support/process.ts";
import { listen } from "../../orchestrator/support/sse.ts";
import { bash, cosawTool, createSandbox, finish, say } from "../../support/sandbox.ts";

const plans = (phase: string, brief: string) => [
  cosawTool("phase_add", { phase, slug: "shop", brief }),
  cosawTool("workflow_run"),
  say("Planned."),
];

const scenes = [
  // First, because a task agent is told the feedback too.
  { cue: "## Brief\n\nMend the till", steps: [bash("echo working > till"), ...finish("Mended it")] },
  { cue: "The health check failed", within: "the till is broken", steps: plans("2", "Mend the till") },
  { cue: "Plan this goal", steps: plans("1", "Write the till") },
  { cue: "Write the till", steps: [bash("echo broken > till"), ...finish("Wrote it")] },
];

test("the example app engine gets through a failed health check to a healthy app", async () => {
  await using box = await createSandbox({ scenes, trusted: false });
  await using api = await startOrchestrator({
    ...box.env,
    COSAW_WORKSPACES: box.home,
    COSAW_TOKEN: "made-up-token",
  });
  using stream = await listen(api, "?types=workflow");

  const healthCheck = ["sh", "-c", 'echo "the till is $(cat till)"; grep -q working till'];
  const example = [process.execPath, join(ROOT, "docs/examples/app-engine.ts"), box.repo, "Build a shop"];
  const env = { PATH: box.env.PATH, COSAW_ORCHESTRATOR_URL: api.url, COSAW_TOKEN: api.token };
  expect(await run([...example, ...healthCheck], { env, cwd: box.home })).toMatchObject({
    code: 0,
    stdout: "Iteration 1 merged, and is not healthy.\nIteration 2 merged, and is healthy.\n",
  });

  await stream.next("workflow", ({ iteration, status }) => iteration === 2 && status === "merged");
  await api.stop();
  const log = await api.log;
  expect(log).toMatch(/\/report",.*"status":200/);
  expect(log).not.toMatch(/"status":[45]|made-up-token/);
});

test("an empty workspace, named by its host path, becomes a repo", async () => {
  await using box = await createSandbox({ scenes });
  const shop = join(box.env.COSAW_HOME, "workspaces/shop");
  mkdirSync(shop, { recursive: true });
  await using api = await startOrchestrator({ ...box.env, COSAW_PATH_MAP: `/srv/apps=${join(shop, "..")}` });
  const started = await api.post("/api/workflows", { workspace: "/srv/apps/shop", prompt: "Do nothing" });
  expect(await box.gitIn(shop, "log", "--format=%s", "main")).toBe("Start the repository");

  // A new repo has no config, so its agents skip permissions, which Claude Code allows to anyone but root.
  const asRoot = { status: 503, body: { error: { message: expect.stringContaining("as root") } } };
  const asUser = { status: 202, body: { repo: "/srv/apps/shop", target: "main" } };
  expect(started).toMatchObject(process.getuid() === 0 ? asRoot : asUser);
});
