import { basename, dirname, join } from "node:path";
import { readJsonIfWhole, writeJson } from "../../host/files.ts";
import { withLock } from "../../host/flock.ts";
import type { Room } from "../model/assess.ts";
import { TICK_MS } from "../model/clock.ts";
import type { Repo } from "./repo.ts";
import { agentsOnHost, claimSlot } from "./slots.ts";

/** The line in which repos wait for room. A supervisor asks again at each tick, so one that has died drops out. */

interface Waiter {
  repo: string;
  /** What holds it back: `max_agents`, or its own `max_parallel`. */
  on: "host" | "repo";
  asked_at: number;
}

const PATIENCE_MS = 2.5 * TICK_MS;

function pathOf(home: string): string {
  return join(home, "waiting.json");
}

function waiters(home: string): Waiter[] {
  return (readJsonIfWhole<Waiter[]>(pathOf(home)) ?? []).filter(({ asked_at }) => Date.now() - asked_at < PATIENCE_MS);
}

function setWaiting({ home, gitDir: repo }: Repo, on: Waiter["on"], isWaiting: boolean): void {
  withLock(`${pathOf(home)}.lock`, () => {
    const line = waiters(home);
    const index = line.findIndex((each) => each.repo === repo && each.on === on);
    if (index < 0 && !isWaiting) return;
    line.splice(index < 0 ? line.length : index, 1, ...(isWaiting ? [{ repo, on, asked_at: Date.now() }] : []));
    writeJson(pathOf(home), line);
  });
}

export function wantRoomInRepo(repo: Repo): void {
  setWaiting(repo, "repo", true);
}

/** Repos take turns, or the one that frees a place would always be the first to fill it. */
export function admitAgent(repo: Repo, worktree: string, cap = Infinity): boolean {
  const admits = (agents: number): boolean => {
    const line = waiters(repo.home).filter(({ on }) => on === "host");
    const own = line.findIndex((each) => each.repo === repo.gitDir);
    const hasRoom = agents + (own < 0 ? line.length : own) < cap;
    setWaiting(repo, "host", !hasRoom);
    return hasRoom;
  };
  return claimSlot(repo.home, worktree, true, admits) !== undefined;
}

/** `worktrees` is the folder that holds this repo's. */
export function readRoom({ home, gitDir }: Repo, worktrees: string): Room {
  const line = waiters(home);
  return {
    holders: agentsOnHost(home).map((worktree) => {
      const session = basename(worktree);
      return { session, isInRepo: dirname(worktree) === worktrees, isTask: session.startsWith("phase-") };
    }),
    wanted: { onHost: line.some(({ on }) => on === "host"), inRepo: line.some(({ repo }) => repo === gitDir) },
  };
}
