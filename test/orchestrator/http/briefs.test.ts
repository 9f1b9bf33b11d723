import { expect, test } from "bun:test";
import { serveApi } from "../support/api.ts";

test("a brief is stored byte for byte, edited and deleted", async () => {
  await using api = await serveApi();
  const text = "# Add a limiter\r\n\n\t'); DROP TABLE briefs; -- \u0000 🚦\n";
  const created = await api.post("/api/briefs", { brief: text, slug: "limiter" });
  expect(created).toMatchObject({
    status: 201,
    body: { title: "Add a limiter", brief: text, slug: "limiter" },
  });
  const path = `/api/briefs/${created.body.id}`;
  expect((await api.get(path)).body).toEqual(created.body);

  const edited = await api.send("PUT", path, { ...created.body, brief: "Shorter.", created_at: "never" });
  expect(edited.body).toEqual({ ...created.body, brief: "Shorter.", updated_at: expect.any(String) });
  expect((await api.get("/api/briefs")).body).toEqual([edited.body]);

  expect((await api.send("DELETE", path)).status).toBe(204);
  expect((await api.get(path)).status).toBe(404);
  expect((await api.send("PUT", path, { brief: "Again." })).status).toBe(404);
  expect((await api.send("DELETE", path)).status).toBe(404);
});

test("a brief is limited in bytes, as the engine limits it", async () => {
  await using api = await serveApi();
  expect((await api.post("/api/briefs", { brief: "é".repeat(512 * 1024) })).status).toBe(201);
  const over = await api.post("/api/briefs", { brief: "é".repeat(512 * 1024 + 1) });
  expect([over.status, over.body.error.message]).toEqual([400, "brief must be at most 1 MiB."]);
});
