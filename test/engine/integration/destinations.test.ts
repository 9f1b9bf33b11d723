import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { destinationOf } from "../../../src/engine/integration/destinations/index.ts";
import { land } from "../../../src/engine/integration/landing/land.ts";
import { allowPush, markFenced, openRequest } from "../../../src/engine/store/fenced.ts";
import { scratchFolder, writeFiles } from "../../support/scratch.ts";
import { until } from "../../support/until.ts";
import { createWorkbench, sh } from "../../support/workbench.ts";

const WITH_REMOTE = "git clone -q --bare . ../remote; git remote add origin ../remote";
const PULL_REQUEST = "cosaw/w/integration";

/** `arrivesAt` is the branch that gets the work, in the repo that `place` names. */
const DESTINATIONS = [
  { name: "a local branch", place: ".", arrivesAt: "main", status: "merged" },
  { name: "a pull request", place: "../remote", arrivesAt: PULL_REQUEST, status: "ready", land: "pr" },
  { name: "a fenced remote", place: "../remote", arrivesAt: "main", status: "merged", fenced: true },
  {
    name: "a fenced pull request",
    place: "../remote",
    arrivesAt: PULL_REQUEST,
    status: "ready",
    land: "pr",
    fenced: true,
  },
];

async function benchFor({ place, land = "merge", fenced }, gate = "test ! -e broken") {
  const bin = scratchFolder("bin");
  writeFiles(bin, { gh: "#!/bin/sh\necho https://forge.test/app/pull/7\n" });
  const env = { PATH: `${bin}:${process.env.PATH}` };
  const bench = await createWorkbench({ config: { land, gate: sh(gate) }, prepare: WITH_REMOTE, env });
  const { repo } = bench.store;
  if (fenced) markFenced(repo, { project: bench.home });
  const worker = setInterval(() => openRequest(repo) && allowPush(repo, openRequest(repo)), 5);
  return {
    ...bench,
    there: (line) => bench.shell(line, join(bench.repo, place)),
    stopWorker: () => clearInterval(worker),
    [Symbol.dispose]: () => clearInterval(worker),
  };
}

/** A shell line with which somebody else moves the target. */
function commitTo(place, file) {
  const theirs = `git clone -q ~/repo/${place} ~/theirs; cd ~/theirs; touch ${file}; git add .; git commit -qm Theirs`;
  return place === "." ? `${theirs}; git -C ~/repo pull -q ~/theirs main` : `${theirs}; git push -q`;
}

describe.concurrent.each(DESTINATIONS)("$name", (destination) => {
  const { place, arrivesAt, status } = destination;

  test("gets exactly the commit that was gated, on top of what others have done meanwhile", async () => {
    using bench = await benchFor(destination);
    await (await bench.startTask("touch ours")).finish();
    await bench.shell(commitTo(place, "theirs"));
    const theirs = await bench.there("git rev-parse main");
    expect(await destinationOf(bench.runtime).tip()).toBe(theirs);

    expect((await bench.land()).status).toBe(status);
    const { commit, onto } = bench.store.read().gated;
    expect([await bench.there(`git rev-parse ${arrivesAt}`), onto]).toEqual([commit, theirs]);
    expect(await bench.there(`git ls-tree --name-only ${arrivesAt}`)).toMatch(/ours\ntheirs/);
    expect(await destinationOf(bench.runtime).holds(commit)).toBe(status === "merged");
  });

  test("gets nothing that fails the gate", async () => {
    using bench = await benchFor(destination, "test ! -e ours || test ! -e theirs");
    await (await bench.startTask("touch ours")).finish();
    await bench.shell(commitTo(place, "theirs"));
    const before = await bench.there("git rev-parse main");
    expect((await bench.land()).phases.at(-1).phase).toContain("repair");
    expect(await bench.there("git rev-parse main")).toBe(before);
    expect(await bench.shell("git -C ../remote branch --list 'cosaw/*'")).toBe("");
  });
});

describe.concurrent("a fenced remote", () => {
  const fenced = DESTINATIONS[2];

  test("gets no push until the worker agrees, so a cancellation is never overtaken", async () => {
    using bench = await benchFor(fenced);
    bench.stopWorker();
    await (await bench.startTask("touch ours")).finish();
    const before = await bench.there("git for-each-ref");
    const cancel = new AbortController();
    const landing = land(bench.runtime, cancel.signal).catch(() => "aborted");
    await until("it to ask", () => openRequest(bench.store.repo));
    cancel.abort();
    expect(await landing).toBe("aborted");
    expect((await bench.end({ status: "cancelled" })).status).toBe("cancelled");
    expect(await bench.there("git for-each-ref")).toBe(before);
  });

  test("that moves just before the push is gated again, and the lost race leaves no commit", async () => {
    using bench = await benchFor(fenced);
    bench.stopWorker();
    const { repo } = bench.store;
    await (await bench.startTask("touch ours")).finish();
    const landing = bench.land();
    const first = await until("it to ask", () => openRequest(repo));
    await bench.shell(commitTo("../remote", "theirs"));
    allowPush(repo, first);
    allowPush(repo, await until("it to ask again", () => openRequest(repo)));
    expect((await landing).status).toBe("merged");
    expect((await bench.there("git log --format=%s main")).match(/Theirs|Record workflow/g)).toHaveLength(2);
  });
});
