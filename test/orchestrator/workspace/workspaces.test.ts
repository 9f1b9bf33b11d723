import { expect, test } from "bun:test";
import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sharedFiles } from "../../../src/engine/contract/home.ts";
import { writeJson } from "../../../src/host/files.ts";
import { run } from "../../../src/host/program.ts";
import { PathMap } from "../../../src/orchestrator/workspace/path-map.ts";
import { Workspaces } from "../../../src/orchestrator/workspace/workspaces.ts";
import { scratchFolder } from "../../support/scratch.ts";

function setUp({ configured = true } = {}) {
  const base = scratchFolder();
  const folder = (path: string) => {
    mkdirSync(join(base, path), { recursive: true });
    return join(base, path);
  };
  const home = folder("home");
  const root = folder("apps");
  const env = { PATH: process.env.PATH, HOME: home };
  const git = async (cwd: string, ...words: string[]) => {
    const identity = ["-c", "user.name=Test", "-c", "user.email=test@localhost"];
    return (await run(["git", ...identity, ...words], { cwd, env })).stdout.trim();
  };
  const repo = async (path: string) => {
    await git(folder(path), "init");
    await git(folder(path), "commit", "--allow-empty", "-m", "First");
    return folder(path);
  };
  const paths = new PathMap([{ host: "/srv/apps", container: root }]);
  const workspaces = new Workspaces({ home, env, workspaceRoots: configured ? [root] : [] }, paths);
  return { base, home, root, folder, git, repo, workspaces };
}

const forbidden = { code: "forbidden", message: expect.stringContaining("workspace") };

const open = (workspaces, path) => workspaces.launchIn(path, undefined, async (repo) => repo);

test("an empty folder becomes a repo once, with no git identity and with requests racing", async () => {
  const { folder, git, workspaces } = setUp();
  const shop = folder("apps/my shop");
  const opened = await Promise.all([open(workspaces, "/srv/apps/my shop/"), open(workspaces, shop)]);
  expect(opened).toEqual([shop, shop]);
  expect(await git(shop, "log", "--format=%s %D")).toBe("Start the repository HEAD -> main");
  expect(readdirSync(shop)).toEqual([".git"]);
});

test("a repo with no commit gets one, on its own branch", async () => {
  const { folder, git, workspaces } = setUp();
  await git(folder("apps/new"), "init", "--initial-branch=trunk");
  expect(await git(await open(workspaces, "/srv/apps/new"), "log", "--format=%D")).toBe("HEAD -> trunk");
});

test("what is neither a repo nor empty is refused and left alone", async () => {
  const { folder, root, workspaces } = setUp();
  writeFileSync(join(folder("apps/loose"), "index.js"), "");
  await expect(open(workspaces, "/srv/apps/loose")).rejects.toThrow("has files but is not a git repo");
  await expect(open(workspaces, "/srv/apps/loose/index.js")).rejects.toThrow("is not a readable folder");
  await expect(open(workspaces, "/srv/apps/typo")).rejects.toThrow("workspace /srv/apps/typo does not exist");
  expect(readdirSync(root, { recursive: true })).toEqual(["loose", "loose/index.js"]);
});

test("no spelling of a path leads outside the roots", async () => {
  const { base, folder, root, workspaces } = setUp();
  const outside = folder("apps-old");
  symlinkSync(outside, join(root, "link"));
  for (const path of [outside, `${root}/../apps-old`, "/srv/apps/link", "/srv/apps/link/new", `${base}/none`]) {
    await expect(open(workspaces, path)).rejects.toMatchObject(forbidden);
  }
  expect(readdirSync(outside)).toEqual([]);

  symlinkSync(join(base, "none"), join(root, "dangling"));
  await expect(open(workspaces, "/srv/apps/dangling")).rejects.toThrow("does not exist");
  expect(existsSync(join(base, "none"))).toBe(false);
});

test("a folder inside the roots cannot stand for a repo outside them", async () => {
  const { folder, git, repo, root, workspaces } = setUp();
  await git(await repo("elsewhere"), "worktree", "add", join(root, "linked"));
  await expect(open(workspaces, "/srv/apps/linked")).rejects.toMatchObject(forbidden);

  await repo(".");
  writeFileSync(join(folder("apps/inner"), "file"), "");
  await expect(open(workspaces, "/srv/apps/inner")).rejects.toMatchObject(forbidden);
});

test("by default the roots are COSAW_HOME's workspaces folder and the repos where init ran", async () => {
  const { folder, home, repo, workspaces } = setUp({ configured: false });
  const [initialised, merelyUsed] = [await repo("one"), await repo("two")];
  writeJson(sharedFiles(home).repos, [
    { root: initialised, initialised: true },
    { root: merelyUsed, initialised: false },
  ]);
  expect(await open(workspaces, initialised)).toBe(initialised);
  expect(await open(workspaces, folder("home/workspaces/app"))).toBe(join(home, "workspaces/app"));
  await expect(open(workspaces, merelyUsed)).rejects.toMatchObject(forbidden);
});
