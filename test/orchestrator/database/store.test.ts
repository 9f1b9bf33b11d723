import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Store } from "../../../src/orchestrator/database/store.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { aTask, aWorkflow, timeAt } from "../support/records.ts";

function copyOfFormat1() {
  const path = join(scratchFolder(), "orchestrator.db");
  copyFileSync(join(import.meta.dir, "fixtures/format-1.db"), path);
  return path;
}

test("a database of format 1 opens with all that it holds, in WAL mode", () => {
  const path = copyOfFormat1();
  using store = new Store(path);
  expect(store.workflows.get("shop-3f9c2a")).toEqual({
    workflow: aWorkflow("shop-3f9c2a"),
    origin: "local",
    eventId: 8,
  });
  expect(store.workflows.maxIterations("shop-3f9c2a")).toBe(5);
  expect(store.tasks.list({})).toEqual([aTask("phase-1-work", "shop-3f9c2a")]);
  expect(store.briefs.list({})).toMatchObject([{ id: "limiter-0a1b2c", brief: "Add a limiter." }]);
  expect(store.metrics.history("phase-1-work")).toEqual([
    { at: timeAt(1), cpu_percent: 12.5, memory_bytes: 1024, processes: 2 },
  ]);
  expect(store.keys.get("deploy-1")).toEqual({ fingerprint: "abc", claim: "shop-3f9c2a" });
  expect([store.caughtUpAt("local"), store.lastEventId()]).toEqual([timeAt(2), 8]);
  using database = new Database(path);
  expect(database.query("PRAGMA journal_mode").get()).toEqual({ journal_mode: "wal" });
});

test("old metrics leave the disk", () => {
  using store = new Store(copyOfFormat1());
  const point = { session: "phase-1-work", cpu_percent: 0, memory_bytes: 0, processes: 1 };
  const points = Array.from({ length: 300 }, (_, second) => ({ ...point, at: timeAt(second + 2) }));
  store.transaction(() => store.metrics.append(points));
  expect(store.metrics.history("phase-1-work").map(({ at }) => at)).toEqual(points.map(({ at }) => at));
});

test("a newer database is refused and left untouched", () => {
  const path = copyOfFormat1();
  {
    using database = new Database(path);
    database.run("PRAGMA user_version = 99");
  }
  const bytes = readFileSync(path);
  expect(() => new Store(path)).toThrow("has format 99");
  expect(readFileSync(path)).toEqual(bytes);
});

test("a damaged database is named, with the way out", () => {
  const path = join(scratchFolder(), "orchestrator.db");
  writeFileSync(path, "not a database ".repeat(100));
  expect(() => new Store(path)).toThrow(/Cannot open .*orchestrator\.db.*move it aside/);
});
