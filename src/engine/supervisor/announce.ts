import { statSync } from "node:fs";
import { basename, join } from "node:path";
import { readJsonIfWhole, readText, writeAtomically } from "../../host/files.ts";
import { type Environment, run } from "../../host/program.ts";
import { messageOf } from "../../host/refusal.ts";
import { type OrchestratorAddress, sharedFiles } from "../contract/home.ts";
import type { Workflow, WorkflowReport } from "../contract/shapes.ts";
import { hasEnded } from "../contract/statuses.ts";
import type { Commands } from "../model/config.ts";
import type { Runtime } from "../session/runtime.ts";
import type { WorkflowStore } from "../store/workflow-store.ts";
import { sendDigestIfDrained } from "./digest.ts";
import { type News, post } from "./webhook.ts";

const REPORT_TIMEOUT_MS = 10_000;
const NOTIFY_TIMEOUT_MS = 30_000;
const DAY_MS = 24 * 60 * 60_000;

export interface ReportOutcome {
  reported: boolean;
  url?: string;
  reason?: string;
}

/** Sends a workflow's state to the orchestrator, if there is one. It catches up by itself, so a failure is only told. */
export async function reportUp(home: string, env: Environment, report: WorkflowReport): Promise<ReportOutcome> {
  const files = sharedFiles(home);
  const url = env.COSAW_ORCHESTRATOR_URL || readJsonIfWhole<OrchestratorAddress>(files.orchestrator)?.url;
  if (!url) {
    return {
      reported: false,
      reason: "No orchestrator is running here, and COSAW_ORCHESTRATOR_URL is not set.",
    };
  }
  const token = env.COSAW_TOKEN || readText(files.token)?.trim();
  try {
    const response = await fetch(new URL(`/api/workflows/${report.workflow.id}/report`, url), {
      method: "POST",
      headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
      body: JSON.stringify(report),
      signal: AbortSignal.timeout(REPORT_TIMEOUT_MS),
    });
    return {
      reported: response.ok,
      url,
      reason: response.ok ? undefined : `It answered ${response.status}.`,
    };
  } catch (error) {
    return { reported: false, url, reason: messageOf(error) };
  }
}

function occasionOf({ status, reason, iteration }: Workflow): string {
  return status === "needs_input" || hasEnded(status) ? JSON.stringify([status, iteration, reason]) : "";
}

export function isNewsworthy({ store }: Runtime, workflow: Workflow): boolean {
  return occasionOf(workflow) !== (readText(store.localPath("notified")) ?? "") || untoldWarning(store) !== undefined;
}

/** The daily budget is all workflows', so the first to see it near tells of it, once a day. */
function untoldWarning(store: WorkflowStore): { text: string; note: string } | undefined {
  const { warning } = store.read();
  if (!warning) return undefined;
  const note = warning.of === "daily_budget" ? join(store.repo.home, "warned") : store.localPath("warned");
  const age = Date.now() - (statSync(note, { throwIfNoEntry: false })?.mtimeMs ?? 0);
  return readText(note) === warning.text && age < DAY_MS ? undefined : { text: warning.text, note };
}

function newsOf({ id, status, purpose, repo }: Workflow, event: News["event"], words: string | undefined): News {
  const what = event === "status" ? status.replace("_", " ") : "near a budget";
  const message = [`${id} in ${basename(repo)}.`, words].filter(Boolean).join(" ");
  return { event, title: `${purpose}: ${what}`, message, path: `/workflows/${id}`, workflows: [{ id, status }] };
}

/** Runs notify commands about a workflow, and logs how each went. */
async function runNotifyCommands({ store, env }: Runtime, commands: Commands, workflow: Workflow): Promise<void> {
  const about = {
    COSAW_WORKFLOW_ID: workflow.id,
    COSAW_STATUS: workflow.status,
    COSAW_REASON: workflow.reason ?? "",
  };
  const options = {
    cwd: store.repo.root,
    env: { ...env, ...about },
    input: `${JSON.stringify(workflow)}\n`,
    timeoutMs: NOTIFY_TIMEOUT_MS,
  };
  for (const command of commands) {
    const outcome = await run(command, options).then(({ code }) => (code === 0 ? "sent" : `exit ${code}`), messageOf);
    store.log({ type: "notify", status: workflow.status, detail: outcome });
  }
}

/** Runs the notify command and posts to the webhook, once for each time that the workflow needs input or ends. */
export async function notify(runtime: Runtime, workflow: Workflow): Promise<void> {
  const { store } = runtime;
  const occasion = occasionOf(workflow);
  const warning = untoldWarning(store);
  if (warning) {
    writeAtomically(warning.note, warning.text);
    await post(runtime, newsOf(workflow, "budget_warning", warning.text));
  }
  if (occasion && occasion !== readText(store.localPath("notified"))) {
    await runNotifyCommands(runtime, store.read().config.notify, workflow);
    await post(runtime, newsOf(workflow, "status", workflow.reason));
    await sendDigestIfDrained(runtime);
  }
  writeAtomically(store.localPath("notified"), occasion);
}
