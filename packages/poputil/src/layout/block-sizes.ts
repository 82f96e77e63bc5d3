import { ceilDiv } from "@emu/poplar/internal";

/** Planners that nest several searches try counts of blocks about a quarter apart. */
const COARSE_SPACING = 1.25;

/**
 * The block sizes worth trying for an axis of `length`, largest first. Each is a multiple of `grain` or the whole
 * axis, cuts the axis into at most `most` blocks, and is the smallest that gives its count of blocks. The last is the
 * finest cut allowed. Counts grow by about `spacing`: with 1, no size is left out.
 */
export function blockSizes(length: number, most: number, grain = 1, spacing = COARSE_SPACING): number[] {
  const grains = Math.max(1, ceilDiv(length, grain));
  const finest = ceilDiv(grains, Math.max(1, Math.min(grains, Math.floor(most))));
  const sizes: number[] = [];
  for (let count = 1; ; ) {
    const each = Math.max(finest, ceilDiv(grains, count));
    sizes.push(Math.max(1, Math.min(length, each * grain)));
    if (each === finest) return sizes;
    count = Math.max(ceilDiv(grains, each - 1), Math.floor(count * spacing));
  }
}
