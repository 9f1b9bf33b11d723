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

function Gate({ run, open }: { run: GateRun; open: boolean }): Markup {
  const { at, subject, result, seconds, output } = run;
  return (
    <details id={`gate.${at}.${subject}`} class="gate" open={open}>
      <summary>
        <Status state={result} />
        <span>{SUBJECTS[subject] ?? subject}</span>
        <small>
          {duration(seconds * 1000)} · <Time at={at} />
        </small>
      </summary>
      <Terminal text={output || "It printed nothing."} label={`The gate's output for ${subject}`} />
    </details>
  );
}

export function MergeQueue(props: { tasks: readonly Task[]; gates: readonly GateRun[]; gated: boolean }): Markup {
  const queued = props.tasks.filter(({ status }) => status === "merging");
  const lastFailure = props.gates.findLast(({ result }) => result === "failed");
  return (
    <Card title="Merge queue" aside={props.gated ? `${queued.length || "none"} waiting` : <Ungated />}>
      {queued.map(({ session, attempts }) => (
        <p id={`queued.${session}`} class="queued">
          <Status state="merging" />
          <a href={taskPath(session)}>{session}</a>
          <small>attempt {attempts}</small>
        </p>
      ))}
      {props.gates.toReversed().map((run) => (
        <Gate run={run} open={run === lastFailure} />
      ))}
      {props.gates.length === 0 && (
        <Empty>
          {props.gated
            ? "The gate has not run. It checks each finished phase before it merges."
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
              <p>{text.length > LONGEST_MESSAGE ? `${text.slice(0, LONGEST_MESSAGE)}…` : text}</p>
            </li>
          ))}
        </ol>
      </Scroller>
    </Card>
  );
}

export function Iterations(props: { workflow: TrackedWorkflow; events: readonly WorkflowEvent[] }): Markup {
  const { id, status, purpose, phases, iteration, max_iterations } = props.workflow;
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
            </small>
            <p>{number === 1 ? purpose : feedback.find((event) => event.status === String(number))?.detail}</p>
          </li>
        ))}
      </ol>
      {hasEnded(status) && iteration < max_iterations && (
        <ActionForm id="feedback" action={`${workflowPath(id)}/feedback`} class="stack" isDraft>
          <Field label="Feedback" hint="review comments, or a failed build's output">
            <textarea name="text" rows="2" required />
          </Field>
          <button type="submit">Start iteration {iteration + 1}</button>
        </ActionForm>
      )}
    </Card>
  );
}
