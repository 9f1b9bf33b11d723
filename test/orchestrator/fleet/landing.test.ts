import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "../../support/sandbox.ts";
import { createFleet } from "./support/fleet.ts";

test("when the remote's target has moved, the work is merged with it and gated again", async () => {
  await using fleet = await createFleet();
  const { signals, developer, git } = fleet;
  await developer.configure({
    knowledge: false,
    gate: ["sh", "-c", `test ! -e theirs || test ! -e ours || ${signals.note("gated-together")}`],
    notify: ["sh", "-c", signals.note("told-$COSAW_STATUS")],
  });
  await developer.git("push", "-q", fleet.remote, "main");
  await fleet.worker("a");
  const id = await fleet.submit({ ours: [signals.note("began"), signals.wait("go"), "touch ours"] });
  await signals.noted("began");
  await fleet.developerPushes({ theirs: "" });
  const theirs = await git("rev-parse", "main");
  signals.open("go");

  expect((await fleet.ended(id)).status).toBe("merged");
  expect(signals.lines("gated-together")).toEqual(["a"]);
  expect(await git("rev-parse", "main~2")).toBe(theirs);
  // The landing that lost the race leaves no commit, and is not announced.
  expect((await git("log", "--format=%s", "main")).match(/Record workflow/g)).toHaveLength(1);
  expect(JSON.parse(await git("show", `main:.cosaw/${id}/workflow.json`)).status).toBe("merged");
  await signals.noted("told-merged");
  expect(signals.lines("told-merged")).toEqual(["a"]);
});

test("a workflow held for review is pushed as a branch, and any worker can show it and land it", async () => {
  await using fleet = await createFleet();
  const a = await fleet.worker("a");
  const id = await fleet.submit({ work: ["echo new > work"] }, { land: false });
  expect(await fleet.ended(id)).toMatchObject({
    status: "ready",
    reason: expect.stringContaining(`POST /api/workflows/${id}/land`),
  });
  expect(await fleet.git("show", `cosaw/${id}/integration:work`)).toBe("new");
  expect(await fleet.landings()).toBe(0);
  await a.crash();

  await fleet.worker("b");
  expect((await fleet.api.get(`/api/workflows/${id}/diff`)).body.diff).toContain("+new");
  const landed = await fleet.api.post(`/api/workflows/${id}/land`);
  expect(landed.body).toMatchObject({ status: "merged", host: "b" });
  expect(await fleet.git("show", "main:work")).toBe("new");
  expect(await fleet.landings()).toBe(1);
});

test("a protected target leaves the workflow ready, with the remote's words, until it is opened", async () => {
  await using fleet = await createFleet();
  const protect = '#!/bin/sh\ntest "$1" != refs/heads/main || { echo main is protected; exit 1; }\n';
  writeFiles(fleet.remote, { "hooks/update": protect });
  await fleet.worker("a");
  const id = await fleet.submit({ work: ["touch work"] });
  expect(await fleet.ended(id)).toMatchObject({
    status: "ready",
    reason: expect.stringContaining("main is protected"),
  });
  expect(await fleet.git("ls-tree", "--name-only", `cosaw/${id}/integration`)).toContain("work");

  rmSync(join(fleet.remote, "hooks/update"));
  expect((await fleet.api.post(`/api/workflows/${id}/land`)).body.status).toBe("merged");
  expect(await fleet.landings()).toBe(1);
});

test("with land: pr, the branch is pushed, a pull request is opened, and the target stays", async () => {
  await using fleet = await createFleet({ config: { land: "pr" } });
  const { home, env } = fleet.developer;
  writeFiles(home, { "bin/gh": "#!/bin/sh\necho https://forge.test/app/pull/7\n" });
  await fleet.worker("a", { PATH: `${join(home, "bin")}:${env.PATH}` });
  const id = await fleet.submit({ work: ["echo new > work"] });
  expect(await fleet.ended(id)).toMatchObject({ status: "ready", pr_url: "https://forge.test/app/pull/7" });
  expect(await fleet.git("show", `cosaw/${id}/integration:work`)).toBe("new");
  expect(await fleet.landings()).toBe(0);
});

test("a remote that takes no push fails the workflow at its start, and no agent is left working", async () => {
  await using fleet = await createFleet();
  writeFiles(fleet.remote, { "hooks/pre-receive": "#!/bin/sh\necho this key is read-only; exit 1\n" });
  const a = await fleet.worker("a");
  const { status, reason } = await fleet.ended(await fleet.submit({ work: ["STAY"] }));
  expect([status, reason]).toEqual(["failed", expect.stringContaining("this key is read-only")]);
  expect(await a.agents()).toEqual([]);
});

test("what an agent learns reaches the worker's next workflow on that remote", async () => {
  await using fleet = await createFleet({ config: { knowledge: true } });
  await fleet.worker("a");
  const lesson = "The zebra migration needs the quokka fixture loaded first.";
  await fleet.ended(
    await fleet.submit({
      first: ["touch one", `TOOL: report_complete ${JSON.stringify({ summary: "Add one", lessons: [lesson] })}`],
    }),
  );
  const { phases } = await fleet.ended(await fleet.submit({ second: ["touch two # zebra migration, quokka fixture"] }));
  expect((await fleet.api.get(`/api/tasks/${phases[0].session}/brief`)).body.knowledge).toContain(lesson);
});
