"""What a step returns, and where its data comes from and goes to."""

from __future__ import annotations

from typing import TYPE_CHECKING, Callable, Iterable, Mapping

import numpy as np

from ._connection import call
from ._enums import AnchorReturnTypeId, ExchangeStrategy, TileSet
from ._values import Carried, Encoded, Handle, Named, fill, room_of

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from ._values import Array

_IDS = {each.name.upper(): each for each in AnchorReturnTypeId}


class AnchorReturnType(Carried):
    """Which batches of a step an anchor returns: ``"All"``, ``"Final"``, ``"Sum"``, or ``"EveryN"`` with a period."""

    def __init__(
        self,
        anchorReturnTypeString: str,
        *args: int | TileSet | ExchangeStrategy,
        returnPeriod: int | None = None,
        tileSet: TileSet = TileSet.Compute,
        exchangeStrategy: ExchangeStrategy = ExchangeStrategy.JustInTime,
    ) -> None:
        for arg in args:
            if isinstance(arg, TileSet):
                tileSet = arg
            elif isinstance(arg, ExchangeStrategy):
                exchangeStrategy = arg
            else:
                returnPeriod = arg
        self._kind = anchorReturnTypeString
        self._period = returnPeriod
        self._tileSet = tileSet
        self._exchangeStrategy = exchangeStrategy
        self._id = _IDS[call("AnchorReturnType.describe", self)]

    def _carried(self) -> object:
        return Named("AnchorReturnType", (self._kind, self._period))

    def id(self) -> AnchorReturnTypeId:
        return self._id

    def rp(self) -> int:
        return self._period or 1

    def tileSet(self) -> TileSet:
        return self._tileSet

    def exchangeStrategy(self) -> ExchangeStrategy:
        return self._exchangeStrategy


class DataFlow(Carried):
    """How many batches one step takes, and which tensors it returns."""

    def __init__(
        self,
        batchesPerStep: int,
        anchorTensors: Mapping[str, AnchorReturnType] | Iterable[str] = (),
        anchorReturnType: AnchorReturnType | None = None,
        *,
        anchorIds: Iterable[str] = (),
    ) -> None:
        if isinstance(anchorTensors, str):
            raise TypeError(f"DataFlow takes a list or a dict of anchors. Write [{anchorTensors!r}].")
        if isinstance(anchorTensors, Mapping):
            self._anchors: dict[str, AnchorReturnType] = dict(anchorTensors)
        else:
            self._anchors = dict.fromkeys([*anchorTensors, *anchorIds], anchorReturnType or AnchorReturnType("All"))
        self.setBatchesPerStep(batchesPerStep)

    def _carried(self) -> object:
        return Named("DataFlow", (self._batches, self._anchors))

    def setBatchesPerStep(self, batchesPerStep: int) -> None:
        call("popart.check", Named("DataFlow", (batchesPerStep, self._anchors)))
        self._batches = batchesPerStep

    def batchesPerStep(self) -> int:
        return self._batches

    def anchors(self) -> list[str]:
        return list(self._anchors)

    def nAnchors(self) -> int:
        return len(self._anchors)

    def isAnchored(self, id: str) -> bool:
        return id in self._anchors

    def art(self, id: str) -> AnchorReturnType:
        return self._anchors[id]


def fill_by(name: str, arrays: Mapping[str, Array], *args: object) -> None:
    """Calls a binding that takes a description of each array last, and returns the elements of each."""
    rooms = {id: room_of(array) for id, array in arrays.items()}
    for id, data in call(name, *args, rooms).items():
        fill(arrays[id], data)


class IStepIO:
    """What ``run`` takes."""

    def _run(self, session: Handle) -> None:
        raise NotImplementedError

    def enableRuntimeAsserts(self, enabled: bool) -> None:
        """Does nothing: sizes are always checked."""


class PyStepIO(IStepIO):
    """A step's inputs, and the arrays for its anchors. Each run reads and fills the arrays themselves."""

    def __init__(self, inputs: Mapping[str, ArrayLike], outputs: Mapping[str, Array]) -> None:
        self._inputs = {id: np.asarray(array) for id, array in inputs.items()}
        self._outputs = dict(outputs)

    def _run(self, session: Handle) -> None:
        fill_by("Session.run", self._outputs, session, self._inputs)


class PyStepIOCallback(IStepIO):
    """Asks for each micro-batch of each input and anchor as the tiles come to it. Nothing is prefetched."""

    def __init__(
        self,
        input_callback: Callable[[str, bool], ArrayLike | None],
        input_complete_callback: Callable[[str], object],
        output_callback: Callable[[str], Array],
        output_complete_callback: Callable[[str], object],
    ) -> None:
        self._input = input_callback
        self._input_complete = input_complete_callback
        self._output = output_callback
        self._output_complete = output_complete_callback

    def _run(self, session: Handle) -> None:
        # The server has no use for what the script's own callbacks return.
        def give(id: str, prefetch: bool) -> Array:
            array = self._input(id, prefetch)
            if array is None:
                raise TypeError(f"The input callback gave no array for {id!r}, though this was no prefetch.")
            return np.asarray(array)

        def given(id: str) -> None:
            self._input_complete(id)

        def take(id: str, dtype: str, data: memoryview) -> Encoded:
            array = self._output(id)
            room = room_of(array)
            if array.dtype.name == dtype and array.nbytes == len(data):
                fill(array, data)
            return room

        def taken(id: str) -> None:
            self._output_complete(id)

        call("Session.runWithCallbacks", session, give, given, take, taken)


class PyWeightsIO:
    """Arrays by the ids of weights: for ``writeWeights`` to read, or for ``readWeights`` to fill."""

    def __init__(self, weights: Mapping[str, Array]) -> None:
        self._weights = dict(weights)
