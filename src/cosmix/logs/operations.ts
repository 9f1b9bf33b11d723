import Type from "typebox";
import { closed } from "../../operation/closed.ts";
import { operationsOn } from "../../operation/operation.ts";
import type { CosmixContext } from "../context.ts";
import { withinReplyLimit } from "../reply-limit.ts";
import { findLog, logFolder } from "./folder.ts";
import { type Found, MAX_PATTERN_LENGTH, search, tail } from "./read.ts";

const define = operationsOn<CosmixContext>();
const TAIL_LINES = 50;
const SEARCH_MATCHES = 20;

const LogName = Type.String({
  minLength: 1,
  description: "bus for Bus traffic, a daemon's name for its newest log, or a file's exact name.",
});
const Lines = Type.String({ description: "Lines, oldest first." });

function render({ lines, truncated }: Found, advice: string): string {
  const note = truncated ? [`[truncated: earlier text would pass the limit of 1 MiB. ${advice}]`] : [];
  // Bytes that are not UTF-8 grow as they are decoded, so the limit is applied once more.
  return withinReplyLimit([...note, ...lines].join("\n"));
}

const logTail = define({
  name: "log_tail",
  description: "Read the last lines of a cosmix daemon's log.",
  input: closed({
    file: LogName,
    lines: Type.Optional(Type.Integer({ minimum: 0, default: TAIL_LINES, description: "How many lines." })),
  }),
  output: Lines,
  readOnly: true,
  async run({ file, lines = TAIL_LINES }, { env }) {
    return render(await tail(findLog(logFolder(env), file), lines), "Use log_search to look further back.");
  },
});

const logSearch = define({
  name: "log_search",
  description: "Find the last lines of a cosmix daemon's log that contain a text, ignoring case.",
  input: closed({
    file: LogName,
    pattern: Type.String({
      minLength: 1,
      maxLength: MAX_PATTERN_LENGTH,
      description: "Plain text, not a regular expression.",
    }),
    limit: Type.Optional(
      Type.Integer({ minimum: 1, default: SEARCH_MATCHES, description: "The most lines to return." }),
    ),
  }),
  output: Lines,
  readOnly: true,
  async run({ file, pattern, limit = SEARCH_MATCHES }, { env }, { signal }) {
    const found = await search(findLog(logFolder(env), file), pattern, limit, signal);
    return render(found, "Use a narrower pattern.") || "No matches found";
  },
});

export const logOperations = [logTail, logSearch];
