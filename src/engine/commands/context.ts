import { cosawHome } from "../../host/folders.ts";
import type { ContextStatus } from "../contract/shapes.ts";
import { DRIVERS } from "../drivers/index.ts";
import type { Signals } from "../model/signals.ts";
import { effectiveThresholds, levelOf } from "../model/thresholds.ts";
import { taskOf } from "../model/workflow.ts";
import { currentSignals } from "../session/intake.ts";
import { findPane } from "../session/observe.ts";
import { type Engine, Runtime } from "../session/runtime.ts";
import { MAIN } from "../store/bus.ts";
import { localOwner } from "../store/owner.ts";
import { readHistory } from "../store/readings.ts";
import { knownRepos, wake } from "../store/repo.ts";
import { readSessionEntry, sessionFolder } from "../store/sessions.ts";
import { readSignals } from "../store/signals.ts";
import { readThresholds, setThresholds } from "../store/thresholds.ts";
import { activeStores, type WorkflowStore } from "../store/workflow-store.ts";
import type { Handlers } from "./handler.ts";
import { latestUserSession } from "./user-session/hooks.ts";
import { locateRepo, locateSession, type SessionAddress } from "./workflow/locate.ts";

interface Subject {
  session: string;
  folder: string;
  /** Absent for a person's own session. */
  store?: WorkflowStore;
}

export async function locateSubject(engine: Engine, address: SessionAddress): Promise<Subject> {
  const isSelf = address.session === MAIN;
  const session = isSelf
    ? (engine.env.COSAW_SESSION ?? latestUserSession(await locateRepo(engine, address.repo)))
    : address.session;
  const folder = sessionFolder(cosawHome(engine.env), session);
  return readSessionEntry(folder)?.role === "own"
    ? { session, folder }
    : { session, folder, store: await locateSession(engine, { ...address, session }) };
}

type Size = Pick<ContextStatus, "tokens" | "window" | "source">;

/** The statusline, then the transcript, then the screen. */
async function measure(engine: Engine, { session, store }: Subject, signals: Signals): Promise<Size> {
  const { tokens, window, source } = signals.context;
  if (source === "statusline") return { tokens, window, source };
  const driver = DRIVERS[signals.agent?.kind ?? "claude"];
  const transcribed = signals.transcript ? driver.transcripts?.contextTokens(signals.transcript) : undefined;
  if (transcribed !== undefined) return { tokens: transcribed, window, source: "transcript" };
  if (signals.read_at) return { tokens, window, source: "statusline" };
  const runtime = store && localOwner(store) && new Runtime(engine, store);
  const pane = runtime && (await findPane(runtime, session));
  const scraped = pane && driver.screen?.contextSize((await runtime.tmux.capture(pane.id)) ?? "");
  return scraped ? { ...scraped, source: "screen" } : { tokens, window, source: source ?? "none" };
}

export const contextHandlers: Handlers<
  "context_status" | "context_history" | "context_thresholds" | "context_thresholds_set"
> = {
  async context_status(input, caller) {
    const subject = await locateSubject(caller, input);
    const { session, folder, store } = subject;
    const signals =
      store && localOwner(store) ? currentSignals(new Runtime(caller, store), session) : readSignals(folder);
    const size = await measure(caller, subject, signals);
    const { compactions, compact_window } = signals.context;
    const thresholds = effectiveThresholds(readThresholds(cosawHome(caller.env)), {
      window: size.window,
      compact_window,
    });
    const migrations = store ? taskOf(store.read(), session).migrations : 0;
    return {
      session,
      ...size,
      level: levelOf(size.tokens, compactions > 0, thresholds),
      thresholds,
      compactions,
      migrations,
      cost_usd: signals.cost_usd,
    };
  },

  async context_history(input, caller) {
    return readHistory((await locateSubject(caller, input)).folder, input.limit ?? 300);
  },

  async context_thresholds(_, { env }) {
    return readThresholds(cosawHome(env));
  },

  async context_thresholds_set({ repo: _, ...change }, { env }) {
    const thresholds = setThresholds(cosawHome(env), change);
    for (const repo of knownRepos(env)) if (activeStores(repo).length > 0) wake(repo.live);
    return thresholds;
  },
};
