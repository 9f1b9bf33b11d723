import { expect, test } from "bun:test";
import { createFleet } from "./support/fleet.ts";

test("a backlog keeps its order across workers, and can be reordered and paused before any has it", async () => {
  await using fleet = await createFleet();
  const { api } = fleet;
  const queue = (name, more = { queue: true }) => fleet.submit({ [name]: [`echo ${name} >> log`] }, more);
  const [one, two, three, held] = [await queue("one"), await queue("two"), await queue("three"), await queue("held")];
  const last = await queue("last", { after: two });
  expect((await api.get(`/api/workflows/${two}`)).body).toMatchObject({ status: "open", queued: true });
  expect((await api.post(`/api/workflows/${three}/move`, { position: 1 })).body.position).toBe(1);
  expect((await api.post(`/api/workflows/${held}/pause`)).body.paused).toBe(true);
  await expect(queue("lost", { after: "nobody" })).rejects.toThrow("no workflow nobody");

  await Promise.all([fleet.worker("a"), fleet.worker("b")]);
  await fleet.ended(last);
  await api.post(`/api/workflows/${held}/retry`);

  const ended = await Promise.all([three, one, two, last, held].map(fleet.ended));
  expect(ended.map(({ status }) => status)).toEqual(Array(5).fill("merged"));
  // Each began where the one before it had landed, so none needed a repair.
  expect(ended.map(({ phases }) => phases.length)).toEqual(Array(5).fill(1));
  expect(ended.slice(1).map(({ landed }) => landed.from)).toEqual(ended.slice(0, -1).map(({ landed }) => landed.to));
});
