import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { readJsonIfWhole, writeJson } from "../../host/files.ts";
import { withLock } from "../../host/flock.ts";

/** Below Linux's ephemeral ports for the first 127 slots. */
const FIRST_PORT = 20_000;
const PORTS_PER_SLOT = 100;

/** A number that no other worktree of this user's holds. A slot is free again once its worktree is gone. */
interface Slot {
  slot: number;
  worktree: string;
  /** It has an agent, of any role. */
  isTask: boolean;
}

function pathOf(home: string): string {
  return join(home, "slots.json");
}

function heldSlots(home: string): Slot[] {
  return (readJsonIfWhole<Slot[]>(pathOf(home)) ?? []).filter(({ worktree }) => existsSync(worktree));
}

/** The worktrees whose agents count against `max_agents`. */
export function agentsOnHost(home: string): string[] {
  return heldSlots(home).flatMap(({ isTask, worktree }) => (isTask ? worktree : []));
}

/**
 * Supervisors of different repos admit agents through this one lock, which is what makes the host's cap exact.
 * `admits` is asked under it, with the number that there are, unless this one counts already.
 */
export function claimSlot(
  home: string,
  worktree: string,
  forAgent: boolean,
  admits?: (agents: number) => boolean,
): number | undefined {
  return withLock(`${pathOf(home)}.lock`, () => {
    const held = heldSlots(home);
    const own = held.find((each) => each.worktree === worktree);
    if (own && (own.isTask || !forAgent)) return own.slot;
    if (admits?.(held.filter((each) => each.isTask).length) === false) return undefined;
    let slot = own?.slot ?? 1;
    while (held.some((each) => each !== own && each.slot === slot)) slot++;
    mkdirSync(worktree, { recursive: true });
    writeJson(pathOf(home), [...held.filter((each) => each !== own), { slot, worktree, isTask: forAgent }], {
      durable: true,
    });
    return slot;
  });
}

/** For a worktree that is kept while its agent is parked or gone: it keeps its slot, but no longer counts against the cap. */
export function releaseAgent(home: string, worktree: string): void {
  withLock(`${pathOf(home)}.lock`, () => {
    writeJson(
      pathOf(home),
      heldSlots(home).map((each) => (each.worktree === worktree ? { ...each, isTask: false } : each)),
      { durable: true },
    );
  });
}

export function slotVariables(home: string, worktree: string): { COSAW_SLOT: string; COSAW_PORT_BASE: string } {
  const held = heldSlots(home).find((each) => each.worktree === worktree)?.slot;
  // If the list was lost, each worktree takes a slot again when it is next used.
  const slot = held ?? (existsSync(worktree) ? claimSlot(home, worktree, false) : undefined) ?? 0;
  return { COSAW_SLOT: String(slot), COSAW_PORT_BASE: String(FIRST_PORT + slot * PORTS_PER_SLOT) };
}
