import { NO_NEED } from "../../engine/contract/commands/command.ts";
import { COMMANDS } from "../../engine/contract/commands/index.ts";
import type { Diff } from "../../engine/contract/diff.ts";
import { parsePlan } from "../../engine/contract/plan.ts";
import { hasEnded } from "../../engine/contract/statuses.ts";
import { Refusal } from "../../host/refusal.ts";
import type { Orchestrator } from "../orchestrator.ts";
import { BriefRequest, TaskRequest, WorkflowRequest } from "../service/requests.ts";
import { type Address, checked, type Form } from "./form.ts";
import { causeOf } from "./needs.ts";
import { fingerprintOf } from "./parts/changes.tsx";
import { launchOptionsFrom } from "./parts/launch-options.tsx";
import { briefPath, taskPath, workflowPath } from "./text/paths.ts";

/** Either a few words for the person, who stays where they are, or the page to go to. `version` is the form's from now on. */
export type Outcome = { said: string; version?: string } | { goTo: string };
export type Action = (orchestrator: Orchestrator, address: Address, form: Form) => Promise<Outcome>;

/** The page shows the verdict when it comes, so no action waits for a gate. */
const AT_ONCE = 0;

/** The same form with the same content is a second click, or a retry after a lost answer. */
function keyOf(nonce: string | undefined, content: unknown): string | undefined {
  return nonce && Bun.SHA256.hash(nonce + JSON.stringify(content), "hex");
}

async function requireSeen(form: Form, readDiff: () => Promise<Diff>): Promise<void> {
  const seen = form.line("seen");
  if (seen === undefined || seen === fingerprintOf(await readDiff())) return;
  throw new Refusal(
    "conflict",
    "The changes are no longer those that this page showed, so nothing was done. Reload, and look again.",
  );
}

function workspaceOf({ settings }: Orchestrator, form: Form): string {
  const { HOME = "~" } = settings.env;
  return (form.line("workspace") ?? "").replace(/^~(?=\/|$)/, () => HOME);
}

function goalOf(form: Form): Partial<WorkflowRequest> {
  const source = form.line("source");
  if (source === "plan") return parsePlan(form.text("plan"));
  if (source === "file" || source === "issue") return { [source]: form.line(source) ?? "" };
  return source === "brief" ? { brief_id: form.line("brief_id") ?? "" } : { prompt: form.text("prompt") };
}

async function startWorkflow(orchestrator: Orchestrator, form: Form, goal: Partial<WorkflowRequest>): Promise<string> {
  const place = workspaceOf(orchestrator, form);
  // A fleet clones from a URL, in either of git's forms.
  const destination = /^[^/]+:/.test(place) ? { repo_url: place } : { workspace: place };
  const request = checked(WorkflowRequest, { ...goal, ...destination, ...launchOptionsFrom(form) });
  const { id } = await orchestrator.launcher.workflow({
    ...request,
    idempotency_key: keyOf(form.line("nonce"), request),
  });
  return workflowPath(id);
}

async function startTask(orchestrator: Orchestrator, form: Form, brief: Partial<TaskRequest>): Promise<string> {
  const request = checked(TaskRequest, {
    ...brief,
    workspace: workspaceOf(orchestrator, form),
    target: form.line("target"),
  });
  return taskPath((await orchestrator.launcher.task(request)).session);
}

function briefOf(form: Form): BriefRequest {
  const [title, phase, slug] = ["title", "phase", "slug"].map((name) => form.line(name));
  return checked(BriefRequest, { title, phase, slug, brief: form.text("brief") });
}

/** What each form does, by the path that it posts to. */
export const ACTIONS: Record<string, Action> = {
  async "/workflows"(orchestrator, _address, form) {
    return { goTo: await startWorkflow(orchestrator, form, goalOf(form)) };
  },

  async "/workflows/:id/cancel"({ workflows }, { id = "" }) {
    const workflow = await workflows.cancel(id);
    if (workflow.status === "cancelled") return { said: causeOf(workflow) || "It was cancelled." };
    if (!hasEnded(workflow.status)) return { said: "Its agents are being stopped." };
    const ending = workflow.status === "merged" ? `landed on ${workflow.target}` : `ended as ${workflow.status}`;
    throw new Refusal("conflict", `It has already ${ending}, so there was nothing to cancel.`);
  },

  async "/workflows/:id/dismiss"({ workflows }, { id = "" }) {
    await workflows.dismiss(id);
    return { said: "Dismissed. It is still among the workflows." };
  },

  async "/workflows/:id/retry"({ workflows }, { id = "" }, form) {
    const typed = form.line("budget")?.replace(/^\$/, "");
    const { budget } = checked(COMMANDS.workflow_run.input, { budget: typed && Number(typed) });
    const { status, target, queued } = await workflows.retry(id, budget);
    if (queued) return { said: "It begins as soon as it can." };
    return { said: status === "merged" ? `It has already landed on ${target}.` : "Running what has not merged." };
  },

  async "/workflows/:id/pause"({ workflows }, { id = "" }) {
    await workflows.pause(id);
    return { said: "Paused. An agent that is in the middle of a turn finishes that first." };
  },

  async "/workflows/:id/move/:position"({ workflows }, { id = "", position }) {
    const wanted = checked(COMMANDS.workflow_move.input, { position: Number(position) });
    return { said: `It is number ${(await workflows.move(id, wanted.position)).position} in the backlog.` };
  },

  async "/workflows/:id/undo"({ workflows }, { id = "" }) {
    return { goTo: workflowPath((await workflows.undo(id, AT_ONCE)).id) };
  },

  async "/workflows/:id/land"({ workflows }, { id = "" }, form) {
    await requireSeen(form, () => workflows.read("workflow_diff", id, { files_only: true }));
    const { status, target } = await workflows.land(id, AT_ONCE);
    return { said: status === "merged" ? `It has landed on ${target}.` : `Landing on ${target}.` };
  },

  async "/workflows/:id/feedback"({ workflows }, { id = "" }, form) {
    const { text } = checked(COMMANDS.workflow_feedback.input, { text: form.text("text") });
    const { iteration } = await workflows.feedback(id, text, keyOf(form.line("nonce"), text));
    return { said: `Iteration ${iteration} has started.` };
  },

  async "/tasks/:session/messages"({ tasks }, { session = "" }, form) {
    const fields = { session, text: form.text("text"), need_id: form.line("need_id") };
    const { text, need_id } = checked(COMMANDS.task_send.input, fields);
    const idempotency_key = keyOf(form.line("nonce") ?? need_id, text);
    const { message } = await tasks.act("task_send", session, { text, need_id, idempotency_key });
    const wait = message?.status === "received" ? "" : " It is queued until the agent's next step.";
    return { said: `Sent to ${session}.${wait}` };
  },

  async "/tasks/:session/keys"({ tasks, keyGuard }, { session = "" }, form) {
    const need_id = form.line("need_id") ?? NO_NEED;
    const { keys } = checked(COMMANDS.task_keys.input, { session, keys: [form.line("key")], need_id });
    keyGuard.admit(session, need_id);
    await tasks.act("task_keys", session, { keys, need_id });
    return { said: `Pressed ${keys[0]}.` };
  },

  async "/tasks/:session/merge"({ tasks }, { session = "" }, form) {
    await requireSeen(form, () => tasks.read("task_diff", session, { files_only: true }));
    const { status } = await tasks.act("task_merge", session, { timeout: AT_ONCE });
    return { said: status === "merged" ? `${session} has merged.` : `${session} is in the merge queue.` };
  },

  async "/tasks/:session/retry"({ tasks }, { session = "" }) {
    await tasks.act("task_retry", session, {});
    return { said: `Retrying ${session}.` };
  },

  async "/tasks/:session/close"({ tasks }, { session = "" }) {
    // The person has confirmed it, whatever the agent is doing.
    const { status, role, branch } = await tasks.act("task_close", session, { force: true });
    if (status === "merged") return { said: `${session} has already merged.` };
    return { said: `Closed ${session}.${role === "task" ? ` Its work is on ${branch}.` : ""}` };
  },

  async "/briefs"({ briefs }, _address, form) {
    return { goTo: briefPath(briefs.create(briefOf(form)).id) };
  },

  async "/briefs/:id"({ briefs }, { id = "" }, form) {
    return { said: "Saved.", version: briefs.replace(id, briefOf(form), form.line("version")).updated_at };
  },

  async "/briefs/:id/delete"({ briefs }, { id = "" }) {
    briefs.delete(id);
    return { goTo: "/briefs" };
  },

  /** What is in the editor runs, and is then saved. */
  async "/briefs/:id/launch"(orchestrator, { id = "" }, form) {
    const { briefs } = orchestrator;
    const edited = form.has("brief") ? briefOf(form) : briefs.get(id);
    briefs.checkUnchanged(id, edited, form.line("version"));
    const { brief, title, phase = "1", slug = id } = edited;
    const goTo = await (form.line("as") === "task"
      ? startTask(orchestrator, form, { brief, title, phase, slug })
      : startWorkflow(orchestrator, form, { prompt: brief, title }));
    if (briefs.get(id).updated_at === form.line("version")) briefs.replace(id, edited);
    return { goTo };
  },
};
