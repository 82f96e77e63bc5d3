const MAX_LENGTH = 100;
/** A shorter piece of a name says nothing. */
const LEAST_PIECE = 3;
const LETTERS_PER_SLIP = 3;

/** Two neighbours that have changed places are one edit. */
function editDistance(a: string, b: string): number {
  let [before, row]: number[][] = [[], Array.from({ length: b.length + 1 }, (_, j) => j)];
  for (let i = 1; i <= a.length; i++) {
    const next = [i];
    for (let j = 1; j <= b.length; j++) {
      next[j] = Math.min(row[j] + 1, next[j - 1] + 1, row[j - 1] + (a[i - 1] === b[j - 1] ? 0 : 1));
      if (i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1])
        next[j] = Math.min(next[j], before[j - 2] + 1);
    }
    [before, row] = [row, next];
  }
  return row[b.length];
}

/** Whether `given` is `known` with a few slips, a piece of `known`, or mostly `known`. */
function isNear(given: string, known: string, distance: number): boolean {
  const longer = Math.max(given.length, known.length);
  if (distance < longer && distance <= Math.max(1, longer / LETTERS_PER_SLIP)) return true;
  if (Math.min(given.length, known.length) < LEAST_PIECE) return false;
  return known.includes(given) || (given.includes(known) && 2 * known.length >= given.length);
}

/** The end of a message about an unknown name: ` Did you mean "x"?`, or nothing if no known name is near. */
export function didYouMean(name: string, known: Iterable<string>): string {
  const given = String(name).slice(0, MAX_LENGTH).toLowerCase();
  let best: string | undefined;
  let bestDistance = Infinity;
  for (const candidate of known) {
    const folded = candidate.slice(0, MAX_LENGTH).toLowerCase();
    const distance = editDistance(given, folded);
    if (distance < bestDistance && isNear(given, folded, distance))
      [best, bestDistance] = [candidate, distance];
  }
  return best === undefined ? "" : ` Did you mean ${JSON.stringify(best)}?`;
}
