import { Interval, type IntervalLike, Target } from "@emu/poplar";
import { ceilDiv, checkInstance, checkInteger, MAX_ELEMENTS, sum, toInterval } from "@emu/poplar/internal";
import { linearCuts } from "@emu/poplar/internal/layout";

/**
 * Deals intervals out, in order, to at most `maxPartitions` even shares. Each interval is cut only at multiples
 * of `grainSize` from its start.
 */
export function splitRegions(
  regions: readonly IntervalLike[],
  grainSize: number,
  maxPartitions: number,
  minElementsPerPartition = 0,
): Interval[][] {
  checkInteger("splitRegions' grainSize", grainSize, 1, MAX_ELEMENTS);
  checkInteger("splitRegions' maxPartitions", maxPartitions, 1, MAX_ELEMENTS);
  checkInteger("splitRegions' minElementsPerPartition", minElementsPerPartition, 0, MAX_ELEMENTS);
  const intervals = checkInstance<readonly IntervalLike[]>("splitRegions' regions", regions, Array).map(
    toInterval,
  );
  const grains = sum(intervals.map((interval) => ceilDiv(interval.size(), grainSize)));
  const cuts = linearCuts(grains, maxPartitions, ceilDiv(minElementsPerPartition, grainSize), 1);
  const partitions = cuts.slice(1).map((): Interval[] => []);
  let dealt = 0;
  let partition = 0;
  for (const interval of intervals) {
    for (let begin = interval.begin(); begin < interval.end(); ) {
      if (dealt === cuts[partition + 1]) partition++;
      const end = Math.min(interval.end(), begin + (cuts[partition + 1] - dealt) * grainSize);
      partitions[partition].push(new Interval(begin, end));
      dealt += ceilDiv(end - begin, grainSize);
      begin = end;
    }
  }
  return partitions;
}

/** `splitRegions`, among a tile's workers. */
export function splitRegionsBetweenWorkers(
  target: Target,
  regions: readonly IntervalLike[],
  grainSize: number,
  minElementsPerPartition = 0,
): Interval[][] {
  const workers = checkInstance("splitRegionsBetweenWorkers' target", target, Target).getNumWorkerContexts();
  return splitRegions(regions, grainSize, workers, minElementsPerPartition);
}
