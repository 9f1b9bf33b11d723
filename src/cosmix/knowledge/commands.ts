import { type Operation, operationsOn } from "../../operation/operation.ts";
import type { CosmixContext } from "../context.ts";
import { openCommandSession, retrieval } from "./lazy.ts";
import { throttled } from "./progress.ts";
import { IndexInput, IndexOutput, SearchInput, SearchOutput } from "./schemas.ts";

const define = operationsOn<CosmixContext>();

const indexCommand = define({
  name: "index",
  description:
    "Index a folder's documents (Markdown, reStructuredText, AsciiDoc and plain text) for search. Its words are searchable at once. Without --wait, its vectors are filled in by later searches.",
  input: IndexInput,
  output: IndexOutput,
  cli: { positionals: ["path"], example: "~/code/shop --wait" },
  async run(input, context, call) {
    return (await retrieval()).index(await openCommandSession(context), input, throttled(call));
  },
});

const searchCommand = define({
  name: "search",
  description: "Search the indexed documents, journals and skills, by words and by meaning.",
  input: SearchInput,
  output: SearchOutput,
  readOnly: true,
  cli: { positionals: ["query"], stdin: "query", example: '"how do we roll back a release" --limit 5' },
  async run(input, context, call) {
    return (await retrieval()).contextSearch(await openCommandSession(context), input, throttled(call));
  },
});

export const knowledgeCommands: Operation<CosmixContext>[] = [indexCommand, searchCommand];
