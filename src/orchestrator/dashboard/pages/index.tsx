/** @jsxImportSource ../jsx */
import type { Orchestrator } from "../../orchestrator.ts";
import type { Address } from "../form.ts";
import type { Child, Markup } from "../jsx/jsx-runtime.ts";
import { drawAll, type Page } from "../live/page.tsx";
import { alertsOf, allNeeds, type Need } from "../needs.ts";
import { Layout } from "../parts/layout.tsx";
import { briefPage, briefsPage } from "./briefs.tsx";
import { historyPage } from "./history.tsx";
import { overviewPage } from "./overview.tsx";
import { taskPage } from "./task.tsx";
import { transcriptPage } from "./transcript.tsx";
import { workflowPage } from "./workflow.tsx";

type PageSource = (orchestrator: Orchestrator, address: Address) => Page | Promise<Page>;

/** Other workflows' events do not redraw a page that is about one. */
const BADGE_POLL_MS = 3000;

export const PAGES: Record<string, PageSource> = {
  "/": overviewPage,
  "/workflows": historyPage,
  "/workflows/:id": workflowPage,
  "/tasks/:session": taskPage,
  "/tasks/:session/transcript": transcriptPage,
  "/briefs": briefsPage,
  "/briefs/:id": briefPage,
};

function Badge({ needs }: { needs: readonly Need[] }): Child {
  return (
    needs.length > 0 && (
      <span class="badge" data-alerts={JSON.stringify(alertsOf(needs))}>
        {needs.length}
        <span class="unseen"> waiting for you</span>
      </span>
    )
  );
}

/** The page, with the one region that all pages have. */
export async function openPage(source: PageSource, orchestrator: Orchestrator, address: Address): Promise<Page> {
  const page = await source(orchestrator, address);
  const badge = {
    render: () => <Badge needs={allNeeds(orchestrator)} />,
    pollMs: () => BADGE_POLL_MS,
  };
  return { ...page, regions: { ...page.regions, badge } };
}

export async function pageDocument(page: Page, streamUrl: string, needs: number): Promise<Markup> {
  const regions = await drawAll(page.regions);
  return (
    <Layout page={page} streamUrl={streamUrl} badge={regions.badge} needs={needs}>
      {page.body(regions)}
    </Layout>
  );
}
