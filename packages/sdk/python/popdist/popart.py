"""Sets a PopART session up as one of `poprun`'s instances."""

from __future__ import annotations

import popart
from popart._connection import call


def configureSessionOptions(opts: popart.SessionOptions) -> None:
    """Sets the options of replication to this instance's share of the job."""
    for name, value in call("popdist.sessionOptions").items():
        setattr(opts, name, value)


def getDevice(
    ipusPerReplica: int = 0, connectionType: popart.DeviceConnectionType = popart.DeviceConnectionType.Always
) -> popart.DeviceInfo:
    """A device for this instance's replicas. With 0, each has as many IPUs as `poprun` was told."""
    numIpus = call("popdist.countLocalIpus", ipusPerReplica)
    return popart.DeviceManager().acquireAvailableDevice(numIpus, connectionType=connectionType)
