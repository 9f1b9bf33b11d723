import { whatHoldsUp } from "../../engine/contract/backlog.ts";
import { Refusal } from "../../host/refusal.ts";
import { withWorkflow } from "./entry.ts";
import type { Ledger } from "./ledger.ts";
import type { Entry } from "./protocol.ts";

/** The fleet's backlog. Each queued entry lists those before it, so a worker reads only those to know if it may begin. */

const idOf = ({ report }: Entry): string => report.workflow.id;

/** Those that have begun, and then the queued ones in order. No target means the default branch, which may be any. */
async function lineFor(ledger: Ledger, repo: string, target = ""): Promise<Entry[]> {
  const line = (await ledger.unsettled()).filter(
    ({ report: { workflow } }) => workflow.repo === repo && (!target || !workflow.target || workflow.target === target),
  );
  const ahead = ({ behind }: Entry): number =>
    behind ? line.filter((each) => behind.includes(idOf(each))).length : -1;
  return line.toSorted((a, b) => ahead(a) - ahead(b));
}

export async function idsInLine(ledger: Ledger, repo: string, target?: string): Promise<string[]> {
  return (await lineFor(ledger, repo, target)).map(idOf);
}

export async function moveInBacklog(ledger: Ledger, entry: Entry, position: number): Promise<Entry> {
  const { id, status, repo, target } = entry.report.workflow;
  if (!entry.behind)
    throw new Refusal("conflict", `Workflow ${id} is ${status}, and not in the backlog. Nothing was changed.`);
  const others = (await lineFor(ledger, repo, target)).filter((each) => idOf(each) !== id);
  const begun = others.filter(({ behind }) => !behind).map(idOf);
  const waiting = others
    .filter(({ behind }) => behind)
    .map(idOf)
    .toSpliced(position - 1, 0, id);
  // From the front, so that a crash leaves no two waiting for each other.
  for (const [index, each] of waiting.entries()) {
    const behind = [...begun, ...waiting.slice(0, index)];
    await ledger.update(each, (now = entry) =>
      now.behind ? withWorkflow({ ...now, behind }, { position: index + 1 }) : now,
    );
  }
  return ledger.get(id);
}

/** Whether it has to wait. Its entry is then told why. */
export async function waitsInBacklog(ledger: Ledger, entry: Entry, waitsItsTurn: boolean): Promise<boolean> {
  const {
    behind,
    report: { workflow },
  } = entry;
  if (!behind) return false;
  const placeOf = async (id: string | undefined) => (id && (await ledger.find(id))?.report.workflow) || [];
  const before = (await Array.fromAsync(behind, placeOf)).flat();
  const named = (await Array.fromAsync([workflow, ...before], ({ after }) => placeOf(after))).flat();
  const heldBy = whatHoldsUp(workflow, waitsItsTurn ? before : [], (id) => named.find((each) => each.id === id));
  const reason = workflow.paused ? "It was paused." : heldBy;
  const position = before.filter(({ queued }) => queued).length + 1;
  if (reason)
    await ledger.update(workflow.id, (now = entry) => (now.behind ? withWorkflow(now, { reason, position }) : now));
  return reason !== undefined;
}
