/** Helpers that the emulator's own packages share: arithmetic, argument checks, options and host data. */
export {
  ceilDiv,
  gcd,
  largest,
  lastAtMost,
  mix,
  product,
  range,
  roundUp,
  rowMajorStrides,
  type Span,
  spansOf,
  sum,
} from "../base/arithmetic.js";
export { cacheLimit, trimCache } from "../base/cache-limit.js";
export { guarded } from "../base/callbacks.js";
export { destinationOf } from "../base/destination.js";
export { checkEnum } from "../base/enums.js";
export { checkInstance, checkInteger, show } from "../base/errors.js";
export { BoundedCache, getOrCreate } from "../base/memo.js";
export { didYouMean } from "../base/nearest.js";
export { cacheFolder, digestOf, nodeModule, nodeProcess } from "../base/node.js";
export { type Option, option, type ParsedOptions, parseOptions } from "../base/options.js";
export { buildOf, checkRelease, RELEASE } from "../base/release.js";
export { temporaryIn } from "../base/temporaries.js";
export { warnOnce } from "../base/warnings.js";
export {
  checkWritable,
  useDescriptorsOf,
  writeFileWhole,
  writeFileWholeInBackground,
} from "../base/write-file.js";
export { CallSite, describeLocation, type Frame, setForeignFrame } from "../debug/call-site.js";
export { FINDING_CODES } from "../debug/finding.js";
export { withoutStreaming } from "../debug/streamer.js";
export { autoReportFiles } from "../engine/auto-report.js";
export { ENGINE_OPTION_KEYS, readEngineOptions } from "../engine/options.js";
export { checkCloneMethod } from "../graph/clone.js";
export { alwaysOverwrites } from "../graph/coverage.js";

export { useKernelCache } from "../native/library-cache.js";
export { isCompilingKernels } from "../native/tiers.js";
export { Clocks, type CyclesByKind } from "../profile/clocks.js";
export { OVERLAPPING_ENTRIES } from "../profile/counters.js";
export {
  type CycleSource,
  describeSources,
  figuresOf,
  lacksCounts,
  NEEDS_RUN,
  sourcesOf,
  vertexTotals,
} from "../profile/cycle-sources.js";
export { describePeak, type Peak, peakOf } from "../profile/peak.js";
export { printable, withCommas } from "../profile/text.js";

export type { StandIns } from "../program/node.js";
export { ReplicaExchange } from "../program/replicas.js";
export { currentJob, type Job, joinJob, type Place } from "../replicas/job.js";
export { checkInterrupt, setInterruptCheck } from "../runner/interrupt.js";
export { suspectWarning } from "../runner/suspect-warnings.js";
export type { EntryContext, EntryFile } from "../saved/cache-entry.js";
export { HEADER_BYTES, savedLength } from "../saved/container.js";
export { vertexTypesOf } from "../state/codelet-registry.js";
export { MAX_IPUS, MAX_TILES, NUM_WORKERS } from "../target/architectures.js";
export { HALF_MAX, halfToNumber, numberToHalf } from "../target/half.js";
export {
  isHostData,
  isHostValue,
  repeated,
  type StorageArray,
  storageOf,
  toBytes,
  toHostArray,
  toStorage,
  toValues,
} from "../target/host-data.js";
export { QUARTER_FORMATS } from "../target/quarter.js";
export { distributedFactor, MAX_REPLICAS } from "../target/replication.js";
export { DATA_PATH_BYTES } from "../target/target.js";
export { checkDeviceType, DEVICE_TYPES, FLOAT_MAX, integerRange, wrapInteger } from "../target/type.js";
export { toInterval } from "../tensor/interval.js";
export { checkShape, MAX_ELEMENTS, MAX_RANK, sameShape, showShape } from "../tensor/shape.js";
export { checkMetadata } from "../tensor/tensor.js";
