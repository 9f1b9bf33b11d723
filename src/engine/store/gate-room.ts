import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { acquireLock, type Lock, tryLock } from "../../host/flock.ts";
import type { Config } from "../model/config.ts";
import type { Repo } from "./repo.ts";

const POLL_MS = 25;

/** Keeps to `max_gates` across the repo's workflows and supervisors, since its tests may share a database. */
export async function awaitRoomForGate(repo: Repo, { max_gates = 1 }: Config, signal?: AbortSignal): Promise<Lock> {
  const pathOf = (name: string | number): string => join(repo.live, "gates", `${name}.lock`);
  // Whoever is next holds the door, so that one who has just left cannot slip back in first.
  using _door = await acquireLock(pathOf("door"), signal);
  for (;;) {
    for (let place = 0; place < max_gates; place++) {
      const lock = tryLock(pathOf(place));
      if (lock) return lock;
    }
    await sleep(POLL_MS, undefined, { signal });
  }
}
