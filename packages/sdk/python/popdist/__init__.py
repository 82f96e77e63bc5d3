"""Graphcore's PopDist: what `poprun` tells an instance, and how the instances wait for one another."""

from __future__ import annotations

from typing import Callable, Iterable, TypeVar

from popart._connection import call

_T = TypeVar("_T")


def init() -> None:
    """Joins the other instances, and waits for them. A second call does nothing."""
    call("popdist.init")


def finalizeBackend() -> None:
    """Leaves the job for good, once the others do. A script that ends does so by itself."""
    call("popdist.finalizeBackend")


def synchronize() -> None:
    """Waits until every instance has called it."""
    call("popdist.synchronize")


def execute_on_instances(
    instances: Iterable[int], function: Callable[..., _T], *args: object, **kwargs: object
) -> _T | None:
    """Calls `function` on these instances, whose collectives then leave the others out."""
    results: list[_T] = []
    call("popdist.executeOnInstances", list(instances), lambda: results.append(function(*args, **kwargs)))
    return results[0] if results else None


def checkNumIpusPerReplica(expected: int) -> bool:
    return bool(call("popdist.checkNumIpusPerReplica", expected))


def isBackendInitialized() -> bool:
    return bool(call("popdist.isBackendInitialized"))


def isPopdistEnvSet() -> bool:
    return bool(call("popdist.isPopdistEnvSet"))


def isUniformReplicasPerInstance() -> bool:
    return bool(call("popdist.isUniformReplicasPerInstance"))


def getInstanceIndex() -> int:
    return int(call("popdist.getInstanceIndex"))


def getLocalInstanceIndex() -> int:
    return int(call("popdist.getLocalInstanceIndex"))


def getNumInstances() -> int:
    return int(call("popdist.getNumInstances"))


def getNumIpusPerReplica() -> int:
    return int(call("popdist.getNumIpusPerReplica"))


def getNumLocalReplicas() -> int:
    return int(call("popdist.getNumLocalReplicas"))


def getNumTotalReplicas() -> int:
    return int(call("popdist.getNumTotalReplicas"))


def getReplicaIndexOffset() -> int:
    return int(call("popdist.getReplicaIndexOffset"))
