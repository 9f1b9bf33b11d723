import { MAX_TEXT_BYTES } from "../../engine/contract/fields.ts";
import { fromHeadline, newId } from "../../engine/contract/names.ts";
import { Refusal } from "../../host/refusal.ts";
import type { BriefTable } from "../database/briefs.ts";
import type { Page } from "../database/page.ts";
import type { StoredBrief } from "../shapes.ts";
import type { BriefRequest } from "./requests.ts";

const LONGEST_DEFAULT_TITLE = 80;

function contentOf({ title, brief, phase, slug }: BriefRequest): Omit<StoredBrief, "id" | `${string}_at`> {
  // The engine's limit is in bytes, and a brief that it would refuse is better refused now.
  if (Buffer.byteLength(brief) > MAX_TEXT_BYTES) throw new Refusal("invalid", "brief must be at most 1 MiB.");
  const [heading = ""] = fromHeadline(brief);
  return { title: title?.trim() || heading.slice(0, LONGEST_DEFAULT_TITLE).toWellFormed(), brief, phase, slug };
}

/** Briefs that are kept to be launched later, in any repo. */
export class Briefs {
  constructor(private readonly table: BriefTable) {}

  list(page: Page = {}): StoredBrief[] {
    return this.table.list(page);
  }

  /** `field` is where the caller gave the id, for the refusal. */
  get(id: string, field = "id"): StoredBrief {
    const brief = this.table.get(id);
    if (brief) return brief;
    throw new Refusal("not_found", `There is no stored brief with ${field} ${id}.`, [
      { opening: "To list them,", act: { command: "brief_list" } },
    ]);
  }

  create(request: BriefRequest): StoredBrief {
    const content = contentOf(request);
    const now = new Date().toISOString();
    const brief = { id: newId(content.title, "brief"), ...content, created_at: now, updated_at: now };
    this.table.put(brief);
    return brief;
  }

  /** `seenAt` is the `updated_at` of the version that the request was made from. */
  checkUnchanged(id: string, request: BriefRequest, seenAt: string | undefined): void {
    const stored = this.get(id);
    if (seenAt === undefined || seenAt === stored.updated_at) return;
    if (Bun.deepEquals(stored, { ...stored, ...contentOf(request) })) return;
    const conflict = `There is a conflict: the brief was saved at ${stored.updated_at}, after you had read it`;
    throw new Refusal("conflict", `${conflict}. Nothing was changed.`, ["Load it again, and then save yours."]);
  }

  replace(id: string, request: BriefRequest, seenAt?: string): StoredBrief {
    this.checkUnchanged(id, request, seenAt);
    const stored = this.get(id);
    // Strictly later, so that it tells one version from the next.
    const updated_at = new Date(Math.max(Date.now(), Date.parse(stored.updated_at) + 1)).toISOString();
    const brief = { ...stored, ...contentOf(request), updated_at };
    this.table.put(brief);
    return brief;
  }

  delete(id: string): void {
    this.table.delete(this.get(id).id);
  }
}
