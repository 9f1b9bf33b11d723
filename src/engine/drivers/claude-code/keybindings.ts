import { join } from "node:path";
import { readText } from "../../../host/files.ts";
import { homeFolder } from "../../../host/folders.ts";
import type { Environment } from "../../../host/program.ts";

interface KeybindingsFile {
  bindings?: { context?: string; bindings?: Record<string, string | null> }[];
}

/** What COSAW needs done at the composer, by Claude Code's names for the actions that do it. */
const ACTIONS = {
  submit: ["chat:submit", "chat:queueSubmit"],
  /** Sets a person's draft aside; Claude Code puts it back after the next prompt. */
  stashDraft: ["chat:stash"],
};

const DEFAULT_BINDINGS = { enter: "chat:submit", "ctrl+x enter": "chat:queueSubmit", "ctrl+s": "chat:stash" };
const MODIFIER_BITS: Record<string, number> = { shift: 1, alt: 2, opt: 2, option: 2, meta: 2, ctrl: 4, control: 4 };
const KEY_CODES: Record<string, number> = { enter: 13, tab: 9, space: 32 };

export function keybindingsPath(env: Environment): string {
  return join(env.CLAUDE_CONFIG_DIR || join(homeFolder(env), ".claude"), "keybindings.json");
}

function usersBindings(env: Environment): [string, string | null][] {
  try {
    const { bindings = [] } = JSON.parse(readText(keybindingsPath(env)) ?? "{}") as KeybindingsFile;
    return bindings
      .filter(({ context }) => context === "Chat")
      .flatMap((block) => Object.entries(block.bindings ?? {}))
      .map(([chord, action]) => [chord.toLowerCase().replace(/\breturn\b/g, "enter"), action]);
  } catch {
    // Claude Code also keeps its defaults when the file makes no sense.
    return [];
  }
}

/** A key that a plain terminal cannot send, such as Ctrl-Enter, goes in the kitty protocol, which Claude Code reads. */
function tmuxKey(stroke: string): string | undefined {
  if (stroke === "enter") return "Enter";
  if (/^ctrl\+[sx]$/.test(stroke)) return `C-${stroke.at(-1)}`;
  const modifiers = stroke.split("+");
  const key = modifiers.pop() ?? "";
  const code = key.length === 1 ? key.charCodeAt(0) : KEY_CODES[key];
  if (code === undefined || !modifiers.every((name) => name in MODIFIER_BITS)) return undefined;
  return `\x1b[${code};${modifiers.reduce((sum, name) => sum + (MODIFIER_BITS[name] ?? 0), 1)}u`;
}

/** The keys for tmux to press, as the user has bound them. Undefined if no key that can be sent does it. */
export function keysFor(purpose: keyof typeof ACTIONS, env: Environment): string[] | undefined {
  const bindings = new Map([...Object.entries(DEFAULT_BINDINGS), ...usersBindings(env)]);
  for (const action of ACTIONS[purpose]) {
    for (const [chord, bound] of bindings) {
      const keys = chord.split(/\s+/).map(tmuxKey);
      if (bound === action && keys.every((key) => key !== undefined)) return keys;
    }
  }
  return undefined;
}
