const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
const RESETS =
  /resets (?:(?<month>[A-Z][a-z]{2}) (?<day>\d+)(?:, \d{4})?(?:,| at) )?(?<hour>\d+)(?::(?<minute>\d\d))?(?<half>[ap]m) \((?<zone>[^)]+)\)/;
/** The time is printed to the minute, so one that has only just passed is still the one meant. */
const ROUNDING_MS = 120_000;

/** Reads "resets 3pm (Europe/Oslo)" and "resets Dec 28, 7:30pm (UTC)" as the next such moment. */
export function parseResetTime(message: string, now: number): number | undefined {
  const { month, day, hour, minute = "0", half, zone } = message.match(RESETS)?.groups ?? {};
  if (!zone) return undefined;
  try {
    const date = month ? { month: MONTHS.indexOf(month) + 1, day: Number(day) } : {};
    const time = { hour: (Number(hour) % 12) + (half === "pm" ? 12 : 0), minute: Number(minute) };
    const today = Temporal.Instant.fromEpochMilliseconds(now).toZonedDateTimeISO(zone).startOfDay();
    const moment = today.with({ ...date, ...time });
    const isPast = moment.epochMilliseconds < now - ROUNDING_MS;
    return (isPast ? moment.add(month ? { years: 1 } : { days: 1 }) : moment).epochMilliseconds;
  } catch {
    // An unknown zone or month: the caller then tries again at intervals.
    return undefined;
  }
}
