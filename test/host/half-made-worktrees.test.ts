import { describe, expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Git } from "../../src/host/git/git.ts";
import { removeHalfMadeWorktrees } from "../../src/host/git/half-made.ts";
import { fastForward } from "../../src/host/git/refs.ts";
import { createWorkbench } from "../support/workbench.ts";

/** As `git worktree add` leaves it when it is killed, at a time that `touch` is given. */
async function cutOff(reason: string, time: string) {
  const bench = await createWorkbench();
  await bench.shell(`git branch other; git commit -q --allow-empty -m Later
    git worktree add -q --no-checkout --detach --lock --reason ${reason} ../half
    printf '%040d\\n' 0 > .git/worktrees/half/HEAD; touch -t ${time} .git/worktrees/half/HEAD`);
  const remains = () => [".git/worktrees/half", "../half"].map((path) => existsSync(join(bench.repo, path)));
  return { ...bench, remains };
}

const [PAST, FUTURE] = ["200001010000", "209901010000"];

describe.concurrent("a worktree whose making was cut off", () => {
  test("does not keep a branch from moving", async () => {
    const { repo, env, shell } = await cutOff("cosaw", PAST);
    expect(await fastForward(new Git(repo, env), "other", await shell("git rev-parse main"))).toBeUndefined();
  });

  test.each([
    ["is removed", "cosaw", PAST, false],
    ["stays if it is somebody else's", "mine", PAST, true],
    ["stays while git may still be at work", "cosaw", FUTURE, true],
  ])("%s", async (_, reason, time, stays) => {
    const { repo, remains } = await cutOff(reason, time);
    removeHalfMadeWorktrees(join(repo, ".git"));
    expect(remains()).toEqual([stays, stays]);
  });
});
