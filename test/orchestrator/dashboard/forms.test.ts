import { afterAll, expect, test } from "bun:test";
import { join } from "node:path";
import { writeFiles } from "../../support/sandbox.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { serveApi } from "../support/api.ts";

const api = await serveApi();
afterAll(() => api[Symbol.asyncDispose]());

async function submit(path: string, fields: Record<string, string>) {
  const response = await api.raw(path, {
    method: "POST",
    headers: { "hx-request": "true" },
    body: new URLSearchParams(fields),
  });
  return { text: await response.text(), headers: response.headers };
}

test.each([
  [{ prompt: " ", workspace: "/a" }, "The goal is empty."],
  [{ prompt: "Go" }, "The workspace is empty."],
  [{ prompt: "Go", workspace: "app" }, "The workspace must be an absolute path"],
  [{ prompt: "Go", workspace: "~/shop" }, `${api.settings.env.HOME}/shop is outside`],
  [{ prompt: "Go", workspace: "git@example.com:app.git" }, "repo_url needs a fleet"],
  [{ prompt: "Go", workspace: "/a", target: "--force" }, "The target branch must be a branch"],
  [{ source: "plan", plan: "purpose: [", workspace: "/a" }, "not valid YAML or JSON"],
  [{ source: "plan", plan: "purpose: x\nphases:\n  - phase: 1\n   slug: a", workspace: "/a" }, "Line 4"],
  [{ source: "plan", plan: "Add a search box", workspace: "/a" }, "is plain text, but a plan has"],
  [{ source: "plan", plan: "purpose: x\nphase: []", workspace: "/a" }, "Did you mean"],
  [{ source: "brief", workspace: "/a" }, "The stored brief is empty."],
])("the start form refuses %j in words", async (fields, words) => {
  const { text, headers } = await submit("/workflows", fields);
  expect(text).toContain(words);
  expect(headers.get("cosaw-done")).toBeNull();
});

test("the start form offers a root that is a repo, and the folders of one that is not", async () => {
  const base = scratchFolder("roots");
  writeFiles(base, {
    "repo/.git/HEAD": "",
    "repo/src/a": "",
    "apps/shop/a": "",
    "apps/.worktrees/a": "",
    "apps/note": "",
  });
  const roots = ["repo", "apps", "missing", "apps/note"].map((name) => join(base, name));
  await using rooted = await serveApi({ COSAW_WORKSPACES: roots.join(":") });
  const offered = (await (await rooted.raw("/")).text()).match(/(?<=<option value=")[^"]+/g);
  expect(offered).toEqual([join(base, "repo"), join(base, "apps/shop")]);
});

test("a brief keeps its spaces and blank lines, with the line ends that were typed", async () => {
  const { headers } = await submit("/briefs", { title: " ", brief: "\r\n# Tidy\r\n\r\n\tü  \r\n" });
  const { body } = await api.get(`/api${headers.get("hx-redirect")}`);
  expect(body).toMatchObject({ title: "Tidy", brief: "\n# Tidy\n\n\tü  \n" });
});

test.each(["/workflows/none", "/tasks/none", "/briefs/none", "/workflow"])(
  "%s is a page that says it is not there",
  async (path) => {
    const response = await api.raw(path);
    expect([response.status, response.headers.get("content-type")]).toEqual([404, "text/html; charset=utf-8"]);
    expect(await response.text()).not.toContain("/api/");
  },
);

test("a message that is too long is refused with its length", async () => {
  const { text } = await submit("/tasks/any/messages", { text: "x".repeat(1024 * 1024 + 1) });
  expect(text).toContain("too long: it has 1,048,577 characters");
});

test("of two edits to one version of a brief, the second is a conflict, and is not launched either", async () => {
  const { id, updated_at: version } = (await api.post("/api/briefs", { brief: "## Goal\n\nTidy up" })).body;
  expect((await submit(`/briefs/${id}`, { brief: "Newer", version })).text).toContain("Saved.");
  for (const path of [`/briefs/${id}`, `/briefs/${id}/launch`]) {
    expect((await submit(path, { brief: "Stale", version, workspace: "/a" })).text).toContain("There is a conflict");
  }
  expect((await api.send("PUT", `/api/briefs/${id}`, { brief: "Stale", if_updated_at: version })).status).toBe(409);
  expect((await api.get(`/api/briefs/${id}`)).body).toMatchObject({
    id: expect.stringMatching(/^tidy-up/),
    brief: "Newer",
  });
});

test("signing in goes on to the page that was asked for, and never to another site", async () => {
  const visit = (path, init = {}) => fetch(api.url + path, { redirect: "manual", ...init });
  expect(await (await visit("/workflows?status=failed")).text()).toContain('value="/workflows?status=failed"');
  expect((await visit("/sign-in")).headers.get("content-type")).toStartWith("text/html");
  const after = async (next) => {
    const body = new URLSearchParams({ token: api.token, next });
    return (await visit("/sign-in", { method: "POST", body, headers: { origin: api.url } })).headers.get("location");
  };
  expect(await after("/workflows?status=failed")).toBe("/workflows?status=failed");
  for (const next of ["//example.com", "https://example.com/a", "/\\example.com"]) expect(await after(next)).toBe("/");
  expect(await after("/.//example.com")).toBe("/example.com");
});
