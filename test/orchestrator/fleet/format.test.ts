import { expect, test } from "bun:test";
import { Kvm } from "@nats-io/kv";
import { connect } from "@nats-io/transport-node";
import { until } from "../../support/until.ts";
import { serveApi } from "../support/api.ts";
import { entry, launch } from "./fixtures/format-1.json";
import { startNats } from "./support/nats.ts";

test("what format 1 stored is read, and a newer format is refused and left as it is", async () => {
  await using nats = await startNats();
  await using api = await serveApi({ COSAW_NATS_URL: nats.url });
  await api.get("/api/workers");
  await using client = await connect({ servers: nats.url });
  const entries = await new Kvm(client).open("cosaw_workflows");
  await (await new Kvm(client).open("cosaw_launches")).put(launch.id, JSON.stringify(launch));
  await entries.put(launch.id, JSON.stringify(entry));

  const path = `/api/workflows/${launch.id}`;
  await until("the mirror", async () => (await api.get("/api/tasks")).body.length > 0);
  expect((await api.get(path)).body).toMatchObject({ status: "merged", repo: "/srv/git/app.git", host: "a" });
  expect((await api.post(`${path}/feedback`, { feedback: "More" })).body.iteration).toBe(2);

  const revision = await entries.put(launch.id, JSON.stringify({ ...entry, format: 2 }));
  expect((await api.post(`${path}/cancel`)).body.error.message).toContain("format 2");
  expect((await entries.get(launch.id)).revision).toBe(revision);
});
