"""Devices. Each is the emulator, so none is ever busy."""

from __future__ import annotations

from typing import Mapping

from ._connection import call
from ._enums import DeviceConnectionType, DeviceSelectionCriterion, DeviceType, SyncPattern
from ._values import Carried, Named


class DeviceInfo(Carried):
    """What a session runs on. As a context manager, it detaches at the end."""

    def __init__(
        self,
        type: DeviceType,
        *args: object,
        connectionType: DeviceConnectionType = DeviceConnectionType.Always,
        id: int = 0,
    ) -> None:
        self.type = type
        self.connectionType = connectionType
        self.id = id
        self._args = args
        found = call("DeviceInfo.describe", self)
        self.ipuVersion: str = found["ipuVersion"]
        self.version: str = self.ipuVersion
        self.numIpus: int = found["numIpus"]
        self.tilesPerIPU: int = found["tilesPerIPU"]
        self.tilesPerIpu = self.tilesPerIPU
        self.numWorkerContexts: int = found["numWorkerContexts"]
        self.driverIds = list(range(id, id + self.numIpus))
        self.isAttached = connectionType == DeviceConnectionType.Always

    def _carried(self) -> object:
        return Named("DeviceInfo", (self.type, *self._args))

    def attach(self) -> bool:
        self.isAttached = True
        return True

    def tryAttachUntilTimeout(self) -> bool:
        return self.attach()

    def detach(self) -> None:
        self.isAttached = False

    def __enter__(self) -> DeviceInfo:
        return self

    def __exit__(self, *_: object) -> None:
        self.detach()

    def __repr__(self) -> str:
        return f"<{self.type.name} device: {self.numIpus} x {self.ipuVersion} of {self.tilesPerIPU} tiles>"


class DeviceManager:
    """Makes devices of whatever size is asked for."""

    def tryAcquireAvailableDevice(
        self,
        numIpus: int = 1,
        tilesPerIpu: int = 0,
        pattern: SyncPattern = SyncPattern.Full,
        connectionType: DeviceConnectionType = DeviceConnectionType.Always,
        selectionCriterion: DeviceSelectionCriterion = DeviceSelectionCriterion.First,
    ) -> DeviceInfo:
        """An ipu2 system. With 0 for ``tilesPerIpu``, each IPU has all its tiles."""
        return DeviceInfo(DeviceType.Ipu, numIpus, tilesPerIpu, connectionType=connectionType)

    acquireAvailableDevice = tryAcquireAvailableDevice

    def tryAcquireDeviceById(
        self,
        id: int,
        pattern: SyncPattern = SyncPattern.Full,
        connectionType: DeviceConnectionType = DeviceConnectionType.Always,
    ) -> DeviceInfo:
        """A device of one IPU."""
        return DeviceInfo(DeviceType.Ipu, 1, connectionType=connectionType, id=id)

    acquireDeviceById = tryAcquireDeviceById

    def enumerateDevices(
        self,
        pattern: SyncPattern = SyncPattern.Full,
        numIpus: int = 1,
        deviceType: DeviceType = DeviceType.Ipu,
        connectionType: DeviceConnectionType = DeviceConnectionType.Always,
        tilesPerIPU: int = 0,
    ) -> list[DeviceInfo]:
        """One device, of that size."""
        options = {"numIPUs": numIpus, "tilesPerIPU": tilesPerIPU}
        args = (numIpus, tilesPerIPU) if deviceType == DeviceType.Ipu else (options,)
        return [DeviceInfo(deviceType, *args, connectionType=connectionType)]

    def createCpuDevice(self) -> DeviceInfo:
        """A device of one tile."""
        return DeviceInfo(DeviceType.Cpu)

    def createIpuModelDevice(self, options: Mapping[str, object]) -> DeviceInfo:
        """Takes ``numIPUs``, ``tilesPerIPU``, which is 4 by default, and ``ipuVersion``."""
        return DeviceInfo(DeviceType.IpuModel, dict(options))

    def createSimDevice(self, options: Mapping[str, object]) -> DeviceInfo:
        return DeviceInfo(DeviceType.Sim, dict(options))

    def createOfflineIPUDevice(self, opts: Mapping[str, object]) -> DeviceInfo:
        return DeviceInfo(DeviceType.OfflineIpu, dict(opts), connectionType=DeviceConnectionType.Never)

    def setOnDemandAttachTimeout(self, attachTimeout: int) -> None:
        """Does nothing: attaching never waits."""
