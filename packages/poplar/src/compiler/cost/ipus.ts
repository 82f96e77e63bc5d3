/** Which IPUs a step occupies. Each IPU has its own clock, and waits for the others only at a global sync. */
import type { Phase } from "../../compiled/costs.js";
import type { Machine } from "../../target/architectures.js";

/** For each IPU, the cycles of its slowest tile. */
export function slowestByIpu(
  { numIPUs, tilesPerIPU }: Machine,
  tiles: ArrayLike<number>,
  cycles: ArrayLike<number>,
  result: Float64Array = new Float64Array(numIPUs),
): Float64Array {
  result.fill(0);
  for (let i = 0; i < tiles.length; i++) {
    const ipu = Math.floor(tiles[i] / tilesPerIPU);
    if (cycles[i] > result[ipu]) result[ipu] = cycles[i];
  }
  return result;
}

/** One bit for each IPU. */
export type IpuSet = bigint;

export const ALL_IPUS: IpuSet = -1n;

export function ipusOfTiles({ tilesPerIPU }: Machine, tiles: Iterable<number>): IpuSet {
  let [ipus, last] = [0n, -1];
  for (const tile of tiles) {
    const ipu = Math.floor(tile / tilesPerIPU);
    if (ipu !== last) ipus |= 1n << BigInt(ipu);
    last = ipu;
  }
  return ipus;
}

export function ipusOfPhases(phases: readonly Phase[]): IpuSet {
  let ipus = 0n;
  for (const { cyclesByIpu } of phases) {
    if (!cyclesByIpu) return ALL_IPUS;
    for (const [ipu, cycles] of cyclesByIpu.entries()) if (cycles > 0) ipus |= 1n << BigInt(ipu);
  }
  return ipus;
}

export function isOneIpu(ipus: IpuSet): boolean {
  return (ipus & (ipus - 1n)) === 0n;
}

/** `cycles` for each of `ipus`, and 0 for the others. */
export function onEach({ numIPUs }: Machine, ipus: IpuSet, cycles: number): Float64Array {
  return Float64Array.from({ length: numIPUs }, (_, ipu) => ((ipus >> BigInt(ipu)) & 1n ? cycles : 0));
}
