import Type from "typebox";
import { Refusal } from "../../host/refusal.ts";
import { closed } from "../../operation/closed.ts";
import { type Operation, operationsOn } from "../../operation/operation.ts";
import type { CosmixContext } from "../context.ts";
import { openSession } from "./lazy.ts";

const define = operationsOn<CosmixContext>();

function feedbackOn(name: string, hit: string): Operation<CosmixContext> {
  return define({
    name,
    description: `Say whether ${hit} from context_search helped. Each vote raises or lowers it in later searches.`,
    input: closed({
      id: Type.Integer({ description: "The hit's id." }),
      useful: Type.Boolean({ description: "Whether it helped." }),
    }),
    output: Type.Object({ ok: Type.Boolean(), id: Type.Integer(), feedback_score: Type.Number() }),
    async run({ id, useful }, context) {
      const { backend } = (await openSession(context)).knowledge;
      return { ok: true, id, feedback_score: await backend.vote(id, useful) };
    },
  });
}

const journalSupersede = define({
  name: "journal_supersede",
  description: "Mark a journal entry as replaced by a newer one. The old entry never appears in a search again.",
  input: closed({
    old_id: Type.Integer({ description: "The entry that no longer holds." }),
    new_id: Type.Integer({ description: "The entry that corrects it." }),
    reason: Type.Optional(Type.String({ default: "", description: "What changed." })),
  }),
  output: Type.Object({
    ok: Type.Boolean(),
    old_id: Type.Integer(),
    new_id: Type.Integer(),
    updated: Type.Boolean(),
  }),
  async run({ old_id, new_id, reason = "" }, context) {
    if (old_id === new_id) throw new Refusal("invalid", "An entry cannot supersede itself. Nothing was changed.");
    const { knowledge, skills } = await openSession(context);
    // Ids share one sequence, and a skill whose successor is no skill could be neither used nor deleted.
    if ((await skills.versions()).some(({ id }) => id === old_id)) {
      throw new Refusal("invalid", `${old_id} is a skill. Nothing was changed. Use skills_refine or skills_delete.`);
    }
    await knowledge.backend.supersede(old_id, new_id, reason);
    return { ok: true, old_id, new_id, updated: true };
  },
});

export const feedbackOperations: Operation<CosmixContext>[] = [
  feedbackOn("docs_feedback", "a doc, spec, plan or note"),
  feedbackOn("journal_feedback", "a journal entry"),
  feedbackOn("memory_feedback", "a memory entry"),
  journalSupersede,
];
