import { statSync } from "node:fs";
import { resolve } from "node:path";
import { readText } from "../../../host/files.ts";
import { Refusal } from "../../../host/refusal.ts";
import { checkSize, MAX_TEXT_BYTES } from "../../contract/fields.ts";
import { purposeOf } from "../../contract/names.ts";
import { paragraphs } from "../../session/prompts/compose.ts";
import type { Engine } from "../../session/runtime.ts";
import type { Repo } from "../../store/repo.ts";
import { readIssue } from "./issue.ts";

export interface GoalSource {
  prompt?: string;
  file?: string;
  issue?: string;
}

export interface Goal {
  text: string;
  purpose: string;
  issue_url?: string;
}

function readGoalFile(path: string): Goal {
  const refuse = (problem: string): never => {
    throw new Refusal("invalid", `${path} ${problem}. Nothing was started.`);
  };
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new Refusal("not_found", `There is no file ${path}. Nothing was started.`);
  if (stats.isDirectory()) refuse("is a folder, and a goal is a file");
  if (stats.size > MAX_TEXT_BYTES) refuse("is over the limit of 1 MiB");
  const text = (readText(path) ?? "").replaceAll("\r\n", "\n");
  if (text.includes("\0")) refuse("is not text in UTF-8");
  if (!text.trim()) refuse("is empty");
  return { text, purpose: purposeOf(text.replace(/^---\n.*?\n---\n/s, "")) };
}

/** It is read now, so a queued goal is what it was when it was handed over. */
export async function readGoal({ warn }: Engine, repo: Repo, { prompt, file, issue }: GoalSource): Promise<Goal> {
  if (file !== undefined && issue !== undefined)
    throw new Refusal("invalid", "Invalid input: file and issue cannot be given together.");
  const written =
    file === undefined ? issue && (await readIssue(repo, issue, warn)) : readGoalFile(resolve(repo.checkout, file));
  if (!written && prompt === undefined) throw new Refusal("invalid", "Invalid input: prompt is required.");
  const goal = written
    ? { ...written, text: paragraphs(written.text, prompt) }
    : { text: prompt ?? "", purpose: purposeOf(prompt ?? "") };
  checkSize("prompt", goal.text);
  return goal;
}
