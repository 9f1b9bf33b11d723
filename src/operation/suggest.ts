/** Edits, counting a swap of neighbours as one, since that is the commonest slip. */
function editDistance(from: string, to: string): number {
  let beforeLast: number[] = [];
  let last = Array.from({ length: to.length + 1 }, (_, column) => column);
  for (let row = 1; row <= from.length; row++) {
    const current = [row];
    for (let column = 1; column <= to.length; column++) {
      const replace = (last[column - 1] ?? 0) + (from[row - 1] === to[column - 1] ? 0 : 1);
      const swapped = from[row - 1] === to[column - 2] && from[row - 2] === to[column - 1];
      const swap = swapped ? (beforeLast[column - 2] ?? 0) + 1 : Infinity;
      current.push(Math.min(replace, swap, (last[column] ?? 0) + 1, (current[column - 1] ?? 0) + 1));
    }
    [beforeLast, last] = [last, current];
  }
  return last[to.length] ?? 0;
}

const LONGEST_TYPO = 64;

/** The sentence ` Did you mean "x"?` for the closest known word, or nothing if none is close. */
export function didYouMean(typed: string, known: readonly string[]): string {
  const word = typed.slice(0, LONGEST_TYPO).toLowerCase();
  const allowed = Math.max(1, Math.floor(word.length / 3));
  const [closest] = known
    .map((candidate) => ({ candidate, distance: editDistance(word, candidate.toLowerCase()) }))
    .filter(({ distance }) => distance <= allowed)
    .sort((a, b) => a.distance - b.distance);
  return closest ? ` Did you mean "${closest.candidate}"?` : "";
}
