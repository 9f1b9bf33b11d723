import type { ReadableStreamDefaultReader } from "node:stream/web";
import type { Captured } from "./job.ts";

export const NOTHING: Captured = { bytes: new Uint8Array(), truncated: false };

/** Reads a pipe to its end, so that its writer never blocks, and keeps only so much. */
export class Capture {
  readonly drained: Promise<void>;
  private readonly reader: ReadableStreamDefaultReader<Uint8Array>;
  private readonly kept: Uint8Array[] = [];
  private size = 0;
  private ended = false;

  constructor(
    descriptor: number,
    private readonly maxBytes: number,
    echo?: (bytes: Uint8Array) => void,
  ) {
    this.reader = Bun.file(descriptor).stream().getReader();
    this.drained = this.read(echo);
  }

  async finish(): Promise<Captured> {
    const truncated = !this.ended || this.size > this.maxBytes;
    await this.reader.cancel();
    return { bytes: Buffer.concat(this.kept), truncated };
  }

  private async read(echo?: (bytes: Uint8Array) => void): Promise<void> {
    for (let next = await this.reader.read(); !next.done; next = await this.reader.read()) {
      echo?.(next.value);
      if (this.size < this.maxBytes) this.kept.push(next.value.slice(0, this.maxBytes - this.size));
      this.size += next.value.length;
    }
    this.ended = true;
  }
}
