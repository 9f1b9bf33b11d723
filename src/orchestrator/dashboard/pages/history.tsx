/** @jsxImportSource ../jsx */
import { WORKFLOW_STATUSES } from "../../../engine/contract/statuses.ts";
import type { Orchestrator } from "../../orchestrator.ts";
import type { Address } from "../form.ts";
import type { Markup } from "../jsx/jsx-runtime.ts";
import { type Page, page } from "../live/page.tsx";
import { Card, Empty } from "../parts/blocks.tsx";
import { Field } from "../parts/controls.tsx";
import { Pager, pageOf } from "../parts/pager.tsx";
import { labelOf } from "../parts/status.tsx";
import { WorkflowList } from "../parts/workflow-list.tsx";
import { withQuery } from "../text/paths.ts";

function Choice({
  name,
  chosen,
  options,
}: {
  name: string;
  chosen?: string;
  options: Iterable<[string, string]>;
}): Markup {
  return (
    <select name={name}>
      <option value="">Any</option>
      {[...options].map(([value, label]) => (
        <option value={value} selected={value === chosen}>
          {label}
        </option>
      ))}
    </select>
  );
}

export function historyPage({ mirror }: Orchestrator, address: Address): Page {
  const status = WORKFLOW_STATUSES.find((each) => each === address.status);
  const filters = { search: address.search, status, repo: address.repo || undefined };

  function render(): Markup {
    const { items, links } = pageOf(
      (position) => mirror.workflows({ ...filters, ...position }),
      address,
      (position) => withQuery("/workflows", { ...filters, ...position }),
    );
    return (
      <Card title="Newest first">
        <Pager links={links}>
          <WorkflowList workflows={items} mirror={mirror} />
        </Pager>
        {items.length === 0 && (
          <Empty>
            {Object.values(filters).some(Boolean)
              ? ["None matches. ", <a href="/workflows">Show all.</a>]
              : ["There are none here. ", <a href="/">Start one on the overview.</a>]}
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
        <form class="filters" action="/workflows">
          <Field label="Search" hint="purpose, id, repo, target or phase">
            <input type="search" name="search" value={filters.search} />
          </Field>
          <Field label="Status">
            <Choice name="status" chosen={status} options={WORKFLOW_STATUSES.map((each) => [each, labelOf(each)])} />
          </Field>
          <Field label="Repo">
            <Choice name="repo" chosen={filters.repo} options={mirror.repos()} />
          </Field>
          <button type="submit">Find</button>
        </form>
        {workflows}
      </>
    ),
  });
}
