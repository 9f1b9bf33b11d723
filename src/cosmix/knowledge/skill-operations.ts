import Type from "typebox";
import { closed } from "../../operation/closed.ts";
import { type Operation, operationsOn } from "../../operation/operation.ts";
import type { CosmixContext } from "../context.ts";
import { openSession } from "./lazy.ts";
import { rising } from "./progress.ts";
import { DEFAULT_LIMIT, Domain, fieldsOf, Limit, Texts } from "./schemas.ts";

const define = operationsOn<CosmixContext>();
const NO_SKILLS = "No matching skills found.";
const PAGE = 20;

function prose(maxLength: number, description: string): Type.TString {
  return Type.String({
    pattern: "\\S",
    maxLength,
    description,
    expected: `text of 1 to ${maxLength} characters`,
  });
}

const Id = Type.Integer({ description: "The skill's id." });
const Summary = {
  id: Type.Integer(),
  name: Type.String(),
  domain: Type.String(),
  trigger: Type.String(),
  confidence: Type.Number(),
  use_count: Type.Number(),
};
const Listed = Type.Object({ ...Summary, version: Type.Number() });
const Retrieved = Type.Object({
  ...Summary,
  approach: Type.String(),
  tools_required: Texts,
  failure_modes: Texts,
  success_count: Type.Number(),
});
const Refined = Type.Object({
  refined: Type.Boolean(),
  old_id: Type.Integer(),
  id: Type.Integer(),
  name: Type.String(),
  version: Type.Number(),
  confidence: Type.Number(),
  use_count: Type.Number(),
  success_count: Type.Number(),
  graduated: Type.Boolean(),
  reason: Type.Optional(Type.String({ description: "Why a skill that has earned graduation did not get it." })),
});

const skillsRetrieve = define({
  name: "skills_retrieve",
  description:
    "Find skills that earlier work stored for tasks like this one. After using one, report the outcome with skills_refine.",
  input: closed({
    task: Type.String({ description: "What is about to be done." }),
    domain: Domain,
    limit: Limit,
  }),
  output: Type.Union([Type.Array(Retrieved), Type.Literal(NO_SKILLS)]),
  readOnly: true,
  async run({ task, domain, limit = DEFAULT_LIMIT }, context, call) {
    const session = await openSession(context);
    const found = await session.skills.retrieve({ text: task, ...session.scopeFor(domain), limit }, rising(call));
    session.embedInBackground();
    return found.length > 0 ? found.map(({ id, skill }) => fieldsOf(Retrieved, { ...skill, id })) : NO_SKILLS;
  },
});

const skillsStore = define({
  name: "skills_store",
  description:
    "Store an approach that worked, so that later tasks start from it. Storing the same skill again returns its id.",
  input: closed({
    name: prose(200, "A short name."),
    trigger: prose(4000, "When it applies."),
    approach: prose(20_000, "What to do."),
    domain: Type.Optional(
      Type.String({ description: "The project it belongs to. Defaults to that of the current folder." }),
    ),
    tools_required: Type.Optional(Type.Array(prose(200, "A tool that it needs."), { maxItems: 50 })),
    failure_modes: Type.Optional(Type.Array(prose(4000, "A way in which it goes wrong."), { maxItems: 50 })),
    confidence: Type.Optional(
      Type.Number({ minimum: 0, maximum: 1, default: 0.5, description: "Below 0.3 it is not retrieved." }),
    ),
    source_commit: Type.Optional(Type.String({ description: "The commit that it was learned in." })),
    source_file: Type.Optional(Type.String({ description: "The file that it is about." })),
  }),
  output: Type.Object({
    stored: Type.Boolean(),
    id: Type.Integer(),
    name: Type.String(),
    domain: Type.String(),
  }),
  async run(input, context) {
    const session = await openSession(context);
    const { name: domain, folder } = session.homeFor(input.domain);
    return {
      stored: true,
      id: await session.skills.store({ ...input, domain, folder }),
      name: input.name,
      domain,
    };
  },
});

const skillsRefine = define({
  name: "skills_refine",
  description:
    "Report how using a skill went. Its confidence moves a third of the way to 1 or to 0, and it gets a new version and id. A skill that reaches 0.9 after five uses is added to CLAUDE.md and AGENTS.md, where they exist.",
  input: closed({
    id: Id,
    success: Type.Boolean({ description: "Whether the approach worked." }),
    notes: Type.String({
      maxLength: 4000,
      description: "What happened. After a failure, this joins the failure modes.",
    }),
  }),
  output: Refined,
  async run({ id: given, success, notes }, context) {
    const { skills, cwd } = await openSession(context);
    const { oldId, id, skill, graduation } = await skills.refine(given, { success, note: notes }, cwd);
    const reason = graduation?.graduated === false ? graduation.reason : undefined;
    return fieldsOf(Refined, { ...skill, refined: true, old_id: oldId, id, reason });
  },
});

const skillsList = define({
  name: "skills_list",
  description: "List the stored skills of every domain, newest first.",
  input: closed({
    limit: Type.Optional(Type.Integer({ minimum: 0, default: PAGE, description: "How many to list." })),
    offset: Type.Optional(Type.Integer({ minimum: 0, default: 0, description: "How many to skip." })),
  }),
  output: Type.Object({
    skills: Type.Array(Listed),
    total: Type.Integer(),
    offset: Type.Integer(),
    limit: Type.Integer(),
  }),
  readOnly: true,
  async run({ limit = PAGE, offset = 0 }, context) {
    const all = await (await openSession(context)).skills.current();
    const skills = all.slice(offset, offset + limit).map(({ id, skill }) => fieldsOf(Listed, { ...skill, id }));
    return { skills, total: all.length, offset, limit };
  },
});

const skillsDelete = define({
  name: "skills_delete",
  description: "Delete a skill with its earlier versions. What it added to CLAUDE.md stays there.",
  input: closed({ id: Id }),
  output: Type.Object({ deleted: Type.Boolean(), id: Type.Integer() }),
  async run({ id }, context) {
    await (await openSession(context)).skills.delete(id);
    return { deleted: true, id };
  },
});

const skillsGraduate = define({
  name: "skills_graduate",
  description:
    "Add a skill to its project's CLAUDE.md and AGENTS.md now, whatever its confidence. The rest of each file is left alone.",
  input: closed({ id: Id }),
  output: Type.Object({
    graduated: Type.Boolean(),
    id: Type.Optional(Type.Integer()),
    name: Type.Optional(Type.String()),
    file: Type.Optional(Type.String()),
    forced: Type.Optional(Type.Boolean({ description: "Set if it had not yet earned graduation." })),
    reason: Type.Optional(Type.String()),
  }),
  async run({ id: given }, context) {
    const { skills, cwd } = await openSession(context);
    const { id, skill, graduation, forced } = await skills.graduate(given, cwd);
    if (!graduation.graduated) return graduation;
    return { graduated: true, id, name: skill.name, file: graduation.file, forced: forced || undefined };
  },
});

export const skillOperations: Operation<CosmixContext>[] = [
  skillsRetrieve,
  skillsStore,
  skillsRefine,
  skillsList,
  skillsDelete,
  skillsGraduate,
];
