import Type, { type Static, type TObject } from "typebox";
import { SEARCH_MODES } from "../../knowledge/sources.ts";
import { closed } from "../../operation/closed.ts";

export const DEFAULT_LIMIT = 3;

/** Only the fields that a result's schema names: a skill's record holds more than an agent needs to read. */
export function fieldsOf<Schema extends TObject>(schema: Schema, value: NoInfer<Static<Schema>>): Static<Schema> {
  const entries = Object.keys(schema.properties).map((key) => [key, Object(value)[key]]);
  return Object.fromEntries(entries);
}

export const Domain = Type.Optional(
  Type.String({ description: "A project's domain, or all. Defaults to that of the current folder." }),
);
export const Limit = Type.Optional(
  Type.Integer({
    minimum: 1,
    maximum: 200,
    default: DEFAULT_LIMIT,
    description: "The most results of each kind.",
  }),
);
export const Texts = Type.Array(Type.String());
const Backend = Type.Enum(["embedded", "indexd"]);

export const SearchInput = closed({
  query: Type.String({ description: "A question or some keywords. No character has a special meaning." }),
  domain: Domain,
  limit: Limit,
  mode: Type.Optional(
    Type.Enum(SEARCH_MODES, {
      description: "lexical matches words, dense matches meaning, and fused, the default, both.",
    }),
  ),
});

const Ranked = {
  id: Type.Integer(),
  distance: Type.Number({ description: "From the query alone; lower is nearer." }),
  score: Type.Number({ description: "With trust, age and feedback; higher is better." }),
};

export const SectionHit = Type.Object({
  ...Ranked,
  filename: Type.String(),
  path: Type.String(),
  line: Type.Optional(Type.Integer()),
  section: Type.String(),
  domain: Type.String(),
  date: Type.String(),
  snippet: Type.String(),
});

export const SkillHit = Type.Object({
  ...Ranked,
  name: Type.String(),
  trigger: Type.String(),
  approach: Type.String(),
  failure_modes: Texts,
  confidence: Type.Number(),
  graduated: Type.Boolean(),
});

const Sections = Type.Array(SectionHit);

export const SearchOutput = Type.Object({
  domain: Type.String(),
  query: Type.String(),
  backend: Backend,
  mode: Type.Enum(SEARCH_MODES),
  model: Type.Optional(Type.String()),
  notice: Type.Optional(Type.String()),
  specs: Sections,
  docs: Sections,
  notes: Sections,
  plans: Sections,
  journals: Sections,
  memory: Sections,
  skills: Type.Array(SkillHit),
  source: Sections,
  scripts: Type.Optional(Sections),
  observations: Sections,
});

export const IndexInput = closed({
  path: Type.Optional(Type.String({ description: "A folder, or one file. Defaults to the current folder." })),
  filter: Type.Optional(Type.String({ description: "Only files whose name has this text, or matches this glob." })),
  wait: Type.Optional(Type.Boolean({ description: "Return only once every vector is in." })),
});

export const IndexOutput = Type.Object({
  indexed: Type.Boolean(),
  workspace: Type.String(),
  domain: Type.String(),
  backend: Backend,
  files: Type.Integer(),
  sections: Type.Integer(),
  added: Type.Integer(),
  removed: Type.Integer(),
  vectors_pending: Type.Integer(),
  dirs_scanned: Texts,
  errors: Type.Optional(Texts),
  skipped: Type.Optional(
    Type.Array(Type.Object({ reason: Type.String(), count: Type.Integer(), examples: Texts }), {
      description: "Files that could be taken for documents, and why they were left out.",
    }),
  ),
  notice: Type.Optional(Type.String()),
});

const Count = Type.Integer();

export const DigestOutput = Type.Object({
  domain: Type.String(),
  backend: Backend,
  total_indexed: Count,
  vectors_pending: Count,
  by_source: Type.Array(Type.Object({ source: Type.String(), count: Count })),
  indexed_domains: Type.Array(Type.Object({ domain: Type.String(), chunks: Count })),
  skills: Type.Object({
    new: Count,
    developing: Count,
    proven: Count,
    graduate_candidate: Count,
    graduated: Count,
    superseded: Count,
  }),
  top_skills: Type.Array(
    Type.Object({ id: Type.Integer(), name: Type.String(), confidence: Type.Number(), uses: Count }),
  ),
  stale: Type.Union([Type.Object({ never_retrieved_old: Count, low_value: Count, long_dormant: Count }), Type.Null()]),
});
