import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { ROOT } from "../../../scripts/compile.ts";
import { hostProcessTable } from "../../../src/host/processes/index.ts";
import { start } from "../../../src/host/program.ts";
import { compiledBinary } from "../../support/binary.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { until } from "../../support/until.ts";

test("off a terminal, the demo serves its run, prints the merged workflow and leaves nothing", async () => {
  const env = {
    PATH: process.env.PATH,
    HOME: scratchFolder("home"),
    COSAW_MCP_BIN: await compiledBinary("cosaw-mcp"),
  };
  const command = [process.execPath, "--no-env-file", "scripts/demo.ts"];
  await using demo = start(command, { cwd: ROOT, env, stdout: "pipe", stderr: "pipe" });
  const { value: said } = await demo.stderr.getReader().read();
  const [link] = Buffer.from(said)
    .toString()
    .match(/http\S+/);
  const cookie = (await fetch(link, { redirect: "manual" })).headers.get("set-cookie").split(";")[0];

  await until("the run to show on the dashboard", async () => {
    const overview = await fetch(new URL("/", link), { headers: { cookie } });
    return (await overview.text()).includes("add rate limiting and document it");
  });

  const workflow = await demo.stdout.json();
  expect([workflow.status, await demo.exited]).toEqual(["merged", 0]);
  expect(await hostProcessTable().findByVariable("HOME", dirname(workflow.repo))).toEqual([]);
  expect(existsSync(workflow.repo)).toBe(false);
});
