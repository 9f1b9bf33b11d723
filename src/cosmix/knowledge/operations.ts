import Type from "typebox";
import { closed } from "../../operation/closed.ts";
import { type Operation, operationsOn } from "../../operation/operation.ts";
import type { CosmixContext } from "../context.ts";
import { feedbackOperations } from "./feedback-operations.ts";
import { openSession, retrieval } from "./lazy.ts";
import { rising } from "./progress.ts";
import { DigestOutput, Domain, IndexInput, IndexOutput, Limit, SearchInput, SearchOutput } from "./schemas.ts";
import { skillOperations } from "./skill-operations.ts";

const define = operationsOn<CosmixContext>();

const contextSearch = define({
  name: "context_search",
  description:
    "Search the project's docs, journals and skills by words and by meaning. Call it before a non-trivial task. Each hit has a path and line to read on from, and an id for the feedback tools.",
  input: SearchInput,
  output: SearchOutput,
  readOnly: true,
  async run(input, context, call) {
    const session = await openSession(context);
    const found = await (await retrieval()).contextSearch(session, input, rising(call));
    if (found.mode !== "lexical") session.embedInBackground();
    return found;
  },
});

const indexWorkspace = define({
  name: "index_workspace",
  description:
    "Index a folder's documents (Markdown, reStructuredText, AsciiDoc and plain text) for context_search, leaving out what git ignores. Only changes are processed, so call it again after editing docs. Words are searchable when it returns, and vectors follow.",
  input: IndexInput,
  output: IndexOutput,
  async run(input, context, call) {
    const session = await openSession(context);
    const report = await (await retrieval()).index(session, input, rising(call));
    session.embedInBackground();
    return report;
  },
});

const knowledgeDigest = define({
  name: "knowledge_digest",
  description: "Summarise what is known: entries by source and domain, skills by confidence, and what has gone stale.",
  input: closed({ domain: Domain }),
  output: DigestOutput,
  readOnly: true,
  async run({ domain }, context) {
    return (await retrieval()).digest(await openSession(context), domain);
  },
});

const knowledgeBrief = define({
  name: "knowledge_brief",
  description:
    "Get a few lines of skills, doc pointers and recent context for a task, short enough to put in a subagent's prompt.",
  input: closed({
    task: Type.String({ description: "What is about to be done." }),
    domain: Domain,
    limit: Limit,
  }),
  output: Type.String(),
  readOnly: true,
  async run(input, context, call) {
    const session = await openSession(context);
    const brief = await (await retrieval()).brief(session, input, rising(call));
    session.embedInBackground();
    return brief;
  },
});

export const knowledgeOperations: Operation<CosmixContext>[] = [
  contextSearch,
  indexWorkspace,
  knowledgeDigest,
  knowledgeBrief,
  ...skillOperations,
  ...feedbackOperations,
];
