import { afterAll } from "bun:test";
import { guardFastLoop } from "./fast-loop.ts";
import { limitConcurrency, limitTime } from "./limits.ts";
import { leftovers, removeScratch } from "./scratch.ts";

// Tests mostly wait for other programs, and compiling their lukewarm code costs more than it saves.
Bun.unsafe.setJITPolicy(30);
limitTime();
limitConcurrency();
guardFastLoop();

afterAll(async () => {
  await Promise.all([...leftovers].map((stop) => stop()));
  removeScratch();
});
