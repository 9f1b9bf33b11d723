import { expect, test } from "bun:test";
import { join } from "node:path";
import { Fence, FencedOut } from "../../../src/engine/integration/destinations/fence.ts";
import { commitTree } from "../../../src/host/git/commits.ts";
import { Git } from "../../../src/host/git/git.ts";
import { scratchFolder } from "../../support/scratch.ts";

/** A bare remote, and two workers' clones of it. The first has pushed a checkpoint. */
async function twoHolders() {
  const folder = scratchFolder("fence");
  const identity = ["AUTHOR", "COMMITTER"].flatMap((role) => [
    [`GIT_${role}_NAME`, "Dev"],
    [`GIT_${role}_EMAIL`, "dev@example.com"],
  ]);
  const top = new Git(folder, { PATH: process.env.PATH, HOME: folder, ...Object.fromEntries(identity) });
  await top.run(["init", "-q", "--bare", "-b", "main", "origin"]);
  const origin = top.in(join(folder, "origin"));
  const tree = await origin.run(["mktree"], { input: "" });
  const base = await commitTree(origin, { tree, parents: [], message: "Start" });
  await origin.run(["update-ref", "refs/heads/main", base]);
  const holder = async (name: string) => {
    await top.run(["clone", "-q", "origin", name]);
    const git = top.in(join(folder, name));
    const commit = (...parents: string[]) => commitTree(git, { tree, parents, message: crypto.randomUUID() });
    return { remote: new Fence(git, "w"), commit };
  };
  const [old, next] = [await holder("old"), await holder("next")];
  const checkpoint = await old.commit(base);
  await old.remote.pushCheckpoint(checkpoint);
  const tips = async () => (await origin.run(["rev-parse", "main", "cosaw/w/checkpoint"])).split("\n");
  return { old, next, base, checkpoint, tips, origin };
}

test("once another has claimed it, git itself turns away a holder that still believes in its lease", async () => {
  const { old, next, base, checkpoint, tips } = await twoHolders();
  const claim = await next.remote.claim(await next.remote.fetch(), "next");

  const work = await old.commit(base);
  const late = await old.commit(work, checkpoint);
  await expect(old.remote.pushCheckpoint(late)).rejects.toThrow(FencedOut);
  await expect(old.remote.push(late, { branch: "main", commit: work })).rejects.toThrow(FencedOut);
  expect(await tips()).toEqual([base, claim]);
});

test("a claim of a checkpoint that is no longer the latest is refused", async () => {
  const { old, next, base, checkpoint } = await twoHolders();
  const seen = await next.remote.fetch();
  await old.remote.pushCheckpoint(await old.commit(base, checkpoint));
  await expect(next.remote.claim(seen, "next")).rejects.toThrow(FencedOut);
});

test("a landing behind the target moves neither branch", async () => {
  const { old, base, checkpoint, tips, origin } = await twoHolders();
  const theirs = await commitTree(origin, { tree: `${base}^{tree}`, parents: [base], message: "Theirs" });
  await origin.run(["update-ref", "refs/heads/main", theirs]);
  const work = await old.commit(base);
  const outcome = await old.remote.push(await old.commit(work, checkpoint), { branch: "main", commit: work });
  expect(outcome).toEqual({ result: "behind" });
  expect(await tips()).toEqual([theirs, checkpoint]);
});

test("a landing that the target holds already counts as pushed, and the target stays", async () => {
  const { old, base, checkpoint, tips, origin } = await twoHolders();
  const commit = await old.commit(base);
  const landed = await old.commit(commit, checkpoint);
  await old.remote.push(landed, { branch: "main", commit });
  const later = await commitTree(origin, { tree: `${base}^{tree}`, parents: [commit], message: "Later" });
  await origin.run(["update-ref", "refs/heads/main", later]);

  const again = await old.commit(commit, landed);
  expect(await old.remote.push(again, { branch: "main", commit })).toEqual({ result: "pushed" });
  expect(await tips()).toEqual([later, again]);
});
