/** @jsxImportSource ../jsx */
import { describeRefusedHost } from "../../../engine/contract/sandbox.ts";
import type { Task } from "../../../engine/contract/shapes.ts";
import { hasEnded } from "../../../engine/contract/statuses.ts";
import type { TrackedWorkflow } from "../../shapes.ts";
import type { Child, Markup } from "../jsx/jsx-runtime.ts";
import { causeOf, type Need } from "../needs.ts";
import { dollars, headline } from "../text/format.ts";
import { webAddress, workflowPath } from "../text/paths.ts";
import { Facts, Time, Ungated } from "./blocks.tsx";
import { ActionButton } from "./controls.tsx";
import { NeedList } from "./needs.tsx";
import { ScheduleControls } from "./schedule.tsx";
import { Status, toneOf } from "./status.tsx";
import { timeOf } from "./workflow-list.tsx";

function hasMergedWork({ phases, iteration }: TrackedWorkflow): boolean {
  return phases.some((phase) => phase.status === "merged" && phase.iteration === iteration);
}

export function canLand(workflow: TrackedWorkflow): boolean {
  const { status, plan_file, pr_url } = workflow;
  if (status === "failed" || status === "cancelled") return hasMergedWork(workflow);
  return status === "ready" && !plan_file && !pr_url;
}

function Actions({ workflow, isHalted }: { workflow: TrackedWorkflow; isHalted: boolean }): Markup {
  const { id, status, phases } = workflow;
  const path = workflowPath(id);
  return (
    <div class="actions">
      {canLand(workflow) && (
        <a class="button primary" href={`${path}#changes`}>
          Review and land
        </a>
      )}
      <ScheduleControls workflow={workflow} />
      {status === "open" && !workflow.queued && phases.length > 0 && (
        <ActionButton action={`${path}/retry`}>Run</ActionButton>
      )}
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

/** Only branches that exist, and that hold what their label says. */
function whereWorkIs(workflow: TrackedWorkflow, tasks: readonly Task[]): Record<string, Child> {
  const { status, branch, landed, phases } = workflow;
  const lost = tasks.filter(
    ({ role, status, delivered_at }) => role === "task" && delivered_at && ["failed", "cancelled"].includes(status),
  );
  return {
    Landed: landed && <code>{`${landed.from.slice(0, 9)}..${landed.to.slice(0, 9)}`}</code>,
    "Merged work": status !== "merged" && phases.some((phase) => phase.status === "merged") && <code>{branch}</code>,
    "Unfinished work": lost.length > 0 && lost.map((task) => [<code>{task.branch}</code>, " "]),
  };
}

function linkTo(id: string | undefined): Child {
  return id && <a href={workflowPath(id)}>{id}</a>;
}

interface Props {
  workflow: TrackedWorkflow;
  tasks: readonly Task[];
  needs: readonly Need[];
  repoName?: string;
}

export function WorkflowHeading({ workflow, tasks, needs, repoName }: Props): Markup {
  const { id, purpose, status, reason, repo, target, gated, cost_usd, created_at, host } = workflow;
  const pullRequest = webAddress(workflow.pr_url);
  const facts = {
    Repo: <span title={repo}>{repoName}</span>,
    Host: host,
    Target: target && <code>{target}</code>,
    Backlog: workflow.queued && `number ${workflow.position ?? 1}`,
    After: linkTo(workflow.after),
    Undoes: linkTo(workflow.undoes),
    "Undone by": linkTo(workflow.undone_by),
    Budget: workflow.budget_usd !== undefined && dollars(workflow.budget_usd),
    Sandbox: workflow.sandboxed ? "on" : "off",
    ...whereWorkIs(workflow, tasks),
    Cost: dollars(cost_usd) + (workflow.unpriced ? ", without the agents that report none" : ""),
    Started: <Time at={created_at} />,
    Time: timeOf(workflow),
    "Pull request": pullRequest && <a href={pullRequest}>{pullRequest}</a>,
    "Its checks": workflow.pr?.checks,
    "Rounds of fixes": workflow.pr && String(workflow.pr.round),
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
        <Actions workflow={workflow} isHalted={status === "needs_input" && !explained && !workflow.paused} />
        <Facts facts={facts} />
      </header>
      {reason && !explained && <p class={`reason ${toneOf(status)}`}>{causeOf(workflow)}</p>}
      {workflow.refused_hosts?.map((refused) => (
        <p class="reason waiting">{describeRefusedHost(refused)}</p>
      ))}
      {needs.length > 0 && <NeedList needs={needs} />}
    </>
  );
}
