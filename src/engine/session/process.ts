import { join } from "node:path";
import { readText, writeAtomically } from "../../host/files.ts";
import { endMarked, hostProcessTable, isRunning, rememberTree } from "../../host/processes/index.ts";
import type { Pane } from "../../host/tmux.ts";
import { SLASH_COMMANDS } from "../drivers/claude-code/screen.ts";
import { wireAgent } from "../drivers/claude-code/wiring.ts";
import { allowsPush } from "../drivers/guard/guard.ts";
import { blockPushes } from "../drivers/guard/push-block.ts";
import { isReady } from "../model/signals.ts";
import { compactWindowFor } from "../model/thresholds.ts";
import { phaseOf, taskOf } from "../model/workflow.ts";
import { countLastCost, startMeter } from "../store/cost.ts";
import { readSignals, resetSignals } from "../store/signals.ts";
import { readThresholds } from "../store/thresholds.ts";
import { discardLaunch, leaveLaunch } from "./exec.ts";
import { findPane } from "./observe.ts";
import { MARK, type Runtime } from "./runtime.ts";
import { Terminal } from "./terminal.ts";
import { environmentIn } from "./worktree/set-up.ts";

const QUIT_MS = 3000;
const LAST_READING_MS = 1000;
const POLL_MS = 25;

/** Starts the agent in its worktree, and does not wait for it to be ready. */
export async function startProcess(runtime: Runtime, session: string, resume = false): Promise<void> {
  const { store, owner, tmux } = runtime;
  const record = store.read();
  const phase = phaseOf(record, session);
  const folder = runtime.folderOf(session);
  const compactWindow = compactWindowFor(readThresholds(store.repo.home));
  const { conversation } = resetSignals(folder, resume, compactWindow);
  startMeter(folder, taskOf(record, session).cost_usd, conversation);
  const worktree = runtime.worktreeOf(session);
  const env = { ...environmentIn(runtime, session), COSAW_SESSION: session, COSAW_HOME: store.repo.home };
  const mayPush = allowsPush(record.config.agent.allowed_tools, "git push");
  const launch = wireAgent({
    folder,
    worktree,
    root: store.repo.root,
    gitDir: store.repo.gitDir,
    program: owner.program,
    serverMode: phase ? "agent" : "mcp",
    config: record.config.agent,
    env: mayPush ? env : { ...env, ...(await blockPushes(runtime.git.in(worktree), folder, env)) },
    caveman: phase?.caveman ?? false,
    compactWindow,
    metered: record.config.budget_usd !== undefined,
    resume: conversation,
  });
  leaveLaunch(folder, launch);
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
  const folder = runtime.folderOf(session);
  const signals = readSignals(folder);
  // With background work, /quit only opens a dialog.
  if (!isReady(signals) || signals.dialog || signals.background > 0) return;
  // The statusline, which brings the last turn's cost, follows the turn by a moment.
  const isPriced = (): boolean => (readSignals(folder).read_at ?? 0) >= signals.active_at;
  await waitFor(isPriced, signals.active_at + LAST_READING_MS - Date.now());
  if (await new Terminal(runtime, session, pane).runCommand(SLASH_COMMANDS.quit)) {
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

/** Keeps the last screen, tries `/quit`, ends what remains, and counts the last of the cost. */
export async function stopProcess(runtime: Runtime, session: string): Promise<void> {
  const folder = runtime.folderOf(session);
  await endProcesses(runtime, session, await findPane(runtime, session), async (pane) => {
    const screen = await runtime.tmux.capture(pane.id, { colour: true });
    if (screen) writeAtomically(join(folder, "screen.txt"), screen);
    // It may die at any point in this, and what follows deals with that just as well.
    if (!pane.dead) await askToQuit(runtime, session, pane).catch(() => {});
  });
  discardLaunch(folder);
  const { transcript } = readSignals(folder);
  if (transcript) countLastCost(folder, transcript);
}
