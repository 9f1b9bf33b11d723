import { cosawHome } from "../../host/folders.ts";
import { Refusal } from "../../host/refusal.ts";
import { MAIN } from "../store/bus.ts";
import { readSessionEntry, sessionFolder } from "../store/sessions.ts";
import type { Caller } from "./handler.ts";

interface Addresses {
  repo?: string;
  workflow_id?: string;
  session?: string;
  trust?: boolean;
}

/** A sandboxed main session's request, if it names nothing outside its workflow. Its repo is always that workflow's. */
export function keptToOwnWorkflow({ env }: Caller, request: Addresses): Addresses {
  const entryOf = (session = "") => readSessionEntry(sessionFolder(cosawHome(env), session));
  const own = entryOf(env.COSAW_SESSION);
  const { workflow_id = own?.workflow_id, session = MAIN } = request;
  const other = session === MAIN ? own : entryOf(session);
  if (own && workflow_id === own.workflow_id && other?.workflow_id === workflow_id && other?.git_dir === own.git_dir) {
    return { ...request, repo: own.root, trust: undefined };
  }
  throw new Refusal(
    "invalid",
    `You are in a sandbox, and reach only workflow ${own?.workflow_id} and its sessions. Nothing was done.`,
  );
}
