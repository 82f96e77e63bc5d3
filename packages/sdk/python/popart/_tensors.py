"""Types and shapes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Iterable

import numpy as np

from ._connection import call
from ._enums import DataType
from ._values import Carried, Named

if TYPE_CHECKING:
    from typing import SupportsIndex

    from numpy.typing import DTypeLike

    from ._values import Array


def _type_name(dataType: DataType | DTypeLike) -> str:
    if isinstance(dataType, DataType):
        return dataType.name
    return dataType if isinstance(dataType, str) else np.dtype(dataType).name


class TensorInfo(Carried):
    """``TensorInfo(dataType, shape)``, or ``TensorInfo(array)``."""

    def __init__(self, dataType: DataType | DTypeLike | Array, shape: Iterable[SupportsIndex] | None = None) -> None:
        if isinstance(dataType, (np.ndarray, np.generic)):
            self.set(dataType.dtype, dataType.shape)
        elif shape is None:
            raise TypeError("TensorInfo takes a type and a shape, or a NumPy array.")
        else:
            self.set(dataType, shape)

    @classmethod
    def _of(cls, fields: list[Any]) -> TensorInfo:
        info = cls.__new__(cls)
        info._take(fields)
        return info

    def _take(self, fields: list[Any]) -> None:
        self._name: str = fields[0]
        self._dtype: str = fields[1]
        self._shape: list[int] = fields[2]
        self._count: int = fields[3]
        self._width: int = fields[4]

    def _carried(self) -> object:
        return Named("TensorInfo", (self._name, self._shape))

    def set(self, dataType: DataType | DTypeLike, shape: Iterable[SupportsIndex] | None = None) -> None:
        dims: Iterable[SupportsIndex] = self._shape if shape is None else shape
        self._take(call("TensorInfo.describe", Named("TensorInfo", (_type_name(dataType), list(dims)))))

    def dataType(self) -> DataType:
        return DataType[self._name]

    def data_type(self) -> str:
        """PopART's name for the type, such as ``"FLOAT"``."""
        return self._name

    def data_type_lcase(self) -> str:
        """NumPy's name for the type, such as ``"float32"``."""
        return self._dtype

    def shape(self) -> list[int]:
        return list(self._shape)

    def rank(self) -> int:
        return len(self._shape)

    def dim(self, i: int) -> int:
        return self._shape[i]

    def nelms(self) -> int:
        return self._count

    def nbytes(self) -> int:
        return self._count * self._width

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TensorInfo) and self._carried() == other._carried()

    def __repr__(self) -> str:
        return f"TensorInfo({self._name!r}, {self._shape})"


def getTensorInfo(array: Array) -> TensorInfo:
    return TensorInfo(array)


class InputShapeInfo(Carried):
    """Types and shapes for a model's inputs, in place of those that it declares."""

    def __init__(self) -> None:
        self._infos: dict[str, TensorInfo] = {}

    def _carried(self) -> object:
        return self._infos

    def add(self, id: str, info: TensorInfo) -> None:
        self._infos[id] = info

    def get(self, id: str) -> TensorInfo:
        return self._infos[id]

    def has(self, id: str) -> bool:
        return id in self._infos
