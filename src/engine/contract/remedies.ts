import type { Need } from "./needs.ts";
import type { NeedKind } from "./statuses.ts";

/** How a need is put into words. The kind decides what is to be done, and the surface how its reader does that. */

/** One thing that a person can do. */
export type Act =
  | { command: "task_send" | "task_keys" | "task_status" | "task_retry" | "task_merge" | "attach"; session: string }
  | { command: "workflow_run" | "workflow_land" | "workflow_gates" | "workflow_feedback"; workflow_id: string }
  | { command: "run_plan"; file: string };

/** Words an act as an imperative, such as "run: cosaw-mcp task-retry a". Undefined if its reader cannot do it. */
export type Surface = (act: Act) => string | undefined;

const PLACEHOLDERS: Partial<Record<Act["command"], string>> = {
  task_send: " <text>",
  task_keys: " <keys>",
  workflow_feedback: " <text>",
};

export function commandLine(program = "cosaw-mcp"): Surface {
  return (act) => {
    if (act.command === "run_plan") return `run: ${program} run --plan ${act.file}`;
    const subject = "session" in act ? act.session : act.workflow_id;
    return `run: ${program} ${act.command.replace("_", "-")} ${subject}${PLACEHOLDERS[act.command] ?? ""}`;
  };
}

/** Each step is a sentence's opening, and the act that ends it. */
type Step = [opening: string, act: Act];

function stepsFor({ kind, workflow_id, session = "", plan_file = "" }: Omit<Need, "id">): Step[] {
  const retry: Act = session ? { command: "task_retry", session } : { command: "workflow_run", workflow_id };
  const land: Act = { command: "workflow_land", workflow_id };
  const steps: Record<NeedKind, Step[]> = {
    question: [["To answer,", { command: "task_send", session }]],
    dialog: [
      ["To answer it where it is,", { command: "attach", session }],
      ["To press keys there,", { command: "task_keys", session }],
      ["Once its cause is gone,", retry],
    ],
    guidance: [["To guide it,", { command: "task_send", session }]],
    refused: [
      ["For other words,", { command: "task_send", session }],
      ["To deliver the same again,", retry],
    ],
    stuck: [
      ["To see its screen,", { command: "task_status", session }],
      ["To start it again,", retry],
    ],
    fault: [["Then", retry]],
    red_base: [
      ["For its output,", { command: "workflow_gates", workflow_id }],
      ["Once the target or the gate is fixed,", retry],
    ],
    merge: [["To merge it,", { command: "task_merge", session }]],
    review: [["To land it,", land]],
    obstacle: [["Then", land]],
    rewritten: [["To land all the same,", land]],
    plan: [["Edit the plan, then", { command: "run_plan", file: plan_file }]],
    pull_request: [],
    failed: [["To retry,", retry]],
    unrepaired: [["To say what should change,", { command: "workflow_feedback", workflow_id }]],
    no_plan: [],
  };
  return steps[kind];
}

/** The cause, and what the reader can do about it. */
export function wordNeed(need: Omit<Need, "id">, surface: Surface = commandLine()): string {
  const sentences = stepsFor(need).flatMap(([opening, act]) => {
    const imperative = surface(act);
    return imperative ? [`${opening} ${imperative}`] : [];
  });
  // No full stop follows the last command, where it would be copied along.
  return [need.cause, sentences.join(". ")].filter(Boolean).join(" ");
}
