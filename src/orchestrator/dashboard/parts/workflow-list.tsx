/** @jsxImportSource ../jsx */
import type { Task } from "../../../engine/contract/shapes.ts";
import { hasEnded } from "../../../engine/contract/statuses.ts";
import type { Mirror } from "../../service/mirror.ts";
import type { TrackedWorkflow } from "../../shapes.ts";
import type { Markup } from "../jsx/jsx-runtime.ts";
import { dollars, headline, timeBetween } from "../text/format.ts";
import { taskPath, workflowPath } from "../text/paths.ts";
import { Time, Ungated } from "./blocks.tsx";
import { labelOf, StateIcon, Status, toneOf } from "./status.tsx";

function Progress({ workflow: { phases, queued, position = 1 } }: { workflow: TrackedWorkflow }): Markup {
  const merged = phases.filter(({ status }) => status === "merged").length;
  const count = phases.length > 0 ? `${merged} of ${phases.length} merged` : "No phases";
  return (
    <div class="progress">
      <div aria-hidden="true">
        {phases.map(({ slug, status }) => (
          <span class={toneOf(status)} title={`${slug}: ${labelOf(status)}`} />
        ))}
      </div>
      {queued ? `Number ${position} in the backlog` : count}
    </div>
  );
}

function Agent({ task: { session, role, status } }: { task: Task }): Markup {
  return (
    <a id={`agent.${session}`} class={`agent ${toneOf(status)}`} href={taskPath(session)}>
      <StateIcon state={status} />
      {role === "main" ? "main session" : session}
      <small>{labelOf(status)}</small>
    </a>
  );
}

export function timeOf({ status, created_at, ended_at, updated_at }: TrackedWorkflow): string {
  return timeBetween(created_at, hasEnded(status) ? (ended_at ?? updated_at) : undefined);
}

function Row({
  workflow,
  agents,
  repoName,
}: {
  workflow: TrackedWorkflow;
  agents: readonly Task[];
  repoName?: string;
}): Markup {
  const { id, purpose, status, repo, target, gated, cost_usd, created_at } = workflow;
  return (
    <li id={`workflow.${id}`}>
      <div class="what">
        <a href={workflowPath(id)}>{headline(purpose)}</a>
        <small>
          <span title={repo}>{repoName}</span> → {target} · {dollars(cost_usd)} · <Time at={created_at} /> ·{" "}
          {timeOf(workflow)}
          {workflow.sandboxed && " · sandboxed"} {!gated && <Ungated />}
        </small>
      </div>
      <Progress workflow={workflow} />
      <Status state={status} />
      {agents.length > 0 && (
        <div class="agents">
          {agents.map((task) => (
            <Agent task={task} />
          ))}
        </div>
      )}
    </li>
  );
}

/** A workflow's live sessions, in the order in which they began. */
export function agentsOf(mirror: Mirror, { id, status }: TrackedWorkflow): Task[] {
  const tasks = hasEnded(status) ? [] : mirror.tasks({ workflow_id: id });
  return tasks.filter(({ alive }) => alive).reverse();
}

export function WorkflowList(props: { workflows: readonly TrackedWorkflow[]; mirror: Mirror }): Markup {
  const repos = props.mirror.repos();
  return (
    <ul class="rows workflows">
      {props.workflows.map((workflow) => (
        <Row repoName={repos.get(workflow.repo)} workflow={workflow} agents={agentsOf(props.mirror, workflow)} />
      ))}
    </ul>
  );
}
