/**
 * Gives each probe a weight, so that the weights of a stretch's probes add up to the stretch's cycles. Any build of the
 * source then counts what the optimised model would take, by adding each probe's weight as it passes.
 */
import { getOrCreate, sum } from "@emu/poplar/internal";
import type { Stretch } from "./stretches.js";

/** For each probe, in a worker's cycles. No weight is negative, and a probe that is absent has none. */
export type Weights = ReadonlyMap<number, number>;

export function weightOf(probes: readonly number[], weights: Weights): number {
  return sum(probes.map((probe) => weights.get(probe) ?? 0));
}

type Holders = ReadonlyMap<number, ReadonlySet<Stretch>>;

/** The weight of such a probe disturbs the fewest other stretches. Of equals, the first. */
function rarest(probes: readonly number[], holders: Holders): number | undefined {
  return probes.toSorted((a, b) => (holders.get(a)?.size ?? 0) - (holders.get(b)?.size ?? 0))[0];
}

/**
 * A stretch with a probe of its own can always be made exact, whatever the others weigh, so it is settled last. Setting
 * it aside may leave others with probes of their own. Of the stretches that never get one, the hottest go first,
 * and of those the cheapest, which the dearer ones add to.
 */
function settlingOrder(stretches: readonly Stretch[], holders: Holders): [Stretch, number | undefined][] {
  const left = new Map([...holders].map(([probe, all]) => [probe, new Set(all)]));
  const pivots = new Map<Stretch, number>();
  const queue = [...stretches];
  for (const stretch of queue) {
    const own = pivots.has(stretch)
      ? undefined
      : rarest(
          stretch.probes.filter((probe) => left.get(probe)?.size === 1),
          holders,
        );
    if (own === undefined) continue;
    pivots.set(stretch, own);
    for (const probe of stretch.probes) {
      const others = left.get(probe);
      if (others?.delete(stretch) && others.size === 1) queue.push(...others);
    }
  }
  // An unrolled stretch makes several passes through the source.
  const perPass = ({ cycles, probes }: Stretch): number => (cycles * new Set(probes).size) / probes.length;
  const shared = stretches
    .filter((stretch) => !pivots.has(stretch))
    .sort((a, b) => b.depth - a.depth || perPass(a) - perPass(b));
  return [...shared.map((stretch): [Stretch, undefined] => [stretch, undefined]), ...[...pivots].reverse()];
}

export function weighProbes(stretches: readonly Stretch[]): Weights {
  const holders = new Map<number, Set<Stretch>>();
  for (const stretch of stretches)
    for (const probe of stretch.probes) getOrCreate(holders, probe, () => new Set()).add(stretch);
  const weights = new Map<number, number>();
  const roomIn = ({ cycles, probes }: Stretch, probe: number): number =>
    (cycles - weightOf(probes, weights)) / probes.filter((each) => each === probe).length;
  const holdersOf = (probe: number): Stretch[] => [...(holders.get(probe) ?? [])];
  const fixed = new Set<number>();

  for (const [stretch, own] of settlingOrder(stretches, holders)) {
    const probe =
      own ??
      rarest(
        stretch.probes.filter((each) => !fixed.has(each)),
        holders,
      );
    if (probe !== undefined) {
      // A weight must not make a hotter stretch too dear.
      const limits = holdersOf(probe).filter((other) => other === stretch || other.depth > stretch.depth);
      weights.set(probe, Math.max(0, Math.min(...limits.map((other) => roomIn(other, probe)))));
    }
    for (const each of stretch.probes) fixed.add(each);
  }
  return weights;
}
