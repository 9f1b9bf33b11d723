/** Each kind of knowledge, with its key in a search result and its default trust. */
export const SOURCES = {
  spec: { group: "specs", trust: 0.1 },
  doc: { group: "docs", trust: 0.08 },
  notes: { group: "notes", trust: 0.06 },
  plan: { group: "plans", trust: 0.04 },
  journal: { group: "journals", trust: 0 },
  memory: { group: "memory", trust: 0.01 },
  skill: { group: "skills", trust: 0.03 },
  "rust-doc": { group: "source", trust: 0.08 },
  "mix-script": { group: "scripts", trust: 0.08 },
  observation: { group: "observations", trust: 0 },
} as const;

export type Source = keyof typeof SOURCES;

export const ALL_SOURCES = Object.keys(SOURCES) as Source[];

/** Written to be read later, unlike the records below. */
export const DOCUMENT_SOURCES: readonly Source[] = ["spec", "doc", "notes", "plan"];

/** Records of one day, which lose rank as they age. */
export const DATED_SOURCES: readonly Source[] = ["journal", "memory"];

export const FILE_SOURCES: readonly Source[] = [...DOCUMENT_SOURCES, ...DATED_SOURCES];

/** `fused` combines words (`lexical`) with meaning (`dense`). */
export const SEARCH_MODES = ["fused", "lexical", "dense"] as const;
export type SearchMode = (typeof SEARCH_MODES)[number];
