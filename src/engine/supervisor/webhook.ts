import { readJsonIfWhole } from "../../host/files.ts";
import { type OrchestratorAddress, sharedFiles } from "../contract/home.ts";
import type { Runtime } from "../session/runtime.ts";
import { currentSetting } from "../store/config/load.ts";
import { repoAsStarted } from "./across-repos.ts";

export interface News {
  event: "status" | "budget_warning" | "digest";
  title: string;
  message: string;
  /** Of the dashboard's page about it. */
  path: string;
  workflows: { id: string; status: string }[];
}

const PAUSES_MS = [1000, 3000, 9000];
const TIMEOUT_MS = 10_000;
/** ntfy turns a longer one into an attachment. */
const LONGEST_MESSAGE = 1200;

/** Slack reads these as links and mentions. */
function forSlack(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

function requestFor({ path, ...news }: News, dashboard: string | undefined): RequestInit {
  const link = dashboard && URL.parse(path, dashboard)?.href;
  const message =
    news.message.length > LONGEST_MESSAGE ? `${news.message.slice(0, LONGEST_MESSAGE).toWellFormed()}…` : news.message;
  const text = [forSlack(news.title), forSlack(message), link].filter(Boolean).join("\n");
  // ntfy would show the JSON itself, unless it is told which fields to show.
  const forNtfy = { "x-template": "yes", "x-title": "{{.title}}", "x-message": "{{.message}}" };
  return {
    method: "POST",
    headers: { "content-type": "application/json", ...forNtfy, ...(link && { "x-click": link }) },
    body: JSON.stringify({ ...news, message, text, link }),
  };
}

async function send(url: string, request: RequestInit): Promise<string> {
  for (let attempt = 0; ; attempt++) {
    // The error is dropped, since it would name the address.
    const status = await fetch(url, { ...request, signal: AbortSignal.timeout(TIMEOUT_MS) }).then(
      (response) => response.status,
      () => undefined,
    );
    if (status !== undefined && status < 300) return "sent";
    const pause = status === undefined || status === 429 || status >= 500 ? PAUSES_MS[attempt] : undefined;
    if (pause === undefined) return status ? `notify_url answered ${status}` : "notify_url could not be reached";
    await Bun.sleep(pause);
  }
}

/** Posts to `notify_url`, if there is one, and logs how that went. */
export async function post(runtime: Runtime, news: News): Promise<void> {
  const { store, env } = runtime;
  const url = currentSetting(repoAsStarted(runtime), "notify_url");
  if (!url) return;
  const dashboard =
    env.COSAW_ORCHESTRATOR_URL || readJsonIfWhole<OrchestratorAddress>(sharedFiles(store.repo.home).orchestrator)?.url;
  store.log({ type: "notify_url", status: news.event, detail: await send(url, requestFor(news, dashboard)) });
}
