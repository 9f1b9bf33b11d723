/** @jsxImportSource ../jsx */
import { availableParallelism, freemem, loadavg } from "node:os";
import { hasEnded } from "../../../engine/contract/statuses.ts";
import { typedCosawMcp } from "../../backend/locate.ts";
import type { Orchestrator } from "../../orchestrator.ts";
import type { Mirror } from "../../service/mirror.ts";
import type { TrackedWorkflow } from "../../shapes.ts";
import type { Child, Markup } from "../jsx/jsx-runtime.ts";
import { type Page, page } from "../live/page.tsx";
import { allNeeds, workflowsAt } from "../needs.ts";
import { Card } from "../parts/blocks.tsx";
import { Command } from "../parts/controls.tsx";
import { NeedList } from "../parts/needs.tsx";
import { placesOf, StartForm, workspaceChoices } from "../parts/start-form.tsx";
import { StateIcon } from "../parts/status.tsx";
import { Workers } from "../parts/workers.tsx";
import { agentsOf, WorkflowList } from "../parts/workflow-list.tsx";
import { bytes, count, dollars } from "../text/format.ts";

const RECENT_SHOWN = 8;
const MOST_COUNTED = 1000;
const DAY_MS = 24 * 60 * 60 * 1000;
const LOAD_POLL_MS = 5000;

function unfinished(mirror: Mirror): TrackedWorkflow[] {
  const workflows = workflowsAt(mirror, "needs_input", "running", "planning", "open");
  // By age and not by status, so that a row does not move as its workflow advances.
  return workflows.sort((a, b) => b.created_at.localeCompare(a.created_at));
}

function Needs({ orchestrator }: { orchestrator: Orchestrator }): Markup {
  const needs = allNeeds(orchestrator);
  if (needs.length === 0) {
    return (
      <h1 class="calm">
        <StateIcon state="passed" />
        Nothing needs you
      </h1>
    );
  }
  return (
    <>
      <h1>{needs.length === 1 ? "1 thing needs you" : `${needs.length} things need you`}</h1>
      <NeedList needs={needs} repos={orchestrator.mirror.repos()} />
    </>
  );
}

function Figure({ name, value, detail }: { name: string; value: Child; detail: string }): Markup {
  return (
    <div>
      <dt>{name}</dt>
      <dd>
        <strong>{value}</strong>
        <small>{detail}</small>
      </dd>
    </div>
  );
}

function Figures({ mirror }: { mirror: Mirror }): Markup {
  const active = unfinished(mirror);
  const agents = active.flatMap((workflow) => agentsOf(mirror, workflow));
  const working = agents.filter(({ status }) => status === "running").length;
  const today = mirror
    .workflows({ limit: MOST_COUNTED })
    .filter(({ updated_at }) => Date.now() - Date.parse(updated_at) < DAY_MS);
  const merged = today.filter(({ status }) => status === "merged").length;
  const cost = today.reduce((sum, { cost_usd }) => sum + cost_usd, 0);
  const host = `${count(availableParallelism(), "core")} · ${bytes(freemem())} free`;
  return (
    <dl class="figures">
      <Figure name="Active workflows" value={active.length} detail={`${merged} merged in 24 h`} />
      <Figure name="Agents" value={agents.length} detail={`${working} working`} />
      <Figure name="Cost" value={dollars(cost)} detail="workflows active in 24 h" />
      <Figure name="Host load" value={loadavg()[0]?.toFixed(1)} detail={host} />
    </dl>
  );
}

function FirstSteps({ orchestrator: { workspaces, settings } }: { orchestrator: Orchestrator }): Markup {
  return (
    <Card title="Your first workflow">
      <ol class="steps">
        <li>
          <strong>Choose a repo</strong>
          {settings.workspaceRoots.length > 0 ? (
            <p>Agents may work in any git repo or empty folder under {workspaces.roots().join(", ")}.</p>
          ) : (
            <p>
              Run this in it once. It allows agents there, and proposes the gate that all work must pass.{" "}
              <Command text={`${typedCosawMcp(settings.env)} init`} />
            </p>
          )}
        </li>
        <li>
          <strong>Give it a goal</strong>
          <p>Type it into the form. A main session splits it into phases, and each phase gets an agent.</p>
        </li>
        <li>
          <strong>Walk away</strong>
          <p>Only work that passes the gate is merged. Whatever needs you appears at the top of this page.</p>
        </li>
      </ol>
    </Card>
  );
}

function Workflows({ orchestrator }: { orchestrator: Orchestrator }): Markup {
  const { mirror } = orchestrator;
  const active = unfinished(mirror);
  const ended = mirror.workflows({ limit: RECENT_SHOWN + active.length }).filter(({ status }) => hasEnded(status));
  const workflows = [...active, ...ended.slice(0, RECENT_SHOWN)];
  if (workflows.length === 0) return <FirstSteps orchestrator={orchestrator} />;
  return (
    <Card title="Workflows" aside={<a href="/workflows">See all</a>}>
      <WorkflowList workflows={workflows} mirror={mirror} />
    </Card>
  );
}

export function overviewPage(orchestrator: Orchestrator): Page {
  const { mirror, briefs, backends } = orchestrator;
  return page({
    title: "Overview",
    section: "overview",
    regions: {
      needs: { render: () => <Needs orchestrator={orchestrator} /> },
      figures: { render: () => <Figures mirror={mirror} />, pollMs: () => LOAD_POLL_MS },
      workflows: { render: () => <Workflows orchestrator={orchestrator} /> },
      places: workspaceChoices(orchestrator),
      workers: {
        render: async () => backends.fleet && <Workers workers={await backends.fleet.workers()} mirror={mirror} />,
        pollMs: () => backends.fleet && LOAD_POLL_MS,
      },
    },
    body: ({ needs, figures, workflows, places, workers }) => (
      <div class="columns">
        <div>
          {needs}
          {figures}
          {workflows}
        </div>
        <div>
          <Card title="New workflow">
            <StartForm places={placesOf(orchestrator)} briefs={briefs.list()} />
          </Card>
          {workers}
          {places}
        </div>
      </div>
    ),
  });
}
