import { signsCommits } from "../../../host/git/commits.ts";
import type { PhaseRecord } from "../../model/workflow.ts";
import type { Runtime } from "../../session/runtime.ts";
import { commitForHistory } from "./commit.ts";
import { trailersFor } from "./message.ts";

const FIELDS = ["%H", "%T", "%P", "%an", "%ae", "%ad", "%B"];

/** The work with trailers on the commits that its agent made itself. Trees and authors stay, and so does its branch. */
export async function traceable(
  runtime: Runtime,
  phase: PhaseRecord,
  work: string,
  known: readonly string[],
  signal?: AbortSignal,
): Promise<string> {
  const { git, store } = runtime;
  const trailers = trailersFor(store.id, phase);
  const log = [
    "log",
    "-z",
    "--reverse",
    "--topo-order",
    "--no-show-signature",
    "--date=raw",
    `--format=${FIELDS.join("%x1f")}`,
  ];
  // A sandbox holds no signing key.
  const isUnsigned = store.read().config.sandbox !== undefined && (await signsCommits(git));
  const remade = new Map<string, string>();
  for (const entry of await git.fields([...log, work, "--not", ...known])) {
    const [commit = "", tree = "", before = "", name, email, date, ...rest] = entry.split("\x1f");
    const message = rest.join("\x1f");
    const parents = before.split(" ").flatMap((parent) => (parent ? (remade.get(parent) ?? parent) : []));
    const isTraceable = trailers.every((trailer) => message.split("\n").includes(trailer));
    if (isTraceable && !isUnsigned && parents.join(" ") === before) continue;
    const author = { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: date };
    remade.set(commit, await commitForHistory(runtime, { tree, parents, message, phase, author }, signal));
  }
  return remade.get(work) ?? work;
}
