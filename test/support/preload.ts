import { afterAll } from "bun:test";
import { leftovers, removeScratch } from "./scratch.ts";

afterAll(async () => {
  await Promise.all([...leftovers].map((stop) => stop()));
  removeScratch();
});
