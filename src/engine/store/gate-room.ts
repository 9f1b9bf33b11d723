import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { acquireLock, type Lock, tryLock } from "../../host/flock.ts";
import type { Config } from "../model/config.ts";
import type { Repo } from "./repo.ts";

const POLL_MS = 25;

/** Keeps to `max_gates` across the repo's workflows and supervisors, since its tests may share a database. */
export async function awaitRoomForGate(
  repo: Repo,
  { max_gates = 1 }: Config,
  signal?: AbortSignal,
  whileWaiting?: () => Disposable,
): Promise<Lock> {
  const pathOf = (name: string | number): string => join(repo.live, "gates", `${name}.lock`);
  const freePlace = (): Lock | undefined =>
    Array.from({ length: max_gates }, (_, place) => pathOf(place))
      .values()
      .map((path) => tryLock(path))
      .find(Boolean);
  // Whoever is next holds the door, so that one who has just left cannot slip back in first.
  using door = tryLock(pathOf("door"));
  const atOnce = door && freePlace();
  if (atOnce) return atOnce;
  using _waiting = whileWaiting?.();
  using _door = door ? undefined : await acquireLock(pathOf("door"), signal);
  for (;;) {
    const place = freePlace();
    if (place) return place;
    await sleep(POLL_MS, undefined, { signal });
  }
}
