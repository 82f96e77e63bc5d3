/** Every field of PopART's `SessionOptions`. Those that a session has no use for cannot change what it returns. */
import { PoplarError } from "@emu/poplar";
import { didYouMean, show } from "@emu/poplar/internal";

type Fields = Readonly<Record<string, unknown>>;

const all = (value: unknown, names: string): Fields =>
  Object.fromEntries(names.split(/\s+/).map((name) => [name, value]));

const LOCATION_SETTINGS = {
  location: {
    storage: "OnChip",
    loadTileSet: "Compute",
    storageTileSet: "Compute",
    replicatedTensorSharding: "Off",
    shardingDomain: { type: "All", replicaGroupSize: 0 },
  },
  minElementsForOffChip: 2,
  minElementsForReplicatedTensorSharding: 8192,
};

/** By their names in Python, with PopART's defaults. An enum is its name, a set a list, and `{}` a map of any keys. */
export const POPART_OPTIONS: Fields = {
  ...all(
    false,
    `_enableRngStateManagement aliasZeroCopy createImplicitPipeliningFwdOnlyProgram decomposeGradSum
    disableGradAccumulationTensorStreams disableOptimizerStateTensorStreams dotOpNames enableDistributedReplicatedGraphs
    enableEfficientOverlapIOTopoCons enableEngineCaching enableExplicitMainLoops enableFloatingPointChecks
    enableGradientAccumulation enableInplaceAmbiguityChecking enableLoadAndOffloadRNGState enableNonStableSoftmax
    enablePipelining enableReplicatedGraphs enableStableNorm enableStochasticRounding ensureFp32LossScaleTensor
    explicitRecomputation exportPoplarComputationGraph exportPoplarVertexGraph groupHostSync
    groupNormStridedChannelGrouping instrumentWithHardwareCycleCounter opxAliasChecking opxModifyChecking
    rearrangeStreamsOnHost scheduleNonWeightUpdateGradientConsumersEarly stashAllTensorsInferencePipeline useHostCopyOps
    useLoopCandidateCreator`,
  ),
  ...all(
    true,
    `compileEngine constantWeights delayVarUpdates enableConstantFoldingOfMultipleConsumers enableFullyConnectedPass
    enableMergeExchange enableOutlining enableOutliningCopyCostPruning enablePrefetchDatastreams enableSerializedMatmuls
    enableSupportedDataTypeCasting enableVariablesCaching rearrangeAnchorsOnHost separateCallOpPdfs strictOpVersions
    throwIfLog2ScaleTensorNotInRange`,
  ),
  ...all(0, "firstDotOp globalReplicaOffset numIOTiles"),
  ...all(
    1,
    "accumulationFactor defaultBufferingDepth globalReplicationFactor outlineThreshold replicatedGraphCount",
  ),
  ...all(1e9, "swapLimitScheduler timeLimitScheduler"),
  ...all(
    "",
    "customCodeletCompileFlags logDir partialsTypeMatMuls serializedPoprithmsAnnealGraphsDir serializedPoprithmsShiftGraphsDir",
  ),
  ...all([], "customCodelets dotChecks updatableNamedBuffers virtualGraphSplitRatios"),
  ...all(
    {},
    `bufferingDepthMap convolutionOptions engineOptions gclOptions lstmOptions matmulOptions prefetchBufferingDepthMap
    reportOptions tensorLocationSettingsOverride`,
  ),
  ...all("Off", "syntheticDataMode virtualGraphMode"),
  ...all("None", "autoRecomputation mergeVarUpdate"),
  ...all(
    LOCATION_SETTINGS,
    `accumulatorTensorLocationSettings activationTensorLocationSettings optimizerStateTensorLocationSettings
    weightTensorLocationSettings`,
  ),
  accumulationAndReplicationReductionType: "Sum",
  cachePath: "session_cache",
  compilationProgressTotal: 100,
  defaultPrefetchBufferingDepth: 111122,
  finalDotOp: 10000,
  hardwareInstrumentations: ["Outer"],
  kahnTieBreaker: "greedy",
  looseThresholdAtPeak: 8000,
  meanAccumulationAndReplicationReductionStrategy: "Post",
  mergeVarUpdateMemThreshold: 1e6,
  outlineSequenceBreakCost: 10000,
  subgraphCopyingStrategy: "OnEnterAndExit",
  transitiveClosureOptimizationThreshold: 100000,
  accumulateOuterFragmentSettings: { schedule: "Serial", excludedVirtualGraphs: [] },
  autodiffSettings: { stitchStrategy: "RecomputeAllNonInputs" },
  automaticLossScalingSettings: {
    enabled: false,
    binEdgeLocation: 0.125,
    thresholdUpperCountProportion: 1e-7,
    toTrackTensors: null,
    updatePeriod: 1,
    gradientTensorTrackingMethod: "AllNonViewChangingGradientTensors",
  },
  batchSerializationSettings: {
    factor: 0,
    ...all(true, "concatOnVirtualGraphChange concatOnExecutionPhaseChange concatOnPipelineStageChange"),
    transformContext: "Fwd",
    method: "UnrollDynamic",
    batchSchedule: "Isomorphic",
  },
  developerSettings: { timePartitionLoggerThresholdPercentage: 1 },
  executionPhaseSettings: {
    phases: 0,
    stages: 2,
    ...all("Preload", "weightIOSchedule activationIOSchedule accumulatorIOSchedule"),
    optimizerStateIOSchedule: "OnDemand",
    schedule: "Interleaving",
  },
  experimentalSettings: { customTransformApplierSettings: {}, createHostTransferableTensorWithOffset: false },
  replicatedCollectivesSettings: all(
    false,
    "prepareScheduleForMergingCollectives mergeAllReduceCollectives mergeReduceScatterCollectives mergeAllGatherCollectives",
  ),
};

/** The fields that would change a result and are not supported, each with what to do in its place. */
const UNSUPPORTED: Readonly<Record<string, string>> = {
  "automaticLossScalingSettings.enabled": "Give the optimiser a lossScaling",
  createImplicitPipeliningFwdOnlyProgram: "Run the forward pass in an InferenceSession",
  ensureFp32LossScaleTensor: "Cast the loss to float",
  "experimentalSettings.customTransformApplierSettings": "Leave it empty",
  updatableNamedBuffers: "Use writeWeights",
};

export function isRecord(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Checks the keys of nested settings, and refuses what is not supported. */
export function checkPopartOptions(
  what: string,
  given: unknown,
  defaults = POPART_OPTIONS,
  prefix = "",
): void {
  for (const [key, value] of Object.entries(isRecord(given) ? given : {})) {
    const [path, fallback] = [prefix + key, defaults[key]];
    if (prefix && !Object.hasOwn(defaults, key))
      throw new PoplarError(
        "invalid-option",
        `${what}: there is no option ${show(path)}.${didYouMean(key, Object.keys(defaults))}`,
      );
    const isDefault = typeof value === "object" ? Object.keys(value ?? {}).length === 0 : value === fallback;
    if (value !== undefined && Object.hasOwn(UNSUPPORTED, path) && !isDefault)
      throw new PoplarError(
        "unsupported-option",
        `${what}: the option ${show(path)} would change the results, and is not supported. ${UNSUPPORTED[path]}.`,
      );
    if (isRecord(fallback) && Object.keys(fallback).length > 0)
      checkPopartOptions(what, value, fallback, `${path}.`);
  }
}
