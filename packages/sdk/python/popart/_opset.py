"""What the generated classes of operator methods share."""

from __future__ import annotations

import enum
from typing import TYPE_CHECKING, ClassVar, Sequence, Union

import numpy as np

from ._connection import call
from ._values import Named

if TYPE_CHECKING:
    from typing import Any, SupportsIndex

    from ._values import Array, Handle

    # A type's name will do for its number.
    Integer = Union[SupportsIndex, str]
    Integers = Union[Sequence[SupportsIndex], Array]
    Floats = Union[Sequence[float], Array]


def _plain(value: object) -> object:
    """Where an attribute is a number or a list, an array stands for its elements."""
    if isinstance(value, enum.Enum):
        return Named("Enumerator", (value.name, value.value))
    if isinstance(value, (list, tuple)):
        return [item if isinstance(item, enum.Enum) else _plain(item) for item in value]
    return np.asarray(value).tolist() if hasattr(value, "__array__") else value


class Opset:
    """The operator methods of one domain at one version."""

    domain: ClassVar[str]
    version: ClassVar[int]

    def __init__(self, builder: Handle) -> None:
        self._builder = builder

    def _add(self, method: str, given: dict[str, Any], **tensors: Any) -> list[str]:
        arguments = {key: _plain(value) for key, value in given.items()}
        arguments.update({key: np.asarray(value) for key, value in tensors.items() if value is not None})
        outputs: list[str] = call("Builder.addOperator", self._builder, self.domain, self.version, method, arguments)
        return outputs

    def _one(self, method: str, given: dict[str, Any], **tensors: Any) -> str:
        return self._add(method, given, **tensors)[0]
