/** @jsxImportSource ../jsx */
import type { Markup } from "../jsx/jsx-runtime.ts";
import { styledRuns } from "../text/ansi.ts";
import { taskPath } from "../text/paths.ts";
import { Scroller } from "./blocks.tsx";
import { ActionForm } from "./controls.tsx";

/** Each key's name in tmux, and its cap. */
const KEYS = [
  ["Up", "↑"],
  ["Down", "↓"],
  ["Left", "←"],
  ["Right", "→"],
  ["1", "1"],
  ["2", "2"],
  ["3", "3"],
  ["4", "4"],
  ["Space", "Space"],
  ["Tab", "Tab"],
  ["Escape", "Escape"],
  ["Enter", "Enter"],
];

export function Terminal({ text, label, fromTop }: { text: string; label: string; fromTop?: boolean }): Markup {
  // A tall, mostly empty screen would put what the agent said out of sight of its composer.
  const condensed = text.trimEnd().replace(/\n{4,}/g, "\n\n\n");
  // Few monospaced fonts have these two of Claude Code's marks.
  const runs = styledRuns(condensed.replaceAll("⎿", "└").replaceAll("⏵", "▸"));
  return (
    <Scroller label={label} look={`terminal f7 b0${fromTop ? " from-top" : ""}`}>
      <pre>{runs.map(({ text, classes }) => (classes ? <span class={classes}>{text}</span> : text))}</pre>
    </Scroller>
  );
}

/** A key is refused unless the agent still waits for what the page shows. */
export function Keypad({ session, needId }: { session: string; needId?: string }): Markup {
  return (
    <ActionForm id="keypad" action={`${taskPath(session)}/keys`} class="keys" queues>
      <input type="hidden" name="need_id" value={needId ?? ""} />
      <small>Keys, for a dialog</small>
      {KEYS.map(([name, cap]) => (
        <button type="submit" name="key" value={name} aria-label={`Press ${name}`}>
          {cap}
        </button>
      ))}
    </ActionForm>
  );
}
