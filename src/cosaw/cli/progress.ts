import { reworded } from "../../engine/contract/remedies.ts";
import type { Task, WorkflowReport } from "../../engine/contract/shapes.ts";
import type { PhaseStatus, WorkflowStatus } from "../../engine/contract/statuses.ts";
import { shellSurface } from "../../engine/contract/surfaces.ts";

type Status = PhaseStatus | WorkflowStatus;

/** A sign as well as a colour, so that neither is needed alone. */
const LOOKS: Record<Status, [sign: string, colour: number]> = {
  open: ["·", 2],
  pending: ["·", 2],
  skipped: ["–", 2],
  planning: ["◐", 36],
  starting: ["◐", 36],
  running: ["●", 36],
  idle: ["○", 2],
  needs_input: ["!", 33],
  complete: ["◆", 34],
  merging: ["◆", 34],
  ready: ["✓", 32],
  merged: ["✓", 32],
  failed: ["✗", 31],
  cancelled: ["✗", 2],
};

const STATUS_WIDTH = 14;

/** Reasons quote agents and gates, whose control bytes must not reach the terminal. */
export function printable(text: string): string {
  return Bun.stripANSI(text).replace(/\p{Cc}+/gu, " ");
}

function paint(code: number, text: string): string {
  return process.env.NO_COLOR ? text : `\x1b[${code}m${text}\x1b[0m`;
}

function badge(status: Status): string {
  const [sign, colour] = LOOKS[status];
  return paint(colour, `${sign} ${status.replace("_", " ")}`.padEnd(STATUS_WIDTH));
}

function duration(from: string, to: string | undefined): string {
  const seconds = Math.max(0, Math.round(((to ? Date.parse(to) : Date.now()) - Date.parse(from)) / 1000));
  return seconds < 3600
    ? `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`
    : `${(seconds / 3600).toFixed(1)} h`;
}

function figures(task: Task | undefined): string {
  return task
    ? `${duration(task.started_at, task.ended_at).padStart(6)} ${`$${task.cost_usd.toFixed(2)}`.padStart(7)}`
    : " ".repeat(14);
}

function renderProgress({ workflow, tasks }: WorkflowReport, columns: number): string[] {
  const main = tasks.find(({ role }) => role === "main");
  const rows = [
    ...(main ? [{ name: "main session", status: main.status, task: main, note: main.reason }] : []),
    ...workflow.phases.map(({ phase, slug, status, session, after, reason }) => {
      const waiting = status === "pending" && after.length > 0 ? `after ${after.join(", ")}` : undefined;
      return {
        name: `${phase} ${slug}`,
        status,
        task: tasks.find((task) => task.session === session),
        note: reason ?? waiting,
      };
    }),
    ...tasks
      .filter(({ role }) => role === "reviewer")
      .map((task) => {
        const verdict = workflow.evidence?.reviews.find(({ session }) => session === task.session)?.verdict;
        return { name: `review ${task.slug}`, status: task.status, task, note: verdict ?? task.reason };
      }),
  ];
  const nameWidth = Math.max(0, ...rows.map(({ name }) => name.length));
  const lines = rows.map(({ name, status, task, note }) => {
    return `  ${name.padEnd(nameWidth)}  ${badge(status)}${figures(task)}  ${paint(2, printable(note ?? ""))}`;
  });
  const heading = `${paint(1, workflow.id)} → ${workflow.target}  ${badge(workflow.status)}$${workflow.cost_usd.toFixed(2)}${workflow.gated ? "" : "  ungated"}`;
  const advice = workflow.reason
    ? ["", ...Bun.wrapAnsi(printable(workflow.reason), columns - 1, { hard: true }).split("\n")]
    : [];
  return [...[heading, ...lines].map((line) => Bun.sliceAnsi(line, 0, columns - 1)), ...advice];
}

/** On a terminal, a function that redraws the table in place. */
export function progressTable(): ((report: WorkflowReport) => void) | undefined {
  if (!process.stderr.isTTY) return undefined;
  let drawn = 0;
  return (report) => {
    const { columns, rows } = process.stderr;
    // Lines that scrolled off the top could not be drawn over.
    const lines = renderProgress(reworded(report, shellSurface(process.env)), columns || 100).slice(
      -Math.max(1, (rows || 40) - 1),
    );
    const back = drawn > 0 ? `\x1b[${drawn}F` : "";
    process.stderr.write(`${back}${lines.map((line) => `${line}\x1b[K\n`).join("")}\x1b[J`);
    drawn = lines.length;
  };
}
