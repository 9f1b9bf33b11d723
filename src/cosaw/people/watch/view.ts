import { badge, printableLines } from "../../cli/style.ts";
import type { Board, Item } from "../board.ts";
import { explain, type Look, statusLine, statusRows } from "../status.ts";

/** Pure: what the live view shows. */

export interface Scene {
  board: Board;
  /** Where the selection is. Undefined if the board is empty. */
  selected?: Item;
  /** The selected agent's screen. */
  screen?: string;
  /** The lines at the bottom: the keys that work, a message, or the answer being typed. */
  footer: readonly string[];
  /** The list then gives its room to what is being answered. */
  isAnswering?: boolean;
}

export function keyOf({ workflow, task }: Item): string {
  return `${workflow.repo} ${workflow.id} ${task?.session ?? ""}`;
}

/** Each once, in the order of their first rows. */
export function selectable(board: Board, look: Look): Item[] {
  const items = statusRows(board, look).flatMap(({ item }) => item ?? []);
  return items.filter((item, index) => items.findIndex((each) => keyOf(each) === keyOf(item)) === index);
}

/** Colours stay. Whatever else could steer the terminal goes. */
function screenLines(screen: string): string[] {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: a colour code begins with the escape byte
  const parts = screen.split(/(\x1b\[[\d;:]*m)/);
  const safe = parts.map((part, index) => (index % 2 === 1 ? part : printableLines(part))).join("");
  return safe.replace(/\n{3,}/g, "\n\n").split("\n");
}

export function drawWatch(
  { board, selected, screen, footer, isAnswering }: Scene,
  look: Look,
  height: number,
): string[] {
  const { paint, columns } = look;
  const rows = statusRows(board, look).filter(({ isDetail, text }) => !isDetail && text !== "");
  const at = rows.findIndex(({ item }) => item && selected && keyOf(item) === keyOf(selected));
  const listHeight = isAnswering ? 0 : Math.min(rows.length, Math.max(3, Math.floor(height / 3)));
  const first = Math.max(0, Math.min(at - Math.floor(listHeight / 2), rows.length - listHeight));
  const list = rows
    .map(({ text }, index) => (index === at ? `${paint("cyan", "❯")}${text.slice(1)}` : text))
    .slice(first, first + listHeight);
  const hidden = rows.length - listHeight;
  const top = [
    `${paint("bold", "COSAW")}  ${statusLine(board)}${hidden > 0 ? paint("dim", `  (${hidden} more rows)`) : ""}`,
    ...list,
  ];

  const title =
    selected &&
    `${badge(paint, (selected.task ?? selected.workflow).status)}${selected.task?.session ?? selected.workflow.id}`;
  const rule = paint("dim", "─".repeat(columns));
  const about = selected ? [rule, `${title}`, ...explain(selected, look)] : [];
  const room = Math.max(0, height - top.length - footer.length - 1);
  // A dialog is at the bottom of the screen, and a question above it. Whichever is asked has to be seen whole.
  const wanted = selected?.task?.need?.kind === "dialog" ? Math.min(about.length, 2) : about.length;
  const told = about.slice(0, Math.min(wanted, room));
  if (wanted > room) told.splice(-1, 1, paint("yellow", "    … There is more. Press l to read all of it."));
  const left = room - told.length - 1;
  const middle = [...told, ...(screen && left > 0 ? [rule, ...screenLines(screen).slice(-left)] : [])];
  const gap = Array<string>(Math.max(0, room - middle.length)).fill("");
  return [...top, ...middle, ...gap, rule, ...footer].map((line) =>
    footer.includes(line) ? line : Bun.sliceAnsi(line, 0, columns),
  );
}
