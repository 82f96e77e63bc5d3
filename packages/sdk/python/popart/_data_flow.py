"""What a step returns."""

from __future__ import annotations

from typing import Iterable, Mapping

from ._connection import call
from ._enums import AnchorReturnTypeId, ExchangeStrategy, TileSet
from ._values import Carried, Named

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
