/** @jsxImportSource ../jsx */
import type { ChangedFile } from "../../../engine/contract/diff.ts";
import type { Evidence } from "../../../engine/contract/evidence.ts";
import type { Phase, Workflow } from "../../../engine/contract/shapes.ts";
import type { Child, Markup, Parent } from "../jsx/jsx-runtime.ts";
import { count } from "../text/format.ts";
import { type State, StateIcon, toneOf } from "./status.tsx";

const MOST_TESTS_NAMED = 20;

function Point({ state, children }: Parent & { state: State }): Markup {
  return (
    <li class={toneOf(state)}>
      <StateIcon state={state} />
      <div>{children}</div>
    </li>
  );
}

function Part({ title, children }: Parent & { title: string }): Markup {
  return (
    <div>
      <h3>{title}</h3>
      <ul>{children}</ul>
    </div>
  );
}

/** A phase's checks count only as its merged work passed them. */
function ChecksOf({ phase: { phase, status, checks = [] }, runs }: { phase: Phase; runs: Evidence["runs"] }): Child {
  const own = runs.filter((run) => run.phase === phase);
  const done = own.filter(({ what }) => what === "check");
  if (checks.length === 0) return <Point state="pending">Phase {phase} has no checks.</Point>;
  if (done.length === 0) {
    return checks.map((check) => (
      <Point state="pending">
        Phase {phase}, not yet run: <code>{check.join(" ")}</code>
      </Point>
    ));
  }
  return done.map(({ command, passed }) => {
    const isEmpty = own.some((run) => run.what === "check_on_base" && run.command === command && run.passed);
    const result = passed
      ? `passed${isEmpty ? ", as it did before the work" : ""}`
      : `failed${status === "merged" ? "" : " at its last try"}`;
    return (
      <Point state={passed ? (isEmpty ? "flaky" : "passed") : "failed"}>
        Phase {phase}, {result}: <code>{command}</code>
      </Point>
    );
  });
}

function Gate({
  workflow: { gated },
  runs,
  phases,
}: {
  workflow: Workflow;
  runs: Evidence["runs"];
  phases: readonly Phase[];
}): Markup {
  if (!gated) return <Point state="flaky">No gate is configured.</Point>;
  const merged = phases.filter(({ status }) => status === "merged");
  const passed = merged.filter(({ phase }) =>
    runs.some((run) => run.what === "gate" && run.phase === phase && run.passed),
  );
  const failed = phases.find(({ status }) => status === "failed");
  if (failed) return <Point state="failed">It did not merge. {failed.need?.cause ?? failed.reason}</Point>;
  if (passed.length > 0)
    return <Point state="passed">The gate passed as {count(passed.length, "phase")} merged.</Point>;
  return (
    <Point state="pending">{merged.length > 0 ? "No gate run is on record." : "The gate runs as it merges."}</Point>
  );
}

function Review({
  review: { verdict, summary, findings = [], phase },
  isLast,
}: {
  review: Evidence["reviews"][number];
  isLast: boolean;
}): Markup {
  const states = { approve: "passed", revise: "flaky", reject: "failed", none: "pending" } as const;
  const words = { approve: "Approved", revise: "Asked for changes", reject: "Rejected", none: "No verdict" };
  return (
    <Point state={states[verdict ?? "none"]}>
      <strong>
        {words[verdict ?? "none"]}
        {phase ? ` (phase ${phase})` : !isLast && " (an earlier version)"}.
      </strong>{" "}
      {summary}
      {findings.map(({ text, path, line }) => (
        <p>
          {path && <code>{line ? `${path}:${line}` : path}</code>} {text}
        </p>
      ))}
    </Point>
  );
}

function Tests({
  judged,
  files,
}: {
  judged: NonNullable<Evidence["changed_tests"]>;
  files: readonly ChangedFile[];
}): Child {
  const others = files.filter(
    ({ kind, change, path }) => kind === "test" && change !== "added" && !judged.some((each) => each.path === path),
  );
  if (judged.length + others.length === 0) return <Point state="passed">No existing test file has changed.</Point>;
  return [
    judged.map(({ path, declared }) => (
      <Point state={declared ? "flaky" : "failed"}>
        <code>{path}</code>: its earlier version fails on this work,{" "}
        {declared ? "as the plan allows" : "which the plan does not allow"}.
      </Point>
    )),
    others.slice(0, MOST_TESTS_NAMED).map(({ path, change }) => (
      <Point state="pending">
        <code>{path}</code> was {change}.
      </Point>
    )),
    others.length > MOST_TESTS_NAMED && <Point state="pending">And {others.length - MOST_TESTS_NAMED} more.</Point>,
  ];
}

interface Props extends Parent {
  workflow: Workflow;
  /** Those whose work is shown. */
  phases: readonly Phase[];
  files?: readonly ChangedFile[];
}

/** What speaks for and against the work. Its children are the controls that decide. */
export function Grounds({ workflow, phases, files = [], children }: Props): Markup {
  const { runs = [], reviews = [], changed_tests = [] } = workflow.evidence ?? {};
  const isShown = (id: string | undefined): boolean => id === undefined || phases.some(({ phase }) => phase === id);
  const iterations = new Set(phases.map(({ iteration }) => iteration));
  const relevant = reviews.filter(({ phase, iteration = 1 }) => isShown(phase) && iterations.has(iteration));
  return (
    <div class="grounds">
      <Part title="Checks">
        <Gate workflow={workflow} runs={runs} phases={phases} />
        {phases.map((phase) => (
          <ChecksOf phase={phase} runs={runs} />
        ))}
      </Part>
      <Part title="Reviewer">
        {relevant.map((review) => (
          <Review review={review} isLast={review === reviews.at(-1) || review.verdict === "approve"} />
        ))}
        {relevant.length === 0 && <Point state="pending">No reviewer has read it.</Point>}
      </Part>
      <Part title="Changed tests">
        <Tests judged={changed_tests.filter(({ phase }) => isShown(phase))} files={files} />
      </Part>
      {children && <div class="actions">{children}</div>}
    </div>
  );
}
