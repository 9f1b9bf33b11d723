import { join } from "node:path";
import { tryLock } from "../../../host/flock.ts";
import { isRunning } from "../../../host/processes/index.ts";
import { Alarm } from "../../../host/watch.ts";
import type { Message } from "../../contract/shapes.ts";
import type { Signals, UserSessionSignals } from "../../model/signals.ts";
import { Bus, MAIN, wantsAttention } from "../../store/bus.ts";
import { type Repo, WAKE_FILE } from "../../store/repo.ts";
import { sessionFolder } from "../../store/sessions.ts";
import { readSignals, updateSignals } from "../../store/signals.ts";
import type { WorkflowStore } from "../../store/workflow-store.ts";
import { storesDrivenBy } from "./driven.ts";
import { userSessionName } from "./hooks.ts";

const TICK_MS = 1000;

/** A finished task is news only where nothing else would merge it. */
function newsIn(store: WorkflowStore): Message[] {
  const { messages } = new Bus(store.folder).unread(MAIN);
  const mergesByHand = messages.length > 0 && store.readIfAble()?.state.is === "by_hand";
  return messages.filter(
    (each) => wantsAttention(each) || (["complete", "failed"].includes(each.kind) && mergesByHand),
  );
}

/** Waits until a person's own session is idle and has messages to act on. False once none can come. */
export async function awaitNews(repo: Repo, conversation: string): Promise<boolean> {
  const folder = sessionFolder(repo.home, userSessionName(conversation));
  const agentPid = process.ppid;
  const driven = (): WorkflowStore[] => storesDrivenBy(repo, { conversation, pid: agentPid });
  if (driven().length === 0) return false;
  using onlyListener = tryLock(join(folder, "listener.lock"));
  if (!onlyListener) return false;
  using alarm = new Alarm(repo.live, WAKE_FILE);
  for (let stores = driven(); stores.length > 0 && isRunning(agentPid); stores = driven()) {
    const { turn, woken_for }: Signals & UserSessionSignals = readSignals(folder);
    const latest = stores.flatMap(newsIn).at(-1);
    // Once for each message, so that a turn which fails to take it cannot be followed by another for ever.
    if (latest && latest.id !== woken_for && turn === "stopped") {
      updateSignals(folder, (signals: Signals & UserSessionSignals) => {
        signals.woken_for = latest.id;
      });
      return true;
    }
    await alarm.sleep(TICK_MS);
  }
  return false;
}
