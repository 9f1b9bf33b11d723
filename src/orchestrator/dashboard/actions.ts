import type { Static, TObject } from "typebox";
import { COMMANDS } from "../../engine/contract/commands/index.ts";
import { parsePlan } from "../../engine/contract/plan.ts";
import { validate } from "../../operation/validate.ts";
import type { Orchestrator } from "../orchestrator.ts";
import { BriefRequest, TaskRequest, WorkflowRequest } from "../service/requests.ts";
import type { Address, Form } from "./form.ts";
import { launchOptionsFrom } from "./parts/launch-options.tsx";
import { briefPath, taskPath, workflowPath } from "./text/paths.ts";

/** Either a few words for the person, who stays where they are, or the page to go to. */
export type Outcome = { said: string } | { goTo: string };
export type Action = (orchestrator: Orchestrator, address: Address, form: Form) => Promise<Outcome>;

/** The page shows the verdict when it comes, so no action waits for a gate. */
const AT_ONCE = 0;

/** Checks a form's fields against the schema that the API uses for the same request. */
function checked<Schema extends TObject>(schema: Schema, fields: object): Static<Schema> {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined);
  return validate(schema, Object.fromEntries(given));
}

function goalOf(form: Form): Partial<WorkflowRequest> {
  const source = form.line("source");
  if (source === "plan") return parsePlan(form.text("plan"));
  return source === "brief" ? { brief_id: form.line("brief_id") ?? "" } : { prompt: form.text("prompt") };
}

const startWorkflow: Action = async ({ launcher }, _address, form) => {
  const place = form.line("workspace");
  const request = checked(WorkflowRequest, {
    ...goalOf(form),
    // A fleet clones from a URL, in either of git's forms.
    [place && /^[^/]+:/.test(place) ? "repo_url" : "workspace"]: place,
    ...launchOptionsFrom(form),
  });
  // The same form with the same content is a second click, or a retry after a lost answer.
  const nonce = form.line("nonce");
  const key = nonce && Bun.SHA256.hash(nonce + JSON.stringify(request), "hex");
  return { goTo: workflowPath((await launcher.workflow({ ...request, idempotency_key: key })).id) };
};

function briefOf(form: Form): BriefRequest {
  const [title, phase, slug] = ["title", "phase", "slug"].map((name) => form.line(name));
  return checked(BriefRequest, { title, phase, slug, brief: form.text("brief") });
}

/** What each form does, by the path that it posts to. */
export const ACTIONS: Record<string, Action> = {
  "/workflows": startWorkflow,

  async "/workflows/:id/cancel"({ workflows }, { id = "" }) {
    await workflows.cancel(id);
    return { said: "Cancelled. The work is kept on its branches." };
  },

  async "/workflows/:id/retry"({ workflows }, { id = "" }) {
    await workflows.retry(id);
    return { said: "Running what has not merged." };
  },

  async "/workflows/:id/land"({ workflows }, { id = "" }) {
    const { target } = await workflows.land(id, AT_ONCE);
    return { said: `Landing on ${target}.` };
  },

  async "/workflows/:id/feedback"({ workflows }, { id = "" }, form) {
    const { text } = checked(COMMANDS.workflow_feedback.input, { text: form.text("text") });
    const { iteration } = await workflows.feedback(id, text);
    return { said: `Iteration ${iteration} has started.` };
  },

  async "/tasks/:session/messages"({ tasks }, { session = "" }, form) {
    const fields = { session, text: form.text("text"), need_id: form.line("need_id") };
    const { text, need_id } = checked(COMMANDS.task_send.input, fields);
    const { message } = await tasks.act("task_send", session, { text, need_id });
    const wait = message?.status === "received" ? "" : " It is queued until the agent's next step.";
    return { said: `Sent to ${session}.${wait}` };
  },

  async "/tasks/:session/keys"({ tasks }, { session = "" }, form) {
    const { keys } = checked(COMMANDS.task_keys.input, { session, keys: [form.line("key")] });
    await tasks.act("task_keys", session, { keys });
    return { said: `Pressed ${keys[0]}.` };
  },

  async "/tasks/:session/merge"({ tasks }, { session = "" }) {
    await tasks.act("task_merge", session, { timeout: AT_ONCE });
    return { said: `${session} is in the merge queue.` };
  },

  async "/tasks/:session/retry"({ tasks }, { session = "" }) {
    await tasks.act("task_retry", session, {});
    return { said: `Retrying ${session}.` };
  },

  async "/tasks/:session/close"({ tasks }, { session = "" }) {
    // The person has confirmed it, whatever the agent is doing.
    await tasks.act("task_close", session, { force: true });
    return { said: `Closed ${session}. Its work is kept on its branch.` };
  },

  async "/briefs"({ briefs }, _address, form) {
    return { goTo: briefPath(briefs.create(briefOf(form)).id) };
  },

  async "/briefs/:id"({ briefs }, { id = "" }, form) {
    briefs.replace(id, briefOf(form));
    return { said: "Saved." };
  },

  async "/briefs/:id/delete"({ briefs }, { id = "" }) {
    briefs.delete(id);
    return { goTo: "/briefs" };
  },

  async "/briefs/:id/launch"(orchestrator, address, form) {
    if (form.line("as") !== "task") return startWorkflow(orchestrator, address, form);
    const { id, phase = "1", slug = id } = orchestrator.briefs.get(address.id ?? "");
    const request = checked(TaskRequest, { workspace: form.line("workspace"), brief_id: id, phase, slug });
    return { goTo: taskPath((await orchestrator.launcher.task(request)).session) };
  },
};
