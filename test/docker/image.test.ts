import { expect, test } from "bun:test";
import { chownSync, copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { validate } from "dockerfile-utils";
import { compile, ROOT } from "../../scripts/compile.ts";
import { start } from "../../src/host/program.ts";
import { startOrchestrator } from "../orchestrator/support/process.ts";
import { compiledBinary } from "../support/binary.ts";
import { scratchFolder } from "../support/scratch.ts";

/** Only root can become the image's user. Anyone else is already an ordinary user. */
const user = process.getuid() === 0 ? { uid: 1337, gid: 1337 } : { uid: process.getuid(), gid: process.getgid() };

/** The image's folders, with scripts that say who they are in place of cosaw-mcp's two builds. */
function container() {
  const base = scratchFolder("image");
  const [home, workspace, bin] = ["home", "my workspace", "bin"].map((name) => {
    mkdirSync(join(base, name));
    chownSync(join(base, name), user.uid, user.gid);
    return join(base, name);
  });
  copyFileSync(join(ROOT, "docker/entrypoint.sh"), join(bin, "cosaw-entrypoint"));
  writeFileSync(join(bin, "cosaw-mcp"), "#!/bin/sh\necho built\n", { mode: 0o755 });
  mkdirSync(join(workspace, "bin"));
  const mounted = join(workspace, "bin/cosaw-mcp");
  const env = {
    HOME: home,
    PATH: `${home}/.local/bin:${bin}:/usr/bin:/bin`,
    COSAW_WORKSPACES: `${workspace}:/other`,
  };
  const enter = async (script: string, more: object = {}) => {
    const options = { ...user, cwd: "/", env: { ...env, ...more }, stdout: "pipe", stderr: "pipe" };
    const child = start([join(bin, "cosaw-entrypoint"), "sh", "-c", script], options);
    const [stdout, stderr, code] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
    return { stdout, stderr, code, pid: child.pid };
  };
  return { home, mounted, enter };
}

const WHICH = '"$COSAW_MCP_BIN"; cosaw-mcp';

test("the Dockerfile passes its linter", () => {
  expect(validate(readFileSync(join(ROOT, "Dockerfile"), "utf8"))).toEqual([]);
});

test("the orchestrator works compiled, as the image has it, with its dashboard and the cosaw-mcp beside it", async () => {
  const binary = join(await compiledBinary("cosaw-mcp"), "../phase-orchestrator");
  await compile("phase-orchestrator", binary);
  await using api = await startOrchestrator({ HOME: scratchFolder("home"), PATH: "/usr/bin:/bin" }, [binary]);
  // Only the engine can say that there is no such workflow.
  expect((await api.get("/api/workflows/none")).status).toBe(404);

  const page = await (await api.raw("/")).text();
  expect(page).toContain("Your first workflow");
  const assets = await Promise.all(page.match(/\/assets\/[^"]+/g).map((path) => api.raw(path)));
  expect(new Set(assets.map(({ status }) => status))).toEqual(new Set([200]));
  expect(await (await api.raw("/assets/forms.js")).text()).toBe(readFileSync(join(ROOT, "public/forms.js"), "utf8"));
});

test("the entrypoint becomes its command, so that signals reach it", async () => {
  const { stdout, pid, code } = await container().enter("echo $$ $(id -u); exit 7");
  expect([stdout, code]).toEqual([`${pid} ${user.uid}\n`, 7]);
});

test("a mounted cosaw-mcp is preferred while it is there, even without its execute bit", async () => {
  const { mounted, enter } = container();
  expect((await enter(WHICH)).stdout).toBe("built\nbuilt\n");
  writeFileSync(mounted, "#!/bin/sh\necho mounted\n", { mode: 0o644 });
  expect((await enter(WHICH)).stdout).toBe("mounted\nmounted\n");
  rmSync(mounted);
  expect((await enter(WHICH)).stdout).toBe("built\nbuilt\n");
});

test("a mounted binary for another system is passed over, with a warning", async () => {
  const { mounted, enter } = container();
  writeFileSync(mounted, Buffer.from("cffaedfe0c00000100000000", "hex"), { mode: 0o755 });
  expect(await enter(WHICH)).toMatchObject({
    stdout: "built\nbuilt\n",
    stderr: expect.stringContaining("does not run here"),
  });
});

test("Claude Code's first run is prepared once, privately, and its config is then left alone", async () => {
  const { home, enter } = container();
  const config = join(home, ".claude.json");
  await enter("true", { ANTHROPIC_API_KEY: "made-up-key-0123456789abcdefghij" });
  await enter("true");
  expect(JSON.parse(readFileSync(config, "utf8"))).toEqual({
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: ["0123456789abcdefghij"], rejected: [] },
  });
  expect(statSync(config).mode & 0o777).toBe(0o600);
});

test("a workspace that the user cannot write to stops the container, with the remedy", async () => {
  const { home, enter } = container();
  const result = await enter('touch "$HOME/ran"', { COSAW_WORKSPACES: "/usr" });
  expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining(`chown -R ${user.uid}`) });
  expect(existsSync(join(home, "ran"))).toBe(false);
});
