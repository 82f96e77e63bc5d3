"""The groups of settings that options and the Builder take. Only what differs from the defaults crosses."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from enum import Enum
from numbers import Real
from typing import Any

import numpy as np

from . import _enums as enums
from ._absent import no_attribute
from ._values import Carried


def _as_kind_of(default: object, value: object, what: str) -> object:
    """Converts as PopART's bindings do. Most options are never read, so nothing else would find a wrong type."""
    if isinstance(default, Enum):
        if not isinstance(value, type(default)):
            raise TypeError(f"{what} must be a {type(default).__name__}, not {value!r:.80}.")
    elif isinstance(default, bool):
        if not (value is None or isinstance(value, (Real, np.bool_))):
            raise TypeError(f"{what} must be True or False, not {value!r:.80}.")
        return bool(value)
    elif isinstance(default, Real) and not isinstance(value, Real):
        raise TypeError(f"{what} must be a number, not {value!r:.80}.")
    # PopART holds values, so a list or a dict that the script goes on to change is not shared.
    return value.copy() if isinstance(value, (dict, list, set)) else value


@dataclass
class _Settings(Carried):
    def __setattr__(self, name: str, value: object) -> None:
        declared = self.__dataclass_fields__.get(name)
        if declared is None:
            raise no_attribute(type(self).__name__, name, self.__dataclass_fields__)
        super().__setattr__(name, _as_kind_of(declared.default, value, f"{type(self).__name__}.{name}"))

    def _carried(self) -> object:
        defaults = type(self)()
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return {name: value for name, value in values.items() if value != getattr(defaults, name)}


@dataclass
class CommGroup(_Settings):
    """Which replicas act together."""

    type: enums.CommGroupType = enums.CommGroupType.All
    replicaGroupSize: int = 0

    def _carried(self) -> object:
        return {"type": self.type, "replicaGroupSize": self.replicaGroupSize}


@dataclass(init=False)
class _ByType(_Settings):
    """Settings whose constructor takes some of the fields, in their order, and tells them by their types."""

    def __init__(self, *args: object, **kwargs: Any) -> None:
        unset = []
        for each in fields(self):
            setattr(self, each.name, each.default_factory() if callable(each.default_factory) else each.default)
            unset.append(each.name)
        for arg in args:
            name = next((name for name in unset if type(getattr(self, name)) is type(arg)), None)
            if name is None:
                raise TypeError(f"{type(self).__name__} takes no {arg!r}.")
            setattr(self, name, arg)
            unset.remove(name)
        for name, value in kwargs.items():
            setattr(self, name.rstrip("_"), value)


@dataclass(init=False)
class InputSettings(_ByType):
    tileSet: enums.TileSet = enums.TileSet.Compute
    exchangeStrategy: enums.ExchangeStrategy = enums.ExchangeStrategy.JustInTime
    replicatedStreamMode: enums.ReplicatedStreamMode = enums.ReplicatedStreamMode.Replicate


@dataclass(init=False)
class VariableSettings(_ByType):
    sharedVariableDomain: CommGroup = field(default_factory=CommGroup)
    retrievalMode: enums.VariableRetrievalMode = enums.VariableRetrievalMode.OnePerGroup


@dataclass(init=False)
class TensorLocation(_ByType):
    storage: enums.TensorStorage = enums.TensorStorage.OnChip
    loadTileSet: enums.TileSet = enums.TileSet.Compute
    storageTileSet: enums.TileSet = enums.TileSet.Compute
    replicatedTensorSharding: enums.ReplicatedTensorSharding = enums.ReplicatedTensorSharding.Off
    shardingDomain: CommGroup = field(default_factory=CommGroup)


@dataclass
class TensorLocationSettings(_Settings):
    location: TensorLocation = field(default_factory=TensorLocation)
    minElementsForOffChip: int = 2
    minElementsForReplicatedTensorSharding: int = 8192

    def __post_init__(self) -> None:
        given: object = self.location
        if isinstance(given, enums.TensorStorage):
            self.location = TensorLocation(given)


@dataclass
class AccumulateOuterFragmentSettings(_Settings):
    schedule: enums.AccumulateOuterFragmentSchedule = enums.AccumulateOuterFragmentSchedule.Serial
    excludedVirtualGraphs: list[int] = field(default_factory=list)


@dataclass
class AutodiffSettings(_Settings):
    stitchStrategy: enums.AutodiffStitchStrategy = enums.AutodiffStitchStrategy.RecomputeAllNonInputs


@dataclass
class AutomaticLossScalingSettings(_Settings):
    enabled: bool = False
    toTrackTensors: list[str] | None = None
    binEdgeLocation: float = 0.125
    thresholdUpperCountProportion: float = 1e-7
    updatePeriod: int = 1
    gradientTensorTrackingMethod: enums.GradientTensorTrackingMethod = (
        enums.GradientTensorTrackingMethod.AllNonViewChangingGradientTensors
    )


@dataclass
class BatchSerializationSettings(_Settings):
    factor: int = 0
    concatOnVirtualGraphChange: bool = True
    concatOnExecutionPhaseChange: bool = True
    concatOnPipelineStageChange: bool = True
    transformContext: enums.BatchSerializationTransformContext = enums.BatchSerializationTransformContext.Fwd
    method: enums.BatchSerializationMethod = enums.BatchSerializationMethod.UnrollDynamic
    batchSchedule: enums.BatchSerializationBatchSchedule = enums.BatchSerializationBatchSchedule.Isomorphic


@dataclass
class ExecutionPhaseSettings(_Settings):
    phases: int = 0
    stages: int = 2
    weightIOSchedule: enums.ExecutionPhaseIOSchedule = enums.ExecutionPhaseIOSchedule.Preload
    activationIOSchedule: enums.ExecutionPhaseIOSchedule = enums.ExecutionPhaseIOSchedule.Preload
    optimizerStateIOSchedule: enums.ExecutionPhaseIOSchedule = enums.ExecutionPhaseIOSchedule.OnDemand
    accumulatorIOSchedule: enums.ExecutionPhaseIOSchedule = enums.ExecutionPhaseIOSchedule.Preload
    schedule: enums.ExecutionPhaseSchedule = enums.ExecutionPhaseSchedule.Interleaving


@dataclass
class ExperimentalSettings(_Settings):
    customTransformApplierSettings: dict[str, list[str]] = field(default_factory=dict)
    createHostTransferableTensorWithOffset: bool = False


@dataclass
class ReplicatedCollectivesSettings(_Settings):
    prepareScheduleForMergingCollectives: bool = False
    mergeAllReduceCollectives: bool = False
    mergeReduceScatterCollectives: bool = False
    mergeAllGatherCollectives: bool = False
