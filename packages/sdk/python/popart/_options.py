"""A session's options."""

from __future__ import annotations

from dataclasses import dataclass, field

from . import _enums as enums
from ._settings import (
    AccumulateOuterFragmentSettings,
    AutomaticLossScalingSettings,
    BatchSerializationSettings,
    ExecutionPhaseSettings,
    ExperimentalSettings,
    ReplicatedCollectivesSettings,
    TensorLocation,
    TensorLocationSettings,
    _Settings,
)


@dataclass
class SessionOptions(_Settings):
    """PopART's options, with its defaults. A session refuses one that would change a result and is not emulated."""

    _enableRngStateManagement: bool = False
    accumulateOuterFragmentSettings: AccumulateOuterFragmentSettings = field(
        default_factory=AccumulateOuterFragmentSettings
    )
    accumulationAndReplicationReductionType: enums.ReductionType = enums.ReductionType.Sum
    accumulationFactor: int = 1
    accumulatorTensorLocationSettings: TensorLocationSettings = field(default_factory=TensorLocationSettings)
    activationTensorLocationSettings: TensorLocationSettings = field(default_factory=TensorLocationSettings)
    aliasZeroCopy: bool = False
    automaticLossScalingSettings: AutomaticLossScalingSettings = field(default_factory=AutomaticLossScalingSettings)
    autoRecomputation: enums.RecomputationType = enums.RecomputationType.NoRecompute
    batchSerializationSettings: BatchSerializationSettings = field(default_factory=BatchSerializationSettings)
    bufferingDepthMap: dict[str, int] = field(default_factory=dict)
    cachePath: str = "session_cache"
    compileEngine: bool = True
    constantWeights: bool = True
    convolutionOptions: dict[str, str] = field(default_factory=dict)
    createImplicitPipeliningFwdOnlyProgram: bool = False
    customCodeletCompileFlags: str = ""
    customCodelets: list[str] = field(default_factory=list)
    decomposeGradSum: bool = False
    defaultBufferingDepth: int = 1
    defaultPrefetchBufferingDepth: int = 1
    delayVarUpdates: bool = True
    disableGradAccumulationTensorStreams: bool = False
    disableOptimizerStateTensorStreams: bool = False
    dotChecks: set[str] = field(default_factory=set)
    dotOpNames: bool = False
    enableConstantFoldingOfMultipleConsumers: bool = True
    enableDistributedReplicatedGraphs: bool = False
    enableEfficientOverlapIOTopoCons: bool = False
    enableEngineCaching: bool = False
    enableExplicitMainLoops: bool = False
    enableFloatingPointChecks: bool = False
    enableFullyConnectedPass: bool = True
    enableGradientAccumulation: bool = False
    enableInplaceAmbiguityChecking: bool = False
    enableLoadAndOffloadRNGState: bool = False
    enableMergeExchange: bool = True
    enableNonStableSoftmax: bool = False
    enableOutlining: bool = True
    enableOutliningCopyCostPruning: bool = True
    enablePipelining: bool = False
    enablePrefetchDatastreams: bool = True
    enableReplicatedGraphs: bool = False
    enableStableNorm: bool = False
    enableStochasticRounding: bool = False
    enableSupportedDataTypeCasting: bool = True
    enableVariablesCaching: bool = True
    engineOptions: dict[str, str] = field(default_factory=dict)
    ensureFp32LossScaleTensor: bool = False
    executionPhaseSettings: ExecutionPhaseSettings = field(default_factory=ExecutionPhaseSettings)
    experimentalSettings: ExperimentalSettings = field(default_factory=ExperimentalSettings)
    explicitRecomputation: bool = False
    exportPoplarComputationGraph: bool = False
    exportPoplarVertexGraph: bool = False
    finalDotOp: int = 10000
    firstDotOp: int = 0
    gclOptions: dict[str, str] = field(default_factory=dict)
    globalReplicaOffset: int = 0
    globalReplicationFactor: int = 1
    groupHostSync: bool = False
    groupNormStridedChannelGrouping: bool = False
    hardwareInstrumentations: set[enums.Instrumentation] = field(default_factory=lambda: {enums.Instrumentation.Outer})
    instrumentWithHardwareCycleCounter: bool = False
    kahnTieBreaker: str = "greedy"
    logDir: str = ""
    lstmOptions: dict[str, str] = field(default_factory=dict)
    matmulOptions: dict[str, str] = field(default_factory=dict)
    meanAccumulationAndReplicationReductionStrategy: enums.MeanReductionStrategy = enums.MeanReductionStrategy.Post
    mergeVarUpdate: enums.MergeVarUpdateType = enums.MergeVarUpdateType.Off
    mergeVarUpdateMemThreshold: int = 1_000_000
    numIOTiles: int = 0
    optimizerStateTensorLocationSettings: TensorLocationSettings = field(default_factory=TensorLocationSettings)
    opxAliasChecking: bool = False
    opxModifyChecking: bool = False
    outlineSequenceBreakCost: float = 10000.0
    outlineThreshold: float = 1.0
    partialsTypeMatMuls: str = ""
    prefetchBufferingDepthMap: dict[str, int] = field(default_factory=dict)
    rearrangeAnchorsOnHost: bool = True
    rearrangeStreamsOnHost: bool = False
    replicatedCollectivesSettings: ReplicatedCollectivesSettings = field(default_factory=ReplicatedCollectivesSettings)
    replicatedGraphCount: int = 1
    reportOptions: dict[str, str] = field(default_factory=dict)
    scheduleNonWeightUpdateGradientConsumersEarly: bool = False
    separateCallOpPdfs: bool = True
    serializedPoprithmsAnnealGraphsDir: str = ""
    serializedPoprithmsShiftGraphsDir: str = ""
    stashAllTensorsInferencePipeline: bool = False
    strictOpVersions: bool = True
    subgraphCopyingStrategy: enums.SubgraphCopyingStrategy = enums.SubgraphCopyingStrategy.OnEnterAndExit
    swapLimitScheduler: int = 1_000_000_000
    syntheticDataMode: enums.SyntheticDataMode = enums.SyntheticDataMode.Off
    tensorLocationSettingsOverride: dict[str, TensorLocation] = field(default_factory=dict)
    throwIfLog2ScaleTensorNotInRange: bool = True
    timeLimitScheduler: float = 1e9
    transitiveClosureOptimizationThreshold: int = 100_000
    updatableNamedBuffers: list[str] = field(default_factory=list)
    useHostCopyOps: bool = False
    useLoopCandidateCreator: bool = False
    virtualGraphMode: enums.VirtualGraphMode = enums.VirtualGraphMode.Off
    virtualGraphSplitRatios: list[float] = field(default_factory=list)
    weightTensorLocationSettings: TensorLocationSettings = field(default_factory=TensorLocationSettings)

    def enableExplicitIR(self, enable: bool) -> None:
        self.useHostCopyOps = self.enableExplicitMainLoops = self.explicitRecomputation = enable

    def getGlobalReplicationFactor(self) -> int:
        if self.enableDistributedReplicatedGraphs:
            return self.globalReplicationFactor
        return self.replicatedGraphCount if self.enableReplicatedGraphs else 1
