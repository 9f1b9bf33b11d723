import { isMerged } from "../../model/phases.ts";
import type { Owed } from "../../model/pull-request.ts";
import type { PhaseRecord } from "../../model/workflow.ts";
import { fill, paragraphs, quotedAsData } from "../../session/prompts/compose.ts";
import type { Comment, Forge } from "./forge.ts";

/** Which comments are acted on, how an agent is told of them, and what each thread is answered. */

const LONGEST_COMMENT = 8000;
const HUNK_LINES = 8;

/** It posts under the person's own login, so a mark tells its words. A reply that quotes them has it after a `>`. */
const OWN_MARK = /^<!-- cosaw:reply .* -->\r?$/m;

export function markOf(workflow: string, { phase }: Owed, thread: string): string {
  return `<!-- cosaw:reply ${workflow} ${phase} ${thread} -->`;
}

export interface Sorted {
  /** With COSAW's own, for a thread's history. */
  trusted: Comment[];
  fresh: Comment[];
  strangers: string[];
}

export async function sortComments(
  forge: Forge,
  all: readonly Comment[],
  handled: readonly string[],
  bots: readonly string[],
): Promise<Sorted> {
  const isFresh = ({ id, body }: Comment): boolean => !handled.includes(id) && !OWN_MARK.test(body);
  const inLiveThreads = all.filter(({ thread }) => all.some((other) => other.thread === thread && isFresh(other)));
  const mayDirect = new Map<string, boolean>();
  for (const { author, isOwner } of inLiveThreads) {
    if (mayDirect.has(author)) continue;
    const isBot = author.endsWith("[bot]");
    const isListed = bots.includes(author) || (isBot && bots.includes(author.replace("[bot]", "")));
    mayDirect.set(author, isListed || (!isBot && (isOwner || (await forge.canWrite(author)))));
  }
  const trusted = inLiveThreads.filter(({ author }) => mayDirect.get(author));
  const ignored = inLiveThreads.filter((comment) => isFresh(comment) && !trusted.includes(comment));
  return { trusted, fresh: trusted.filter(isFresh), strangers: [...new Set(ignored.map(({ author }) => author))] };
}

export function threadsOf({ fresh }: Sorted): Owed["threads"] {
  return [...new Map(fresh.map(({ thread, url }) => [thread, { thread, url }])).values()];
}

export function briefForComments(sorted: Sorted): string {
  const sections = threadsOf(sorted).map(({ thread }, index) => {
    const comments = sorted.trusted.filter((comment) => comment.thread === thread);
    const { place } = comments[0] ?? {};
    const where = place
      ? `${JSON.stringify(place.path)}${place.line ? `, line ${place.line}` : ""}`
      : "the whole pull request";
    return paragraphs(
      `### [${index + 1}] On ${where}`,
      place?.hunk
        .split("\n")
        .slice(-HUNK_LINES)
        .map((line) => `    ${line}`)
        .join("\n"),
      ...comments.map((comment) => {
        const who = OWN_MARK.test(comment.body) ? "COSAW" : comment.author;
        return `${who} ${sorted.fresh.includes(comment) ? "writes" : "wrote earlier"}:\n\n${quotedAsData(comment.body.slice(0, LONGEST_COMMENT).toWellFormed())}`;
      }),
    );
  });
  return fill("comments", { threads: paragraphs(...sections) });
}

/** The agent's words are its claim. Whether anything changed, and where, comes from the record. */
export function replyTo(number: number, phase: PhaseRecord | undefined, commit: string): string {
  const { report, unchanged } = phase?.task ?? {};
  if (!isMerged(phase)) return "Nothing was changed for this: the task that had it did not merge.";
  const said = paragraphs(report?.summary, report?.no_changes);
  const own = said.match(new RegExp(`^\\W*\\[${number}\\]\\W*(.+)$`, "m"))?.[1];
  const words = own ?? (/^\W*\[\d+\]/m.test(said) ? "It said nothing of this thread." : said);
  const outcome = unchanged ? "Nothing was changed." : `This round's changes are in ${commit}.`;
  return paragraphs("COSAW's agent says:", quotedAsData(words), outcome);
}
