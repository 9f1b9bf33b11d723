import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../../scripts/compile.ts";
import { ROUTES } from "../../../src/orchestrator/http/routes/index.ts";
import { serveApi } from "../support/api.ts";

test("the document puts each field where the request carries it", async () => {
  await using api = await serveApi();
  const { paths } = (await api.get("/api/openapi.json")).body;
  expect(Object.values(paths).flatMap(Object.keys)).toHaveLength(ROUTES.length);

  const feedback = paths["/api/workflows/{id}/feedback"].post;
  expect(feedback.parameters).toMatchObject([
    { name: "id", in: "path", required: true },
    { name: "Idempotency-Key", in: "header", required: false },
  ]);
  const { schema } = feedback.requestBody.content["application/json"];
  expect([Object.keys(schema.properties), schema.required]).toEqual([["feedback"], ["feedback"]]);
  expect(feedback.responses[202].content["application/json"].schema.required).toContain("max_iterations");

  expect(paths["/api/tasks"].get.parameters).toContainEqual(expect.objectContaining({ name: "limit", in: "query" }));
  expect(paths["/health"].get.security).toEqual([]);
  expect(JSON.stringify(paths)).not.toContain('"expected"');
});

test("the manual mentions every route", () => {
  const manual = readFileSync(join(ROOT, "docs/rest.md"), "utf8");
  const unmentioned = ROUTES.filter(({ path }) => !manual.includes(`/${path.split("/").at(-1)}\``));
  expect(unmentioned.map(({ path }) => path)).toEqual([]);
});
