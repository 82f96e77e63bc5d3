"""The Builder, but for its operator methods, which are generated."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Iterable, Mapping, NamedTuple, Sequence, TypeVar, Union, overload

import numpy as np

from . import _opsets
from ._absent import ExplainsAbsence
from ._connection import call
from ._enums import RecomputeType
from ._opset import Opset
from ._settings import InputSettings, TensorLocation, VariableSettings
from ._tensors import TensorInfo
from ._values import Carried, Handle

if TYPE_CHECKING:
    import os
    from typing import SupportsIndex

    from numpy.typing import ArrayLike

    from ._debug import DebugContextLike

    Path = Union[str, os.PathLike[str]]
    Model = Union[bytes, Path]
    # An operator, by one or more of its outputs.
    Node = Union[str, Iterable[str]]

_O = TypeVar("_O", bound=Opset)

defaultAiOnnxOpset = 10
defaultAiGraphcoreOpset = 1


class OperatorIdentifier(NamedTuple):
    domain: str
    type: str
    version: int


def getSupportedOperations(includeInternal: bool) -> list[OperatorIdentifier]:
    """Each operator, with the first opset that has it."""
    return [OperatorIdentifier(*each) for each in call("popart.getSupportedOperations", includeInternal)]


class Scope:
    """What ``with`` takes. It may be entered any number of times."""

    def __init__(self, builder: Builder, method: str, *args: object) -> None:
        self._builder = builder
        self._method = method
        self._args = args

    def __enter__(self) -> None:
        call("Builder.enterScope", self._builder, self._method, self._args)

    def __exit__(self, *_: object) -> None:
        call("Builder.leaveScope", self._builder)


class Builder(Carried, ExplainsAbsence):
    """Builds an ONNX model, call by call. Each call is recorded with its line, to which a profile leads back."""

    def __init__(self, modelProtoOrFilename: Model | None = None, opsets: Mapping[str, int] | None = None) -> None:
        handle = call("Builder.create", modelProtoOrFilename, opsets)
        self._start(handle, (opsets or {}).get("ai.onnx") or call("Builder.chosenOnnxOpset", handle))

    def _start(self, handle: Handle, version: int | None) -> None:
        self._handle = handle
        self._version = version
        self.aiGraphcore = self.aiGraphcoreOpset1 = _opsets.AiGraphcoreOpset1(handle)

    def _carried(self) -> object:
        return self._handle

    def _call(self, method: str, *args: object) -> Any:
        return call(f"Builder.{method}", self._handle, *args)

    # Opsets. Unless the constructor or its model chose one, the first that is used is the builder's.

    def aiOnnxOpsetVersion(self, version: int) -> None:
        if self._version is None:
            self._call("aiOnnxOpsetVersion", version)
            self._version = version
        elif version != self._version:
            raise RuntimeError(f"The builder has opset {self._version} of ai.onnx, and cannot use {version} too.")

    def _opset(self, kind: type[_O]) -> _O:
        self.aiOnnxOpsetVersion(kind.version)
        return kind(self._handle)

    @property
    def aiOnnx(self) -> _opsets.AiOnnxOpset10:
        """ONNX's operators at the builder's opset. The annotation is the default's."""
        name = f"aiOnnxOpset{self._version or defaultAiOnnxOpset}"
        if not hasattr(Builder, name):
            raise ValueError(
                f"The Builder has methods for opsets 6 to 11 of ai.onnx, not for {self._version}. "
                f'Add the operator with customOp, as in customOp("Softmax", {self._version}, "ai.onnx", [x], {{}})[0].'
            )
        opset: _opsets.AiOnnxOpset10 = getattr(self, name)
        return opset

    @property
    def aiOnnxOpset6(self) -> _opsets.AiOnnxOpset6:
        return self._opset(_opsets.AiOnnxOpset6)

    @property
    def aiOnnxOpset7(self) -> _opsets.AiOnnxOpset7:
        return self._opset(_opsets.AiOnnxOpset7)

    @property
    def aiOnnxOpset8(self) -> _opsets.AiOnnxOpset8:
        return self._opset(_opsets.AiOnnxOpset8)

    @property
    def aiOnnxOpset9(self) -> _opsets.AiOnnxOpset9:
        return self._opset(_opsets.AiOnnxOpset9)

    @property
    def aiOnnxOpset10(self) -> _opsets.AiOnnxOpset10:
        return self._opset(_opsets.AiOnnxOpset10)

    @property
    def aiOnnxOpset11(self) -> _opsets.AiOnnxOpset11:
        return self._opset(_opsets.AiOnnxOpset11)

    # Tensors and graphs.

    @overload
    def addInputTensor(self, tensorInfo: TensorInfo, debugContext: DebugContextLike = ...) -> str: ...
    @overload
    def addInputTensor(
        self, tensorInfo: TensorInfo, settings: InputSettings, debugContext: DebugContextLike = ...
    ) -> str: ...
    @overload
    def addInputTensor(
        self, dataType: str, shape: Iterable[SupportsIndex], debugContext: DebugContextLike = ...
    ) -> str: ...
    @overload
    def addInputTensor(
        self,
        dataType: str,
        shape: Iterable[SupportsIndex],
        settings: InputSettings,
        debugContext: DebugContextLike = ...,
    ) -> str: ...
    def addInputTensor(self, *args: Any, **kwargs: Any) -> str:
        """Adds an input that each step is fed. Its id is the context's name, if that is free."""
        keys = ("tensorInfo", "dataType", "shape", "settings", "debugContext")
        given = [*args, *(kwargs.pop(key) for key in keys if key in kwargs)]
        if len(given) > 1 and not isinstance(given[0], TensorInfo):
            given[:2] = [TensorInfo(*given[:2])]
        settings = given.pop(1) if len(given) > 1 and isinstance(given[1], InputSettings) else None
        if kwargs or len(given) > 2:
            raise TypeError("addInputTensor takes a TensorInfo or a type and a shape, settings and a debugContext.")
        return str(self._call("addInputTensor", settings, *given))

    def addUntypedInputTensor(self, debugContext: DebugContextLike = "") -> str:
        return str(self._call("addUntypedInputTensor", debugContext))

    def addInitializedInputTensor(
        self,
        initVal: ArrayLike,
        variableSettings: VariableSettings | DebugContextLike | None = None,
        debugContext: DebugContextLike = "",
    ) -> str:
        """Adds a weight, whose elements are copied. The settings may be left out."""
        if variableSettings is not None and not isinstance(variableSettings, VariableSettings):
            return self.addInitializedInputTensor(initVal, None, variableSettings)
        return str(self._call("addInitializedInputTensor", variableSettings, np.asarray(initVal), debugContext))

    def createSubgraphBuilder(self) -> Builder:
        """A builder for the body of an If, a Loop, a Scan or a Call."""
        builder = Builder.__new__(Builder)
        builder._start(self._call("createSubgraphBuilder"), None)
        return builder

    def customOp(
        self,
        opName: str,
        opVersion: int,
        domain: str,
        inputs: Sequence[str],
        attributes: Mapping[str, object],
        numOutputs: int = 1,
        name: DebugContextLike = "",
    ) -> list[str]:
        return list(self._call("customOp", (opName, opVersion, domain), inputs, attributes, numOutputs, name))

    def reshape_const(
        self, aiOnnx: Opset, args: Sequence[str], shape: Iterable[SupportsIndex], debugContext: DebugContextLike = ""
    ) -> str:
        return str(self._call("reshape_const", args, list(shape), debugContext))

    def getModelProto(self) -> bytes:
        return bytes(self._call("getModelProto"))

    def addInputTensorFromParentGraph(self, tensorId: str) -> None:
        self._call("addInputTensorFromParentGraph", tensorId)

    def addOutputTensor(self, outputName: str) -> None:
        self._call("addOutputTensor", outputName)

    def setGraphName(self, name: str) -> None:
        self._call("setGraphName", name)

    def saveModelProto(self, filename: Path) -> None:
        self._call("saveModelProto", filename)

    def saveInitializersExternally(self, ids: Sequence[str], filename: Path) -> None:
        self._call("saveInitializersExternally", ids, filename)

    def getInputTensorIds(self) -> list[str]:
        return list(self._call("getInputTensorIds"))

    def getOutputTensorIds(self) -> list[str]:
        return list(self._call("getOutputTensorIds"))

    def getValueTensorIds(self) -> list[str]:
        return list(self._call("getValueTensorIds"))

    def getTrainableTensorIds(self) -> list[str]:
        return list(self._call("getTrainableTensorIds"))

    def getTensorShape(self, id: str) -> list[int]:
        return list(self._call("getTensorShape", id))

    def getTensorDtypeString(self, id: str) -> str:
        return str(self._call("getTensorDtypeString", id))

    def isInitializer(self, id: str) -> bool:
        return bool(self._call("isInitializer", id))

    # Attributes of an operator that exists.

    def addNodeAttribute(self, attributeName: str, attributeValue: object, nodeOutputNames: Node) -> None:
        self._call("addNodeAttribute", attributeName, attributeValue, nodeOutputNames)

    def removeNodeAttribute(self, attributeName: str, nodeOutputNames: Node) -> None:
        self._call("removeNodeAttribute", attributeName, nodeOutputNames)

    def nodeHasAttribute(self, attributeName: str, nodeOutputNames: Node) -> bool:
        return bool(self._call("nodeHasAttribute", attributeName, nodeOutputNames))

    def getAllNodeAttributeNames(self, nodeOutputNames: Node) -> list[str]:
        return list(self._call("getAllNodeAttributeNames", nodeOutputNames))

    def getInt64NodeAttribute(self, attributeName: str, nodeOutputNames: Node) -> int:
        return int(self._call("getInt64NodeAttribute", attributeName, nodeOutputNames))

    def getInt64VectorNodeAttribute(self, attributeName: str, nodeOutputNames: Node) -> list[int]:
        return list(self._call("getInt64VectorNodeAttribute", attributeName, nodeOutputNames))

    def getFloatNodeAttribute(self, attributeName: str, nodeOutputNames: Node) -> float:
        return float(self._call("getFloatNodeAttribute", attributeName, nodeOutputNames))

    def getFloatVectorNodeAttribute(self, attributeName: str, nodeOutputNames: Node) -> list[float]:
        return [float(each) for each in self._call("getFloatVectorNodeAttribute", attributeName, nodeOutputNames)]

    def getStringNodeAttribute(self, attributeName: str, nodeOutputNames: Node) -> str:
        return str(self._call("getStringNodeAttribute", attributeName, nodeOutputNames))

    def getStringVectorNodeAttribute(self, attributeName: str, nodeOutputNames: Node) -> list[str]:
        return list(self._call("getStringVectorNodeAttribute", attributeName, nodeOutputNames))

    def setPartialsType(self, nodeOutputName: Node, partialsType: str) -> None:
        self._call("setPartialsType", nodeOutputName, partialsType)

    def getPartialsType(self, nodeOutputName: Node) -> str:
        return str(self._call("getPartialsType", nodeOutputName))

    def setAvailableMemoryProportion(self, nodeOutputName: Node, availableMemoryProportion: float) -> None:
        self._call("setAvailableMemoryProportion", nodeOutputName, availableMemoryProportion)

    def setEnableConvDithering(self, nodeOutputName: Node, enableConvDithering: int) -> None:
        self._call("setEnableConvDithering", nodeOutputName, enableConvDithering)

    def setSerializeMatMul(
        self, nodeOutputName: Node, mode: str, factor: int = 0, keep_precision: bool = False
    ) -> None:
        self._call("setSerializeMatMul", nodeOutputName, mode, factor, keep_precision)

    def setInplacePreferences(self, nodeOutputName: Node, prefs: Mapping[str, float]) -> None:
        self._call("setInplacePreferences", nodeOutputName, prefs)

    def excludePatterns(self, nodeOutputName: Node, patternNames: Sequence[str]) -> None:
        self._call("excludePatterns", nodeOutputName, patternNames)

    def recomputeOutputInBackwardPass(
        self, nodeOutputName: Node, value: RecomputeType = RecomputeType.Recompute
    ) -> None:
        self._call("recomputeOutputInBackwardPass", nodeOutputName, value)

    def getRecomputeOutputInBackwardPass(self, nodeOutputName: Node) -> bool:
        return bool(self._call("getRecomputeOutputInBackwardPass", nodeOutputName))

    def checkpointOutput(self, nodeOutputNames: Sequence[str]) -> list[str]:
        return list(self._call("checkpointOutput", nodeOutputNames))

    # Scopes. Those that take an operator first mark that operator instead.

    def _mark(self, method: str, first: object, value: object, fallback: object) -> Scope | None:
        if isinstance(first, (str, Iterable)):
            self._call(method, first, fallback if value is None else value)
            return None
        return Scope(self, method, next(each for each in (first, value, fallback) if each is not None))

    @overload
    def virtualGraph(self, nodeOutputNames: Node, value: int = ...) -> None: ...
    @overload
    def virtualGraph(self, nodeOutputNames: int | None = ..., value: int | None = ...) -> Scope: ...
    def virtualGraph(self, nodeOutputNames: Node | int | None = None, value: int | None = None) -> Scope | None:
        return self._mark("virtualGraph", nodeOutputNames, value, 0)

    @overload
    def pipelineStage(self, nodeOutputNames: Node, value: int = ...) -> None: ...
    @overload
    def pipelineStage(self, nodeOutputNames: int | None = ..., value: int | None = ...) -> Scope: ...
    def pipelineStage(self, nodeOutputNames: Node | int | None = None, value: int | None = None) -> Scope | None:
        return self._mark("pipelineStage", nodeOutputNames, value, 0)

    @overload
    def executionPhase(self, nodeOutputNames: Node, value: int = ...) -> None: ...
    @overload
    def executionPhase(self, nodeOutputNames: int | None = ..., value: int | None = ...) -> Scope: ...
    def executionPhase(self, nodeOutputNames: Node | int | None = None, value: int | None = None) -> Scope | None:
        return self._mark("executionPhase", nodeOutputNames, value, 0)

    @overload
    def recomputeOutput(self, nodeOutputNames: Node, value: RecomputeType = ...) -> None: ...
    @overload
    def recomputeOutput(
        self, nodeOutputNames: RecomputeType | None = ..., value: RecomputeType | None = ...
    ) -> Scope: ...
    def recomputeOutput(
        self, nodeOutputNames: Node | RecomputeType | None = None, value: RecomputeType | None = None
    ) -> Scope | None:
        return self._mark("recomputeOutput", nodeOutputNames, value, RecomputeType.Undefined)

    @overload
    def outputTensorLocation(self, nodeOutputNames: Node, value: TensorLocation = ...) -> None: ...
    @overload
    def outputTensorLocation(
        self, nodeOutputNames: TensorLocation | None = ..., value: TensorLocation | None = ...
    ) -> Scope: ...
    def outputTensorLocation(
        self, nodeOutputNames: Node | TensorLocation | None = None, value: TensorLocation | None = None
    ) -> Scope | None:
        return self._mark("outputTensorLocation", nodeOutputNames, value, TensorLocation())

    def nameScope(self, name: str) -> Scope:
        return Scope(self, "nameScope", name)

    def schedulePriority(self, value: float) -> Scope:
        return Scope(self, "schedulePriority", value)

    def outlineAttributes(self, attributes: Mapping[str, object]) -> Scope:
        return Scope(self, "outlineAttributes", attributes)

    def commGroup(self, type: int = 0, groupSize: int = 0) -> Scope:
        return Scope(self, "commGroup", type, groupSize)

    def getNameScope(self, name: str = "") -> str:
        return str(self._call("getNameScope", name))

    def getVirtualGraph(self, nodeOutputNames: Node | None = None) -> int:
        return int(self._call("getVirtualGraph", nodeOutputNames))

    def hasVirtualGraph(self) -> bool:
        return bool(self._call("hasVirtualGraph"))

    def getPipelineStage(self) -> int:
        return int(self._call("getPipelineStage"))

    def hasPipelineStage(self) -> bool:
        return bool(self._call("hasPipelineStage"))

    def getExecutionPhase(self) -> int:
        return int(self._call("getExecutionPhase"))

    def hasExecutionPhase(self) -> bool:
        return bool(self._call("hasExecutionPhase"))
