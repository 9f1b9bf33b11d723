import { type TString, Type } from "typebox";
import { Refusal } from "../../host/refusal.ts";

export const MAX_TEXT_BYTES = 1024 * 1024;
const MAX_IDENTIFIER = 64;
const MAX_SESSION_NAME = 160;

/** Identifiers become file, branch and tmux names, so they are checked before any of those is touched. */
export function identifier(description: string, maxLength = MAX_IDENTIFIER): TString {
  const expected = `1 to ${maxLength} letters, digits, _ or -, not starting with -`;
  return Type.String({ description, pattern: "^[A-Za-z0-9_][A-Za-z0-9_-]*$", maxLength, expected });
}

/** The bound here counts characters; `checkSize` holds the same text to that many bytes. */
export function text(description: string): TString {
  return Type.String({
    description,
    pattern: "\\S",
    maxLength: MAX_TEXT_BYTES,
    expected: "text of at most 1 MiB, not empty",
  });
}

function line(description: string): TString {
  const expected = "text of at most 4000 characters, not empty";
  return Type.String({ description, pattern: "\\S", maxLength: 4000, expected });
}

export function checkSize(what: string, text: string): void {
  const bytes = Buffer.byteLength(text);
  if (bytes > MAX_TEXT_BYTES) {
    throw new Refusal("invalid", `The ${what} is ${bytes} bytes, over the limit of 1 MiB. Nothing was changed.`);
  }
}

export function revision(description: string): TString {
  const expected = "a branch or commit, not starting with -";
  return Type.String({ description, pattern: "^([^-\\s\\x00][^\\s\\x00]*)?$", maxLength: 255, expected });
}

export const RepoPath = Type.String({
  description: "A folder in the repo. Defaults to COSAW_REPO, then to the current folder.",
  pattern: "^[^\\x00]*$",
  expected: "a path",
});
export const WorkflowId = identifier("The workflow's id.");
export const PhaseId = identifier("The phase's id, unique in its workflow, such as 1.");
export const Slug = identifier("A few words that name the phase, such as rate-limit.");
export const SessionName = identifier("A session's name, such as phase-1-rate-limit.", MAX_SESSION_NAME);
export const IdempotencyKey = Type.String({
  description: "Any text that is unique to this request. Sent again, it does nothing twice.",
  minLength: 1,
  maxLength: 255,
});
export const Purpose = line("What the workflow is for, in a line.");
export const Title = Type.Optional(line("What lists call it. Defaults to its text's first line."));
export const Brief = text(
  "All that the agent will know, beside the goal: the outcome, the files it owns, and where to look. At most 1 MiB.",
);

export function agentName(description: string): TString {
  return Type.String({ description, pattern: "^\\w[\\w.-]*$", maxLength: 64, expected: "an agent's name" });
}

export function modelName(description: string): TString {
  return Type.String({ description, pattern: "^[^-\\s]\\S*$", maxLength: 200, expected: "a model's name" });
}

export const Budget = Type.Number({
  description: "Pause once the workflow's estimated cost reaches this many dollars.",
  exclusiveMinimum: 0,
  expected: "a number of dollars, above 0",
});

/** Where a goal is written, if not in the request itself. A prompt beside either is added to it. */
export const goalSources = {
  file: Type.Optional(
    Type.String({ description: "A Markdown file that holds the goal.", pattern: "^[^\\x00]+$", maxLength: 4096 }),
  ),
  issue: Type.Optional(
    Type.String({
      description: "A GitHub issue that holds the goal, by its number or URL.",
      pattern: "^(#?\\d+|https?://[^\\s/]+/[\\w.-]+/[\\w.-]+/issues/\\d+([/?#]\\S*)?)$",
      expected: "an issue's number or URL",
    }),
  ),
};
