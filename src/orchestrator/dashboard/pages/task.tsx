/** @jsxImportSource ../jsx */
import type { Task, TaskBrief } from "../../../engine/contract/shapes.ts";
import { taskHasEnded } from "../../../engine/contract/statuses.ts";
import type { Orchestrator } from "../../orchestrator.ts";
import type { Address } from "../form.ts";
import type { Markup } from "../jsx/jsx-runtime.ts";
import { type Page, page } from "../live/page.tsx";
import { causeOf } from "../needs.ts";
import { Card, Empty, Facts, Time } from "../parts/blocks.tsx";
import { Changes } from "../parts/changes.tsx";
import { Context, Resources } from "../parts/charts.tsx";
import { ActionButton, Command, MessageBox } from "../parts/controls.tsx";
import { Markdown } from "../parts/markdown.tsx";
import { StateIcon, Status, toneOf } from "../parts/status.tsx";
import { Keypad, Terminal } from "../parts/terminal.tsx";
import { dollars, headline } from "../text/format.ts";
import { taskPath, workflowPath } from "../text/paths.ts";

const POLL_MS = { screen: 700, resources: 1000, context: 3000, changes: 8000 };

function Actions({ task: { session, role, status, alive } }: { task: Task }): Markup {
  const path = taskPath(session);
  return (
    <div class="actions">
      {role === "task" && ["complete", "idle"].includes(status) && (
        <ActionButton
          action={`${path}/merge`}
          look="primary"
          confirm={status === "idle" ? "The agent has not said that it is done. Merge its work anyway?" : undefined}
        >
          Merge
        </ActionButton>
      )}
      {["failed", "cancelled", "needs_input", "idle"].includes(status) && (
        <ActionButton action={`${path}/retry`}>Retry</ActionButton>
      )}
      {alive && (
        <ActionButton
          action={`${path}/close`}
          look="danger"
          confirm="Close this session? Its agent stops, and its work is kept on its branch."
        >
          Close
        </ActionButton>
      )}
    </div>
  );
}

function Heading({ task, purpose, host }: { task: Task; purpose: string; host?: string }): Markup {
  const { session, workflow_id, status, reason, branch, attempts, cost_usd, started_at, ended_at } = task;
  const facts = {
    Host: host,
    Branch: <code>{branch}</code>,
    Attempt: attempts,
    Cost: dollars(cost_usd),
    Started: <Time at={started_at} />,
    Ended: ended_at && <Time at={ended_at} />,
  };
  return (
    <>
      <header class="heading">
        <p class="trail">
          <a href="/workflows">Workflows</a> / <a href={workflowPath(workflow_id)}>{headline(purpose, 80)}</a>
        </p>
        <div class="title">
          <h1>{session}</h1>
          <Status state={status} />
        </div>
        <Actions task={task} />
        <Facts facts={facts} />
      </header>
      {reason && <p class={`reason ${toneOf(status)}`}>{causeOf(task)}</p>}
    </>
  );
}

function Receipt({ receipt }: Pick<TaskBrief, "receipt">): Markup {
  if (!receipt) return <span>Not yet delivered</span>;
  return (
    <span class="receipt good">
      <StateIcon state="passed" />
      <span>
        Delivered <Time at={receipt.at} />, receipt <code>{receipt.delivery}</code>
      </span>
    </span>
  );
}

function Brief({ brief: { brief, receipt, knowledge, report } }: { brief: TaskBrief }): Markup {
  return (
    <>
      {report && (
        <Card title="Report">
          <Markdown text={report} />
        </Card>
      )}
      <Card title="Brief" aside={<Receipt receipt={receipt} />}>
        <Markdown text={brief} />
        {knowledge && (
          <details id="knowledge">
            <summary>The knowledge that was added to it</summary>
            <Markdown text={knowledge} />
          </details>
        )}
      </Card>
    </>
  );
}

export async function taskPage(orchestrator: Orchestrator, { session = "" }: Address): Promise<Page> {
  const { mirror, tasks, monitor } = orchestrator;
  const opened = await tasks.get(session);
  const current = (): Task => mirror.findTask(session) ?? opened;
  const purpose = mirror.findWorkflow(opened.workflow_id)?.purpose ?? opened.workflow_id;
  const host = (): string | undefined => mirror.findWorkflow(opened.workflow_id)?.host;
  const { origin } = await mirror.locate(opened.workflow_id);
  const attach = origin === "local" ? <Command text={`cosaw-mcp attach ${session}`} /> : "Live, from its worker";
  const whileAlive = (ms: number) => (): number | undefined => (current().alive ? ms : undefined);

  async function terminal(): Promise<Markup> {
    const { screen, alive, status } = await tasks.screen(session, true);
    return (
      <Card title="Terminal" aside={alive ? attach : "Its last screen"}>
        <div id="screen">
          {screen ? <Terminal text={screen} label="The agent's screen" /> : <Empty>It has shown nothing.</Empty>}
        </div>
        {alive && <Keypad session={session} />}
        {!taskHasEnded(status) && <MessageBox session={session} verb="Message" />}
      </Card>
    );
  }

  async function changes(): Promise<Markup> {
    const { status, auto_merge } = current();
    const merge = status === "complete" && !auto_merge && (
      <ActionButton id="accept" action={`${taskPath(session)}/merge`} look="primary">
        Merge these changes
      </ActionButton>
    );
    return <Changes diff={await tasks.read("task_diff", session, {})} decision={merge} />;
  }

  async function context(): Promise<Markup> {
    const [status, history] = await Promise.all([
      tasks.read("context_status", session, {}),
      tasks.read("context_history", session, {}),
    ]);
    return <Context status={status} history={history} />;
  }

  return page({
    title: session,
    section: "workflows",
    workflowId: opened.workflow_id,
    regions: {
      heading: { render: () => <Heading task={current()} purpose={purpose} host={host()} /> },
      terminal: { render: terminal, pollMs: whileAlive(POLL_MS.screen) },
      brief: { render: async () => <Brief brief={await tasks.read("task_brief", session, {})} /> },
      changes: { render: changes, pollMs: whileAlive(POLL_MS.changes) },
      context: { render: context, pollMs: whileAlive(POLL_MS.context) },
      resources: {
        render: () => <Resources points={monitor.history(session)} />,
        pollMs: whileAlive(POLL_MS.resources),
      },
    },
    body: (regions) => (
      <>
        {regions.heading}
        <div class="columns">
          <div>{[regions.terminal, regions.brief, regions.changes]}</div>
          <div>{[regions.context, regions.resources]}</div>
        </div>
      </>
    ),
  });
}
