/** @jsxImportSource ../jsx */
import type { Task, WorkflowEvent } from "../../../engine/contract/shapes.ts";
import { type TaskStatus, taskHasEnded } from "../../../engine/contract/statuses.ts";
import type { Child, Markup } from "../jsx/jsx-runtime.ts";
import { dollars, duration } from "../text/format.ts";
import { taskPath } from "../text/paths.ts";
import { labelOf, toneOf } from "./status.tsx";

/** A bar's height tells its state too. */
const HEIGHTS: Partial<Record<TaskStatus, number>> = {
  running: 14,
  needs_input: 20,
  merging: 8,
};
const RESTING_HEIGHT = 3;
const LANE_HEIGHT = 20;
const LEGEND: TaskStatus[] = ["running", "needs_input", "merging", "idle"];

export interface Stretch {
  status: TaskStatus;
  from: number;
  to: number;
}

/** How a session's time was spent. What it is still doing lasts until `now`. */
export function stretchesOf(
  events: readonly WorkflowEvent[],
  session: string,
  now: number,
  role: Task["role"] = "task",
): Stretch[] {
  const changes = events.filter((event) => event.type === "task_status" && event.session === session);
  return changes.flatMap(({ at, status = "" }, index) => {
    const next = changes[index + 1];
    const to = next ? Date.parse(next.at) : now;
    // Only a task that is complete still waits for something.
    const isOver = taskHasEnded(status) || (status === "complete" && role !== "task");
    return isOver ? [] : { status: status as TaskStatus, from: Date.parse(at), to };
  });
}

function describe({ status, from, to }: Stretch): string {
  return `${labelOf(status)} for ${duration(to - from)}`;
}

function Bar({ stretch, start, span }: { stretch: Stretch; start: number; span: number }): Markup {
  const percent = (ms: number): string => `${((100 * Math.max(0, ms)) / span).toFixed(2)}%`;
  const height = HEIGHTS[stretch.status] ?? RESTING_HEIGHT;
  return (
    <rect
      class={stretch.status in HEIGHTS ? toneOf(stretch.status) : "quiet"}
      x={percent(stretch.from - start)}
      width={percent(stretch.to - stretch.from)}
      y={(LANE_HEIGHT - height) / 2}
      height={height}
      rx="2"
    >
      <title>{describe(stretch)}</title>
    </rect>
  );
}

export function TimelineLegend(): Markup {
  return (
    <ul class="legend">
      {LEGEND.map((status) => (
        <li>
          <svg width="12" height={LANE_HEIGHT} aria-hidden="true">
            <Bar stretch={{ status, from: 0, to: 1 }} start={0} span={1} />
          </svg>
          {status === "idle" ? "starting or waiting" : labelOf(status)}
        </li>
      ))}
    </ul>
  );
}

interface Props {
  tasks: readonly Task[];
  events: readonly WorkflowEvent[];
  now: number;
}

/** Each iteration's events, and when it ended. The wait for feedback belongs to neither side of it. */
function iterationsIn(events: readonly WorkflowEvent[], now: number): { events: WorkflowEvent[]; end: number }[] {
  const starts = [0, ...events.flatMap(({ type }, index) => (type === "feedback" ? index : []))];
  return starts.map((start, index) => {
    const own = events.slice(start, starts[index + 1]);
    const ending = own.findLast(({ type }) => type === "workflow_status");
    return { events: own, end: index < starts.length - 1 && ending ? Date.parse(ending.at) : now };
  });
}

export function Timelines({ tasks, events, now }: Props): Child {
  const iterations = iterationsIn(events, now);
  return iterations.map(({ events, end }, index) => {
    const number = Number(events[0]?.type === "feedback" ? events[0].status : index + 1);
    const own = tasks.filter(({ session }) => events.some((event) => event.session === session));
    const goesOn = (session: string): boolean =>
      iterations.slice(index + 1).some((later) => later.events.some((event) => event.session === session));
    return [
      iterations.length > 1 && <h3>Iteration {number}</h3>,
      <Timeline tasks={own} events={events} now={end} number={number} goesOn={goesOn} />,
    ];
  });
}

function Timeline({
  tasks,
  events,
  now,
  number,
  goesOn,
}: Props & { number: number; goesOn(session: string): boolean }): Markup {
  const lanes = tasks.map((task) => ({ task, stretches: stretchesOf(events, task.session, now, task.role) }));
  const all = lanes.flatMap(({ stretches }) => stretches);
  const start = Math.min(now, ...all.map(({ from }) => from));
  const span = Math.max(1000, ...all.map(({ to }) => to - start));
  return (
    <div class="timeline">
      {lanes.map(({ task: { session, role, cost_usd }, stretches }) => (
        <div id={`lane.${number}.${session}`} class="lane">
          <a href={taskPath(session)}>{role === "main" ? "main session" : session}</a>
          <svg height={LANE_HEIGHT} role="img" aria-label={stretches.map(describe).join(", ") || "Not begun"}>
            {stretches.map((stretch) => (
              <Bar stretch={stretch} start={start} span={span} />
            ))}
          </svg>
          <small>{goesOn(session) ? "below" : dollars(cost_usd)}</small>
        </div>
      ))}
      <div class="axis" aria-hidden="true">
        {[0, span / 2, span].map((ms) => (
          <small>{duration(ms)}</small>
        ))}
      </div>
    </div>
  );
}
