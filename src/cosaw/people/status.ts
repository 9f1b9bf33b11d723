import { isDismissible } from "../../engine/contract/attention.ts";
import { repoNames } from "../../engine/contract/names.ts";
import { step, stepsFor } from "../../engine/contract/remedies.ts";
import type { Task, Workflow } from "../../engine/contract/shapes.ts";
import { describeCommands } from "../../engine/index.ts";
import { type Step, type Surface, withAdvice } from "../../host/advice.ts";
import { badge, costText, duration, type Paint, printable } from "../cli/style.ts";
import type { Board, Item } from "./board.ts";

export interface Look {
  paint: Paint;
  surface: Surface;
  columns: number;
}

/** A line, and what it stands for if it can be selected. */
export interface Row {
  text: string;
  item?: Item;
  /** It explains the row above, and the live view shows that elsewhere. */
  isDetail?: boolean;
}

const INDENT = "    ";

function nextSteps({ workflow, task }: Item): Step[] {
  const { need } = task ?? workflow;
  if (!need)
    return workflow.queued && workflow.after ? [step("To begin it regardless,", "workflow_run", workflow.id)] : [];
  const isDecision = need.kind === "review" || need.kind === "merge";
  const canLandPart =
    workflow.status === "failed" &&
    workflow.phases.some(({ status, iteration }) => status === "merged" && iteration === workflow.iteration);
  const failed = task ? [] : workflow.phases.filter(({ status }) => status === "failed").slice(0, 3);
  return [
    ...(task ? [] : [step("For the whole story,", "report", workflow.id)]),
    ...(isDecision ? [step("To see the changes,", "diff", task?.session ?? workflow.id)] : []),
    ...failed.map(({ phase, session }) => step(`To see what phase ${phase} did,`, "logs", session)),
    ...stepsFor(need),
    ...(canLandPart ? [step("To land the phases that merged,", "workflow_land", workflow.id)] : []),
    ...(isDismissible(workflow) ? [step("To take it off this list,", "workflow_dismiss", workflow.id)] : []),
  ];
}

/** Why it has its status, and the next commands. Those are never wrapped, so that they can be copied. */
export function explain(item: Item, { surface, columns }: Look): string[] {
  const { need, reason = "" } = item.task ?? item.workflow;
  const cause = Bun.wrapAnsi(printable(need?.cause ?? reason), columns - INDENT.length, { hard: true });
  const where = item.isNamesake && !item.task ? ` --repo ${describeCommands([[item.workflow.repo]])}` : "";
  const commands = nextSteps(item).map((each) => withAdvice("", [each], surface) + where);
  return [...(cause ? cause.split("\n") : []), ...commands].map((line) => INDENT + line);
}

export function statusRows({ needs, underway, ended }: Board, look: Look): Row[] {
  const { paint } = look;
  const workflows = [...[...needs, ...underway].map(({ workflow }) => workflow), ...ended];
  const repos = repoNames(workflows.map(({ repo }) => repo));
  const details = (item: Item): Row[] => explain(item, look).map((text) => ({ text, isDetail: true }));

  function workflowRow(workflow: Workflow): Row {
    const { id, status, repo, target, purpose, phases, created_at, ended_at, gated } = workflow;
    const merged = phases.filter((phase) => phase.status === "merged").length;
    const progress = workflow.queued
      ? [`queued${workflow.position ? `, number ${workflow.position}` : ""}`]
      : [`${merged}/${phases.length} merged`, costText(workflow), duration(created_at, ended_at)];
    const facts = [
      `${repos.get(repo)} → ${target}`,
      ...progress,
      ...(workflow.undone_by ? ["undone"] : []),
      ...(workflow.pr?.state === "open"
        ? [`pull request: checks ${workflow.pr.checks}, round ${workflow.pr.round}`]
        : []),
    ];
    const summary = printable(
      [...facts, ...(gated ? [] : ["ungated"]), workflow.sandboxed ? "sandboxed" : "no sandbox", purpose].join(" · "),
    );
    return { text: `  ${badge(paint, status)}${paint("bold", id)}  ${paint("dim", summary)}`, item: { workflow } };
  }

  function taskRow(workflow: Workflow, task: Task, indent: string, note: string | undefined): Row {
    const facts = [
      duration(task.started_at, task.ended_at),
      costText(task),
      ...(task.agent && task.agent !== "claude" ? [task.agent] : []),
      ...(task.parked ? ["parked"] : []),
      ...(note ? [printable(note)] : []),
    ];
    return {
      text: `${indent}${badge(paint, task.status)}${task.session}  ${paint("dim", facts.join(" · "))}`,
      item: { workflow, task },
    };
  }

  const sections: Record<string, Row[]> = {
    "Needs you": needs.flatMap((item) => {
      const { workflow, task } = item;
      const row = task
        ? taskRow(workflow, task, "  ", `${repos.get(workflow.repo)} · ${workflow.purpose}`)
        : workflowRow(workflow);
      return [row, ...details(item)];
    }),
    "Under way": underway.flatMap(({ workflow, tasks }) => [
      workflowRow(workflow),
      ...(workflow.need && !workflow.queued ? [] : details({ workflow })),
      ...tasks
        .filter(({ alive, ended_at }) => alive || !ended_at)
        .map((task) => taskRow(workflow, task, INDENT, task.need?.cause ?? task.reason)),
    ]),
    "Ended in the last day": ended.flatMap((workflow) => [
      workflowRow(workflow),
      ...(workflow.need ? [] : details({ workflow })),
    ]),
  };
  const calm = needs.length === 0 ? [{ text: paint("green", "Nothing needs you.") }, { text: "" }] : [];
  const filled = Object.entries(sections).filter(([, rows]) => rows.length > 0);
  return [...calm, ...filled.flatMap(([title, rows]) => [{ text: paint("bold", title) }, ...rows, { text: "" }])].slice(
    0,
    -1,
  );
}

export function statusText(board: Board, look: Look): string {
  const fit = ({ text, isDetail }: Row): string => (isDetail ? text : Bun.sliceAnsi(text, 0, look.columns, "…"));
  return statusRows(board, look).map(fit).join("\n");
}

/** For a prompt or a status bar, so it holds no text of anybody's. */
export function statusLine({ needs, underway, ended }: Board): string {
  const running = underway.filter(({ workflow }) => ["planning", "running"].includes(workflow.status));
  const merged = ended.filter(({ status }) => status === "merged");
  const counts = [
    [needs.length, needs.length === 1 ? "needs you" : "need you"],
    [running.length, "running"],
    [underway.filter(({ workflow }) => workflow.queued).length, "queued"],
    [merged.length, "merged"],
  ].filter(([count]) => count);
  return counts.map((each) => each.join(" ")).join(" · ") || "idle";
}
