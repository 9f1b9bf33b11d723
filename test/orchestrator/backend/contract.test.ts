import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { Check } from "typebox/schema";
import { COMMANDS } from "../../../src/engine/contract/commands/index.ts";
import type { CosawBackend } from "../../../src/orchestrator/backend/backend.ts";
import { CliBackend } from "../../../src/orchestrator/backend/cli.ts";
import { McpBackend } from "../../../src/orchestrator/backend/mcp.ts";
import { bash, createSandbox, finish, type Sandbox } from "../../support/sandbox.ts";

const scenes = [{ cue: "Write the note", steps: [bash("echo hello > note.txt"), ...finish("Wrote it")] }];

describe.each([
  ["cli", (env) => new CliBackend(env)],
  ["mcp", (env) => new McpBackend(env, () => {})],
])("the %s backend", (_name, create) => {
  let box: Sandbox;
  let backend: CosawBackend;
  beforeAll(async () => {
    box = await createSandbox({ scenes, repoName: "-my repo" });
    backend = create(box.env);
  });
  afterAll(async () => {
    await backend[Symbol.asyncDispose]();
    await box[Symbol.asyncDispose]();
  });

  /** Every answer is also held to its command's output schema. */
  async function call(name: string, input: object = {}) {
    const output = await backend.call(name, { repo: box.repo, ...input });
    expect([name, Check(COMMANDS[name].output, output)]).toEqual([name, true]);
    return output;
  }

  test("answers as the command line does, for objects and for lists", async () => {
    const workflow = await call("workflow_create", { purpose: "--help" });
    expect(workflow).toEqual(await box.cosaw("workflow-get", workflow.id));
    expect(await call("phase_list", { workflow_id: workflow.id })).toEqual([]);
    expect(await call("workflow_changes")).toContainEqual({ workflow, tasks: [] });
  });

  test("carries text byte for byte, however long or odd", async () => {
    const { id } = await call("workflow_create", { purpose: "Odd briefs" });
    const briefs = ["-", "--force", "$(touch x) `id` \"'\\;\r\n\0🚦", "é".repeat(400_000)];
    for (const [phase, brief] of briefs.entries()) {
      const named = { workflow_id: id, phase: String(phase) };
      await call("phase_add", { ...named, slug: "odd", brief });
      expect((await call("phase_brief", named)).brief).toBe(brief);
    }
  });

  test("returns the same workflow for the same id", async () => {
    const first = await call("workflow_create", { purpose: "Once", id: "once" });
    expect(await call("workflow_create", { purpose: "Once", id: "once" })).toEqual(first);
  });

  test("keeps the code, the words and the advice of a refusal", async () => {
    const { stderr } = await box.attempt(["workflow-get", "none"]);
    const [message] = stderr.split(" To list them, run: ");
    const refusal = { name: "Refusal", code: "not_found", message, advice: [{ act: { command: "workflow_list" } }] };
    await expect(call("workflow_get", { workflow_id: "none" })).rejects.toMatchObject(refusal);
    await expect(call("workflow_get", { workflow_id: "../up" })).rejects.toMatchObject({ code: "invalid" });
  });

  test("takes a task from launch to landing", async () => {
    const launch = { phase: "1", slug: "note", brief: "Write the note", caveman: false };
    const { session, workflow_id } = await call("task_launch", launch);
    expect(await call("task_wait", { session })).toMatchObject({ status: "complete" });
    expect((await call("task_diff", { session })).diff).toContain("+hello");
    await call("task_keys", { session, keys: ["Left", "Right"] });
    expect(await call("task_merge", { session })).toMatchObject({ status: "merged" });
    expect(await call("workflow_land", { workflow_id })).toMatchObject({ status: "merged" });
    expect(box.read("note.txt")).toBe("hello\n");
  });
});
