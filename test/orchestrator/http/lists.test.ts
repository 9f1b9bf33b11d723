import { expect, test } from "bun:test";
import { serveApi } from "../support/api.ts";
import { aTask, aWorkflow, timeAt } from "../support/records.ts";

const nextOf = (page) => page.headers.get("link")?.match(/^<(.*)>; rel="next"$/)[1];

test("pages run newest first, and neither repeat nor skip while tasks arrive", async () => {
  await using api = await serveApi();
  // Three to a second, so that pages also break between equal times.
  const tasks = Array.from({ length: 25 }, (_, n) =>
    aTask(`phase-${n + 10}`, "w", { started_at: timeAt(Math.floor(n / 3)) }),
  );
  await api.report(aWorkflow("w"), tasks);
  const pages = [];
  for (let path = "/api/tasks?limit=10"; path; path = nextOf(pages.at(-1))) {
    pages.push(await api.get(path));
    await api.report(aWorkflow("w"), [aTask(`late-${pages.length}`, "w", { started_at: timeAt(50) })]);
  }
  expect(pages.map((page) => page.body.length)).toEqual([10, 10, 5]);
  expect(pages.flatMap((page) => page.body)).toEqual(tasks.toReversed());
});

test("filters carry over to the next page", async () => {
  await using api = await serveApi();
  for (const [n, status] of ["failed", "merged", "failed", "running"].entries()) {
    await api.report(aWorkflow(`w${n}`, { status, created_at: timeAt(n) }), [aTask(`s${n}`, `w${n}`, { status })]);
  }
  const first = await api.get("/api/workflows?status=failed&limit=1");
  expect(first.body).toMatchObject([{ id: "w2" }]);
  expect((await api.get(nextOf(first))).body).toMatchObject([{ id: "w0" }]);
  expect((await api.get("/api/tasks?workflow_id=w1")).body).toMatchObject([{ session: "s1" }]);
  expect((await api.get("/api/tasks?status=running")).body).toMatchObject([{ session: "s3" }]);
});

test("a report that arrives late does not undo a newer one", async () => {
  await using api = await serveApi();
  await api.report(aWorkflow("w", { status: "merged", updated_at: timeAt(2) }), [
    aTask("s", "w", { status: "merged" }),
  ]);
  await api.report(aWorkflow("w", { updated_at: timeAt(1) }), [aTask("s", "w")]);
  expect((await api.get("/api/workflows")).body).toMatchObject([{ status: "merged" }]);
  expect((await api.get("/api/tasks")).body).toMatchObject([{ status: "merged" }]);
});

test("lists give the host's paths", async () => {
  await using api = await serveApi({ COSAW_PATH_MAP: "/srv/apps=/workspace" });
  const [given, shown] = ["/workspace", "/srv/apps"].map((root) => ({ reason: `Commit your work in ${root}/app.` }));
  const phase = { phase: "1", slug: "work", after: [], status: "failed", iteration: 1, ...given };
  await api.report(aWorkflow("w", { ...given, phases: [phase] }), [aTask("s", "w", given)]);
  expect((await api.get("/api/workflows")).body).toMatchObject([{ repo: "/srv/apps/app", ...shown, phases: [shown] }]);
  expect((await api.get("/api/tasks")).body).toMatchObject([{ worktree: "/srv/apps/.worktrees/s", ...shown }]);
});
