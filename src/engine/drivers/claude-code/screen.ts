import type { Reading } from "../../model/agent-events.ts";
import { amend } from "../../model/amend.ts";
import type { ExitCause } from "../driver.ts";

export type Screen =
  /** The only screen that is safe to type into. */
  | { kind: "composer"; draft: string; working: boolean; retrying: boolean }
  | { kind: "dialog"; reason: string }
  /** A view that a person has left open over the composer. */
  | { kind: "overlay" }
  | { kind: "unknown" };

const RULE = /^─{3}/;
const DIALOG_FOOTER = /(enter to (confirm|select|continue)|esc to (cancel|exit|reject))/i;
const ONBOARDING = "Claude Code has not been set up (onboarding). Run claude once and log in.";

/** Blind keys would exit at some of these and save a refusal at others, so each is left to a person. */
const STARTUP_DIALOGS: [RegExp, string][] = [
  [
    /Trust this (repository|folder)|trust the files/i,
    "Claude Code does not trust this repository yet. Run cosaw-mcp init in it.",
  ],
  [
    /new MCP servers? found/i,
    "Claude Code asks whether to use an MCP server from .mcp.json. Run claude once in the repo and choose.",
  ],
  [
    /Detected a custom API key/,
    "Claude Code asks whether to use the API key in ANTHROPIC_API_KEY. Run claude once and approve it.",
  ],
  [
    /running in Bypass Permissions mode/,
    "Claude Code asks you to accept Bypass Permissions mode. Run claude --dangerously-skip-permissions once.",
  ],
  [/Adding a new directory/, "Claude Code asks about adding a directory. Take --add-dir out of agent.args."],
  [
    /Settings (Error|Warning)/,
    "Claude Code found an invalid settings file, which its screen names. Fix and commit it.",
  ],
  [/Choose the text style|Select login method|Unable to connect to Anthropic services/, ONBOARDING],
];

/** The transcript view (Ctrl-O) and the search of earlier prompts (Ctrl-R). */
const OVERLAY_FOOTER = /^\s*(Showing detailed transcript|search prompts:|no matching prompt:)/m;

interface Style {
  dim: boolean;
  coloured: boolean;
  inverse: boolean;
}

const UNSTYLED: Style = { dim: false, coloured: false, inverse: false };
const STYLE_CHANGES: Record<string, Partial<Style>> = {
  0: UNSTYLED,
  2: { dim: true },
  7: { inverse: true },
  22: { dim: false },
  27: { inverse: false },
  38: { coloured: true },
  39: { coloured: false },
  90: { coloured: true },
};

/** Placeholders and suggestions are drawn dim or grey, under the cursor; only a draft is plain. */
function plainText(coloured: string): string {
  const [first = "", ...runs] = coloured.split("\x1b[");
  const style = { ...UNSTYLED };
  let plain = first;
  for (const run of runs) {
    const codes = run.slice(0, run.indexOf("m"));
    // The numbers after 38 and 48 are a colour's, not more codes.
    for (const code of codes.replace(/([34]8);.*/, "$1").split(";")) amend(style, STYLE_CHANGES[code] ?? {});
    if (!style.dim && !style.coloured && !style.inverse) plain += run.slice(codes.length + 1);
  }
  return plain;
}

/** Classifies a capture that was taken with its colours. */
export function readScreen(capture: string): Screen {
  const coloured = capture.trimEnd().split("\n");
  const lines = coloured.map((line) => Bun.stripANSI(line));
  const bottom = lines.findLastIndex((line) => RULE.test(line));
  const top = lines.slice(0, Math.max(0, bottom)).findLastIndex((line) => RULE.test(line));
  const footer = lines.slice(bottom + 1).join("\n");
  if (bottom >= 0 && OVERLAY_FOOTER.test(footer) && !DIALOG_FOOTER.test(footer)) return { kind: "overlay" };
  const hasPrompt = lines[top + 1]?.startsWith("❯") || /↑ \d+ more/.test(lines[top] ?? "");
  if (top >= 0 && hasPrompt && !DIALOG_FOOTER.test(footer)) {
    return {
      kind: "composer",
      draft: plainText(coloured.slice(top + 1, bottom).join("\n"))
        .replace(/^❯/, "")
        .trim(),
      working: footer.includes("esc to interrupt"),
      retrying: lines.slice(Math.max(0, top - 4), top).some((line) => /retrying in \d+/i.test(line)),
    };
  }
  // Only below the last rule: above it is the conversation, which may quote any dialog's words.
  const known = STARTUP_DIALOGS.find(([words]) => words.test(footer));
  if (known) return { kind: "dialog", reason: known[1] };
  if (!DIALOG_FOOTER.test(footer)) return { kind: "unknown" };
  const title = footer.split("\n").find((line) => line.trim());
  return { kind: "dialog", reason: `Claude Code shows a dialog: "${title?.trim()}".` };
}

export function explainExit(lastWords: string): ExitCause | undefined {
  if (lastWords.includes("No conversation found")) return { is: "lost_conversation" };
  const remedy = STARTUP_DIALOGS.find(([words]) => words.test(lastWords))?.[1];
  return remedy ? { is: "for_a_person", remedy } : undefined;
}

/** In the form that `scrapeContext` reads back. */
export function formatUsage({ tokens, window }: Pick<Reading, "tokens" | "window">): string {
  return `${Math.round(tokens / 1000)}k/${Math.round(window / 1000)}k tokens`;
}

const UNITS: Record<string, number> = { "": 1, k: 1000, m: 1_000_000 };

/** The last "150k/1m tokens" on screen, as /context and our own statusline print it. */
export function scrapeContext(screen: string): { tokens: number; window: number } | undefined {
  const [, used, usedUnit = "", size, sizeUnit = ""] =
    [...screen.matchAll(/([\d.]+)([km]?)\/([\d.]+)([km]) tokens/g)].at(-1) ?? [];
  if (!used) return undefined;
  const scale = (amount: string | undefined, unit: string): number => Math.round(Number(amount) * (UNITS[unit] ?? 1));
  return { tokens: scale(used, usedUnit), window: scale(size, sizeUnit) };
}

export const KEYS = { clearLine: ["C-k", "C-u"], closeOverlay: "Escape" } as const;

export const SLASH_COMMANDS = { quit: "/quit", compact: "/compact" } as const;
