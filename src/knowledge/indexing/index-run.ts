import { messageOf } from "../../host/refusal.ts";
import type { Call } from "../../operation/operation.ts";
import type { FileUpdate, FolderIndex } from "../backend.ts";
import { examine, type WantedFile } from "./file-state.ts";
import type { SkipReason } from "./selection.ts";

/** Small enough that other processes get their turn to write, and other calls theirs to run. */
const BATCH_SECTIONS = 500;

/** Brings an index in line with the files, reading only those that may have changed. */
export class IndexRun {
  readonly counts = { files: 0, sections: 0, added: 0, removed: 0 };
  readonly failures = new Map<string, string>();
  readonly skipped: { path: string; reason: SkipReason }[] = [];
  private readonly vanishedByHash: Map<string | undefined, string[]>;
  private batch: FileUpdate[] = [];
  private batchSections = 0;

  constructor(
    private readonly index: FolderIndex,
    private readonly vanished: Set<string>,
  ) {
    this.vanishedByHash = Map.groupBy(vanished, (path) => index.files.get(path)?.hash);
  }

  /** How many files the index no longer holds. */
  get dropped(): number {
    return this.vanished.size;
  }

  async run(files: readonly WantedFile[], call: Call): Promise<void> {
    for (const [done, file] of files.entries()) {
      this.visit(file);
      if (this.batchSections < BATCH_SECTIONS) continue;
      await this.flush();
      call.progress("Indexing files", done + 1, files.length);
      await new Promise(setImmediate);
      call.signal.throwIfAborted();
    }
    await this.flush();
    if (this.vanished.size > 0) this.counts.removed += await this.index.drop([...this.vanished]);
    call.progress("Indexing files", files.length, files.length);
  }

  private visit(file: WantedFile): void {
    const { path } = file;
    const known = this.index.files.get(path);
    try {
      const state = examine(file, known);
      if (state === "absent" || (state !== "unchanged" && "skipped" in state)) {
        if (state !== "absent") this.skipped.push({ path, reason: state.skipped });
        if (known) this.vanished.add(path);
        return;
      }
      const sections = (state !== "unchanged" ? state.drafts?.length : undefined) ?? known?.sections ?? 0;
      if (state !== "unchanged") this.enqueue(state);
      this.counts.files += Number(sections > 0);
      this.counts.sections += sections;
    } catch (error) {
      // Whatever was indexed of this file stays until it can be read again.
      this.failures.set(path, messageOf(error));
    }
  }

  private enqueue(update: FileUpdate): void {
    const movedFrom = update.drafts && this.vanishedByHash.get(update.hash)?.shift();
    if (movedFrom) this.vanished.delete(movedFrom);
    this.batch.push({ ...update, movedFrom });
    this.batchSections += update.drafts?.length || 1;
  }

  private async flush(): Promise<void> {
    if (this.batch.length === 0) return;
    const { added, removed } = await this.index.write(this.batch);
    this.counts.added += added;
    this.counts.removed += removed;
    this.batch = [];
    this.batchSections = 0;
  }
}
