/** @jsxImportSource ../jsx */
import { basename } from "node:path";
import type { Task } from "../../../engine/contract/shapes.ts";
import { hasEnded } from "../../../engine/contract/statuses.ts";
import type { Orchestrator } from "../../orchestrator.ts";
import type { TrackedWorkflow } from "../../shapes.ts";
import type { Address } from "../form.ts";
import type { Child, Markup } from "../jsx/jsx-runtime.ts";
import { type Page, page } from "../live/page.tsx";
import { causeOf, type Need, needsOfWorkflow } from "../needs.ts";
import { Iterations, MergeQueue, Messages } from "../parts/activity.tsx";
import { Card, Empty, Facts, Time, Ungated } from "../parts/blocks.tsx";
import { Changes } from "../parts/changes.tsx";
import { ActionButton } from "../parts/controls.tsx";
import { PhaseGraph } from "../parts/graph.tsx";
import { NeedList } from "../parts/needs.tsx";
import { Status, toneOf } from "../parts/status.tsx";
import { Timeline, TimelineLegend } from "../parts/timeline.tsx";
import { dollars, headline } from "../text/format.ts";
import { webAddress, workflowPath } from "../text/paths.ts";

const POLL_MS = 2000;
const MOST_EVENTS = 10_000;
const MOST_TASKS = 1000;

function canLand({ status, plan_file, pr_url }: TrackedWorkflow): boolean {
  return status === "ready" && !plan_file && !pr_url;
}

function Actions({ workflow, isHalted }: { workflow: TrackedWorkflow; isHalted: boolean }): Markup {
  const { id, status, phases } = workflow;
  const path = workflowPath(id);
  return (
    <div class="actions">
      {canLand(workflow) && (
        <a class="button primary" href="#changes">
          Review and land
        </a>
      )}
      {status === "open" && phases.length > 0 && <ActionButton action={`${path}/retry`}>Run</ActionButton>}
      {(status === "failed" || status === "cancelled" || isHalted) && (
        <ActionButton action={`${path}/retry`}>Retry</ActionButton>
      )}
      {(!hasEnded(status) || status === "ready") && (
        <ActionButton
          action={`${path}/cancel`}
          look="danger"
          confirm="Cancel this workflow? Its agents stop, and their work is kept on their branches."
        >
          Cancel
        </ActionButton>
      )}
    </div>
  );
}

function Heading({ workflow, needs }: { workflow: TrackedWorkflow; needs: readonly Need[] }): Markup {
  const { id, purpose, status, reason, repo, target, branch, gated, cost_usd, created_at, host } = workflow;
  const pullRequest = webAddress(workflow.pr_url);
  const facts = {
    Repo: <span title={repo}>{basename(repo)}</span>,
    Host: host,
    Target: target && <code>{target}</code>,
    Branch: <code>{branch}</code>,
    Cost: dollars(cost_usd),
    Started: <Time at={created_at} />,
    "Pull request": pullRequest && <a href={pullRequest}>{pullRequest}</a>,
  };
  const explained = needs.some(({ remedy }) => remedy !== "merge");
  return (
    <>
      <header class="heading">
        <p class="trail">
          <a href="/workflows">Workflows</a> / {id}
        </p>
        <div class="title">
          <h1>{headline(purpose)}</h1>
          <Status state={status} />
          {!gated && <Ungated />}
        </div>
        <Actions workflow={workflow} isHalted={status === "needs_input" && !explained} />
        <Facts facts={facts} />
      </header>
      {reason && !explained && <p class={`reason ${toneOf(status)}`}>{causeOf(workflow)}</p>}
      {needs.length > 0 && <NeedList needs={needs} />}
    </>
  );
}

function Phases({ workflow: { phases, status } }: { workflow: TrackedWorkflow }): Markup {
  const merged = phases.filter((phase) => phase.status === "merged").length;
  return (
    <Card title="Phases" aside={phases.length > 0 && `${merged} of ${phases.length} merged`}>
      {phases.length > 0 ? (
        <PhaseGraph phases={phases} />
      ) : (
        <Empty>{status === "planning" ? "The main session is planning them." : "It has no phases."}</Empty>
      )}
    </Card>
  );
}

export async function workflowPage({ mirror, workflows }: Orchestrator, { id = "" }: Address): Promise<Page> {
  const opened = await workflows.get(id);
  const current = (): TrackedWorkflow => mirror.findWorkflow(id) ?? opened;
  const tasks = (): Task[] => mirror.tasks({ workflow_id: id, limit: MOST_TASKS }).reverse();
  const events = () => workflows.read("workflow_events", id, { limit: MOST_EVENTS });
  const pollMs = (): number | undefined => (hasEnded(current().status) ? undefined : POLL_MS);

  function heading(): Markup {
    // What the workflow itself needs is in its heading.
    const needs = needsOfWorkflow(mirror, current()).filter(({ task }) => task);
    return <Heading workflow={current()} needs={needs} />;
  }

  async function timeline(): Promise<Child> {
    if (tasks().length === 0) return undefined;
    const { status, updated_at } = current();
    const now = hasEnded(status) ? Date.parse(updated_at) : Date.now();
    return (
      <Card title="Timeline" aside={<TimelineLegend />}>
        <Timeline tasks={tasks()} events={await events()} now={now} />
      </Card>
    );
  }

  async function queue(): Promise<Markup> {
    const gates = await workflows.read("workflow_gates", id, {});
    return <MergeQueue tasks={tasks()} gates={gates} gated={current().gated} />;
  }

  async function changes(): Promise<Markup> {
    const workflow = current();
    const land = canLand(workflow) && (
      <ActionButton action={`${workflowPath(id)}/land`} look="primary">
        Land on {workflow.target}
      </ActionButton>
    );
    return <Changes diff={await workflows.read("workflow_diff", id, {})} decision={land} />;
  }

  async function iterations(): Promise<Markup> {
    return <Iterations workflow={current()} events={current().iteration > 1 ? await events() : []} />;
  }

  return page({
    title: headline(opened.purpose, 60),
    section: "workflows",
    workflowId: id,
    regions: {
      heading: { render: heading },
      phases: { render: () => <Phases workflow={current()} /> },
      timeline: { render: timeline, pollMs },
      queue: { render: queue, pollMs },
      changes: { render: changes },
      messages: {
        render: async () => <Messages messages={await workflows.read("bus_read", id, {})} />,
        pollMs,
      },
      iterations: { render: iterations },
    },
    body: (regions) => (
      <>
        {regions.heading}
        <div class="columns">
          <div>{[regions.phases, regions.timeline, regions.queue, regions.changes]}</div>
          <div>{[regions.messages, regions.iterations]}</div>
        </div>
      </>
    ),
  });
}
