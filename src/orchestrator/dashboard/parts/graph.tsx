/** @jsxImportSource ../jsx */
import type { Phase } from "../../../engine/contract/shapes.ts";
import type { Markup } from "../jsx/jsx-runtime.ts";
import { headline } from "../text/format.ts";
import { taskPath } from "../text/paths.ts";
import { Scroller } from "./blocks.tsx";
import { labelOf, StateIcon, toneOf } from "./status.tsx";

const NODE = { width: 188, height: 56, longestName: 21 };
const GAP = { x: 56, y: 16 };
/** Room for a focus ring. */
const MARGIN = 4;

export interface Placed {
  phase: Phase;
  column: number;
  row: number;
}

/** A phase stands one column right of its latest dependency, in a row that no edge has to cross it in. */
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
    // A long edge runs along its parent's row.
    for (const parent of parents)
      for (let between = parent.column + 1; between < column; between++)
        taken.add(`${between} ${parent.row}`);
    const spot = { phase, column, row };
    placed.set(phase.phase, spot);
    return spot;
  };
  return phases.map(place);
}

function cornerOf({ column, row }: Placed): { x: number; y: number } {
  return { x: MARGIN + column * (NODE.width + GAP.x), y: MARGIN + row * (NODE.height + GAP.y) };
}

function Edge({ from, to }: { from: Placed; to: Placed }): Markup {
  const [start, end] = [cornerOf(from), cornerOf(to)];
  const [startY, endY] = [start.y + NODE.height / 2, end.y + NODE.height / 2];
  const bend = end.x - GAP.x / 2;
  const line = `M${start.x + NODE.width} ${startY}H${end.x - GAP.x}C${bend} ${startY} ${bend} ${endY} ${end.x - 8} ${endY}`;
  return (
    <path class={from.phase.status === "merged" ? "edge" : "edge unmet"} d={`${line}h6m-5-4l5 4l-5 4`} />
  );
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
  const parentsOf = ({ phase }: Placed): Placed[] =>
    spots.filter((spot) => phase.after.includes(spot.phase.phase));
  return (
    <Scroller label="Phase graph" look="graph">
      {/* biome-ignore lint/a11y/noSvgWithoutTitle: the scroller names it, and each node has a title. */}
      <svg width={width} height={height}>
        {spots.map((to) => parentsOf(to).map((from) => <Edge from={from} to={to} />))}
        {spots.map((spot) => (
          <Node spot={spot} />
        ))}
      </svg>
    </Scroller>
  );
}
