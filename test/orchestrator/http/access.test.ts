import { afterAll, describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROUTES } from "../../../src/orchestrator/http/routes/index.ts";
import { apiClient, serveApi } from "../support/api.ts";
import { aWorkflow } from "../support/records.ts";

const api = await serveApi({ COSAW_ALLOWED_HOSTS: "cosaw.internal, Proxy.example:8443" });
afterAll(() => api[Symbol.asyncDispose]());

const statusWith = async (headers: object) => (await api.send("GET", "/api/briefs", undefined, headers)).status;

describe("the token", () => {
  test("is needed by every route but /health, and by routes that do not exist", async () => {
    const open = [];
    for (const { method, path } of [...ROUTES, { method: "GET", path: "/api/nothing" }]) {
      const response = await fetch(api.url + path.replace(/:\w+/, "x"), { method });
      if (response.status !== 401) open.push(path);
      else expect((await response.json()).error.code).toBe("unauthorized");
    }
    expect(open).toEqual(["/health"]);
  });

  test("must match whole, and come in the header", async () => {
    const { token } = api;
    for (const wrong of ["", "Bearer", `Bearer ${token.slice(1)}`, `Bearer ${token}0`, token, `Basic ${token}`]) {
      expect(await statusWith({ authorization: wrong })).toBe(401);
    }
    expect((await fetch(`${api.url}/api/briefs?token=${token}`)).status).toBe(401);
    expect(await statusWith({ authorization: `bearer ${token}` })).toBe(200);
  });
});

test("under COSAW_TOKEN, the token file still lets the engine report, and nothing more", async () => {
  await using chosen = await serveApi({ COSAW_TOKEN: "chosen-token" });
  const engine = apiClient(chosen.url, readFileSync(join(chosen.settings.home, "token"), "utf8"));
  expect((await engine.report(aWorkflow("w"))).status).toBe(200);
  expect((await engine.get("/api/workflows")).status).toBe(401);
});

test.each([
  ["localhost:1234", 200],
  ["[::1]:9763", 200],
  ["cosaw.internal", 200],
  ["COSAW.internal:80", 200],
  ["proxy.example:8443", 200],
  ["proxy.example:8444", 403],
  ["localhost:99999999", 403],
  ["rebound.example", 403],
  ["localhost.rebound.example", 403],
  ["localhost:1@rebound.example", 403],
])("the Host %s gets %d", async (host, status) => {
  expect(await statusWith({ host })).toBe(status);
});

test("only this site's own Origin is accepted", async () => {
  expect(await statusWith({ origin: api.url })).toBe(200);
  expect(await statusWith({ origin: "https://proxy.example:8443" })).toBe(200);
  for (const origin of ["https://other.example", "http://127.0.0.1:1", "null"]) {
    expect(await statusWith({ origin })).toBe(403);
  }
});

test("a body over the limit is refused, with or without a declared length", async () => {
  const text = JSON.stringify({ brief: "x".repeat(5 * 1024 * 1024) });
  const chunked = new Blob([text]).stream().pipeThrough(new TransformStream());
  for (const body of [text, chunked]) {
    const headers = { "content-type": "application/json" };
    const response = await api.raw("/api/briefs", { method: "POST", headers, body, keepalive: false });
    expect([response.status, (await response.json()).error.code]).toEqual([413, "too_large"]);
  }
});

test("the log is JSON lines, and holds no token, query or body", async () => {
  await api.get(`/api/${api.token}?hint=private-query`);
  await api.post("/api/briefs", { brief: "private-body" });
  await api.post("/api/briefs", { "private-key": 1 });
  expect(api.logLines.map((line) => JSON.parse(line))).toContainEqual(
    expect.objectContaining({ event: "request", method: "POST", path: "/api/briefs", status: 201 }),
  );
  expect(api.logLines.join("")).toContain("/api/[secret]");
  expect(api.logLines.join("")).not.toMatch(new RegExp(`${api.token}|private-`));
});
