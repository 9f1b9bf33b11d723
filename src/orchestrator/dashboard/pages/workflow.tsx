/** @jsxImportSource ../jsx */
import type { Diff } from "../../../engine/contract/diff.ts";
import type { Phase, Task } from "../../../engine/contract/shapes.ts";
import { hasEnded } from "../../../engine/contract/statuses.ts";
import type { Orchestrator } from "../../orchestrator.ts";
import type { TrackedWorkflow } from "../../shapes.ts";
import { type Address, numberIn } from "../form.ts";
import type { Child, Markup } from "../jsx/jsx-runtime.ts";
import { type Page, page } from "../live/page.tsx";
import { needsOfWorkflow } from "../needs.ts";
import { Iterations, MergeQueue, Messages, takesFeedback } from "../parts/activity.tsx";
import { Card, Empty } from "../parts/blocks.tsx";
import { Accept, Changes, Comments } from "../parts/changes.tsx";
import { Grounds } from "../parts/evidence.tsx";
import { changesAt } from "../parts/file-list.tsx";
import { PhaseGraph } from "../parts/graph.tsx";
import { TimelineLegend, Timelines } from "../parts/timeline.tsx";
import { canLand, WorkflowHeading } from "../parts/workflow-heading.tsx";
import { headline } from "../text/format.ts";
import { withQuery, workflowPath } from "../text/paths.ts";

const POLL_MS = 2000;
const MOST_EVENTS = 10_000;
const MOST_TASKS = 1000;

function Phases({ workflow: { phases, status, iteration: last } }: { workflow: TrackedWorkflow }): Markup {
  const merged = phases.filter((phase) => phase.status === "merged").length;
  const graphs = [...Map.groupBy(phases, ({ iteration }) => iteration)].sort(([a], [b]) => a - b);
  return (
    <Card title="Phases" aside={phases.length > 0 && `${merged} of ${phases.length} merged`}>
      {graphs.map(([iteration, own]) => [last > 1 && <h3>Iteration {iteration}</h3>, <PhaseGraph phases={own} />])}
      {status === "planning" ? (
        <Empty>The main session is planning.</Empty>
      ) : (
        phases.length === 0 && <Empty>It has no phases.</Empty>
      )}
    </Card>
  );
}

function Ranges({
  workflow: { id, iteration: last, status },
  shown,
}: {
  workflow: TrackedWorkflow;
  shown?: number;
}): Child {
  const whole = status === "merged" ? "The last landing" : "All that has not landed";
  const choices = [undefined, ...Array.from({ length: last }, (_, index) => index + 1)];
  return (
    last > 1 && (
      <nav class="ranges" aria-label="Which changes">
        {choices.map((iteration) => (
          <a
            href={`${withQuery(workflowPath(id), { iteration })}#changes`}
            aria-current={iteration === shown && "page"}
          >
            {iteration ? `Iteration ${iteration}` : whole}
          </a>
        ))}
      </nav>
    )
  );
}

/** `iteration` narrows it to a part of what would land, so it then has no Land. */
function Review({ workflow, diff, iteration }: { workflow: TrackedWorkflow; diff: Diff; iteration?: number }): Markup {
  const { id, target, phases } = workflow;
  const path = workflowPath(id);
  const isShown = (phase: Phase): boolean =>
    phase.status === "merged" && (iteration ?? phase.iteration) === phase.iteration;
  const left = phases.filter((phase) => phase.status !== "merged" && phase.iteration === workflow.iteration);
  const decision = canLand(workflow) &&
    !iteration && [
      <Accept action={`${path}/land`} diff={diff}>
        Land on {target}
      </Accept>,
      left.length > 0 && <small>It lands without phase {left.map(({ phase }) => phase).join(", ")}.</small>,
    ];
  return (
    <Changes diff={diff} source={changesAt(path, iteration)} ranges={<Ranges workflow={workflow} shown={iteration} />}>
      {(phases.some(isShown) || decision) && (
        <Grounds workflow={workflow} phases={phases.filter(isShown)} files={diff.files}>
          {decision}
        </Grounds>
      )}
      {takesFeedback(workflow) && <Comments action={`${path}/feedback`} label="Send the comments as feedback" />}
    </Changes>
  );
}

export async function workflowPage(
  { mirror, workflows }: Orchestrator,
  { id = "", ...address }: Address,
): Promise<Page> {
  const iteration = numberIn(address.iteration);
  const opened = await workflows.get(id);
  const current = (): TrackedWorkflow => mirror.findWorkflow(id) ?? opened;
  const tasks = (): Task[] => mirror.tasks({ workflow_id: id, limit: MOST_TASKS }).reverse();
  const events = () => workflows.read("workflow_events", id, { limit: MOST_EVENTS });
  const pollMs = (): number | undefined => (hasEnded(current().status) ? undefined : POLL_MS);

  function heading(): Markup {
    // What the workflow itself needs is in its heading.
    const needs = needsOfWorkflow(mirror, current()).filter(({ task }) => task);
    return (
      <WorkflowHeading
        workflow={current()}
        tasks={tasks()}
        needs={needs}
        repoName={mirror.repos().get(current().repo)}
      />
    );
  }

  async function timeline(): Promise<Child> {
    if (tasks().length === 0) return undefined;
    const { status, updated_at } = current();
    const now = hasEnded(status) ? Date.parse(updated_at) : Date.now();
    return (
      <Card title="Timeline" aside={<TimelineLegend />}>
        <Timelines tasks={tasks()} events={await events()} now={now} />
      </Card>
    );
  }

  async function queue(): Promise<Markup> {
    const gates = await workflows.read("workflow_gates", id, { running: true });
    return <MergeQueue workflow={current()} tasks={tasks()} gates={gates} />;
  }

  async function changes(): Promise<Markup> {
    const diff = await workflows.read("workflow_diff", id, { files_only: true, iteration });
    return <Review workflow={current()} diff={diff} iteration={iteration} />;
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
        {regions.phases}
        <div class="columns">
          <div>{[regions.timeline, regions.queue]}</div>
          <div>{[regions.messages, regions.iterations]}</div>
        </div>
        {regions.changes}
      </>
    ),
  });
}
