import { JetStreamApiCodes, JetStreamApiError } from "@nats-io/jetstream";
import type { KV } from "@nats-io/kv";
import { Refusal } from "../../host/refusal.ts";
import { withWorkflow } from "./entry.ts";
import { decode, type Entry, encode, type Launch } from "./protocol.ts";

const LOST_RACE: number[] = [
  JetStreamApiCodes.StreamWrongLastSequence,
  JetStreamApiCodes.StreamWrongLastSequenceUnknown,
];

/** False if the key has moved on from that revision. Revision 0 is that of a key which does not exist. */
async function compareAndSet(bucket: KV, key: string, value: object, revision: number): Promise<boolean> {
  try {
    await bucket.put(key, encode(value), { previousSeq: revision });
    return true;
  } catch (error) {
    if (error instanceof JetStreamApiError && LOST_RACE.includes(error.code)) return false;
    throw error;
  }
}

async function read<T>(bucket: KV, key: string): Promise<{ value?: T; revision: number }> {
  const stored = await bucket.get(key);
  return { value: stored?.operation === "PUT" ? decode(stored) : undefined, revision: stored?.revision ?? 0 };
}

export function unknownWorkflow(id: string): Refusal {
  return new Refusal("not_found", `The fleet has no workflow ${id}. Its data in NATS may have been removed.`);
}

/** Strictly later than the last, whatever each host's clock says, since the mirror keeps the latest. */
function stamped(entry: Entry, before: Entry | undefined): Entry {
  if (Bun.deepEquals(entry.report, before?.report)) return entry;
  const last = Date.parse((before ?? entry).report.workflow.updated_at);
  return withWorkflow(entry, { updated_at: new Date(Math.max(Date.now(), last + 1)).toISOString() });
}

/** The fleet's workflows, in two JetStream buckets. */
export class Ledger {
  constructor(
    readonly entries: KV,
    private readonly launches: KV,
  ) {}

  /** The first launch of an id stands, so that a request can be sent again. */
  async keepLaunch(launch: Launch): Promise<Launch> {
    return (await compareAndSet(this.launches, launch.id, launch, 0)) ? launch : this.launch(launch.id);
  }

  async launch(id: string): Promise<Launch> {
    const { value } = await read<Launch>(this.launches, id);
    if (!value) throw unknownWorkflow(id);
    return value;
  }

  async find(id: string): Promise<Entry | undefined> {
    return (await read<Entry>(this.entries, id)).value;
  }

  /** It reads every entry. */
  async unsettled(): Promise<Entry[]> {
    const entries = await Array.fromAsync(await Array.fromAsync(await this.entries.keys()), (id) => this.find(id));
    return entries.flatMap((entry) => (entry && entry.stage !== "settled" ? entry : []));
  }

  async get(id: string): Promise<Entry> {
    const entry = await this.find(id);
    if (!entry) throw unknownWorkflow(id);
    return entry;
  }

  /** `change` runs again whenever somebody else wrote first. If it changes nothing, nothing is written. */
  async update(id: string, change: (entry: Entry | undefined) => Entry): Promise<Entry> {
    for (;;) {
      const { value: before, revision } = await read<Entry>(this.entries, id);
      const changed = change(before);
      if (Bun.deepEquals(before, changed)) return changed;
      const entry = stamped(changed, before);
      if (await compareAndSet(this.entries, id, entry, revision)) return entry;
    }
  }
}
