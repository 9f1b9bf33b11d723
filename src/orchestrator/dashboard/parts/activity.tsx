/** @jsxImportSource ../jsx */
import type { GateRun, Message, Task, WorkflowEvent } from "../../../engine/contract/shapes.ts";
import { hasEnded } from "../../../engine/contract/statuses.ts";
import type { TrackedWorkflow } from "../../shapes.ts";
import type { Markup } from "../jsx/jsx-runtime.ts";
import { count, duration } from "../text/format.ts";
import { taskPath, workflowPath } from "../text/paths.ts";
import { Card, Empty, Scroller, Time, Ungated } from "./blocks.tsx";
import { ActionForm, Field } from "./controls.tsx";
import { Status } from "./status.tsx";
import { Terminal } from "./terminal.tsx";

/** A message may hold 1 MiB. */
const LONGEST_MESSAGE = 4000;

/** What the gate checks besides a session's work. */
const SUBJECTS: Record<string, string> = {
  base: "The branch without that work",
  landing: "All phases, on the target",
};

function Gate({ run, open, workflow }: { run: GateRun; open: boolean; workflow: TrackedWorkflow }): Markup {
  const { at, subject, result, seconds, output, log, iteration } = run;
  const [, what = subject, more] = subject.match(/^([^,]*)(.*)$/s) ?? [];
  const title = [
    <Status state={result} />,
    <span>{[SUBJECTS[what] ?? what, more]}</span>,
    workflow.iteration > 1 && iteration && <span class="tag quiet">iteration {iteration}</span>,
    <small>
      {duration(seconds * 1000)} · <Time at={at} />
    </small>,
  ];
  if (result === "running")
    return (
      <p id="gate.running" class="queued">
        {title}
      </p>
    );
  return (
    <details id={`gate.${Bun.hash(at + subject)}`} class="gate" open={open}>
      <summary>{title}</summary>
      <Terminal
        text={output || "It printed nothing."}
        label={`The gate's output for ${subject}`}
        fromTop={result === "failed"}
      />
      {log && (
        <p class="queued">
          <a href={`${workflowPath(workflow.id)}/gates/${encodeURIComponent(log)}`}>The full log</a>
        </p>
      )}
    </details>
  );
}

/** A check is meant to fail before its work is done. */
function isExpected({ subject, result }: GateRun): boolean {
  return result === "failed" && subject.startsWith("base, check ");
}

export function MergeQueue(props: {
  workflow: TrackedWorkflow;
  tasks: readonly Task[];
  gates: readonly GateRun[];
}): Markup {
  const { workflow } = props;
  const queued = props.tasks.filter(({ status }) => status === "merging");
  const gates = props.gates.filter((run) => !isExpected(run));
  const lastFailure = gates.findLast(({ result }) => result === "failed");
  return (
    <Card title="Merge queue" aside={workflow.gated ? `${queued.length || "none"} waiting` : <Ungated />}>
      {queued.map(({ session, attempts }) => (
        <p id={`queued.${session}`} class="queued">
          <Status state="merging" />
          <a href={taskPath(session)}>{session}</a>
          <small>attempt {attempts}</small>
        </p>
      ))}
      {gates.toReversed().map((run) => (
        <Gate run={run} open={run === lastFailure} workflow={workflow} />
      ))}
      {gates.length === 0 && (
        <Empty>
          {workflow.gated
            ? "No gate run is on record here. The gate checks each finished phase before it merges."
            : "No gate is configured, so merges are unchecked. Set one in .cosaw/config.json."}
        </Empty>
      )}
    </Card>
  );
}

export function Messages({ messages }: { messages: readonly Message[] }): Markup {
  if (messages.length === 0) {
    return (
      <Card title="Messages">
        <Empty>Nothing has been said on the bus.</Empty>
      </Card>
    );
  }
  return (
    <Card title="Messages" aside="newest first">
      <Scroller label="Bus messages" look="tall">
        <ol class="rows messages">
          {messages.toReversed().map(({ id, at, from, to, kind, text }) => (
            <li id={`bus.${id}`}>
              <small>
                <strong>{from}</strong> → {to} · {kind} · <Time at={at} />
              </small>
              <p>{text.length > LONGEST_MESSAGE ? `${text.slice(0, LONGEST_MESSAGE)}… (cut short)` : text}</p>
            </li>
          ))}
        </ol>
      </Scroller>
    </Card>
  );
}

export function takesFeedback({ status, iteration, max_iterations }: TrackedWorkflow): boolean {
  return hasEnded(status) && iteration < max_iterations;
}

export function Iterations(props: { workflow: TrackedWorkflow; events: readonly WorkflowEvent[] }): Markup {
  const { id, purpose, phases, iteration, max_iterations } = props.workflow;
  const feedback = props.events.filter(({ type }) => type === "feedback");
  const numbers = Array.from({ length: iteration }, (_, index) => index + 1);
  return (
    <Card title="Iterations" aside={`${iteration} of at most ${max_iterations}`}>
      <ol class="rows messages">
        {numbers.map((number) => (
          <li>
            <small>
              <strong>Iteration {number}</strong> ·{" "}
              {count(phases.filter((phase) => phase.iteration === number).length, "phase")}
              {iteration > 1 && [" · ", <a href={`${workflowPath(id)}?iteration=${number}#changes`}>Its changes</a>]}
            </small>
            <p>{number === 1 ? purpose : feedback.find((event) => event.status === String(number))?.detail}</p>
          </li>
        ))}
      </ol>
      {hasEnded(props.workflow.status) && iteration >= max_iterations && (
        <Empty>That was its last iteration. For further changes, start a new workflow.</Empty>
      )}
      {takesFeedback(props.workflow) && (
        <ActionForm id={`feedback.${id}`} action={`${workflowPath(id)}/feedback`} class="stack" draft="message">
          <Field label="Feedback" hint="review comments, or a failed build's output">
            <textarea name="text" rows="2" required />
          </Field>
          <button type="submit">Start iteration {iteration + 1}</button>
        </ActionForm>
      )}
    </Card>
  );
}
