import type { Draft, Entry } from "../backend.ts";

export interface Reconciled {
  kept: { entry: Entry; draft: Draft }[];
  added: Draft[];
  removed: Entry[];
}

/** Pairs a file's stored entries with its sections of today, so that unchanged ones keep id and feedback. */
export function reconcile(stored: readonly Entry[], drafts: readonly Draft[]): Reconciled {
  const byKey = Map.groupBy(stored, ({ key }) => key);
  const kept: Reconciled["kept"] = [];
  const added: Draft[] = [];
  for (const draft of drafts) {
    const entry = byKey.get(draft.key)?.shift();
    if (entry) kept.push({ entry, draft });
    else added.push(draft);
  }
  return { kept, added, removed: [...byKey.values()].flat() };
}
