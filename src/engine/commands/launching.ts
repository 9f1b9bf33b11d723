import { Git } from "../../host/git/git.ts";
import { deleteBranch, resolveCommit } from "../../host/git/refs.ts";
import { isRunning } from "../../host/processes/index.ts";
import { messageOf, Refusal } from "../../host/refusal.ts";
import type { Pane } from "../../host/tmux.ts";
import { Alarm } from "../../host/watch.ts";
import { quote } from "../../operation/validate.ts";
import type { InputOf } from "../contract/commands/index.ts";
import { checkSize } from "../contract/fields.ts";
import { purposeOf } from "../contract/names.ts";
import { grantTrust } from "../drivers/index.ts";
import { branchOf, phaseKey } from "../model/branches.ts";
import { isLost } from "../model/task.ts";
import { type Event, obstacleToLaunch, transition } from "../model/transition.ts";
import type { WorkflowRecord } from "../model/workflow.ts";
import { phaseOf, taskOf } from "../model/workflow.ts";
import { currentSignals, ringOnOutbox } from "../session/intake.ts";
import { close } from "../session/lifecycle.ts";
import { claimName } from "../session/names.ts";
import { paneOf } from "../session/observe.ts";
import { Runtime } from "../session/runtime.ts";
import { type Repo, WAKE_FILE } from "../store/repo.ts";
import { releaseSessionName } from "../store/sessions.ts";
import { liveStores, type WorkflowStore } from "../store/workflow-store.ts";
import { ensureSupervisor } from "../supervisor/presence.ts";
import { performStep } from "../supervisor/steps.ts";
import { currentSituation, readCurrent, viewTask } from "../supervisor/views.ts";
import type { Caller, Handlers } from "./handler.ts";
import { markDriven } from "./user-session/driven.ts";
import { warnOfSurroundings, warnOfUnseenFiles } from "./workflow/cautions.ts";
import { createWorkflow, discardWorkflow } from "./workflow/create.ts";
import { locateRepo, locateWorkflow, ownWorkflowId } from "./workflow/locate.ts";
import { addPhase } from "./workflow/new-phase.ts";
import { prepareToContinue } from "./workflow/reopen.ts";
import { follow, followToRest } from "./workflow/wait.ts";

type Launch = InputOf<"task_launch">;

const POLL_MS = 100;
const HEAD_START_MS = 1000;
const LOGIN_CHECK_SECONDS = 2;

function unfinishedWith(repo: Repo, { phase, slug }: Launch): WorkflowStore | undefined {
  const matches = liveStores(repo).filter((store) => {
    const record = store.readIfAble();
    return (
      record && record.state.is !== "ended" && record.phases.some((each) => each.phase === phase && each.slug === slug)
    );
  });
  return matches.length === 1 ? matches[0] : undefined;
}

async function resolveBase(repo: Repo, revision: string | undefined): Promise<string | undefined> {
  const commit = revision ? await resolveCommit(new Git(repo.checkout, repo.env), revision) : undefined;
  if (revision && !commit) {
    throw new Refusal(
      "invalid",
      `The base ${quote(revision)} is not a branch or commit in ${repo.root}. Nothing was launched.`,
    );
  }
  return commit;
}

/** The events that enter the task in the record, and its phase if that is new. */
function enter(store: WorkflowStore, before: WorkflowRecord, launch: Launch, session: string, base?: string): Event[] {
  const isKnown = before.phases.some(({ phase, slug }) => phase === launch.phase && slug === launch.slug);
  const added = isKnown ? undefined : addPhase(store, before, launch);
  const record = added ? transition(before, added, before.updated_at) : before;
  const phase = record.phases.find((each) => each.phase === launch.phase);
  if (!phase) return [];
  const hasOtherBase = phase.task?.base && base && base !== phase.task.base;
  const obstacle = obstacleToLaunch(record, phase) ?? (hasOtherBase && "already has a branch, from another base");
  if (obstacle)
    throw new Refusal("conflict", `Phase ${phase.phase} of ${record.id} ${obstacle}. Nothing was launched.`);

  store.writeDocument("briefs", phaseKey(phase), launch.brief);
  const launched: Event = { type: "task_launched", phase: phase.phase, session, base, caveman: launch.caveman };
  return added ? [added, launched] : [launched];
}

/** Takes the supervisor's own steps, here and now, until the brief has its receipt or a person is needed. */
async function driveToReceipt(runtime: Runtime, session: string, known: Pane[], given: AbortSignal): Promise<void> {
  const { store } = runtime;
  using alarm = new Alarm(store.repo.live, WAKE_FILE);
  ringOnOutbox(alarm, runtime.folderOf(session));
  // The session's lock is held here, so a cancellation would otherwise have to wait for a long setup.
  const cancelled = new AbortController();
  const watch = setInterval(() => taskOf(store.read(), session).state.is === "cancelled" && cancelled.abort(), POLL_MS);
  using _watching = { [Symbol.dispose]: () => clearInterval(watch) };
  const signal = AbortSignal.any([given, cancelled.signal]);
  let panes = known;
  // Asking tmux again competes with the agent's start-up, and tells nothing new while that is running.
  const listPanes = async (): Promise<Pane[]> => {
    const pane = paneOf(runtime, session, panes);
    const isCurrent = pane ? isRunning(pane.pid) : taskOf(store.read(), session).state.is === "starting";
    if (!isCurrent) panes = await runtime.tmux.listPanes();
    return panes;
  };
  for (;;) {
    const situation = await currentSituation(runtime, listPanes);
    const { status, step, reason } = situation.verdicts.get(session) ?? {};
    if (status === "failed" || step === "fail") throw new Refusal("unavailable", reason ?? "It failed.");
    if (status !== "starting" || (currentSignals(runtime, session).briefed && step !== "launch")) return;
    if (step) await performStep(runtime, situation, session, step, signal);
    else await alarm.sleep(POLL_MS);
  }
}

/** A failed launch leaves no session, branch or worktree behind. An earlier task on the phase keeps its own. */
async function rollBack(runtime: Runtime, session: string, before: WorkflowRecord, isNew: boolean): Promise<void> {
  const { store, git } = runtime;
  const record = store.read();
  const wasThere = before.phases.some(({ task }) => task?.session === session);
  const isRelaunched = !isLost(taskOf(record, session));
  if (wasThere || isRelaunched) return;
  await deleteBranch(git, branchOf(record, session));
  releaseSessionName(store.repo.home, session);
  if (isNew && record.phases.length === 1) return discardWorkflow(store);
  const isNewPhase = !before.phases.some(({ phase }) => phase === phaseOf(record, session)?.phase);
  store.apply({ type: "launch_undone", session, drops_phase: isNewPhase });
}

async function findWorkflow(launch: Launch, caller: Caller): Promise<{ repo: Repo; store?: WorkflowStore }> {
  if (launch.workflow_id ?? ownWorkflowId(caller)) {
    const store = await locateWorkflow(caller, launch);
    return { repo: store.repo, store };
  }
  const repo = await locateRepo(caller, launch.repo);
  return { repo, store: unfinishedWith(repo, launch) };
}

export const launchingHandlers: Handlers<"task_launch"> = {
  async task_launch(launch, caller, { signal }) {
    checkSize("brief", launch.brief);
    const { repo, store: found } = await findWorkflow(launch, caller);
    const base = await resolveBase(repo, launch.branch_base);
    const store =
      found ??
      (await createWorkflow(repo, {
        purpose: launch.title ?? purposeOf(launch.brief),
        target: launch.target,
        launches: true,
      }));
    const runtime = found ? await prepareToContinue(caller, store, { launches: true }) : new Runtime(caller, store);
    if (launch.trust) await grantTrust(repo);
    if (caller.viaTool) markDriven(store);

    const before = store.read();
    const known = before.phases.find(({ phase }) => phase === launch.phase)?.task?.session;
    const panes = await runtime.tmux.listPanes();
    const session = known ?? claimName(runtime, panes, launch);
    const failure = await runtime.holding(session, async () => {
      try {
        store.apply((record) => enter(store, record, launch, session, base));
      } catch (error) {
        if (!known) releaseSessionName(repo.home, session);
        throw error;
      }
      const driving = driveToReceipt(runtime, session, panes, signal);
      // A new supervisor has nothing to do until then, and would only compete with the agent's start-up.
      const headStart = Promise.race([driving.catch(() => {}), Bun.sleep(HEAD_START_MS)]);
      const outcome = await Promise.allSettled([driving, ensureSupervisor(repo, runtime.owner, headStart)]);
      // If the caller gave up, the supervisor finishes the launch; if it was cancelled, the supervisor closes it.
      const isCancelled = taskOf(store.read(), session).state.is === "cancelled";
      if (outcome[0].status === "fulfilled" || signal.aborted || isCancelled) return undefined;
      store.apply({ type: "task_cancelled", session });
      await close(runtime, session);
      return messageOf(outcome[0].reason);
    });
    // They only advise, so the agent does not wait for them.
    if (!found) await warnOfSurroundings(caller, repo, store.read());
    await warnOfUnseenFiles(caller, repo, base ?? store.read().base, launch.brief);
    if (failure) {
      // A supervisor that is still at work on it would bring back the folders that it locks and logs in.
      await followToRest(caller, store);
      await runtime.holding(session, () => rollBack(runtime, session, before, !found));
      throw new Refusal("unavailable", `${failure.replace(/\s+/g, " ")} The launch left nothing behind.`);
    }
    // Logged out, an agent takes the brief and only then says so.
    const hasSpoken = (): boolean => currentSignals(runtime, session).turn === "stopped";
    const current = await (runtime.driverOf(session).installation.mayBeLoggedOut(runtime.env)
      ? follow(caller, store, hasSpoken, { timeout: LOGIN_CHECK_SECONDS })
      : readCurrent(caller, store));
    return viewTask(current, taskOf(current.record, session));
  },
};
