import { afterAll, afterEach, expect, setSystemTime, test } from "bun:test";
import { ACTIONS } from "../../../src/orchestrator/dashboard/actions.ts";
import { PAGES } from "../../../src/orchestrator/dashboard/pages/index.tsx";
import { SignIn } from "../../../src/orchestrator/dashboard/sign-in.ts";
import { serveApi } from "../support/api.ts";

const api = await serveApi();
const link = new SignIn(api.token).link(api.url);
afterAll(() => api[Symbol.asyncDispose]());
afterEach(() => setSystemTime());

const visit = (path: string, init: RequestInit = {}) => fetch(new URL(path, api.url), { redirect: "manual", ...init });
const cookieFrom = (response: Response) => response.headers.get("set-cookie").split(";")[0];
const statusWith = async (cookie: string, path = "/") => (await visit(path, { headers: { cookie } })).status;

test("the link is exchanged for a cookie that scripts cannot read, and neither reveals the token", async () => {
  const response = await visit(link);
  expect([response.status, response.headers.get("location")]).toEqual([303, "/"]);
  expect(response.headers.get("set-cookie")).toMatch(/HttpOnly.*SameSite=Lax/);
  expect(link + cookieFrom(response)).not.toContain(api.token);
  expect(await statusWith(cookieFrom(response))).toBe(200);
  expect(api.logLines.join("")).not.toContain(new URL(link).searchParams.get("token"));
});

test("the form takes the whole link or the API's token, and says when it is neither", async () => {
  const post = (token: string) => visit("/sign-in", { method: "POST", body: new URLSearchParams({ token }) });
  expect(await statusWith(cookieFrom(await post(` ${link}\n`)))).toBe(200);
  expect(await statusWith(cookieFrom(await post(api.token)))).toBe(200);
  const refused = await post("");
  expect([refused.status, refused.headers.get("set-cookie")]).toEqual([401, null]);
  expect(await refused.text()).toContain("That token is not");
});

test("no page, stream or action is open to a stranger", async () => {
  const pages = Object.keys(PAGES).flatMap((path) => [visit(path), visit(`/live${path}`)]);
  const actions = Object.keys(ACTIONS).map((path) => visit(path, { method: "POST" }));
  const responses = await Promise.all([...pages, ...actions]);
  expect(new Set(responses.map(({ status }) => status))).toEqual(new Set([401]));
});

test("a cookie cannot be prolonged, ends after 30 days, and does not open the API", async () => {
  const cookie = cookieFrom(await visit(link));
  expect(await statusWith(cookie.replace("=", "=9"))).toBe(401);
  expect(await statusWith(cookie, "/api/workflows")).toBe(401);
  setSystemTime(Date.now() + 31 * 24 * 3600 * 1000);
  expect(await statusWith(cookie)).toBe(401);
});

test("a page on another port cannot post with the cookie", async () => {
  const headers = { cookie: cookieFrom(await visit(link)), origin: "http://127.0.0.1:1" };
  const response = await visit("/briefs", { method: "POST", headers, body: "brief=x" });
  expect(response.status).toBe(403);
  expect(api.orchestrator.briefs.list()).toEqual([]);
});

test.each(["/", "/workflows/missing"])("%s allows no inline code, no other site and no frame", async (path) => {
  const policy = (await api.raw(path)).headers.get("content-security-policy");
  expect(policy).toStartWith("default-src 'none'");
  expect(policy).toContain("frame-ancestors 'none'");
  expect(policy).not.toMatch(/unsafe|\*|:/);
});

test("only the dashboard's own files are served as assets", async () => {
  expect((await visit("/assets/htmx.min.js")).headers.get("content-type")).toContain("javascript");
  expect((await visit("/assets/..%2Fpackage.json")).status).toBe(404);
});
