import { treeOfCommit } from "../../../host/git/refs.ts";
import type { Run } from "../../model/evidence.ts";
import type { Event } from "../../model/transition.ts";
import { taskOf } from "../../model/workflow.ts";
import type { GateVerdict } from "./gate.ts";
import type { Line, Link, Member } from "./line.ts";
import { gateHead, tipOf } from "./merge-gate.ts";
import { moveBranch } from "./move-branch.ts";
import { prove, tryChecksOnBase } from "./proof.ts";

/**
 * Tasks that wait in the queue together share one gate run. A batch can only accept work. Whatever it cannot accept is
 * left to be tried by itself, so a task is sent back only for its own fault.
 */

/** Each still has its own checks and its own trial by the base's tests. Returns one that has to leave the batch. */
async function accept(line: Line, links: Link[], tip: string, { flaky }: GateVerdict): Promise<Link | undefined> {
  const { runtime, onto, signal } = line;
  const gateRun: Run = { what: "gate", tree: await treeOfCommit(runtime.git, tip), passed: true };
  const notes: (() => Promise<Event>)[] = [];
  for (const link of links) {
    const { phase, session, attempt, from, to, work } = link;
    if (!line.isStillQueued(link)) return link;
    const task = taskOf(runtime.store.read(), session);
    const proof = await prove(runtime, { phase, task, onto: from, merged: to, signal });
    if (proof.is !== "proven") return link;
    const findings = { ...proof, flaky: flaky || proof.flaky, runs: [gateRun, ...proof.runs] };
    notes.push(() => attempt.noteMerge({ from, to, work }, findings));
  }
  for (const link of links) if (!(line.isStillQueued(link) && (await link.attempt.mayMerge()))) return link;
  const merged = await Array.fromAsync(notes, (note) => note());
  if (await moveBranch(runtime, { from: onto, to: tip }, merged, signal))
    for (const { attempt } of links) await attempt.learn();
  return undefined;
}

/** Merges as many from the front as pass together. False once the head is left alone. */
export async function mergeBatch(line: Line, head: string, members: readonly Member[]): Promise<boolean> {
  const { runtime, onto, signal } = line;
  if (members.length < 2) return false;
  const links = await line.chain(members);
  const [first, ...behind] = links;
  if (first?.session !== head || behind.length === 0) return false;
  for (const { phase, session } of links)
    await tryChecksOnBase(runtime, { phase, task: taskOf(runtime.store.read(), session), onto, signal });
  const sessions = links.map(({ session }) => session);
  runtime.store.log({ type: "batch", detail: sessions.join(", ") });
  const subject = `batch, for ${sessions.join(" and ")}`;
  const verdict = await gateHead(runtime, [first, ...behind], { subject, trustsRed: true, signal });
  if (!verdict.passed) return mergeBatch(line, head, links.slice(0, links.length >> 1));
  const misfit = await accept(line, links, tipOf([first, ...behind]), verdict);
  const rest = links.filter((link) => link !== misfit);
  return !misfit || mergeBatch(line, head, rest);
}
