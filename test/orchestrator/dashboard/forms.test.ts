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
  [{ prompt: " ", workspace: "/a" }, "prompt must be text"],
  [{ prompt: "Go" }, "workspace is required"],
  [{ prompt: "Go", workspace: "~/app" }, "workspace must be an absolute path"],
  [{ prompt: "Go", workspace: "git@example.com:app.git" }, "repo_url needs a fleet"],
  [{ prompt: "Go", workspace: "/a", target: "--force" }, "target must be a branch"],
  [{ source: "plan", plan: "purpose: [", workspace: "/a" }, "not valid YAML or JSON"],
  [{ source: "plan", plan: "purpose: x\nphase: []", workspace: "/a" }, "Did you mean"],
  [{ source: "brief", workspace: "/a" }, "brief_id must be"],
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

test.each(["/workflows/none", "/tasks/none", "/briefs/none"])(
  "%s is a page that says it is not there",
  async (path) => {
    const response = await api.raw(path);
    expect([response.status, response.headers.get("content-type")]).toEqual([404, "text/html; charset=utf-8"]);
    expect(await response.text()).not.toContain("/api/");
  },
);
