import { timerDelay } from "../../host/timers.ts";
import type { ScriptHost } from "../host.ts";
import { textOf } from "../values/text.ts";
import { type Arguments, type BuiltinTable, takes } from "./builtin.ts";
import { strftime } from "./strftime.ts";

const RFC_3339 = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/i;
const PLAIN = /^\d{4}-\d\d?-\d\d?( \d\d?:\d\d?:\d\d?)?$/;

/** The script may have exported a `TZ` of its own. One that is no zone's name is left to the system. */
function localTime(instant: Temporal.Instant, { env }: ScriptHost): Temporal.ZonedDateTime {
  try {
    return instant.toZonedDateTimeISO(env.TZ ?? Temporal.Now.timeZoneId());
  } catch {
    return instant.toZonedDateTimeISO(Temporal.Now.timeZoneId());
  }
}

function formatDate(args: Arguments, host: ScriptHost): string {
  const seconds = Math.trunc(args.number(0));
  try {
    const moment = localTime(Temporal.Instant.fromEpochMilliseconds(seconds * 1000), host);
    return strftime(moment, args.optionalText(1) ?? "%Y-%m-%d %H:%M:%S");
  } catch (error) {
    throw error instanceof RangeError ? args.error(error.message, "VALUE_OUT_OF_RANGE") : error;
  }
}

function instantOf(text: string): Temporal.Instant {
  if (RFC_3339.test(text)) return Temporal.Instant.from(text);
  if (!PLAIN.test(text)) throw new RangeError("unknown form");
  return Temporal.PlainDateTime.from(text.replace(/\b\d\b/g, "0$&"))
    .toZonedDateTime("UTC")
    .toInstant();
}

function parseDate(args: Arguments): number {
  try {
    return Math.floor(instantOf(args.text(0)).epochMilliseconds / 1000);
  } catch {
    throw args.error(`cannot parse '${args.text(0)}': use a real date as RFC 3339, Y-m-d or Y-m-d H:M:S`);
  }
}

const UNITS = [
  { letter: "d", seconds: 86_400 },
  { letter: "h", seconds: 3600 },
  { letter: "m", seconds: 60 },
  { letter: "s", seconds: 1 },
];

/** Such as `["2h", "15m"]`, the largest unit first. */
function spanParts(args: Arguments, span: number): string[] {
  if (!Number.isFinite(span)) throw args.error("the time must be finite", "VALUE_OUT_OF_RANGE");
  let left = Math.max(0, Math.trunc(span));
  const parts = UNITS.flatMap(({ letter, seconds }) => {
    const count = Math.floor(left / seconds);
    left %= seconds;
    return count > 0 ? `${textOf(count)}${letter}` : [];
  });
  return parts.length > 0 ? parts : ["0s"];
}

function relativeTime(args: Arguments): string {
  const elapsed = Math.floor(Date.now() / 1000) - Math.trunc(args.number(0));
  const [largest] = spanParts(args, Math.abs(elapsed));
  return elapsed < 0 ? `in ${largest}` : `${largest} ago`;
}

export const TIME: BuiltinTable = {
  time: takes(0, () => Number(Temporal.Now.instant().epochNanoseconds) / 1e9),
  sleep: takes(1, (args) => {
    const milliseconds = timerDelay(args.number(0));
    if (milliseconds > 0) Bun.sleepSync(milliseconds);
    return null;
  }),
  now_iso: takes(0, (_, host) => localTime(Temporal.Now.instant(), host).toString({ timeZoneName: "never" })),
  date_format: takes([1, 2], formatDate),
  date_parse: takes(1, parseDate),
  duration_format: takes(1, (args) => spanParts(args, args.number(0)).join(" ")),
  relative_time: takes(1, relativeTime),
};
