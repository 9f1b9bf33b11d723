import type { Call } from "../operation/operation.ts";
import type { SearchMode, Source } from "./sources.ts";

/** indexd's keys, and whatever else the writer of an entry added. Other programs write there too. */
export type Metadata = Record<string, unknown>;

export interface Draft {
  /** Identifies the content within its file, or among entries that have no file. */
  key: string;
  source: Source;
  /** What the text is about. Its words count double. */
  heading: string;
  text: string;
  metadata: Metadata & { domain: string; path?: string };
}

export interface Entry {
  id: number;
  key: string;
  source: Source;
  heading: string;
  text: string;
  metadata: Metadata;
}

export interface Candidate extends Entry {
  /** Before trust, age and feedback. In a search, from 0 to 1. */
  relevance: number;
  distance: number;
  votes: number;
}

export interface SearchReport {
  /** The mode that ran, which is `lexical` when no model could be had. */
  mode: SearchMode;
  model?: string;
  notice?: string;
}

/** One question, put to as many sources and domains as the caller needs. */
export interface Query {
  report: SearchReport;
  /** The `depth` most relevant entries, best first. Without a domain, from all of them. */
  candidates(source: Source, domain: string | undefined, depth: number): Promise<Candidate[]>;
}

/** What was last indexed at a path. A backend that keeps no `stamp` or `hash` has each file read again. */
export interface IndexedFile {
  domain: string;
  sections: number;
  stamp?: string;
  hash?: string;
}

export interface FileUpdate extends Omit<IndexedFile, "sections"> {
  path: string;
  /** A vanished file with the same content, whose entries this one takes over. */
  movedFrom?: string;
  /** Absent when only the stamp changed. */
  drafts?: Draft[];
}

export interface Changes {
  added: number;
  removed: number;
}

export interface FolderIndex {
  files: ReadonlyMap<string, IndexedFile>;
  write(updates: readonly FileUpdate[]): Promise<Changes>;
  /** Returns how many sections went with the files. */
  drop(paths: readonly string[]): Promise<number>;
}

/** A task of a workflow, put to the documents of its repo. */
export interface Task {
  repo: string;
  text: string;
  keywords: readonly string[];
}

/** How near one section is to a task. */
export interface Nearness {
  id: number;
  path: string;
  /** BM25 for the task's keywords, as a share of what an average entry would get for holding each once. */
  coverage: number;
  /** With the section and with its whole file. Absent until the task and the section have their vectors. */
  cosines?: { section: number; file: number };
}

/** Splits a fused search in two, so that the half which needs a model can run ahead, in another process. */
export interface TaskIndex {
  /** Stores a vector for each task's text. Returns the reason if it cannot. */
  prepare(texts: readonly string[], call: Call): Promise<string | undefined>;
  /** For each section of the repo. It loads no model. */
  nearness(task: Task): Nearness[];
  sections(ids: readonly number[]): (Entry & { votes: number })[];
}

export interface VectorReport {
  pending: number;
  notice?: string;
}

export interface Tally {
  source: string;
  domain: string;
  count: number;
}

export interface StaleCounts {
  never_retrieved_old: number;
  low_value: number;
  long_dormant: number;
}

export const STALE_LIMITS = { unreadDays: 90, lowValueRetrievals: 3, dormantDays: 180, perBucket: 5 };

export interface KnowledgeBackend {
  readonly name: "embedded" | "indexd";
  /** indexd has none: it takes text and never a vector. */
  readonly tasks?: TaskIndex;
  query(text: string, mode: SearchMode, call: Call): Promise<Query>;
  /** Whether a `lexical` query is sure not to wait for a model. */
  answersAtOnce(): Promise<boolean>;
  noteRetrieved(ids: readonly number[]): void;

  /** Returns the entry's id, which is the old one if its key is known. */
  add(draft: Draft): Promise<number>;
  /** Rewrites an entry, keeping its id and its feedback. */
  revise(entry: Entry, draft: Draft): Promise<void>;
  /** Adds the next version of an entry, and records its id as the old one's `superseded_by`. */
  replace(entry: Entry, draft: Draft): Promise<number>;
  remove(ids: readonly number[]): Promise<void>;
  /** Newest first. */
  list(source: Source): Promise<Entry[]>;

  /** Returns the entry's new total. */
  vote(id: number, useful: boolean): Promise<number>;
  supersede(oldId: number, newId: number, reason: string): Promise<void>;

  openFolder(folder: string): Promise<FolderIndex>;
  /** Gives a vector to each entry that lacks one. */
  embedPending(call: Call): Promise<VectorReport>;
  pendingVectors(): number;

  tally(): Promise<Tally[]>;
  /** Undefined if the backend cannot tell. */
  stale(): Promise<StaleCounts | undefined>;
}

/** Reads text from metadata that any program may have written. */
export function textOf(metadata: Metadata, key: string): string {
  const value = metadata[key];
  return typeof value === "string" ? value : "";
}

export function contentKey(...parts: string[]): string {
  return Bun.SHA256.hash(parts.join("\0"), "base64url").slice(0, 22);
}
