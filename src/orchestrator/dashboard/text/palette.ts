/** The terminal's 256 colours. They are classes, because the Content Security Policy allows no inline style. */

export type Rgb = readonly [red: number, green: number, blue: number];

export const DEFAULT_BACKGROUND = 0;
export const DEFAULT_FOREGROUND = 7;
export const DIM_FOREGROUND = 8;
/** What WCAG asks of text. */
const LEAST_CONTRAST = 4.5;

const NORMAL = [0x101319, 0xf47067, 0x57c785, 0xe0b341, 0x6cb0ff, 0xd2a0f5, 0x4cc9d4, 0xd7dce4];
const BRIGHT = [0x929baa, 0xff958c, 0x7fe0a4, 0xf2cf72, 0x9acbff, 0xe5c4ff, 0x85e3ea, 0xffffff];
const CUBE_LEVELS = [0, 95, 135, 175, 215, 255];

const PALETTE: readonly Rgb[] = [
  ...[...NORMAL, ...BRIGHT].map((hex): Rgb => [hex >> 16, (hex >> 8) & 0xff, hex & 0xff]),
  ...CUBE_LEVELS.flatMap((red) => CUBE_LEVELS.flatMap((green) => CUBE_LEVELS.map((blue): Rgb => [red, green, blue]))),
  ...Array.from({ length: 24 }, (_, step): Rgb => [8 + step * 10, 8 + step * 10, 8 + step * 10]),
];

function luminance(colour: Rgb): number {
  const [red = 0, green = 0, blue = 0] = colour.map((level) =>
    level <= 10 ? level / 3294.6 : ((level / 255 + 0.055) / 1.055) ** 2.4,
  );
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

const LUMINANCES = PALETTE.map(luminance);

export function contrast(first: number, second: number): number {
  const ratio = ((LUMINANCES[first] ?? 0) + 0.05) / ((LUMINANCES[second] ?? 0) + 0.05);
  return Math.max(ratio, 1 / ratio);
}

export function nearest([red, green, blue]: Rgb, isAllowed = (_index: number): boolean => true): number {
  const distances = PALETTE.map(([r, g, b], index) =>
    isAllowed(index) ? (r - red) ** 2 + (g - green) ** 2 + (b - blue) ** 2 : Number.POSITIVE_INFINITY,
  );
  return distances.indexOf(Math.min(...distances));
}

/** The colour itself, or the closest that can be read on that background. */
export function legible(foreground: number, background: number): number {
  const isReadable = (index: number): boolean => contrast(index, background) >= LEAST_CONTRAST;
  return isReadable(foreground) ? foreground : nearest(PALETTE[foreground] ?? [0, 0, 0], isReadable);
}

export function paletteStyles(): string {
  const rules = PALETTE.map((colour, index) => `.f${index}{color:rgb(${colour})}.b${index}{background:rgb(${colour})}`);
  return rules.join("\n");
}
