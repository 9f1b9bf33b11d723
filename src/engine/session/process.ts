import { join } from "node:path";
import { readText, writeAtomically } from "../../host/files.ts";
import { endMarked, hostProcessTable, isRunning, rememberTree } from "../../host/processes/index.ts";
import type { Pane } from "../../host/tmux.ts";
import type { LaunchRequest } from "../drivers/driver.ts";
import { blockPushes } from "../drivers/guard/push-block.ts";
import { trustsAgents } from "../drivers/index.ts";
import { agentOf } from "../model/agents.ts";
import { isMetered } from "../model/config.ts";
import { isReady } from "../model/signals.ts";
import { compactWindowFor } from "../model/thresholds.ts";
import { phaseOf, taskOf } from "../model/workflow.ts";
import { countCost, startMeter } from "../store/cost.ts";
import { serverLockOf } from "../store/outbox.ts";
import { resetSignals } from "../store/signals.ts";
import { claimSlot } from "../store/slots.ts";
import { readThresholds } from "../store/thresholds.ts";
import { discardLaunch, leaveLaunch } from "./exec.ts";
import { changeSignals, currentSignals, keepTranscript } from "./intake.ts";
import { findPane } from "./observe.ts";
import { runningAgent } from "./running-agent.ts";
import { MARK, type Runtime } from "./runtime.ts";
import { environmentIn } from "./worktree/set-up.ts";

const QUIT_MS = 3000;
const LAST_READING_MS = 1000;
const POLL_MS = 25;

/** How to read a dead pane. tmux scrolls it to say so, which can push the start of an error off the screen. */
export const LAST_OUTPUT = { history: 500, unwrapped: true };

/** Starts the agent in its worktree, and does not wait for it to be ready. */
export async function startProcess(runtime: Runtime, session: string, resume = false): Promise<void> {
  const { store, owner, tmux } = runtime;
  const record = store.read();
  const config = agentOf(record, session);
  const driver = runtime.driverFor(config);
  const phase = phaseOf(record, session);
  const folder = runtime.folderOf(session);
  const compactWindow = compactWindowFor(readThresholds(store.repo.home));
  const { conversation } = resetSignals(folder, resume, compactWindow, { name: config.name, kind: config.kind });
  const { role, cost_usd, unpriced } = taskOf(record, session);
  if (!driver.reportsCost && !unpriced) store.note(session, { unpriced: true });
  startMeter(folder, cost_usd, conversation);
  const worktree = runtime.worktreeOf(session);
  // What a person starts by hand does not wait for room, but counts.
  claimSlot(store.repo.home, worktree, true);
  const env = { ...environmentIn(runtime, session), COSAW_SESSION: session, COSAW_HOME: store.repo.home };
  const checkout = runtime.checkoutOf(session);
  // A sandboxed checkout has no remotes.
  const mayPush = checkout.isConfined || driver.allowsPush(config);
  const request: LaunchRequest = {
    folder,
    role,
    worktree,
    root: store.repo.root,
    gitDir: store.repo.gitDir,
    program: owner.program,
    serverMode: role === "main" ? "mcp" : "agent",
    config,
    isTrusted: driver.trust === undefined && trustsAgents({ ...store.repo, env }),
    env: mayPush ? env : { ...env, ...(await blockPushes(checkout.git, folder, env)) },
    caveman: phase?.caveman ?? false,
    compactWindow,
    metered: isMetered(record.config, record.options),
    resume: conversation,
  };
  if (checkout.isConfined) writeAtomically(serverLockOf(folder), "");
  const agent = checkout.isConfined ? { ...driver.readySandbox(request), folder, plans: role === "main" } : undefined;
  leaveLaunch(folder, checkout.prepare(driver.launch(request), agent));
  const command = [...owner.program, "exec", folder];
  await tmux.newSession({
    name: session,
    cwd: worktree,
    command,
    owner: runtime.markOf(session),
  });
}

async function waitFor(condition: () => boolean, limitMs: number): Promise<void> {
  const deadline = performance.now() + limitMs;
  while (!condition() && performance.now() < deadline) await Bun.sleep(POLL_MS);
}

async function askToQuit(runtime: Runtime, session: string, pane: Pane): Promise<void> {
  const { quit } = runtime.driverOf(session);
  const signals = currentSignals(runtime, session);
  // With background work, a request to quit only opens a dialog.
  if (!quit || !isReady(signals) || signals.dialog || signals.background > 0) return;
  // The reading that brings the last turn's cost follows the turn by a moment.
  const isPriced = (): boolean => (currentSignals(runtime, session).read_at ?? 0) >= signals.active_at;
  await waitFor(isPriced, signals.active_at + LAST_READING_MS - Date.now());
  if (await quit(runningAgent(runtime, session, pane))) {
    await waitFor(() => !isRunning(pane.pid), QUIT_MS);
  }
}

export function lastScreen(folder: string): string {
  return readText(join(folder, "screen.txt")) ?? "";
}

/** `kill-session`, then whatever the agent left behind. `first` may try a gentler way. Returns the pids that were signalled. */
export async function endProcesses(
  runtime: Runtime,
  session: string,
  pane: Pane | undefined,
  first?: (pane: Pane) => Promise<void>,
): Promise<number[]> {
  const tree = pane && !pane.dead ? await rememberTree(pane.pid) : [];
  if (pane) {
    await first?.(pane);
    await runtime.tmux.killSession(pane.session);
  }
  return endMarked(MARK, runtime.markOf(session), hostProcessTable(), tree);
}

/** Keeps the last screen, asks the agent to quit, ends what remains, and counts the last of the cost. */
export async function stopProcess(runtime: Runtime, session: string): Promise<void> {
  const folder = runtime.folderOf(session);
  await endProcesses(runtime, session, await findPane(runtime, session), async (pane) => {
    const screen = await runtime.tmux.capture(pane.id, { colour: true, ...(pane.dead && LAST_OUTPUT) });
    if (screen) writeAtomically(join(folder, "screen.txt"), screen);
    // It may die at any point in this, and what follows deals with that just as well.
    if (!pane.dead) await askToQuit(runtime, session, pane).catch(() => {});
  });
  discardLaunch(folder);
  changeSignals(runtime, session, (signals) => {
    keepTranscript(runtime.driverOf(session), folder, signals.transcript);
    const last = signals.transcript && runtime.driverOf(session).transcripts?.finalCost(signals.transcript);
    if (last) countCost(folder, signals, last.conversation, last.usd);
  });
}
