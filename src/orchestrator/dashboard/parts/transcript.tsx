/** @jsxImportSource ../jsx */
import type { TranscriptStep } from "../../../engine/contract/transcript.ts";
import type { Child, Markup } from "../jsx/jsx-runtime.ts";
import { headline } from "../text/format.ts";
import { taskPath, withQuery } from "../text/paths.ts";
import { Empty, Time } from "./blocks.tsx";

export const STEPS_TO_A_PAGE = 100;
const LONGEST_UNFOLDED = { lines: 8, characters: 800 };

const TONES = { waiting: "waiting", received: "good", unread: "bad", failed: "bad" };

export function transcriptPath(session: string, query: { before?: number } = {}): string {
  return withQuery(`${taskPath(session)}/transcript`, query);
}

function Text({ step: { kind, text } }: { step: TranscriptStep }): Markup {
  const plain = Bun.stripANSI(text);
  if (kind !== "edit") return <pre>{plain}</pre>;
  const look = (line: string): string | undefined => ({ "+": "added", "-": "removed" })[line.charAt(0)];
  return (
    <pre>
      {plain.split("\n").map((line) => (
        <span class={look(line)}>{`${line}\n`}</span>
      ))}
    </pre>
  );
}

function Step({ step, session, longest }: { step: TranscriptStep; session: string; longest: number }): Markup {
  const { at, kind, text, number, status } = step;
  const lines = text.split("\n").length;
  const isLong = lines > LONGEST_UNFOLDED.lines || text.length > LONGEST_UNFOLDED.characters;
  const rest: Child = text.length > longest && number && (
    <a href={`${transcriptPath(session, { before: number + 1 })}#step.${number}`}>Read the rest of step {number}</a>
  );
  const shown = <Text step={rest ? { ...step, text: `${text.slice(0, longest).toWellFormed()}…` } : step} />;
  return (
    <li id={`step.${number ?? at}`} class={`step is-${kind}`}>
      <small>
        <strong>{kind}</strong> {status && <span class={`tag ${TONES[status]}`}>{status}</span>}{" "}
        <Time at={at} precise />
      </small>
      {isLong ? (
        <details>
          <summary>
            <span>{headline(Bun.stripANSI(text).replace(/\s+/g, " "), 100)}</span>
            <small>{lines} lines</small>
          </summary>
          {shown}
          {rest}
        </details>
      ) : (
        shown
      )}
    </li>
  );
}

/** With `longest`, a step that is longer links to the page that has it whole. */
export function Steps({
  steps,
  session,
  longest = Infinity,
}: {
  steps: readonly TranscriptStep[];
  session: string;
  longest?: number;
}): Markup {
  if (steps.length === 0)
    return (
      <Empty>No step is kept here. They appear once the agent begins, stay on its host, and go when gc is run.</Empty>
    );
  return (
    <ol class="transcript">
      {steps.map((step) => (
        <Step step={step} session={session} longest={longest} />
      ))}
    </ol>
  );
}
