/** @jsxImportSource ../jsx */
import { messageOf } from "../../../host/refusal.ts";
import type { Child, Markup } from "../jsx/jsx-runtime.ts";

/** A part of a page that keeps itself up to date. */
export interface Region {
  render(): Child | Promise<Child>;
  /** For what changes without an event, such as a screen: how soon to look again, if soon. */
  pollMs?(): number | undefined;
}

export interface Page<Id extends string = string> {
  title: string;
  section: "overview" | "workflows" | "briefs";
  /** Only this workflow's events redraw the page. Without it, all do. */
  workflowId?: string;
  regions: Record<Id, Region>;
  /** What it adds to the regions is drawn once, and no update touches it. */
  body(regions: Record<Id, Markup>): Markup;
}

/** Ties the names that `body` may use to those in `regions`. */
export function page<Id extends string>(definition: Page<Id>): Page {
  return definition;
}

/** A region that cannot be read says so, and the rest of the page stands. */
export async function draw(region: Region): Promise<Child> {
  try {
    return await region.render();
  } catch (error) {
    return <p class="empty">This cannot be shown. {messageOf(error)}</p>;
  }
}

export async function drawAll(regions: Record<string, Region>): Promise<Record<string, Markup>> {
  const drawn = Object.entries(regions).map(async ([id, region]) => [
    id,
    <div id={id} class="region">
      {await draw(region)}
    </div>,
  ]);
  return Object.fromEntries(await Promise.all(drawn));
}

/** Morphing changes only what differs, which keeps focus, scroll positions and typed text. */
export async function drawUpdate(id: string, region: Region): Promise<Markup> {
  return (
    <hx-partial hx-target={`#${id}`} hx-swap="innerMorph swapEmpty:true">
      {await draw(region)}
    </hx-partial>
  );
}
