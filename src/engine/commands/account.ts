import { Git } from "../../host/git/git.ts";
import type { WorkflowReport } from "../contract/shapes.ts";
import { recentAndRedRuns } from "../integration/queue/gate-runs.ts";
import { describeCommands } from "../model/config.ts";
import { type Activity, timeSpent } from "../model/time-spent.ts";
import { type Landed, landingsOf, tasksOf, type WorkflowRecord } from "../model/workflow.ts";
import { feedbackName } from "../session/goal.ts";
import type { Engine } from "../session/runtime.ts";
import { now } from "../store/clock.ts";
import type { WorkflowStore } from "../store/workflow-store.ts";
import { readCurrent, viewReport } from "../supervisor/views.ts";
import { WITHOUT_RECORD } from "./changes/diff.ts";
import { rangeOfIteration, rangeOfTask, rangeOfWorkflow, stretchesOf } from "./changes/ranges.ts";
import type { Named } from "./workflow/prefix.ts";

/** All that a person may want to be told of one workflow. */
export interface Account extends WorkflowReport {
  goal: string;
  gate: string;
  /** In seconds, until it last ended. */
  time: ReadonlyMap<Activity, number>;
  /** By phase. */
  summaries: ReadonlyMap<string, string>;
  /** By session: what the last gate or check printed, for each phase that failed on one. */
  failures: ReadonlyMap<string, string>;
  /** `isOnTarget` is false once somebody has reset the target past it. */
  landings: (Landed & { isOnTarget: boolean })[];
  iterations: { number: number; feedback?: string; commits?: string[] }[];
}

const MOST_EVENTS = 100_000;

/** Undefined if this clone lacks them. */
async function commitsOf(git: Git, record: WorkflowRecord, iteration: number): Promise<string[] | undefined> {
  const log = ["log", "--reverse", "--no-merges", "--no-show-signature", "--format=%h %s"];
  const lists = await Array.fromAsync(stretchesOf(record, iteration), ({ from, to, repaired }) =>
    git.ask([...log, to, "--not", from, ...repaired]),
  );
  return lists.includes(undefined) ? undefined : lists.join("\n").split("\n").filter(Boolean);
}

export async function accountOf(engine: Engine, store: WorkflowStore): Promise<Account> {
  const current = await readCurrent(engine, store);
  const { record } = current;
  const git = new Git(store.repo.root, engine.env);
  const end = record.state.is === "ended" ? record.state.at : now();
  const numbers = Array.from({ length: record.iteration }, (_, index) => index + 1);
  return {
    ...viewReport(current),
    goal: store.readDocument("prompts", "goal") ?? record.purpose,
    gate: describeCommands(record.config.gate),
    time: timeSpent(
      [...store.events(MOST_EVENTS).filter(({ at }) => at <= end), { at: end, type: "end" }],
      new Map(tasksOf(record).map(({ session, role }) => [session, role])),
    ),
    summaries: new Map(record.phases.map(({ phase, task }) => [phase, task?.report?.summary ?? ""])),
    failures: new Map(
      [...new Map(recentAndRedRuns(store).map((run) => [run.subject.split(",")[0] ?? "", run]))].flatMap(
        ([session, { result, output }]) => (result === "failed" ? [[session, output]] : []),
      ),
    ),
    landings: await Promise.all(
      landingsOf(record).map(async (landed) => ({
        ...landed,
        isOnTarget:
          (await git.attempt(["merge-base", "--is-ancestor", landed.to, `refs/heads/${record.target}`])).code !== 1,
      })),
    ),
    iterations: await Promise.all(
      numbers.map(async (number) => ({
        number,
        feedback: store.readDocument("prompts", feedbackName(number)),
        commits: await commitsOf(git, record, number),
      })),
    ),
  };
}

/** The command that shows the changes as this person has set git up to, or undefined if there are none. */
export async function diffCommand(
  engine: Engine,
  { kind, name, store }: Named,
  iteration?: number,
): Promise<string[] | undefined> {
  const git = new Git(store.repo.root, engine.env);
  const record = store.read();
  const ofWorkflow = () => (iteration ? rangeOfIteration(git, record, iteration) : rangeOfWorkflow(git, record));
  const { from, to } = await (kind === "session" ? rangeOfTask(engine, store, name) : ofWorkflow());
  const subject = [from, to, "--", ...WITHOUT_RECORD];
  const hasChanges = (await git.run(["diff", "--name-only", ...subject])) !== "";
  return hasChanges ? ["git", "-C", store.repo.root, "diff", "--stat", "--patch", ...subject] : undefined;
}
