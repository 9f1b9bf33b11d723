import { beforeAll, describe, expect, test } from "bun:test";
import { mkdirSync, realpathSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { refusalOf, withheldTools } from "../../src/engine/drivers/claude-code/guard.ts";
import { blockPushes } from "../../src/engine/drivers/guard/push-block.ts";
import { chainsIn } from "../../src/engine/drivers/guard/shell.ts";
import { Git } from "../../src/host/git/git.ts";
import { scratchFolder } from "../support/scratch.ts";

const top = realpathSync(scratchFolder("guard"));
const root = join(top, "repo [1]");
const worktree = join(root, ".worktrees", "own");
const guard = { worktree, root, gitDir: join(root, ".git"), allowed: ["Bash", "Write"] };
const env = { PATH: process.env.PATH, HOME: top, GIT_CONFIG_NOSYSTEM: "1" };
const git = new Git(root, env);

beforeAll(async () => {
  mkdirSync(root);
  await git.run(["init", "-q"]);
  await git.run(["-c", "user.name=Dev", "-c", "user.email=dev@example.com", "commit", "--allow-empty", "-m", "Start"]);
  for (const path of [worktree, `${worktree}-2`, join(top, "sibling")]) {
    await git.run(["worktree", "add", "--detach", path]);
  }
  mkdirSync(join(root, "src"));
  symlinkSync(join(root, "src"), join(worktree, "linked"));
  symlinkSync("../../not-yet", join(worktree, "dangling"));
  symlinkSync("loop", join(worktree, "loop"));
  symlinkSync(worktree, join(top, "alias"));
});

const refusal = (tool_input, allowed = guard.allowed) =>
  refusalOf({ cwd: worktree, tool_input }, { ...guard, allowed });

describe("a file tool", () => {
  test.each([
    [`${root}/src/new/a.ts`, `Use ${worktree}/src/new/a.ts instead.`],
    ["../../a.ts", `Use ${worktree}/a.ts instead.`],
    [`${worktree}-2/a.ts`, `leads into ${worktree}-2,`],
    [`${top}/sibling/a.ts`, `leads into ${top}/sibling,`],
    ["linked/a.ts", `leads into ${root},`],
    ["linked/../a.ts", `leads into ${root},`],
    ["dangling", `leads into ${root},`],
    [`${root}/.git/hooks/pre-commit`, "Change only files of your own"],
  ])("may not write %s", (path, reason) => {
    expect(refusal({ file_path: path })).toContain(reason);
    expect(refusal({ notebook_path: path })).toContain(reason);
  });

  test.each([
    "a.ts",
    "loop/a.ts",
    `${worktree}/new/../a.ts`,
    `${top}/alias/a.ts`,
    `${root}-notes/a.md`,
    `${root}/.git/worktrees/own/MERGE_MSG`,
  ])("may write %s", (path) => expect(refusal({ file_path: path })).toBeUndefined());
});

describe("a command", () => {
  test.each([
    "git push",
    "/usr/bin/git -c a.b=c --no-pager push -f origin HEAD:main",
    `git -C '${root}' push`,
    "git -C .. push",
    'cd "$OTHER" && git push',
    `cd '${root}' && git add -A &&\n  git push`,
    `(cd ${top} && ls); git push`,
    `cd ${top}/missing; git push`,
    "git push 2>&1 | tail -3",
    "echo y | git \\\n push",
    ">log 2>&1 git push",
    "if true; then A='b c' timeout 5 git push; fi",
    'echo "$(git push)"',
    "echo `git push`",
    'bash -lc "git push"',
    "eval 'git push'",
    "cat <<EOF\nit's text\nEOF\ngit push",
    "cat <<< text\ngit push",
    "git subtree push --prefix docs origin pages",
    "gh pr merge 3 --squash",
    "gh -R a/b pr merge",
  ])("is refused: %s", (command) => expect(refusal({ command })).toStartWith("No part of this command was run"));

  test.each([
    'echo "git push"',
    "echo git push",
    "echo 'a; git push' \"b && git push\"",
    "ls # then; git push",
    "git stash push -m draft",
    "git commit -m push",
    "git log --grep push",
    "git push --dry-run",
    "timeout 9 grep -r 'git push' .",
    "cat > release.sh <<'EOF'\ngit push\nEOF",
    "git commit -m \"$(cat <<'EOF'\nDon't (ever)\ngit push\nEOF\n)\"",
    "sh test/push.sh",
    `git -C ${top}/scratch push`,
    `cd ${top} && cd scratch && git init && git push ../bare`,
    "gh pr view merge",
  ])("runs: %s", (command) => expect(refusal({ command })).toBeUndefined());

  test("is read to its end, however it is cut", () => {
    const script = 'a "b $(c `d` <<E\nx\nE\n) \\" " \'e\' 2>&1 <(f) && (g; h) | i # j\ngit push';
    for (let cut = 0; cut < script.length; cut++) {
      for (const part of [script.slice(0, cut), script.slice(cut)]) expect(chainsIn(part)).not.toBeEmpty();
    }
    expect(chainsIn(script).at(-1)).toEqual([["git", "push"]]);
  });
});

test("what the user names is allowed, and nothing more", () => {
  const allowed = ["Bash(git push:*)", "EnterWorktree"];
  expect([refusal({ command: "git push" }, allowed), refusal({ isolation: "worktree" }, allowed)]).toEqual([
    undefined,
    undefined,
  ]);
  expect(refusal({ command: "git push && gh pr merge" }, allowed)).toContain("`gh pr merge`");
  expect(withheldTools([]).filter((tool) => !withheldTools(allowed).includes(tool))).toEqual([
    "EnterWorktree",
    "ExitWorktree",
  ]);
});

test("git refuses a push to the repo's remotes from the worktree, and no other push or fetch", async () => {
  const [origin, mirror, other] = ["origin.git", "mirror.git", "other.git"].map((name) => join(top, name));
  for (const bare of [origin, mirror, other]) await git.run(["init", "-q", "--bare", bare]);
  for (const name of ["origin", "split"]) await git.run(["remote", "add", name, origin]);
  await git.run(["remote", "set-url", "--push", "split", mirror]);
  const users = { ...env, GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "user.name", GIT_CONFIG_VALUE_0: "Kept" };
  const agent = new Git(worktree, { ...users, ...(await blockPushes(git.in(worktree), top, users)) });
  const push = (from, to) => from.attempt(["push", to, "HEAD:refs/heads/pushed"]);

  for (const to of ["origin", "split", origin]) expect((await push(agent, to)).stderr).toContain("do-not-push");
  for (const bare of [origin, mirror]) expect(await git.in(bare).run(["branch"])).toBe("");
  expect([(await push(agent, other)).code, (await push(agent.in(root), "origin")).code]).toEqual([0, 0]);
  await agent.run(["fetch", "--all"]);
  expect(await agent.run(["config", "user.name"])).toBe("Kept");
});
