import { MixError } from "../error.ts";

/** Bytes can double faster than anything could watch their memory. */
const MAX_BYTES = 256 * 1024 * 1024;

export function checkSize(size: number): void {
  if (size > MAX_BYTES) throw new MixError(`a value may hold at most ${MAX_BYTES} bytes`, "VALUE_OUT_OF_RANGE");
}

export function joinBytes(parts: readonly Uint8Array[]): Buffer {
  checkSize(parts.reduce((size, part) => size + part.length, 0));
  return Buffer.concat(parts);
}

export class MixBytes {
  readonly type: "bytes" | "buffer" = "bytes";

  /** Takes the bytes over. */
  constructor(public data: Buffer) {}

  get size(): number {
    return this.data.length;
  }
}

/** The one value that changes in place, so that every variable which holds it sees the change. */
export class MixBuffer extends MixBytes {
  override readonly type = "buffer";
  /** Begins with `data`, and has room to grow. */
  private store = this.data;

  append(bytes: Uint8Array): void {
    const size = this.size + bytes.length;
    checkSize(size);
    if (size > this.store.length) this.store = Buffer.concat([this.data], Math.min(size * 2, MAX_BYTES));
    this.store.set(bytes, this.size);
    this.data = this.store.subarray(0, size);
  }
}
