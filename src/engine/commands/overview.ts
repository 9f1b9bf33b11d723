import type { Environment } from "../../host/program.ts";
import type { Task, Workflow, WorkflowReport } from "../contract/shapes.ts";
import { knownRepos } from "../store/repo.ts";
import { liveStores } from "../store/workflow-store.ts";
import { readAllCurrent, viewReport } from "../supervisor/views.ts";

/** For programs that only read: it starts nothing, and changes nothing. */
async function listReports(env: Environment): Promise<WorkflowReport[]> {
  return (await readAllCurrent({ env }, knownRepos(env).flatMap(liveStores))).map(viewReport);
}

export async function listAllWorkflows(env: Environment): Promise<Workflow[]> {
  return (await listReports(env)).map(({ workflow }) => workflow);
}

export async function listAllTasks(env: Environment): Promise<Task[]> {
  return (await listReports(env)).flatMap(({ tasks }) => tasks);
}
