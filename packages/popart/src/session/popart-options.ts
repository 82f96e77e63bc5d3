/** Every field of PopART's `SessionOptions`. Those that a session has no use for cannot change what it returns. */
import { PoplarError } from "@emu/poplar";
import { didYouMean, show } from "@emu/poplar/internal";

type Fields = Readonly<Record<string, unknown>>;

/** Each name of a group of settings, with the names of the group that it holds, if it holds one. */
interface Names {
  readonly [name: string]: Names | undefined;
}

const named = (names: string, group?: Names): Names =>
  Object.fromEntries(names.split(/\s+/).map((name) => [name, group]));

const LOCATION_SETTINGS = {
  ...named("minElementsForOffChip minElementsForReplicatedTensorSharding"),
  location: {
    ...named("storage loadTileSet storageTileSet replicatedTensorSharding"),
    shardingDomain: named("type replicaGroupSize"),
  },
};

/** Only the names. Python's `SessionOptions` has the defaults, and sends what differs from those. */
export const POPART_OPTIONS: Names = {
  ...named(
    `_enableRngStateManagement accumulationAndReplicationReductionType accumulationFactor aliasZeroCopy autoRecomputation
    bufferingDepthMap cachePath compilationProgressTotal compileEngine constantWeights convolutionOptions
    createImplicitPipeliningFwdOnlyProgram customCodeletCompileFlags customCodelets decomposeGradSum
    defaultBufferingDepth defaultPrefetchBufferingDepth delayVarUpdates disableGradAccumulationTensorStreams
    disableOptimizerStateTensorStreams dotChecks dotOpNames enableConstantFoldingOfMultipleConsumers
    enableDistributedReplicatedGraphs enableEfficientOverlapIOTopoCons enableEngineCaching enableExplicitMainLoops
    enableFloatingPointChecks enableFullyConnectedPass enableGradientAccumulation enableInplaceAmbiguityChecking
    enableLoadAndOffloadRNGState enableMergeExchange enableNonStableSoftmax enableOutlining
    enableOutliningCopyCostPruning enablePipelining enablePrefetchDatastreams enableReplicatedGraphs
    enableSerializedMatmuls enableStableNorm enableStochasticRounding enableSupportedDataTypeCasting
    enableVariablesCaching engineOptions ensureFp32LossScaleTensor explicitRecomputation
    exportPoplarComputationGraph exportPoplarVertexGraph finalDotOp firstDotOp gclOptions globalReplicaOffset
    globalReplicationFactor groupHostSync groupNormStridedChannelGrouping hardwareInstrumentations
    instrumentWithHardwareCycleCounter kahnTieBreaker logDir looseThresholdAtPeak lstmOptions matmulOptions
    meanAccumulationAndReplicationReductionStrategy mergeVarUpdate mergeVarUpdateMemThreshold numIOTiles
    opxAliasChecking opxModifyChecking outlineSequenceBreakCost outlineThreshold partialsTypeMatMuls
    prefetchBufferingDepthMap rearrangeAnchorsOnHost rearrangeStreamsOnHost replicatedGraphCount reportOptions
    scheduleNonWeightUpdateGradientConsumersEarly separateCallOpPdfs serializedPoprithmsAnnealGraphsDir
    serializedPoprithmsShiftGraphsDir stashAllTensorsInferencePipeline strictOpVersions subgraphCopyingStrategy
    swapLimitScheduler syntheticDataMode tensorLocationSettingsOverride throwIfLog2ScaleTensorNotInRange
    timeLimitScheduler transitiveClosureOptimizationThreshold updatableNamedBuffers useHostCopyOps
    useLoopCandidateCreator virtualGraphMode virtualGraphSplitRatios`,
  ),
  ...named(
    `accumulatorTensorLocationSettings activationTensorLocationSettings optimizerStateTensorLocationSettings
    weightTensorLocationSettings`,
    LOCATION_SETTINGS,
  ),
  accumulateOuterFragmentSettings: named("schedule excludedVirtualGraphs"),
  autodiffSettings: named("stitchStrategy"),
  automaticLossScalingSettings: named(
    "enabled binEdgeLocation thresholdUpperCountProportion toTrackTensors updatePeriod gradientTensorTrackingMethod",
  ),
  batchSerializationSettings: named(
    `factor concatOnVirtualGraphChange concatOnExecutionPhaseChange concatOnPipelineStageChange transformContext method
    batchSchedule`,
  ),
  developerSettings: named("timePartitionLoggerThresholdPercentage"),
  executionPhaseSettings: named(
    "phases stages weightIOSchedule activationIOSchedule accumulatorIOSchedule optimizerStateIOSchedule schedule",
  ),
  experimentalSettings: named("customTransformApplierSettings createHostTransferableTensorWithOffset"),
  replicatedCollectivesSettings: named(
    "prepareScheduleForMergingCollectives mergeAllReduceCollectives mergeReduceScatterCollectives mergeAllGatherCollectives",
  ),
};

export const POPART_CACHE_PATH = "session_cache";

/** The fields that would change a result unless they are false or empty, each with what to do in its place. */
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
export function checkPopartOptions(what: string, given: unknown, names = POPART_OPTIONS, prefix = ""): void {
  for (const [key, value] of Object.entries(isRecord(given) ? given : {})) {
    const path = prefix + key;
    if (prefix && !Object.hasOwn(names, key))
      throw new PoplarError(
        "invalid-option",
        `${what}: there is no option ${show(path)}.${didYouMean(key, Object.keys(names))}`,
      );
    const isDefault = typeof value === "object" ? Object.keys(value ?? {}).length === 0 : value === false;
    if (value !== undefined && Object.hasOwn(UNSUPPORTED, path) && !isDefault)
      throw new PoplarError(
        "unsupported-option",
        `${what}: the option ${show(path)} would change the results, and is not supported. ${UNSUPPORTED[path]}.`,
      );
    if (names[key]) checkPopartOptions(what, value, names[key], `${path}.`);
  }
}
