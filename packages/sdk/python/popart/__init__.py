"""Graphcore's PopART, on an emulated IPU. Each call goes to the emulator's process, which the first call starts."""

import typing as _typing

from . import builder as builder, session as session, tensorinfo as tensorinfo
from ._absent import no_attribute as _no_attribute
from ._builder import (
    Builder as Builder,
    OperatorIdentifier as OperatorIdentifier,
    defaultAiGraphcoreOpset as defaultAiGraphcoreOpset,
    defaultAiOnnxOpset as defaultAiOnnxOpset,
    getSupportedOperations as getSupportedOperations,
)
from ._data_flow import AnchorReturnType as AnchorReturnType, DataFlow as DataFlow
from ._debug import (
    DebugContext as DebugContext,
    DebugInfo as DebugInfo,
    Logger as Logger,
    SourceLocation as SourceLocation,
    getLogger as getLogger,
    packageHash as packageHash,
    versionNumber as versionNumber,
    versionString as versionString,
)
from ._devices import DeviceInfo as DeviceInfo, DeviceManager as DeviceManager
from ._enums import (
    AccumulateOuterFragmentSchedule as AccumulateOuterFragmentSchedule,
    AdamMode as AdamMode,
    AdaptiveMode as AdaptiveMode,
    AnchorReturnTypeId as AnchorReturnTypeId,
    AutodiffStitchStrategy as AutodiffStitchStrategy,
    BatchSerializationBatchSchedule as BatchSerializationBatchSchedule,
    BatchSerializationMethod as BatchSerializationMethod,
    BatchSerializationTransformContext as BatchSerializationTransformContext,
    CollectiveOperator as CollectiveOperator,
    CommGroupType as CommGroupType,
    DataType as DataType,
    DeviceConnectionType as DeviceConnectionType,
    DeviceSelectionCriterion as DeviceSelectionCriterion,
    DeviceType as DeviceType,
    ExchangeStrategy as ExchangeStrategy,
    ExecutionPhaseIOSchedule as ExecutionPhaseIOSchedule,
    ExecutionPhaseSchedule as ExecutionPhaseSchedule,
    GradientTensorTrackingMethod as GradientTensorTrackingMethod,
    InitType as InitType,
    Instrumentation as Instrumentation,
    IrSerializationFormat as IrSerializationFormat,
    MeanReductionStrategy as MeanReductionStrategy,
    MergeVarUpdateType as MergeVarUpdateType,
    PatternsLevel as PatternsLevel,
    RecomputationType as RecomputationType,
    RecomputeType as RecomputeType,
    ReductionType as ReductionType,
    ReplicatedStreamMode as ReplicatedStreamMode,
    ReplicatedTensorSharding as ReplicatedTensorSharding,
    ScatterReduction as ScatterReduction,
    SGDAccumulatorAndMomentum as SGDAccumulatorAndMomentum,
    SubgraphCopyingStrategy as SubgraphCopyingStrategy,
    SyncPattern as SyncPattern,
    SyntheticDataMode as SyntheticDataMode,
    TensorRemapType as TensorRemapType,
    TensorStorage as TensorStorage,
    TileSet as TileSet,
    VariableRetrievalMode as VariableRetrievalMode,
    VirtualGraphMode as VirtualGraphMode,
    WeightDecayMode as WeightDecayMode,
)
from ._errors import (
    OutOfMemoryException as OutOfMemoryException,
    popart_exception as popart_exception,
    popart_internal_exception as popart_internal_exception,
    popart_runtime_error as popart_runtime_error,
    poplar_application_runtime_error as poplar_application_runtime_error,
    poplar_exception as poplar_exception,
    poplar_recoverable_runtime_error as poplar_recoverable_runtime_error,
    poplar_runtime_error as poplar_runtime_error,
    poplar_system_runtime_error as poplar_system_runtime_error,
    poplar_unknown_runtime_error as poplar_unknown_runtime_error,
    poplar_unrecoverable_runtime_error as poplar_unrecoverable_runtime_error,
    poplibs_exception as poplibs_exception,
)
from ._numerics import NumericsReport as NumericsReport
from ._opsets import (
    AiGraphcoreOpset1 as AiGraphcoreOpset1,
    AiOnnxOpset6 as AiOnnxOpset6,
    AiOnnxOpset7 as AiOnnxOpset7,
    AiOnnxOpset8 as AiOnnxOpset8,
    AiOnnxOpset9 as AiOnnxOpset9,
    AiOnnxOpset10 as AiOnnxOpset10,
    AiOnnxOpset11 as AiOnnxOpset11,
)
from ._optimizers import (
    SGD as SGD,
    Adam as Adam,
    Adaptive as Adaptive,
    ClipNormSettings as ClipNormSettings,
    ConstSGD as ConstSGD,
    Optimizer as Optimizer,
    OptimizerValue as OptimizerValue,
    OptimizerValueMap as OptimizerValueMap,
)
from ._options import SessionOptions as SessionOptions
from ._patterns import Patterns as Patterns
from ._prefixes import (
    reservedAccl1Prefix as reservedAccl1Prefix,
    reservedAccl2Prefix as reservedAccl2Prefix,
    reservedAccl3Prefix as reservedAccl3Prefix,
    reservedAcclPrefix as reservedAcclPrefix,
    reservedAccumPrefix as reservedAccumPrefix,
    reservedGradientPrefix as reservedGradientPrefix,
    reservedStepPrefix as reservedStepPrefix,
    reservedUpdatedVarPrefix as reservedUpdatedVarPrefix,
)
from ._sessions import InferenceSession as InferenceSession, TrainingSession as TrainingSession
from ._settings import (
    AccumulateOuterFragmentSettings as AccumulateOuterFragmentSettings,
    AutodiffSettings as AutodiffSettings,
    AutomaticLossScalingSettings as AutomaticLossScalingSettings,
    BatchSerializationSettings as BatchSerializationSettings,
    CommGroup as CommGroup,
    ExecutionPhaseSettings as ExecutionPhaseSettings,
    ExperimentalSettings as ExperimentalSettings,
    InputSettings as InputSettings,
    ReplicatedCollectivesSettings as ReplicatedCollectivesSettings,
    TensorLocation as TensorLocation,
    TensorLocationSettings as TensorLocationSettings,
    VariableSettings as VariableSettings,
)
from ._step_io import (
    IStepIO as IStepIO,
    PyStepIO as PyStepIO,
    PyStepIOCallback as PyStepIOCallback,
    PyWeightsIO as PyWeightsIO,
)
from ._tensors import (
    InputShapeInfo as InputShapeInfo,
    TensorInfo as TensorInfo,
    getTensorInfo as getTensorInfo,
)

__version__ = versionString()

# Type checkers do not see the function, so they still find a wrong name.
if not _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> _typing.NoReturn:
        raise _no_attribute("popart", name, globals())
