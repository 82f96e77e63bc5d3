import { Interval, type IntervalLike, PoplarError, Target } from "@emu/poplar";
import { checkInstance, checkInteger, sum, toInterval } from "@emu/poplar/internal";
import { isIntervalList, linearCuts } from "@emu/poplar/internal/layout";

type Regions = readonly IntervalLike[];

/** A least share outranks a greatest one, which outranks the number of shares. */
type SizeLimits = [
  minElementsPerPartition?: number,
  maxElementsPerPartition?: number,
  maxElementsPerRegion?: number,
];

const UNLIMITED = Number.MAX_SAFE_INTEGER;

/** Deals the elements of `sequences` out at `cuts`, as parts of sequences that are at most `longest`. */
function deal(sequences: readonly Interval[][], cuts: readonly number[], longest: number): Interval[][][] {
  const partitions = cuts.slice(1).map((): Interval[][] => []);
  let dealt = 0;
  let partition = 0;
  for (const sequence of sequences) {
    let part: Interval[] = [];
    let room = 0;
    for (const interval of sequence) {
      for (let begin = interval.begin(); begin < interval.end(); ) {
        if (room === 0) {
          if (dealt === cuts[partition + 1]) partition++;
          room = Math.min(longest, cuts[partition + 1] - dealt);
          part = [];
          partitions[partition].push(part);
        }
        const length = Math.min(room, interval.end() - begin);
        part.push(new Interval(begin, begin + length));
        begin += length;
        dealt += length;
        room -= length;
      }
    }
  }
  return partitions;
}

/** Deals intervals out, in order, to at most `maxPartitions` even shares. All but the last are whole grains. */
export function splitRegions(
  regions: Regions,
  grainSize: number,
  maxPartitions: number,
  minElementsPerPartition?: number,
  maxElementsPerPartition?: number,
  maxElementsPerRegion?: number,
): Interval[][];
/** The same where each region is a sequence of intervals, as `getSortedContiguousRegions` gives. */
export function splitRegions(
  regions: readonly Regions[],
  grainSize: number,
  maxPartitions: number,
  minElementsPerPartition?: number,
  maxElementsPerPartition?: number,
  maxElementsPerRegion?: number,
): Interval[][][];
export function splitRegions(
  regions: readonly (IntervalLike | Regions)[],
  grainSize: number,
  maxPartitions: number,
  ...[least = 0, most = UNLIMITED, longest = UNLIMITED]: SizeLimits
): Interval[][] | Interval[][][] {
  checkInteger("splitRegions' grainSize", grainSize, 1, UNLIMITED);
  checkInteger("splitRegions' maxPartitions", maxPartitions, 1, UNLIMITED);
  checkInteger("splitRegions' minElementsPerPartition", least, 0, UNLIMITED);
  checkInteger("splitRegions' maxElementsPerPartition", most, grainSize, UNLIMITED);
  checkInteger("splitRegions' maxElementsPerRegion", longest, grainSize, UNLIMITED);
  checkInstance("splitRegions' regions", regions, Array);
  const nested = regions.some(isIntervalList);
  if (nested && !regions.every(isIntervalList))
    throw new PoplarError(
      "invalid-argument",
      "splitRegions takes intervals or lists of intervals, but was given some of each.",
    );
  const sequences = regions.map((region) => (isIntervalList(region) ? region : [region]).map(toInterval));
  const total = sum(sequences.flat().map((interval) => interval.size()));
  const cuts = linearCuts(total, maxPartitions, least, grainSize, most);
  const partitions = deal(sequences, cuts, longest - (longest % grainSize));
  return nested ? partitions : partitions.map((parts) => parts.flat());
}

/** `splitRegions`, among a tile's workers. */
export function splitRegionsBetweenWorkers(
  target: Target,
  regions: Regions,
  grainSize: number,
  minElementsPerPartition?: number,
  maxElementsPerPartition?: number,
  maxElementsPerRegion?: number,
): Interval[][];
/** The same where each region is a sequence of intervals. */
export function splitRegionsBetweenWorkers(
  target: Target,
  regions: readonly Regions[],
  grainSize: number,
  minElementsPerPartition?: number,
  maxElementsPerPartition?: number,
  maxElementsPerRegion?: number,
): Interval[][][];
export function splitRegionsBetweenWorkers(
  target: Target,
  regions: Regions | readonly Regions[],
  grainSize: number,
  ...limits: SizeLimits
): Interval[][] | Interval[][][] {
  const workers = checkInstance("splitRegionsBetweenWorkers' target", target, Target).getNumWorkerContexts();
  return splitRegions(regions as Regions, grainSize, workers, ...limits);
}

/** Given intervals that shuffle a tensor's elements, the intervals of the result that put them back in order. */
export function calculateUnshufflingIntervals(intervals: Regions): Interval[] {
  let end = 0;
  return checkInstance<Regions>("calculateUnshufflingIntervals' intervals", intervals, Array)
    .map(toInterval)
    .map((from) => {
      end += from.size();
      return { from, to: new Interval(end - from.size(), end) };
    })
    .sort((a, b) => a.from.begin() - b.from.begin())
    .map(({ to }) => to);
}
