/** @jsxImportSource ../jsx */
import type { Phase } from "../../../engine/contract/shapes.ts";
import type { Markup } from "../jsx/jsx-runtime.ts";
import { headline } from "../text/format.ts";
import { taskPath } from "../text/paths.ts";
import { Scroller } from "./blocks.tsx";
import { labelOf, StateIcon, toneOf } from "./status.tsx";

const NODE = { width: 188, height: 56, longestName: 21 };
const GAP = { x: 56, y: 16 };
/** Room for a focus ring, and for an edge under the last row. */
const MARGIN = 10;
/** A wider graph scrolls, since its words would be too small to read. */
const WIDEST_SHRUNK = 2000;
const ARROW_LENGTH = 8;
const ARROW = "h6m-5-4l5 4l-5 4";

interface Point {
  x: number;
  y: number;
}

export interface Placed {
  phase: Phase;
  column: number;
  row: number;
}

/** A phase stands one column right of its latest dependency, level with its topmost one if there is room. */
export function placePhases(phases: readonly Phase[]): Placed[] {
  const byId = new Map(phases.map((phase) => [phase.phase, phase]));
  const placed = new Map<string, Placed>();
  const taken = new Set<string>();
  const place = (phase: Phase): Placed => {
    const known = placed.get(phase.phase);
    if (known) return known;
    const parents = phase.after.flatMap((id) => byId.get(id) ?? []).map(place);
    const column = Math.max(-1, ...parents.map((parent) => parent.column)) + 1;
    let row = parents.length > 0 ? Math.min(...parents.map((parent) => parent.row)) : 0;
    while (taken.has(`${column} ${row}`)) row++;
    taken.add(`${column} ${row}`);
    const spot = { phase, column, row };
    placed.set(phase.phase, spot);
    return spot;
  };
  return phases.map(place);
}

function cornerOf({ column, row }: Placed): Point {
  return { x: MARGIN + column * (NODE.width + GAP.x), y: MARGIN + row * (NODE.height + GAP.y) };
}

function curve(from: Point, to: Point): string {
  const bend = (from.x + to.x) / 2;
  return `L${from.x} ${from.y}C${bend} ${from.y} ${bend} ${to.y} ${to.x} ${to.y}`;
}

function Edge({ from, to }: { from: Placed; to: Placed }): Markup {
  const [parent, child] = [cornerOf(from), cornerOf(to)];
  const start = { x: parent.x + NODE.width, y: parent.y + NODE.height / 2 };
  const end = { x: child.x - ARROW_LENGTH, y: child.y + NODE.height / 2 };
  // An edge that skips a column runs between two rows, so that it never passes behind a phase.
  const gutter = parent.y + NODE.height + GAP.y / 2;
  const line =
    to.column === from.column + 1
      ? curve(start, end)
      : curve(start, { x: start.x + GAP.x, y: gutter }) + curve({ x: child.x - GAP.x, y: gutter }, end);
  const look = from.phase.status === "merged" ? "edge" : "edge unmet";
  return <path class={look} d={`M${start.x} ${start.y}${line}${ARROW}`} />;
}

function Node({ spot }: { spot: Placed }): Markup {
  const { phase, slug, status, session, after } = spot.phase;
  const { x, y } = cornerOf(spot);
  const order = after.length > 0 ? `, after ${after.join(", ")}` : "";
  const box = (
    <g class={`node ${toneOf(status)}`} transform={`translate(${x} ${y})`}>
      <title>{`Phase ${phase}, ${slug}: ${labelOf(status)}${order}`}</title>
      <rect width={NODE.width} height={NODE.height} rx="9" />
      <text class="name" x="13" y="23">
        {headline(`${phase} · ${slug}`, NODE.longestName)}
      </text>
      <StateIcon state={status} x={13} y={31} />
      <text x="32" y="42">
        {labelOf(status)}
      </text>
    </g>
  );
  if (!session) return box;
  return (
    <a id={`node.${phase}`} href={taskPath(session)}>
      {box}
    </a>
  );
}

export function PhaseGraph({ phases }: { phases: readonly Phase[] }): Markup {
  const spots = placePhases(phases);
  const corners = spots.map(cornerOf);
  const width = Math.max(...corners.map(({ x }) => x)) + NODE.width + MARGIN;
  const height = Math.max(...corners.map(({ y }) => y)) + NODE.height + MARGIN;
  const parentsOf = ({ phase }: Placed): Placed[] => spots.filter((spot) => phase.after.includes(spot.phase.phase));
  return (
    <Scroller label="Phase graph" look="graph">
      {/* biome-ignore lint/a11y/noSvgWithoutTitle: the scroller names it, and each node has a title. */}
      <svg
        width={width}
        height={height}
        viewBox={`0 0 ${width} ${height}`}
        class={width <= WIDEST_SHRUNK ? "fits" : undefined}
      >
        {spots.map((to) => parentsOf(to).map((from) => <Edge from={from} to={to} />))}
        {spots.map((spot) => (
          <Node spot={spot} />
        ))}
      </svg>
    </Scroller>
  );
}
