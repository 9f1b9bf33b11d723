/** @jsxImportSource ../jsx */
import type { Task, TaskBrief } from "../../../engine/contract/shapes.ts";
import { taskHasEnded } from "../../../engine/contract/statuses.ts";
import { typedCosawMcp } from "../../backend/locate.ts";
import type { Orchestrator } from "../../orchestrator.ts";
import type { Address } from "../form.ts";
import type { Child, Markup } from "../jsx/jsx-runtime.ts";
import { type Page, page } from "../live/page.tsx";
import { causeOf } from "../needs.ts";
import { Card, Empty, Facts, Scroller, Time } from "../parts/blocks.tsx";
import { Accept, Changes, Comments } from "../parts/changes.tsx";
import { Context, Resources } from "../parts/charts.tsx";
import { ActionButton, Command, MessageBox } from "../parts/controls.tsx";
import { Grounds } from "../parts/evidence.tsx";
import { changesAt } from "../parts/file-list.tsx";
import { Markdown } from "../parts/markdown.tsx";
import { StateIcon, Status, toneOf } from "../parts/status.tsx";
import { Keypad, Terminal } from "../parts/terminal.tsx";
import { STEPS_TO_A_PAGE, Steps, transcriptPath } from "../parts/transcript.tsx";
import { dollars, headline, timeBetween } from "../text/format.ts";
import { taskPath, workflowPath } from "../text/paths.ts";

const POLL_MS = { screen: 700, transcript: 1000, resources: 1000, context: 3000, changes: 8000 };
const LONGEST_LIVE_STEP = 3000;

function canMerge({ role, status, auto_merge }: Task): boolean {
  return role === "task" && (status === "idle" || (status === "complete" && !auto_merge));
}

/** An agent that has died is restarted, but one that was closed when it had finished is not. */
function takesMessages({ status, alive }: Pick<Task, "status" | "alive">): boolean {
  return !taskHasEnded(status) && (alive || !["complete", "merging"].includes(status));
}

function Actions({ task }: { task: Task }): Markup {
  const { session, status, alive } = task;
  const path = taskPath(session);
  return (
    <div class="actions">
      {canMerge(task) && (
        <a class="button primary" href="#changes">
          Review and merge
        </a>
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
  const { session, workflow_id, role, status, reason, branch, attempts, cost_usd, started_at, ended_at } = task;
  const facts = {
    Host: host,
    // A merged task's branch goes when its workflow lands.
    Branch: role === "task" && status !== "merged" && <code>{branch}</code>,
    Attempt: attempts,
    Agent: task.agent,
    Cost: task.unpriced ? "not reported" : dollars(cost_usd),
    Started: <Time at={started_at} />,
    Ended: ended_at && <Time at={ended_at} />,
    Time: timeBetween(started_at, ended_at),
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
  const attach =
    origin === "local" ? (
      <Command text={`${typedCosawMcp(orchestrator.settings.env)} attach ${session}`} />
    ) : (
      "Live, from its worker"
    );
  const whileAlive = (ms: number) => (): number | undefined => (current().alive ? ms : undefined);

  async function terminal(): Promise<Markup> {
    const { screen, alive, status, need } = await tasks.screen(session, true);
    return (
      <Card title="Terminal" aside={alive ? attach : "Its last screen"}>
        <div id="screen">
          {screen ? <Terminal text={screen} label="The agent's screen" /> : <Empty>It has shown nothing.</Empty>}
        </div>
        {alive && <Keypad session={session} needId={need?.id} />}
        {takesMessages({ alive, status }) && <MessageBox session={session} verb="Message" needId={need?.id} />}
      </Card>
    );
  }

  async function transcript(): Promise<Markup> {
    const steps = await tasks.read("task_transcript", session, { limit: STEPS_TO_A_PAGE });
    const first = steps[0]?.number ?? 1;
    return (
      <Card
        title="What it did"
        aside={first > 1 && <a href={transcriptPath(session, { before: first })}>Earlier steps</a>}
      >
        <Scroller label="The agent's steps" look="tall from-end">
          <Steps steps={steps} session={session} longest={LONGEST_LIVE_STEP} />
        </Scroller>
      </Card>
    );
  }

  async function changes(): Promise<Child> {
    const task = current();
    const workflow = mirror.findWorkflow(task.workflow_id);
    const diff = await tasks.read("task_diff", session, { files_only: true });
    if (task.role !== "task" && !diff.files?.length) return undefined;
    const path = taskPath(session);
    const doubt = task.status === "idle" ? "The agent has not said that it is done. Merge its work anyway?" : undefined;
    return (
      <Changes diff={diff} source={changesAt(path)}>
        {workflow && task.role === "task" && (
          <Grounds
            workflow={workflow}
            phases={workflow.phases.filter((phase) => phase.session === session)}
            files={diff.files}
          >
            {canMerge(task) && (
              <Accept action={`${path}/merge`} diff={diff} confirm={doubt}>
                Merge these changes
              </Accept>
            )}
          </Grounds>
        )}
        {takesMessages(task) && <Comments action={`${path}/messages`} label="Send the comments to the agent" />}
      </Changes>
    );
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
      transcript: { render: transcript, pollMs: whileAlive(POLL_MS.transcript) },
      brief: { render: async () => <Brief brief={await tasks.read("task_brief", session, {})} /> },
      changes: { render: changes, pollMs: whileAlive(POLL_MS.changes) },
      context: { render: context, pollMs: whileAlive(POLL_MS.context) },
      resources: {
        render: () => <Resources points={monitor.history(session)} alive={current().alive} />,
        pollMs: whileAlive(POLL_MS.resources),
      },
    },
    body: (regions) => (
      <>
        {regions.heading}
        <div class="columns">
          <div>{[regions.terminal, regions.transcript, regions.brief]}</div>
          <div>{[regions.context, regions.resources]}</div>
        </div>
        {regions.changes}
      </>
    ),
  });
}
