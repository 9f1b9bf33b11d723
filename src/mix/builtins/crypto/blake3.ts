/** BLAKE3's plain hash, from its specification. Bun's hasher has every other algorithm that Mix needs. */

const IV = [0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19];
const PERMUTATION = [2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8];
const ROUNDS = 7;
const BLOCK_BYTES = 64;
const BLOCKS_PER_CHUNK = 16;
const FLAGS = { chunkStart: 1, chunkEnd: 2, parent: 4, root: 8 };

/** For each round, the order in which it reads the words of a block. */
const SCHEDULE = [PERMUTATION.map((_, index) => index)];
while (SCHEDULE.length < ROUNDS) SCHEDULE.push(PERMUTATION.map((index) => SCHEDULE.at(-1)?.[index] ?? 0));

const state = new Int32Array(16);

function at(index: number): number {
  return state[index] ?? 0;
}

function rotateRight(word: number, bits: number): number {
  return (word >>> bits) | (word << (32 - bits));
}

function halfMix(a: number, b: number, c: number, d: number, word: number, first: number, second: number): void {
  state[a] = at(a) + at(b) + word;
  state[d] = rotateRight(at(d) ^ at(a), first);
  state[c] = at(c) + at(d);
  state[b] = rotateRight(at(b) ^ at(c), second);
}

function compress(chain: number[], words: number[], counter: number, length: number, flags: number): number[] {
  state.set(chain);
  state.set([...IV.slice(0, 4), counter, counter / 2 ** 32, length, flags], 8);
  for (const order of SCHEDULE) {
    for (let step = 0; step < 8; step++) {
      // The four columns of the state, and then its four diagonals.
      const a = step & 3;
      const slant = step >> 2;
      const b = 4 + ((a + slant) & 3);
      const c = 8 + ((a + 2 * slant) & 3);
      const d = 12 + ((a + 3 * slant) & 3);
      halfMix(a, b, c, d, words[order[2 * step] ?? 0] ?? 0, 16, 12);
      halfMix(a, b, c, d, words[order[2 * step + 1] ?? 0] ?? 0, 8, 7);
    }
  }
  return IV.map((_, index) => at(index) ^ at(index + 8));
}

function joinChildren(left: number[], right: number[], flags = 0): number[] {
  return compress(IV, [...left, ...right], 0, BLOCK_BYTES, FLAGS.parent | flags);
}

export class Blake3 {
  private readonly block = Buffer.alloc(BLOCK_BYTES);
  private filled = 0;
  private blocksInChunk = 0;
  private chunks = 0;
  private chain = IV;
  /** The finished subtrees, the largest first. */
  private readonly subtrees: number[][] = [];

  update(data: Buffer): void {
    for (let offset = 0; offset < data.length; ) {
      // A full block waits for more input, since the last one is flagged.
      if (this.filled === BLOCK_BYTES) this.finishBlock();
      const copied = data.copy(this.block, this.filled, offset);
      this.filled += copied;
      offset += copied;
    }
  }

  digest(): Buffer {
    this.block.fill(0, this.filled);
    let hash = this.compressBlock(FLAGS.chunkEnd | (this.subtrees.length === 0 ? FLAGS.root : 0));
    hash = this.subtrees.reduceRight((right, left, index) => joinChildren(left, right, index ? 0 : FLAGS.root), hash);
    const bytes = Buffer.alloc(32);
    for (const [index, word] of hash.entries()) bytes.writeInt32LE(word, index * 4);
    return bytes;
  }

  private compressBlock(flags: number): number[] {
    const words = PERMUTATION.map((_, index) => this.block.readInt32LE(index * 4));
    const start = this.blocksInChunk === 0 ? FLAGS.chunkStart : 0;
    return compress(this.chain, words, this.chunks, this.filled, flags | start);
  }

  private finishBlock(): void {
    const endsChunk = this.blocksInChunk === BLOCKS_PER_CHUNK - 1;
    this.chain = this.compressBlock(endsChunk ? FLAGS.chunkEnd : 0);
    this.filled = 0;
    this.blocksInChunk++;
    if (!endsChunk) return;
    let subtree = this.chain;
    for (let count = ++this.chunks; count % 2 === 0; count /= 2)
      subtree = joinChildren(this.subtrees.pop() ?? [], subtree);
    this.subtrees.push(subtree);
    this.chain = IV;
    this.blocksInChunk = 0;
  }
}
