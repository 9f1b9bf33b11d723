/** @jsxImportSource ../jsx */
import { cursorOf } from "../../database/page.ts";
import type { Orchestrator } from "../../orchestrator.ts";
import type { Address } from "../form.ts";
import type { Markup } from "../jsx/jsx-runtime.ts";
import { type Page, page } from "../live/page.tsx";
import { Card, Empty } from "../parts/blocks.tsx";
import { WorkflowList } from "../parts/workflow-list.tsx";

const PAGE_SIZE = 50;

export function historyPage({ mirror }: Orchestrator, { cursor }: Address): Page {
  function render(): Markup {
    const workflows = mirror.workflows({ cursor, limit: PAGE_SIZE });
    const last = workflows[PAGE_SIZE - 1];
    const older = last && <a href={`/workflows?cursor=${cursorOf(last.created_at, last.id)}`}>Older</a>;
    return (
      <Card title="Newest first" aside={older}>
        <WorkflowList workflows={workflows} mirror={mirror} />
        {workflows.length === 0 && (
          <Empty>
            There are none here. <a href="/">Start one on the overview.</a>
          </Empty>
        )}
      </Card>
    );
  }

  return page({
    title: "Workflows",
    section: "workflows",
    regions: { workflows: { render } },
    body: ({ workflows }) => (
      <>
        <h1>Workflows</h1>
        {workflows}
      </>
    ),
  });
}
