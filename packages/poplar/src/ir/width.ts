/**
 * Stretches of a kernel whose lanes are independent, and so may be as many as the back end likes. A vector from
 * outside such a stretch must have one value in every lane, and a vector from inside must stay there.
 */
import { currentFunction, NotLanewise } from "./builder.js";
import { NARROW_LANES } from "./code.js";

/** The 32-bit lanes of the vectors that are emitted here. */
export function currentLanes(): number {
  return currentFunction().lanes;
}

/** The most that the back end takes. */
export function widestLanes(): number {
  return currentFunction().widest;
}

export function withLanes(lanes: number, body: () => void): void {
  const fn = currentFunction();
  const outer = fn.lanes;
  fn.lanes = lanes;
  try {
    body();
  } finally {
    fn.lanes = outer;
  }
}

/** Emits `body` with wide vectors. If the back end has none, or `body` crosses lanes, emits nothing and returns false. */
export function tryWide(body: (lanes: number) => void): boolean {
  const fn = currentFunction();
  if (fn.widest === NARROW_LANES) return false;
  const [{ length }, depth] = [fn.code, fn.depth];
  try {
    withLanes(fn.widest, () => body(fn.widest));
    return true;
  } catch (error) {
    if (!(error instanceof NotLanewise)) throw error;
    fn.code.length = length;
    fn.depth = depth;
    return false;
  }
}

/** For code that counts on four lanes in a way that its instructions do not show. */
export function requireNarrow(): void {
  if (currentLanes() > NARROW_LANES)
    throw new NotLanewise("Part of a wide vector cannot be loaded or stored.");
}
