import Type, { type Static, type TObject } from "typebox";
import { SessionName, WorkflowId } from "../../engine/contract/fields.ts";
import { TASK_STATUSES, WORKFLOW_STATUSES } from "../../engine/contract/statuses.ts";
import type { Environment } from "../../host/program.ts";
import { Refusal } from "../../host/refusal.ts";
import { closed } from "../../operation/closed.ts";
import { validate } from "../../operation/validate.ts";
import { jsonService, type LocalService } from "./service.ts";

export const COSAW = "cosaw";

const WorkflowFilter = closed({ status: Type.Optional(Type.Enum(WORKFLOW_STATUSES)) });
const TaskFilter = closed({
  workflow_id: Type.Optional(WorkflowId),
  status: Type.Optional(Type.Enum(TASK_STATUSES)),
});

function read<Schema extends TObject>(schema: Schema, body: string): Static<Schema> {
  return validate(schema, JSON.parse(body || "{}"));
}

function matching<Item extends object>(items: Item[], filter: Partial<Item>): Item[] {
  const wanted = Object.entries(filter);
  return items.filter((item) => wanted.every(([key, value]) => item[key as keyof Item] === value));
}

function notFound(what: string, listVerb: string): never {
  throw new Refusal("not_found", `There is no ${what} in any repo that COSAW knows. List them with ${listVerb}.`);
}

/** Workflows and tasks across the user's repos. No verb changes anything. */
export function cosawService(env: Environment): LocalService {
  const overview = () => import("../../engine/commands/overview.ts");
  const workflows = async () => (await overview()).listAllWorkflows(env);
  const tasks = async () => (await overview()).listAllTasks(env);

  return jsonService(COSAW, {
    "cosaw.workflow.list": async (body) => matching(await workflows(), read(WorkflowFilter, body)),
    "cosaw.workflow.get": async (body) => {
      const { workflow_id: id } = read(closed({ workflow_id: WorkflowId }), body);
      return matching(await workflows(), { id })[0] ?? notFound(`workflow ${id}`, "cosaw.workflow.list");
    },
    "cosaw.task.list": async (body) => matching(await tasks(), read(TaskFilter, body)),
    "cosaw.task.get": async (body) => {
      const { session } = read(closed({ session: SessionName }), body);
      return matching(await tasks(), { session })[0] ?? notFound(`session ${session}`, "cosaw.task.list");
    },
  });
}
