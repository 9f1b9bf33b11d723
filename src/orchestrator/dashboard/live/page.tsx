/** @jsxImportSource ../jsx */
import { messageOf } from "../../../host/refusal.ts";
import type { Child, Markup, Parent } from "../jsx/jsx-runtime.ts";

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

type Drawing = { content: Child; fault?: undefined } | { content?: undefined; fault: string };

async function draw(region: Region): Promise<Drawing> {
  try {
    return { content: await region.render() };
  } catch (error) {
    return { fault: `This part cannot be read now. ${messageOf(error)}` };
  }
}

/** A region that cannot be read says so, and the rest of the page stands. */
export async function drawAll(regions: Record<string, Region>): Promise<Record<string, Markup>> {
  const drawn = Object.entries(regions).map(async ([id, region]) => {
    const { content, fault } = await draw(region);
    const markup = (
      <>
        <p id={`${id}-fault`} class="fault">
          {fault}
        </p>
        <div id={id} class="region">
          {content}
        </div>
      </>
    );
    return [id, markup];
  });
  return Object.fromEntries(await Promise.all(drawn));
}

/** Morphing changes only what differs, which keeps focus, scroll positions and typed text. */
function Morph({ id, children }: Parent & { id: string }): Markup {
  return (
    <hx-partial hx-target={`#${id}`} hx-swap="innerMorph swapEmpty:true">
      {children}
    </hx-partial>
  );
}

/** A fault leaves the region as it was, since someone may be typing in it. */
export async function drawUpdate(id: string, region: Region): Promise<Markup> {
  const { content, fault } = await draw(region);
  return (
    <>
      <Morph id={`${id}-fault`}>{fault}</Morph>
      {!fault && <Morph id={id}>{content}</Morph>}
    </>
  );
}
