import { reworded } from "../../engine/contract/remedies.ts";
import type { Task, WorkflowReport } from "../../engine/contract/shapes.ts";
import { shellSurface } from "../../engine/contract/surfaces.ts";
import { badge, costText, duration, paintFor, printable } from "./style.ts";

const paint = paintFor(process.stderr);

function figures(task: Task | undefined): string {
  return task
    ? `${duration(task.started_at, task.ended_at).padStart(6)} ${costText(task).padStart(7)}`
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
    return `  ${name.padEnd(nameWidth)}  ${badge(paint, status)}${figures(task)}  ${paint("dim", printable(note ?? ""))}`;
  });
  const heading = `${paint("bold", workflow.id)} → ${workflow.target}  ${badge(paint, workflow.status)}${costText(workflow)}${workflow.gated ? "" : "  ungated"}${workflow.sandboxed ? "  sandboxed" : ""}`;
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
