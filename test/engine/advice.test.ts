import { expect, test } from "bun:test";
import { join } from "node:path";
import { CLI_COMMANDS } from "../../src/cosaw/cli/commands.ts";
import { toolSurface } from "../../src/cosaw/control-operations.ts";
import { MAIN_TOOLS } from "../../src/cosaw/main-tools.ts";
import { wordNeed } from "../../src/engine/contract/remedies.ts";
import { NEED_KINDS } from "../../src/engine/contract/statuses.ts";
import { commandLine, typedProgram } from "../../src/engine/contract/surfaces.ts";
import { describeFailure } from "../../src/host/failure.ts";
import { commandOf } from "../../src/operation/arguments.ts";
import { REST, ROUTE_OF } from "../../src/orchestrator/advice.ts";
import { serveApi } from "../orchestrator/support/api.ts";
import { scratchFolder, writeFiles } from "../support/scratch.ts";

const allNeeds = (surface) =>
  NEED_KINDS.map((kind) =>
    wordNeed({ kind, cause: "Cause.", workflow_id: "w", session: "s", plan_file: "p" }, surface),
  );
const found = (surface, pattern) => [...allNeeds(surface).join("\n").matchAll(pattern)].map(([, name]) => name);

test("a shell is told of commands that exist", () => {
  const advised = found(commandLine(), /cosaw-mcp (\S+)/g);
  expect(advised).toContain("task-send");
  expect(CLI_COMMANDS.map(commandOf)).toEqual(expect.arrayContaining(advised));
});

test("a model is told of tools that exist, and of no command", () => {
  const advised = found(toolSurface({}), /call cosaw_(\w+)/g);
  expect(advised).toContain("task_send");
  expect(MAIN_TOOLS.map(({ name }) => name)).toEqual(expect.arrayContaining(advised));
  expect(allNeeds(toolSurface({})).join()).not.toContain("cosaw-mcp");
});

test("a caller of the API is told of routes that exist, and of no command", async () => {
  await using api = await serveApi();
  const { paths } = (await api.get("/api/openapi.json")).body;
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path.replace(/\{(\w+)\}/g, ":$1")}`),
  );
  expect(routes).toEqual(expect.arrayContaining(Object.values(ROUTE_OF)));
  expect(allNeeds(REST)).toContain("Cause. To answer, POST /api/tasks/s/messages");
  expect(allNeeds(REST).join()).not.toContain("cosaw-mcp");
});

test("the program is named as its reader can start it", () => {
  const folder = scratchFolder();
  writeFiles(folder, { "bin/cosaw-mcp": "#!/bin/sh\n", "node_modules/.bin/cosaw-mcp": "#!/bin/sh\n" });
  const typed = (PATH) => typedProgram({ PATH: join(folder, PATH) }, ["/my tools/cosaw-mcp"]);
  expect(["bin", "empty", "node_modules/.bin"].map(typed)).toEqual([
    "cosaw-mcp",
    "'/my tools/cosaw-mcp'",
    "'/my tools/cosaw-mcp'",
  ]);
});

test("a full disk is named, with what to do about it", () => {
  const error = Object.assign(new Error("ENOSPC: no space left on device, write"), { code: "ENOSPC" });
  expect(describeFailure(error)).toMatchObject({
    code: "unavailable",
    message: expect.stringMatching(/disk is full.*df -h/),
  });
});
