import type { Database } from "bun:sqlite";
import { numberFrom, write } from "./database.ts";
import { type Shelf, shortlist, sketchOf } from "./sketches.ts";

export interface Passage {
  id: number;
  heading: string;
  text: string;
}

interface ShelfRow {
  source: string;
  domain: string;
  ids: string;
  hex: string;
  serial: number;
}

// A row for each shelf rather than each entry: crossing into JavaScript is most of the cost of loading.
const SKETCHES_AFTER = `
  SELECT source, domain, json_group_array(id) AS ids, group_concat(hex(bits), '') AS hex, max(serial) AS serial
  FROM sketches CROSS JOIN entries USING (id) WHERE serial > ? GROUP BY source, domain`;

export function dot(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let index = 0; index < a.length; index++) sum += (a[index] as number) * (b[index] as number);
  return sum;
}

export function vectorFrom(blob: Uint8Array): Float32Array {
  return new Float32Array(blob.buffer, blob.byteOffset);
}

/** The vectors of one model. Their sketches stay in memory, and follow what other processes write. */
export class Vectors {
  private shelves = new Map<string, Shelf & { source: string; domain: string }>();
  private loaded = { epoch: -1, serial: 0 };

  constructor(private readonly database: Database) {}

  pending(): number {
    return numberFrom(this.database, "SELECT count(*) FROM unembedded");
  }

  /** Newest first, so that a skill stored a moment ago does not wait behind a whole workspace. */
  nextPending(count: number): Passage[] {
    const sql =
      "SELECT id, heading, text FROM unembedded CROSS JOIN contents USING (id) ORDER BY unembedded.id DESC LIMIT ?";
    return this.database.query<Passage, [number]>(sql).all(count);
  }

  /** Undefined until the first entry is embedded. */
  model(): string | undefined {
    return (
      this.database.query<{ model: string | null }, []>("SELECT model FROM vector_state").get()?.model ?? undefined
    );
  }

  belongTo(model: string): boolean {
    return this.model() === model;
  }

  /** Vectors of two models cannot be compared, so a change of model queues every entry again. */
  adopt(model: string): void {
    if (this.belongTo(model)) return;
    write(this.database, () => {
      if (this.belongTo(model)) return;
      this.database.run("INSERT OR IGNORE INTO unembedded SELECT id FROM vectors; DELETE FROM vectors");
      this.database.query("UPDATE vector_state SET model = ?").run(model);
    });
  }

  /** Leaves out what another process has embedded, edited or removed in the meantime. */
  save(model: string, embedded: readonly (Passage & { vector: Float32Array })[]): void {
    const claim = this.database.query(
      "DELETE FROM unembedded WHERE id = (SELECT id FROM contents WHERE id = ? AND heading = ? AND text = ?)",
    );
    write(this.database, () => {
      if (!this.belongTo(model)) return;
      for (const { id, heading, text, vector } of embedded) {
        if (claim.run(id, heading, text).changes === 0) continue;
        this.database.query("INSERT INTO vectors VALUES (?, ?)").run(id, vector);
        this.database.query("INSERT INTO sketches (id, bits) VALUES (?, ?)").run(id, sketchOf(vector));
      }
    });
  }

  near(query: Float32Array, source: string, domain: string | undefined, count: number): number[] {
    const shelves = [...this.shelves.values()].filter(
      (shelf) => shelf.source === source && (domain === undefined || shelf.domain === domain),
    );
    return shelves.length > 0 ? shortlist(shelves, query, count) : [];
  }

  /** The exact cosine of each of these entries that has a vector. */
  cosines(query: Float32Array, ids: readonly number[]): Map<number, number> {
    const rows = this.database
      .query<{ id: number; vector: Uint8Array }, [string]>(
        "SELECT id, vector FROM vectors WHERE id IN (SELECT value FROM json_each(?))",
      )
      .all(JSON.stringify(ids));
    return new Map(rows.map(({ id, vector }) => [id, dot(vectorFrom(vector), query)]));
  }

  refresh(): void {
    this.database.transaction(() => {
      const epoch = numberFrom(this.database, "SELECT epoch FROM vector_state");
      if (epoch !== this.loaded.epoch) {
        this.shelves.clear();
        this.loaded = { epoch, serial: 0 };
      }
      const rows = this.database.query<ShelfRow, [number]>(SKETCHES_AFTER).all(this.loaded.serial);
      for (const row of rows) this.append(row);
    })();
  }

  private append({ source, domain, ids, hex, serial }: ShelfRow): void {
    const name = `${source}/${domain}`;
    const shelf = this.shelves.get(name) ?? { source, domain, ids: [], bits: new Uint8Array() };
    shelf.ids = shelf.ids.concat(JSON.parse(ids));
    shelf.bits = Buffer.concat([shelf.bits, Buffer.from(hex, "hex")]);
    this.shelves.set(name, shelf);
    this.loaded.serial = Math.max(this.loaded.serial, serial);
  }
}
