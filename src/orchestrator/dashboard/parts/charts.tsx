/** @jsxImportSource ../jsx */
import type { ContextPoint, ContextStatus } from "../../../engine/contract/shapes.ts";
import type { MetricPoint } from "../../shapes.ts";
import type { Child, Markup } from "../jsx/jsx-runtime.ts";
import { bytes, compact, count } from "../text/format.ts";
import { Card, Empty } from "./blocks.tsx";

/** What public/chart.js draws. */
interface Plot {
  unit: "percent" | "bytes" | "rate" | "tokens";
  height: number;
  /** In seconds since 1970. */
  times: number[];
  series: { label: string; values: (number | undefined)[] }[];
  limits?: { label: string; value: number }[];
  marks?: { label: string; time: number }[];
}

const SMALL_HEIGHT = 84;

function secondsOf({ at }: { at: string }): number {
  return Date.parse(at) / 1000;
}

function Chart({ title, latest, plot }: { title: string; latest: string; plot: Plot }): Markup {
  return (
    <figure class="chart">
      <figcaption>
        <span>{title}</span>
        <strong>{latest}</strong>
      </figcaption>
      <time-chart
        role="img"
        aria-label={`${title} over time`}
        data-plot={JSON.stringify(plot)}
        hx-morph-skip-children
      />
    </figure>
  );
}

/** The most that each figure reached. */
function peakOf(points: readonly MetricPoint[]): MetricPoint | undefined {
  const [last] = points.slice(-1);
  const figures = Object.entries(last ?? {}).filter(([, value]) => typeof value === "number");
  const peaks = figures.map(([name]) => [
    name,
    Math.max(...points.map((point) => Number(point[name as keyof MetricPoint] ?? 0))),
  ]);
  return last && { ...last, ...Object.fromEntries(peaks) };
}

export function Resources({ points, alive }: { points: readonly MetricPoint[]; alive: boolean }): Markup {
  const last = alive ? points.at(-1) : peakOf(points);
  const figure = (text: string): string => (alive ? text : `peak ${text}`);
  const plot = (unit: Plot["unit"], fields: Record<string, Exclude<keyof MetricPoint, "at">>): Plot => ({
    unit,
    height: SMALL_HEIGHT,
    times: points.map(secondsOf),
    series: Object.entries(fields).map(([label, field]) => ({
      label,
      values: points.map((point) => point[field]),
    })),
  });
  const charts = last && [
    <Chart
      title="CPU"
      latest={figure(`${Math.round(last.cpu_percent)}%`)}
      plot={plot("percent", { CPU: "cpu_percent" })}
    />,
    <Chart title="Memory" latest={figure(bytes(last.memory_bytes))} plot={plot("bytes", { Memory: "memory_bytes" })} />,
    last.read_bytes_per_second !== undefined && (
      <Chart
        title="I/O"
        latest={figure(
          `— read ${bytes(last.read_bytes_per_second)}/s  ┄ write ${bytes(last.write_bytes_per_second ?? 0)}/s`,
        )}
        plot={plot("rate", { Read: "read_bytes_per_second", Write: "write_bytes_per_second" })}
      />
    ),
  ];
  const running = last && `${last.processes} ${last.processes === 1 ? "process" : "processes"}`;
  return (
    <Card title="Resources" aside={alive ? running : "Nothing runs now"}>
      {charts ?? <Empty>No process has been measured.</Empty>}
    </Card>
  );
}

/** Thresholds that coincide, as compacting and migrating do by default, share a line. */
function limitsOf({ soft, compact: compactAt, migrate }: ContextStatus["thresholds"]): Plot["limits"] {
  const named = [
    ...soft.map((value) => ({ label: "warn", value })),
    { label: "compact", value: compactAt },
    { label: "migrate", value: migrate },
  ];
  return [...Map.groupBy(named, ({ value }) => value)].map(([value, group]) => ({
    value,
    label: `${group.map(({ label }) => label).join(", then ")} ${compact(value)}`,
  }));
}

export function Context({ status, history }: { status: ContextStatus; history: readonly ContextPoint[] }): Child {
  const { tokens, window, level, thresholds, compactions, migrations } = status;
  const plot: Plot = {
    unit: "tokens",
    height: 170,
    times: history.map(secondsOf),
    series: [{ label: "Tokens", values: history.map((point) => point.tokens) }],
    limits: limitsOf(thresholds),
    marks: history.flatMap((point) => (point.mark ? { label: point.mark, time: secondsOf(point) } : [])),
  };
  return (
    <Card title="Context" aside={level !== "ok" && <span class="tag waiting">past the {level} threshold</span>}>
      {history.length === 0 ? (
        <Empty>The agent has not reported its context.</Empty>
      ) : (
        <>
          <Chart title="Tokens" latest={`${compact(tokens)} of ${compact(window)}`} plot={plot} />
          <p class="footnote">
            Compacts at {compact(thresholds.compact)} · {count(compactions, "compaction")} ·{" "}
            {count(migrations, "migration")}
          </p>
        </>
      )}
    </Card>
  );
}
