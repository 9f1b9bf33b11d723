import { DEFAULT_BACKGROUND, DEFAULT_FOREGROUND, DIM_FOREGROUND, legible, nearest } from "./palette.ts";

/** Text in one style. Its classes are those of palette.css, and the names of `FLAGS`. */
export interface Run {
  text: string;
  classes: string;
}

interface Style {
  foreground?: number;
  background?: number;
  flags: Set<number>;
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: the sequence begins with Escape.
const SET_STYLE = /\x1b\[([\d;:]*)m/;
const [BOLD, DIM, ITALIC, UNDERLINE, INVERSE, STRUCK] = [1, 2, 3, 4, 7, 9];
const FLAGS = new Map([
  [BOLD, "bold"],
  [ITALIC, "italic"],
  [UNDERLINE, "underline"],
  [STRUCK, "struck"],
]);

/** Takes the parameters that follow 38, 48 or 58: an index into the palette, or three levels. */
function takeColour(codes: number[]): number {
  if (codes.shift() === 5) return Math.min(255, codes.shift() ?? 0);
  const [red = 0, green = 0, blue = 0] = codes.splice(0, 3);
  return nearest([red, green, blue]);
}

function apply(style: Style, code: number, rest: number[]): void {
  if (code === 0) Object.assign(style, { foreground: undefined, background: undefined, flags: new Set() });
  else if (code < 10) style.flags.add(code);
  else if (code === 22) style.flags = style.flags.difference(new Set([BOLD, DIM]));
  else if (code < 30) style.flags.delete(code - 20);
  else if (code < 38) style.foreground = code - 30;
  else if (code < 40) style.foreground = code === 38 ? takeColour(rest) : undefined;
  else if (code < 48) style.background = code - 40;
  else if (code < 50) style.background = code === 48 ? takeColour(rest) : undefined;
  else if (code === 58) takeColour(rest);
  else if (code >= 90 && code < 98) style.foreground = code - 82;
  else if (code >= 100 && code < 108) style.background = code - 92;
}

function classesOf({ flags, ...colours }: Style): string {
  const ink = colours.foreground ?? (flags.has(DIM) ? DIM_FOREGROUND : DEFAULT_FOREGROUND);
  const paper = colours.background ?? DEFAULT_BACKGROUND;
  const [wanted, background] = flags.has(INVERSE) ? [paper, ink] : [ink, paper];
  const foreground = legible(wanted, background);
  const classes = [
    foreground !== DEFAULT_FOREGROUND && `f${foreground}`,
    background !== DEFAULT_BACKGROUND && `b${background}`,
    ...[...flags].map((flag) => FLAGS.get(flag)),
  ];
  return classes.filter(Boolean).join(" ");
}

/** Reads a screen's colours and emphasis. Every other escape sequence, links included, is dropped. */
export function styledRuns(screen: string): Run[] {
  const style: Style = { flags: new Set() };
  const runs: Run[] = [];
  // Splitting on a pattern with a group gives text and parameters by turns.
  for (const [index, part] of screen.split(SET_STYLE).entries()) {
    if (index % 2 === 0) {
      if (part) runs.push({ text: Bun.stripANSI(part), classes: classesOf(style) });
      continue;
    }
    const codes = part.split(";").map((code) => Number.parseInt(code, 10) || 0);
    while (codes.length > 0) apply(style, codes.shift() ?? 0, codes);
  }
  return runs;
}
