/** @jsxImportSource ../jsx */
import { cursorOf, type Page } from "../../database/page.ts";
import type { Address } from "../form.ts";
import type { Markup, Parent } from "../jsx/jsx-runtime.ts";

const PAGE_SIZE = 50;

type Links = Record<string, string | false | undefined>;

/** The same links above and below a list. */
export function Pager({ links, children }: Parent & { links: Links }): Markup {
  const anchors = Object.entries(links).flatMap(([label, href]) => (href ? <a href={href}>{label}</a> : []));
  const bar = (where: string) =>
    anchors.length > 0 && (
      <nav class="pager" aria-label={`Pages, ${where}`}>
        {anchors}
      </nav>
    );
  return <>{[bar("above"), children, bar("below")]}</>;
}

/** One page of a list that runs from newest to oldest. A link is there only if it leads to something. */
export function pageOf<Item extends { created_at: string; id: string }>(
  list: (page: Page) => Item[],
  { cursor, before }: Address,
  addressOf: (page: Pick<Page, "cursor" | "before">) => string,
): { items: Item[]; links: Links } {
  const asked = list({ cursor, before, limit: PAGE_SIZE });
  const items = before && asked.length < PAGE_SIZE ? list({ limit: PAGE_SIZE }) : asked;
  const [first, last] = [items[0], items.at(-1)].map((item) => item && cursorOf(item.created_at, item.id));
  const hasNewer = first ? list({ before: first, limit: 1 }).length > 0 : Boolean(cursor);
  const hasOlder = last && list({ cursor: last, limit: 1 }).length > 0;
  const links = {
    Newest: hasNewer && addressOf({}),
    Newer: hasNewer && first && addressOf({ before: first }),
    Older: hasOlder && addressOf({ cursor: last }),
    Oldest: hasOlder && addressOf({ before: cursorOf("", "") }),
  };
  return { items, links };
}
