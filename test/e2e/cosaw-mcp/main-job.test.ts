import { expect, test } from "bun:test";
import { bash, cosawTool, createSandbox, finish, say, writeFiles } from "../../support/sandbox.ts";

const GATE = ["sh", "-c", "! grep -rs BROKEN src"];

test("a prompt becomes merged, checked work, and leaves nothing behind", async () => {
  await using box = await createSandbox({
    branch: "trunk",
    repoName: "mön projet #1",
    config: { gate: GATE },
    scenes: [
      {
        cue: "add rate limiting",
        within: "Plan this goal",
        steps: [
          ({ turns }) => {
            const worktree = turns
              .map(({ text }) => text)
              .join()
              .match(/working directory: (.*)/)[1];
            return cosawTool("phase_add", {
              phase: "1",
              slug: "limiter",
              brief: `Write the limiter. Use ${worktree}/src.`,
            });
          },
          cosawTool("phase_add", { phase: "2", slug: "docs", brief: "Write the manual.", after: ["1"] }),
          cosawTool("workflow_run"),
          say("Running."),
        ],
      },
      {
        cue: "Write the limiter.",
        steps: [bash("mkdir src; echo BROKEN > src/limit.ts"), ...finish("Add the limiter")],
      },
      { cue: "src/limit.ts:BROKEN", steps: [bash("echo works > src/limit.ts"), ...finish("Add allow(key)")] },
      {
        cue: "Write the manual.",
        steps: [bash("cat src/limit.ts > MANUAL.md"), ...finish("Document the limiter")],
      },
    ],
  });
  writeFiles(box.repo, { "notes.txt": "mine", "README.md": "# Edited\n" });
  const statusBefore = await box.git("status", "--porcelain");

  const { code, stdout, stderr } = await box.attempt(["run", "add rate limiting and document it"]);

  const workflow = JSON.parse(stdout);
  expect(workflow).toMatchObject({
    status: "merged",
    target: "trunk",
    gated: true,
    main_session: `main-${workflow.id}`,
  });
  expect(code).toBe(0);
  expect(stderr).toMatch(/Target: +trunk.*\nGate: +sh -c .*\nPermissions: +dontAsk/);
  expect(box.read("MANUAL.md")).toBe("works\n");
  expect(box.timesTold("# Phase 1: limiter\n\nAdd allow(key)", "# Phase 2: docs\n\nYou are")).toBe(1);
  expect(await box.git("status", "--porcelain")).toBe(statusBefore);
  expect(await box.processes()).toEqual([]);
  expect(await box.git("branch", "--format=%(refname:short)")).toBe("trunk");
  expect((await box.git("worktree", "list")).split("\n")).toHaveLength(1);
  expect(await box.cosaw("task-status", "phase-1-limiter")).toMatchObject({
    status: "merged",
    alive: false,
    attempts: 2,
  });

  const record = await box.git("ls-files", `.cosaw/${workflow.id}`);
  for (const name of ["workflow.json", "events.jsonl", "briefs/1-limiter.md", "reports/2-docs.md", "bus/audit.jsonl"]) {
    expect(record).toContain(name);
  }
  const committed = record.split("\n").map(box.read).join("\n");
  expect(committed).not.toContain(box.home);
  expect(committed).not.toContain(box.env.ANTHROPIC_API_KEY);
  expect(JSON.parse(box.read(`.cosaw/${workflow.id}/workflow.json`))).toMatchObject({
    format: 1,
    status: "merged",
  });
});
