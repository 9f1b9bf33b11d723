import { lstatSync, readFileSync, type Stats } from "node:fs";
import { unlessMissing } from "../../host/files.ts";
import { Refusal } from "../../host/refusal.ts";
import type { FileUpdate, IndexedFile } from "../backend.ts";
import { draftsOf } from "./drafts.ts";

const LARGEST_FILE_MIB = 8;

/** Lets an untouched file go unread. A file saved a moment ago has none: it could change again within the tick. */
function stampOf({ size, ino, mtimeMs, ctimeMs }: Stats): string | undefined {
  const tickMs = ctimeMs % 1000 === 0 ? 2000 : 20;
  return Date.now() - ctimeMs > tickMs ? `${size}:${ino}:${mtimeMs}:${ctimeMs}` : undefined;
}

/** What the index needs to learn of a file. A link counts as absent: it may lead out of the workspace. */
export function examine(
  path: string,
  domain: string,
  known: IndexedFile | undefined,
): FileUpdate | "unchanged" | "absent" {
  const stats = unlessMissing(() => lstatSync(path));
  if (!stats?.isFile()) return "absent";
  const stamp = stampOf(stats);
  const isSameDomain = known?.domain === domain;
  if (isSameDomain && stamp !== undefined && stamp === known.stamp) return "unchanged";
  if (stats.size > LARGEST_FILE_MIB * 1024 * 1024) {
    throw new Refusal("invalid", `it is over ${LARGEST_FILE_MIB} MiB. Split it, or add it to .gitignore`);
  }
  const bytes = readFileSync(path);
  const hash = Bun.SHA256.hash(bytes, "base64url");
  const drafts = isSameDomain && hash === known.hash ? undefined : draftsOf(path, bytes, domain);
  return { path, domain, stamp, hash, drafts };
}
