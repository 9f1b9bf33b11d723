/**
 * A sketch is the signs of a vector's components, a bit each. Scanning sketches is ten times as quick as
 * scanning vectors and needs a 32nd of the memory; it only picks a shortlist, which is then scored exactly.
 */
export function sketchOf(vector: Float32Array): Uint8Array {
  const bits = new Uint8Array(Math.ceil(vector.length / 8));
  vector.forEach((component, index) => {
    if (component > 0) bits[index >> 3] = (bits[index >> 3] ?? 0) | (1 << (index & 7));
  });
  return bits;
}

/** The sketches of some entries, end to end. */
export interface Shelf {
  ids: number[];
  bits: Uint8Array;
}

/** For each byte of a sketch and each value that it can have: the query's components, summed over its bits. */
function lookupTable(query: Float32Array): Float32Array {
  const table = new Float32Array(Math.ceil(query.length / 8) * 256);
  for (let cell = 0; cell < table.length; cell++) {
    const value = cell & 255;
    if (value === 0) continue;
    const highestBit = 31 - Math.clz32(value);
    const component = query[(cell >> 8) * 8 + highestBit] ?? 0;
    table[cell] = (table[cell - (1 << highestBit)] as number) + component;
  }
  return table;
}

function similarity(table: Float32Array, bits: Uint8Array, start: number, width: number): number {
  let sum = 0;
  for (let byte = 0; byte < width; byte++) {
    sum += table[(byte << 8) + (bits[start + byte] as number)] as number;
  }
  return sum;
}

/** The ids of the `count` sketches nearest to a query. */
export function shortlist(shelves: readonly Shelf[], query: Float32Array, count: number): number[] {
  const table = lookupTable(query);
  const width = table.length / 256;
  let best: { id: number; score: number }[] = [];
  let bar = -Infinity;
  const prune = (): void => {
    best = best.sort((a, b) => b.score - a.score).slice(0, count);
    bar = best[count - 1]?.score ?? bar;
  };
  for (const { ids, bits } of shelves) {
    for (let index = 0; index < ids.length; index++) {
      const score = similarity(table, bits, index * width, width);
      if (score <= bar) continue;
      best.push({ id: ids[index] as number, score });
      if (best.length === 2 * count) prune();
    }
  }
  prune();
  return best.map(({ id }) => id);
}
