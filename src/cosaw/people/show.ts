import { hasEnded } from "../../engine/contract/statuses.ts";
import { shellSurface } from "../../engine/contract/surfaces.ts";
import { accountOf, type Caller, diffCommand, findByPrefix, HANDLERS } from "../../engine/index.ts";
import { runAsWrapper } from "../../host/program.ts";
import { Refusal } from "../../host/refusal.ts";
import { print } from "../../operation/cli.ts";
import { UNATTENDED } from "../../operation/operation.ts";
import { paintFor } from "../cli/style.ts";
import { say } from "../cli/terminal.ts";
import { endedInLastDay, readBoard } from "./board.ts";
import { followLog, wholeLog } from "./logs.ts";
import { paged } from "./pager.ts";
import { reportOf, reportOfDay } from "./report.ts";
import { statusLine, statusText } from "./status.ts";

type Shown = Promise<string | undefined>;

const COLUMNS_OFF_A_TERMINAL = 200;
/** What git exits with after a Ctrl-C in its pager, and when that leaves before the end. */
const LEFT_EARLY = [130, 141];

export async function showStatus(input: { watch?: boolean; short?: boolean; repo?: string }, caller: Caller): Shown {
  if (input.watch && input.short) throw new Refusal("invalid", "Give --watch or --short, not both.");
  if (input.watch) return (await import("./watch/watch.ts")).watch(caller, input.repo);
  const board = await readBoard(caller, input.repo);
  if (input.short) return statusLine(board);
  const columns = process.stdout.columns || COLUMNS_OFF_A_TERMINAL;
  return statusText(board, { paint: paintFor(process.stdout), surface: shellSurface(caller.env), columns });
}

export async function showReport(
  { workflow_id, repo }: { workflow_id?: string; repo?: string },
  caller: Caller,
): Shown {
  const surface = shellSurface(caller.env);
  const tell = async (id: string, folder?: string) =>
    accountOf(caller, (await findByPrefix(caller, id, ["workflow"], folder)).store);
  if (workflow_id) return reportOf(await tell(workflow_id, repo), surface);
  const reports = await HANDLERS.workflow_changes({ repo }, caller, UNATTENDED);
  const ended = reports.map(({ workflow }) => workflow).filter((workflow) => endedInLastDay(workflow));
  const unfinished = reports
    .map(({ workflow }) => workflow)
    .filter(({ status, queued }) => queued || !(hasEnded(status) || status === "open"));
  return reportOfDay(await Array.fromAsync(ended, (workflow) => tell(workflow.id, workflow.repo)), surface, unfinished);
}

export async function showDiff(
  { name, iteration, repo }: { name: string; iteration?: number; repo?: string },
  caller: Caller,
): Shown {
  const found = await findByPrefix(caller, name, iteration ? ["workflow"] : ["workflow", "session"], repo);
  const command = await diffCommand(caller, found, iteration);
  const { workflow, tasks, landings } = await accountOf(caller, found.store);
  if (!command && found.kind === "session") return `${found.name} has changed nothing.`;
  if (!command) {
    const unmerged = tasks
      .filter(({ role, status }) => role === "task" && status !== "merged")
      .map(({ session }) => session);
    const next = unmerged.length > 0 ? ` For work that has not merged, name its session: ${unmerged.join(", ")}.` : "";
    return `No change has merged in ${iteration ? `iteration ${iteration} of ` : ""}${found.name}.${next}`;
  }
  const code = await runAsWrapper(command, caller.env);
  if (code !== 0 && !LEFT_EARLY.includes(code)) throw new Refusal("unavailable", `git diff exited with ${code}.`);
  const earlier = workflow.status === "merged" ? landings.slice(0, -1) : landings;
  if (found.kind === "workflow" && !iteration && earlier.length > 0) {
    say(
      `That leaves out what landed earlier, up to iteration ${earlier.at(-1)?.iteration}. To see that, add --iteration.`,
    );
  }
  return undefined;
}

export async function showLogs(
  { session, follow, repo }: { session: string; follow?: boolean; repo?: string },
  caller: Caller,
): Shown {
  const { name, store } = await findByPrefix(caller, session, ["session"], repo).catch(async (error) => {
    const workflow = await findByPrefix(caller, session, ["workflow"], repo).catch(() => Promise.reject(error));
    const sessions = (await accountOf(caller, workflow.store)).tasks.map((task) => task.session);
    throw new Refusal(
      "invalid",
      `${workflow.name} is a workflow. Name one of its sessions: ${sessions.join(", ") || "it has none"}.`,
    );
  });
  const address = { session: name, repo: store.repo.root };
  const paint = paintFor(process.stdout);
  if (!follow) return paged(await wholeLog(caller, address, paint), caller.env);
  for await (const text of followLog(caller, address, paint)) if (!(await print(text))) break;
  return undefined;
}
