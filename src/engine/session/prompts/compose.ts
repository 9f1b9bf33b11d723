import { type Config, describeCommands } from "../../model/config.ts";
import caveman from "./caveman.md" with { type: "text" };
import comments from "./comments.md" with { type: "text" };
import feedback from "./feedback.md" with { type: "text" };
import fix from "./fix.md" with { type: "text" };
import main from "./main.md" with { type: "text" };
import mainPlanOnly from "./main-plan-only.md" with { type: "text" };
import mainRun from "./main-run.md" with { type: "text" };
import messages from "./messages.md" with { type: "text" };
import redCi from "./red-ci.md" with { type: "text" };
import repair from "./repair.md" with { type: "text" };
import replan from "./replan.md" with { type: "text" };
import review from "./review.md" with { type: "text" };
import sandbox from "./sandbox.md" with { type: "text" };
import takeover from "./takeover.md" with { type: "text" };
import task from "./task.md" with { type: "text" };

const TEMPLATES = {
  caveman,
  comments,
  fix,
  redCi,
  replan,
  review,
  feedback,
  main,
  mainPlanOnly,
  mainRun,
  messages,
  repair,
  sandbox,
  takeover,
  task,
};

/** One pass, so braces in a value stay text. An empty value takes its paragraph with it. */
export function fill(name: keyof typeof TEMPLATES, values: Record<string, string | number> = {}): string {
  return TEMPLATES[name].trimEnd().replace(/(\n\n)?\{\{(\w+)\}\}/g, (_, gap = "", key: string) => {
    const value = values[key];
    if (value === undefined) throw new Error(`The ${name} prompt needs a value for ${key}.`);
    return value === "" ? "" : gap + value;
  });
}

export function paragraphs(...parts: (string | undefined | false)[]): string {
  return parts.filter(Boolean).join("\n\n");
}

export function sandboxParagraph({ sandbox }: Config): string {
  if (!sandbox) return "";
  const hosts = ["this repo's package registries", ...sandbox.network].join(", ");
  return fill("sandbox", { hosts });
}

export function gateSentence({ gate, task_gate }: Config): string {
  const check = task_gate.length > 0 ? task_gate : gate;
  if (check.length === 0) return "This repo has no gate, so nothing but a phase's own checks will be run on it.";
  return `A merge counts only if \`${describeCommands(check)}\` passes on the merged tree.`;
}

/** For other people's Markdown. A page does not show an HTML comment outside code, so nobody has read it. */
export function quotedAsData(text: string): string {
  return text
    .replace(/(^```[^`\n]*\n.*?^```)|<!--.*?(?:-->|$(?!.))/gms, "$1")
    .trim()
    .split(/\r\n|[\n\r\u2028\u2029]/)
    .map((line) => `> ${line}`)
    .join("\n");
}
