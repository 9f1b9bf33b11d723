import { lstatSync, readFileSync, type Stats } from "node:fs";
import { readText, unlessMissing } from "../../host/files.ts";
import { Refusal } from "../../host/refusal.ts";
import type { FileUpdate, IndexedFile } from "../backend.ts";
import { draftsOf } from "./drafts.ts";
import { isProse, type Selection, type SkipReason } from "./selection.ts";

export interface WantedFile {
  /** What it is filed under. */
  path: string;
  /** Where it is read, which differs for a clone that stands in for its project. */
  location: string;
  domain: string;
  selection: Selection;
}

const LARGEST_FILE_MIB = 8;
const LARGEST_UNNAMED_BYTES = 256 * 1024;

/** Lets an untouched file go unread. A file saved a moment ago has none: it could change again within the tick. */
function stampOf({ size, ino, mtimeMs, ctimeMs }: Stats): string | undefined {
  const tickMs = ctimeMs % 1000 === 0 ? 2000 : 20;
  return Date.now() - ctimeMs > tickMs ? `${size}:${ino}:${mtimeMs}:${ctimeMs}` : undefined;
}

/** Text that only its content could show to be documentation. A file of that kind is never very large. */
function readsAsProse(location: string, { size }: Stats): boolean {
  return size <= LARGEST_UNNAMED_BYTES && isProse(readText(location) ?? "");
}

/** What the index needs to learn of a file. A link is not followed: it may lead out of the workspace. */
export function examine(
  { path, location, domain, selection }: WantedFile,
  known: IndexedFile | undefined,
): FileUpdate | "unchanged" | "absent" | { skipped: SkipReason } {
  if (selection !== "document" && selection !== "if_prose") return { skipped: selection };
  const stats = unlessMissing(() => lstatSync(location));
  if (stats?.isSymbolicLink()) return { skipped: "link" };
  if (!stats?.isFile()) return "absent";
  const stamp = stampOf(stats);
  const isSameDomain = known?.domain === domain;
  if (isSameDomain && stamp !== undefined && stamp === known.stamp) return "unchanged";
  if (selection === "if_prose" && !readsAsProse(location, stats)) return { skipped: "data" };
  if (stats.size > LARGEST_FILE_MIB * 1024 * 1024) {
    throw new Refusal("invalid", `it is over ${LARGEST_FILE_MIB} MiB. Split it, or add it to .gitignore`);
  }
  const bytes = readFileSync(location);
  const hash = Bun.SHA256.hash(bytes, "base64url");
  const drafts = isSameDomain && hash === known.hash ? undefined : draftsOf(path, bytes, domain);
  return { path, domain, stamp, hash, drafts };
}
