/** @jsxImportSource ../jsx */
import type { Task, WorkflowEvent } from "../../../engine/contract/shapes.ts";
import { type TaskStatus, taskHasEnded } from "../../../engine/contract/statuses.ts";
import type { Markup } from "../jsx/jsx-runtime.ts";
import { dollars, duration } from "../text/format.ts";
import { taskPath } from "../text/paths.ts";
import { labelOf, toneOf } from "./status.tsx";

/** A bar's height tells its state too. */
const HEIGHTS: Partial<Record<TaskStatus, number>> = {
  running: 14,
  needs_input: 20,
  merging: 8,
  complete: 8,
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
export function stretchesOf(events: readonly WorkflowEvent[], session: string, now: number): Stretch[] {
  const changes = events.filter((event) => event.type === "task_status" && event.session === session);
  return changes.flatMap(({ at, status = "" }, index) => {
    const next = changes[index + 1];
    const to = next ? Date.parse(next.at) : now;
    return taskHasEnded(status) ? [] : { status: status as TaskStatus, from: Date.parse(at), to };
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
      class={toneOf(stretch.status)}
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
          {status === "idle" ? "starting or idle" : labelOf(status)}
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

export function Timeline({ tasks, events, now }: Props): Markup {
  const lanes = tasks.map((task) => ({ task, stretches: stretchesOf(events, task.session, now) }));
  const all = lanes.flatMap(({ stretches }) => stretches);
  const start = Math.min(now, ...all.map(({ from }) => from));
  const span = Math.max(1000, ...all.map(({ to }) => to - start));
  return (
    <div class="timeline">
      {lanes.map(({ task: { session, role, cost_usd }, stretches }) => (
        <div id={`lane.${session}`} class="lane">
          <a href={taskPath(session)}>{role === "main" ? "main session" : session}</a>
          <svg height={LANE_HEIGHT} role="img" aria-label={stretches.map(describe).join(", ") || "Not begun"}>
            {stretches.map((stretch) => (
              <Bar stretch={stretch} start={start} span={span} />
            ))}
          </svg>
          <small>{dollars(cost_usd)}</small>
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
