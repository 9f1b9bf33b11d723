import { afterAll } from "bun:test";
import { guardFastLoop } from "./fast-loop.ts";
import { limitConcurrency, limitTime } from "./limits.ts";
import { leftovers, removeScratch } from "./scratch.ts";

limitTime();
limitConcurrency();
guardFastLoop();

afterAll(async () => {
  await Promise.all([...leftovers].map((stop) => stop()));
  removeScratch();
});
