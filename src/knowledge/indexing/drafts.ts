import { basename, dirname, extname } from "node:path";
import { Refusal } from "../../host/refusal.ts";
import { contentKey, type Draft, textOf } from "../backend.ts";
import { leadingDay } from "../days.ts";
import { DATED_SOURCES, type Source } from "../sources.ts";
import { clip } from "../text/excerpt.ts";
import { linesOf } from "./formats/format.ts";
import { splitFrontMatter } from "./formats/front-matter.ts";
import { sectionsOf } from "./sections.ts";

const FOLDER_SOURCES = new Map<string, Source>([
  ["_spec", "spec"],
  ["_doc", "doc"],
  ["_decisions", "doc"],
  ["_plan", "plan"],
  ["_journal", "journal"],
  ["_memory", "memory"],
]);

const LONGEST_HEADING_BYTES = 400;

/** The innermost special folder decides. Any other document is a doc. */
export function sourceOf(path: string): Source {
  if (basename(path) === "_notes.md") return "notes";
  const folder = dirname(path)
    .split("/")
    .findLast((name) => FOLDER_SOURCES.has(name));
  return FOLDER_SOURCES.get(folder ?? "") ?? "doc";
}

function decode(bytes: Uint8Array): string {
  const problem = "it is not UTF-8 text. Save it as UTF-8 and index again";
  if (bytes.includes(0)) throw new Refusal("invalid", problem);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes).normalize();
  } catch {
    throw new Refusal("invalid", problem);
  }
}

/** The entries that a document should have. */
export function draftsOf(path: string, bytes: Uint8Array, domain: string): Draft[] {
  const { fields, body } = splitFrontMatter(decode(bytes));
  const source = sourceOf(path);
  const filename = basename(path);
  const stem = basename(path, extname(path));
  const date = leadingDay(filename) ?? leadingDay(fields.date?.toString() ?? "") ?? "";
  if (date === "" && DATED_SOURCES.includes(source)) {
    throw new Refusal(
      "invalid",
      `a ${source} file needs a date. Start its name with YYYY-MM-DD, or give one in its front matter`,
    );
  }
  const generator = source === "memory" ? `cmm/${stem.replace(/^\d{4}-\d\d-\d\d[-_ ]?/, "")}` : undefined;

  const drafts = new Map<string, Draft>();
  for (const { name, under, line, text } of sectionsOf(linesOf(path, body))) {
    const title = clip(under || textOf(fields, "title") || stem, LONGEST_HEADING_BYTES);
    const section = clip(name || stem, LONGEST_HEADING_BYTES);
    const heading = name === "" || section === title ? title : `${title} › ${section}`;
    const key = contentKey(source, name, text);
    const metadata = { path, filename, section, line, domain, type: source, date, generator };
    if (!drafts.has(key)) drafts.set(key, { key, source, heading, text, metadata });
  }
  return [...drafts.values()];
}
