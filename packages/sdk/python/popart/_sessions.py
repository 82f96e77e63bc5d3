"""The sessions."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Any

import numpy as np

import pva

from ._absent import ExplainsAbsence
from ._builder import Builder
from ._connection import call
from ._data_flow import DataFlow
from ._options import SessionOptions
from ._patterns import Patterns
from ._step_io import IStepIO, PyWeightsIO, fill_by
from ._tensors import InputShapeInfo, TensorInfo

if TYPE_CHECKING:
    from ._builder import Model, Path
    from ._devices import DeviceInfo
    from ._optimizers import Optimizer
    from ._values import Array, Handle


class Session(ExplainsAbsence):
    """What the sessions share."""

    def __init__(self, kind: str, dataFlow: DataFlow, userOptions: SessionOptions | None, **options: object) -> None:
        if isinstance(options["fnModel"], Builder):
            raise TypeError(f"{kind} takes a model's bytes or path. Give it the builder's getModelProto().")
        if not isinstance(dataFlow, DataFlow):
            raise TypeError(f"{kind} takes a popart.DataFlow(batchesPerStep, anchors), not {dataFlow!r:.80}.")
        user = userOptions or SessionOptions()
        options.update(dataFlow=dataFlow, userOptions=user)
        self._handle: Handle = call(f"{kind}.create", options)
        self.dataFlow = copy.copy(dataFlow)
        self.replicationFactor = user.replicatedGraphCount
        self.accumulationFactor = user.accumulationFactor

    def _call(self, method: str, *args: object) -> Any:
        return call(f"Session.{method}", self._handle, *args)

    def prepareDevice(self, loadEngine: bool = True) -> None:
        """Compiles the model. Raises ``OutOfMemoryException`` if it does not fit."""
        self._call("prepareDevice")

    def loadEngineAndConnectStreams(self) -> None:
        self._call("prepareDevice")

    def initAnchorArrays(self) -> dict[str, Array]:
        """A zeroed array for each anchor of the data flow."""
        return {id: np.zeros(shape, dtype) for id, dtype, shape in self._call("initAnchorArrays")}

    def run(self, stepio: IStepIO, debugName: str = "") -> None:
        """Runs one step. After Ctrl-C the session can run again, with the weights of its last whole step."""
        if not isinstance(stepio, IStepIO):
            raise TypeError(
                f"run takes a PyStepIO(inputs, anchors) or a PyStepIOCallback, not a {type(stepio).__name__}."
            )
        stepio._run(self._handle)

    def weightsFromHost(self) -> None:
        self._call("weightsFromHost")

    def weightsToHost(self) -> None:
        self._call("weightsToHost")

    def readWeights(self, weightsIo: PyWeightsIO) -> None:
        fill_by("Session.readWeights", weightsIo._weights, self._handle)

    def writeWeights(self, weightsIo: PyWeightsIO) -> None:
        self._call("writeWeights", weightsIo._weights)

    def resetHostWeights(
        self, modelProtoOrFilename: Model, ignoreWeightsInModelWithoutCorrespondingHostWeight: bool = False
    ) -> None:
        self._call("resetHostWeights", modelProtoOrFilename, ignoreWeightsInModelWithoutCorrespondingHostWeight)

    def broadcastWeights(self, rootRank: int = 0) -> None:
        self._call("broadcastWeights", rootRank)

    def modelToHost(self, fn: Path) -> None:
        """Writes the model to a file, with its weights as they now are."""
        self._call("modelToHost", fn)

    def setRandomSeed(self, seedValue: int) -> None:
        self._call("setRandomSeed", seedValue)

    def getRandomSeed(self) -> int:
        return int(self._call("getRandomSeed"))

    def getInfo(self, id: str) -> TensorInfo:
        """The type and the shape of a tensor, in one micro-batch."""
        return TensorInfo._of(self._call("getInfo", id))

    def getTensorIds(self) -> set[str]:
        return set(self._call("getTensorIds"))

    getAllTensorIds = getTensorIds

    def getCycleCount(self, id: str = "") -> int:
        """The estimated cycles of the last run."""
        return int(self._call("getCycleCount", id))

    def getSummaryReport(self, resetProfile: bool = True) -> str:
        return str(self._call("getSummaryReport", resetProfile))

    def getReport(self) -> pva.Report:
        return pva.Report._of(self._call("getReport"))


class InferenceSession(Session):
    """Runs an ONNX model on the emulated IPU."""

    def __init__(
        self,
        fnModel: Model,
        dataFlow: DataFlow,
        deviceInfo: DeviceInfo,
        inputShapeInfo: InputShapeInfo | None = None,
        patterns: Patterns | None = None,
        userOptions: SessionOptions | None = None,
        name: str = "inference",
    ) -> None:
        super().__init__(
            "InferenceSession",
            dataFlow,
            userOptions,
            fnModel=fnModel,
            deviceInfo=deviceInfo,
            inputShapeInfo=inputShapeInfo,
        )


class TrainingSession(Session):
    """Trains an ONNX model on the emulated IPU."""

    def __init__(
        self,
        fnModel: Model,
        dataFlow: DataFlow,
        loss: str,
        optimizer: Optimizer,
        deviceInfo: DeviceInfo,
        inputShapeInfo: InputShapeInfo | None = None,
        patterns: Patterns | None = None,
        userOptions: SessionOptions | None = None,
        name: str = "training",
    ) -> None:
        super().__init__(
            "TrainingSession",
            dataFlow,
            userOptions,
            fnModel=fnModel,
            loss=loss,
            optimizer=optimizer,
            deviceInfo=deviceInfo,
            inputShapeInfo=inputShapeInfo,
        )

    def updateOptimizerFromHost(self, optimizer: Optimizer) -> None:
        """Goes on with other hyperparameters. Only those that are not const may differ."""
        self._call("updateOptimizerFromHost", optimizer)
