import type { Database } from "bun:sqlite";
import type { MetricPoint, TaskMetrics } from "../shapes.ts";

export const POINTS_KEPT = 300;

interface Row {
  at: number;
  cpu_percent: number;
  memory_bytes: number;
  read_bytes_per_second: number | null;
  write_bytes_per_second: number | null;
  processes: number;
}

function fromRow(row: Row): MetricPoint {
  return {
    at: new Date(row.at).toISOString(),
    cpu_percent: row.cpu_percent,
    memory_bytes: row.memory_bytes,
    read_bytes_per_second: row.read_bytes_per_second ?? undefined,
    write_bytes_per_second: row.write_bytes_per_second ?? undefined,
    processes: row.processes,
  };
}

export class MetricTable {
  constructor(private readonly database: Database) {}

  /** Oldest first. */
  history(session: string): MetricPoint[] {
    return this.database
      .query<Row, [string]>("SELECT * FROM metrics WHERE session = ? ORDER BY at")
      .all(session)
      .map(fromRow);
  }

  /** Adds the points, and drops what they push out of their sessions' histories. */
  append(points: readonly TaskMetrics[]): void {
    const insert = this.database.query("INSERT OR REPLACE INTO metrics VALUES (?, ?, ?, ?, ?, ?, ?)");
    const trim = this.database.query(
      `DELETE FROM metrics WHERE session = ?1 AND at <=
         (SELECT at FROM metrics WHERE session = ?1 ORDER BY at DESC LIMIT 1 OFFSET ${POINTS_KEPT})`,
    );
    for (const point of points) {
      insert.run(
        point.session,
        Date.parse(point.at),
        point.cpu_percent,
        point.memory_bytes,
        point.read_bytes_per_second ?? null,
        point.write_bytes_per_second ?? null,
        point.processes,
      );
    }
    for (const session of new Set(points.map((point) => point.session))) trim.run(session);
  }
}
