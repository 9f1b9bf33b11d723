import { contentKey, type Draft, type Entry, type Metadata, textOf } from "../backend.ts";
import type { Source } from "../sources.ts";
import { askIndexd } from "./connection.ts";

/** An entry as indexd holds it. */
export interface Chunk {
  id: number;
  content: string;
  source: string;
  /** JSON, as text. */
  metadata?: string | null;
}

const PAGE = 1000;
const STORE_BATCH = 32;
const MARK = /\n\n<!-- [\w-]+ -->$/;

/** indexd gives identical texts one id, so a mark keeps apart the same words in two files or two versions. */
function contentOf({ key, heading, text, metadata }: Draft): string {
  return `${heading}\n\n${text}\n\n<!-- ${contentKey(metadata.path ?? "", key).slice(0, 10)} -->`;
}

function metadataOf({ key, heading, metadata }: Draft): string {
  return JSON.stringify({ ...metadata, key, heading });
}

function parseMetadata(json: string | null | undefined): Metadata {
  try {
    return { ...JSON.parse(json ?? "") };
  } catch {
    // indexd takes any text here, and one program's mistake must not fail every search.
    return {};
  }
}

export function entryOf({ id, content, source, metadata: json }: Chunk): Entry {
  const metadata = parseMetadata(json);
  const heading = textOf(metadata, "heading");
  const isOurs = heading !== "" && content.startsWith(heading);
  const text = isOurs ? content.slice(heading.length + 2).replace(MARK, "") : content;
  return { id, key: textOf(metadata, "key"), source: source as Source, heading, text, metadata };
}

/** The actions that read and write indexd's chunks, in terms of entries. */
export class Chunks {
  constructor(private readonly socket: string) {}

  /** Every page, whatever size of page indexd allows. */
  async list(source?: Source): Promise<Entry[]> {
    const entries = new Map<number, Entry>();
    for (let offset = 0; ; ) {
      const request = { action: "list", source, limit: PAGE, offset };
      const { items, total } = await askIndexd<{ items: Chunk[]; total: number }>(this.socket, request);
      for (const item of items) entries.set(item.id, entryOf(item));
      offset += items.length;
      if (items.length === 0 || offset >= total) return [...entries.values()];
    }
  }

  async store(drafts: readonly Draft[]): Promise<number[]> {
    const ids: number[] = [];
    for (const [source, group] of Map.groupBy(drafts, (draft) => draft.source)) {
      for (let start = 0; start < group.length; start += STORE_BATCH) {
        const batch = group.slice(start, start + STORE_BATCH);
        const request = {
          action: "store",
          source,
          texts: batch.map(contentOf),
          metadata: batch.map(metadataOf),
        };
        ids.push(...(await askIndexd<{ ids: number[] }>(this.socket, request)).ids);
      }
    }
    return ids;
  }

  /** Sends the content only if it changed, since indexd embeds whatever it is sent. */
  async update(entry: Entry, draft: Draft): Promise<void> {
    const metadata = metadataOf(draft);
    const readsTheSame = entry.heading === draft.heading && entry.text === draft.text;
    if (readsTheSame && Bun.deepEquals(JSON.parse(metadata), entry.metadata)) return;
    const content = readsTheSame ? undefined : contentOf(draft);
    await askIndexd(this.socket, { action: "update", id: entry.id, metadata, content });
  }

  async delete(ids: readonly number[]): Promise<void> {
    if (ids.length > 0) await askIndexd(this.socket, { action: "delete", ids });
  }
}
