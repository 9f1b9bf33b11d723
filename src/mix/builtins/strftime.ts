type Moment = Temporal.ZonedDateTime;

const MONTHS = "January February March April May June July August September October November December".split(" ");
const DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split(" ");

/** Each number with its width and what it is padded with. */
const NUMBERS: Record<string, [(moment: Moment) => number, number, string]> = {
  Y: [({ year }) => year, 4, "0"],
  C: [({ year }) => Math.floor(year / 100), 2, "0"],
  y: [({ year }) => year % 100, 2, "0"],
  m: [({ month }) => month, 2, "0"],
  d: [({ day }) => day, 2, "0"],
  e: [({ day }) => day, 2, " "],
  j: [({ dayOfYear }) => dayOfYear, 3, "0"],
  H: [({ hour }) => hour, 2, "0"],
  k: [({ hour }) => hour, 2, " "],
  I: [({ hour }) => hour % 12 || 12, 2, "0"],
  l: [({ hour }) => hour % 12 || 12, 2, " "],
  M: [({ minute }) => minute, 2, "0"],
  S: [({ second }) => second, 2, "0"],
  u: [({ dayOfWeek }) => dayOfWeek, 1, "0"],
  w: [({ dayOfWeek }) => dayOfWeek % 7, 1, "0"],
  U: [({ dayOfYear, dayOfWeek }) => Math.floor((dayOfYear + 6 - (dayOfWeek % 7)) / 7), 2, "0"],
  W: [({ dayOfYear, dayOfWeek }) => Math.floor((dayOfYear + 7 - dayOfWeek) / 7), 2, "0"],
  V: [({ weekOfYear = 0 }) => weekOfYear, 2, "0"],
  G: [({ yearOfWeek = 0 }) => yearOfWeek, 4, "0"],
  s: [({ epochMilliseconds }) => Math.floor(epochMilliseconds / 1000), 1, "0"],
};

const TEXTS: Record<string, (moment: Moment) => string | undefined> = {
  B: ({ month }) => MONTHS[month - 1],
  b: ({ month }) => MONTHS[month - 1]?.slice(0, 3),
  A: ({ dayOfWeek }) => DAYS[dayOfWeek - 1],
  a: ({ dayOfWeek }) => DAYS[dayOfWeek - 1]?.slice(0, 3),
  p: ({ hour }) => (hour < 12 ? "AM" : "PM"),
  P: ({ hour }) => (hour < 12 ? "am" : "pm"),
  z: ({ offset }) => offset.replace(":", ""),
  ":z": ({ offset }) => offset,
  Z: ({ offset }) => offset,
  n: () => "\n",
  t: () => "\t",
  "%": () => "%",
};

const SHORTHANDS: Record<string, string> = {
  F: "%Y-%m-%d",
  T: "%H:%M:%S",
  X: "%H:%M:%S",
  R: "%H:%M",
  r: "%I:%M:%S %p",
  D: "%m/%d/%y",
  x: "%m/%d/%y",
  h: "%b",
  c: "%a %b %e %H:%M:%S %Y",
  "+": "%Y-%m-%dT%H:%M:%S%:z",
};

const FILLS: Record<string, string> = { "-": "", _: " ", "0": "0" };

/** Throws a `RangeError` that names a specifier which it does not know. */
export function strftime(moment: Moment, pattern: string): string {
  return pattern.replace(/%([-_0]?)(:z|.?)/gs, (specifier, modifier: string, letter: string) => {
    const shorthand = SHORTHANDS[letter];
    if (shorthand) return strftime(moment, shorthand);
    const [read, width = 0, fill] = NUMBERS[letter] ?? [];
    const text = read ? String(read(moment)).padStart(width, FILLS[modifier] ?? fill) : TEXTS[letter]?.(moment);
    if (text === undefined) throw new RangeError(`unsupported format '${specifier}'`);
    return text;
  });
}
