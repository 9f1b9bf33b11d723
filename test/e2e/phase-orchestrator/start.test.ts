import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { run } from "../../../src/host/program.ts";
import { ORCHESTRATOR, startOrchestrator } from "../../orchestrator/support/process.ts";
import { scratchFolder } from "../../support/scratch.ts";

const newHome = () => ({ PATH: process.env.PATH, HOME: scratchFolder("home") });

test("it starts with nothing set up, refuses to share its home or port, and stops cleanly", async () => {
  const env = newHome();
  await using api = await startOrchestrator(env);
  expect(await (await fetch(`${api.url}/health`)).json()).toMatchObject({ status: "ok" });
  expect((await api.get("/api/workflows/none")).status).toBe(404);

  expect(await run(ORCHESTRATOR, { env: { ...env, COSAW_PORT: "0" } })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(api.url),
  });
  expect(await run(ORCHESTRATOR, { env: { ...newHome(), COSAW_PORT: new URL(api.url).port } })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Set COSAW_PORT"),
  });

  const addressFile = join(env.HOME, ".local/state/cosaw/orchestrator.json");
  expect(await Bun.file(addressFile).json()).toEqual({ url: api.url });
  expect(await api.stop()).toBe(0);
  expect(existsSync(addressFile)).toBe(false);
  const events = (await api.log)
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line).event);
  expect(events).toEqual(expect.arrayContaining(["listening", "request", "stopping"]));
});
