export type Log = (level: "info" | "warn" | "error", event: string, fields?: Record<string, unknown>) => void;

function toStandardError(line: string): void {
  process.stderr.write(line);
}

/** One JSON object a line. The secrets are struck out even where a caller put one in a path or a name. */
export function jsonLog(secrets: readonly string[], write = toStandardError): Log {
  const strikeOut = (value: unknown): unknown => {
    if (typeof value !== "string") return value;
    return secrets.reduce((text, secret) => text.replaceAll(secret, "[secret]"), value);
  };
  return (level, event, fields = {}) => {
    const hidden = Object.entries(fields).map(([key, value]) => [key, strikeOut(value)]);
    write(`${JSON.stringify({ at: new Date().toISOString(), level, event, ...Object.fromEntries(hidden) })}\n`);
  };
}
