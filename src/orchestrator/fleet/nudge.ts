import type { Connection } from "./connection.ts";
import { type Entry, SUBJECTS } from "./protocol.ts";

/** Only a frozen holder uses this up. One that is merely busy would lose its workflow to a shorter wait. */
const NUDGE_MS = 5000;

/** Makes a workflow's holder look at its entry now. False if nobody is at work on it. */
export async function nudgeHolder({ nats }: Connection, { lease }: Entry): Promise<boolean> {
  if (!lease) return false;
  return nats.request(SUBJECTS.nudges(lease), undefined, { timeout: NUDGE_MS }).then(
    () => true,
    () => false,
  );
}
