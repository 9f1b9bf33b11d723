import { describe, expect, test } from "bun:test";
import { finish } from "../../../src/engine/integration/ending.ts";
import { land } from "../../../src/engine/integration/landing/land.ts";
import { forgetQueue } from "../../../src/engine/integration/queue/memory.ts";
import { mergeTask } from "../../../src/engine/integration/queue/queue.ts";
import { taskOf } from "../../../src/engine/model/workflow.ts";
import { Runtime } from "../../../src/engine/session/runtime.ts";
import { retireWorktree } from "../../../src/engine/session/worktree/retire.ts";
import { crashesDuring } from "../../support/crashes.ts";
import { createWorkbench, sh } from "../../support/workbench.ts";

const INTEGRATION = "cosaw/w/integration";
const COMMITTED_AND_NOT = "echo one > committed; git add -A; git commit -qm 'Add one'; echo two > loose";
const config = { gate: sh("test -e README.md") };

/** The commits, with their numbers of parents, and every file but the record's, with its content. */
const contentOf = (ref) => `git log --topo-order --format='%s %p' ${ref} | sed -E 's/ [0-9a-f]{7,}/ */g'
  git grep '' ${ref} -- ':!.cosaw'`;
const REFS_AND_WORKTREES = "git for-each-ref --format='%(refname)'; git worktree list --porcelain | grep ^worktree";

/**
 * Runs a step whole, and then again from what a crash at each moment of it leaves, as a new supervisor would. Each
 * must come to the same end, as `look` sees it, and that end is returned.
 */
async function endDespiteCrashes(bench, step, look) {
  const run = () => step(new Runtime({ env: bench.env }, bench.store));
  const crashes = await crashesDuring(bench.home, run);
  const end = await look();
  expect(crashes.length).toBeGreaterThan(3);
  for (const { moment, restore } of crashes) {
    restore();
    await forgetQueue(bench.runtime);
    await run();
    expect({ moment, end: await look() }).toEqual({ moment, end });
  }
  return end;
}

describe("cut off at any of its git calls, and run again,", () => {
  test("a merge takes the work in once, beside what merged before it", async () => {
    const bench = await createWorkbench({ config });
    const [first, task] = [await bench.startTask("echo zero > earlier"), await bench.startTask(COMMITTED_AND_NOT)];
    const { session } = task;
    await first.finish("Add zero");
    bench.store.apply({ type: "task_queued", session, report: { summary: "Add two" } });

    const end = await endDespiteCrashes(
      bench,
      (runtime) => task.view().status === "merging" && mergeTask(runtime, session),
      async () => {
        const { state, attempts, merge } = taskOf(bench.store.read(), session);
        return {
          task: [state.is, attempts, task.told()],
          noted: await bench.shell(`git diff --name-only ${merge.from} ${merge.to}`),
          branch: await bench.shell(contentOf(INTEGRATION)),
        };
      },
    );
    expect(end).toMatchObject({ task: ["merged", 1, ""], noted: "committed\nloose" });
    expect(end.branch).toMatch(/committed:one\n.*earlier:zero\n.*loose:two$/);
  });

  test("a landing moves a target that has moved meanwhile once, and keeps the user's own edit", async () => {
    const bench = await createWorkbench({ config });
    await (await bench.startTask(COMMITTED_AND_NOT)).finish();
    await bench.shell("echo mine > theirs; git add theirs; git commit -qm Meanwhile; echo draft >> README.md");

    const end = await endDespiteCrashes(
      bench,
      (runtime) => land(runtime),
      async () => {
        const { state, gated } = bench.store.read();
        return {
          outcome: state.outcome,
          pastTheGate: await bench.shell(`git rev-list ${gated.commit}...main`),
          checkout: await bench.shell("git status --porcelain; cat README.md committed loose theirs"),
          target: await bench.shell(contentOf("main")),
        };
      },
    );
    expect(end).toMatchObject({
      outcome: { status: "merged" },
      pastTheGate: "",
      checkout: " M README.md\n# Sample\ndraft\none\ntwo\nmine",
    });
  });

  test("closing a task saves its commits, edits, stash and ignored files, and says where", async () => {
    const bench = await createWorkbench({ files: { ".gitignore": "notes\n" } });
    const task = await bench.startTask(`echo stashed > aside; git add aside; git stash -q
      ${COMMITTED_AND_NOT}; echo ignored > notes`);
    const { session, branch, worktree } = task;
    bench.store.apply({ type: "task_cancelled", session });

    const end = await endDespiteCrashes(
      bench,
      (runtime) => retireWorktree(runtime, session),
      async () => ({
        said: taskOf(bench.store.read(), session).kept?.replace(/\b[0-9a-f]{7,}\b/g, "*"),
        branch: await bench.shell(contentOf(branch)),
        elsewhere: await bench.shell("git grep -h '' $(git rev-list --all) -- aside notes | sort -u"),
        left: await bench.shell(`${REFS_AND_WORKTREES}; ls -d ${worktree} 2>/dev/null || true`),
      }),
    );
    expect(end).toMatchObject({ said: expect.stringContaining("notes"), elsewhere: "ignored\nstashed" });
    expect(end.branch).toMatch(/committed:one\n.*loose:two$/);
    expect(end.left).not.toContain(worktree);
  });

  test("finishing deletes the branches that landed, and no other", async () => {
    const bench = await createWorkbench({ config });
    await (await bench.startTask(COMMITTED_AND_NOT)).finish();
    const cancelled = await bench.startTask("echo three > unmerged");
    await cancelled.cancel();
    bench.store.apply({ type: "landing_requested" });
    await land(new Runtime({ env: bench.env }, bench.store));

    const end = await endDespiteCrashes(bench, finish, async () => {
      const { is, outcome } = bench.store.read().state;
      return {
        state: { is, outcome },
        left: await bench.shell(REFS_AND_WORKTREES),
        work: await bench.shell(`git show main:committed main:loose ${cancelled.branch}:unmerged`),
      };
    });
    expect(end).toMatchObject({
      state: { is: "ended", outcome: { status: "merged" } },
      left: `refs/heads/${cancelled.branch}\nrefs/heads/main\nworktree ${bench.repo}`,
      work: "one\ntwo\nthree",
    });
  });
});
