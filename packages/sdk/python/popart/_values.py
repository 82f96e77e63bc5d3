"""Turns Python's values into the protocol's, and back."""

from __future__ import annotations

import enum
import os
import struct
from typing import TYPE_CHECKING, Any, Callable, Iterable, Mapping, NamedTuple

import numpy as np

from ._errors import poplar_system_runtime_error
from ._installation import Tag

if TYPE_CHECKING:
    from collections import deque

    from numpy.typing import NDArray

    Array = NDArray[Any]

WORD = struct.Struct("<I")
_TAGGED_WORD = struct.Struct("<BI")
_FIXED = {Tag.Signed: struct.Struct("<q"), Tag.Unsigned: struct.Struct("<Q")}
_DOUBLE = struct.Struct("<d")
_CONSTANTS = {Tag.Undefined: None, Tag.Null: None, Tag.False_: False, Tag.True_: True}
_EXACT = 2**53
_MAX_BYTES = 2**32 - 2**16

# Reading `dtype.name` takes longer than encoding a small array.
_NAMES: dict[np.dtype[Any], str] = {}


class Named(NamedTuple):
    """A value that the server converts, as the binding of `type` says."""

    type: str
    value: object


class Carried:
    """An object that crosses as another value."""

    __slots__ = ()

    def _carried(self) -> object:
        raise NotImplementedError


class Handle:
    """One of the server's objects, which is released with the next call after this is gone."""

    __slots__ = ("released", "slot")

    def __init__(self, slot: int, released: deque[int]) -> None:
        self.slot = slot
        self.released = released

    def __del__(self) -> None:
        self.released.append(self.slot)

    def __reduce__(self) -> str:
        raise TypeError("Builders, sessions and debug contexts cannot be copied or pickled. Use getModelProto().")


def name_of(dtype: np.dtype[Any]) -> str:
    return _NAMES.get(dtype) or _NAMES.setdefault(dtype, dtype.name)


def room_of(array: Array) -> tuple[str, tuple[int, ...]]:
    """What the server needs to know of an array that a call is to fill."""
    if not isinstance(array, np.ndarray) or not array.flags.writeable:
        raise TypeError(f"An array to be filled must be a writeable NumPy array, not {array!r:.80}.")
    return name_of(array.dtype), array.shape


def fill(array: Array, packed: list[Any]) -> None:
    """Copies elements from the server into an array of their type and number, in any layout."""
    name, _, data = packed
    array[...] = np.frombuffer(data, name).reshape(array.shape)


class Encoder:
    """Writes the arguments of one message."""

    def __init__(self, released: deque[int], callbacks: list[Callable[..., object]]) -> None:
        self.bytes = bytearray()
        self._released = released
        self._callbacks = callbacks

    def write(self, value: object) -> None:
        out = self.bytes
        if isinstance(value, str):
            self._counted(Tag.String, value.encode("utf-8", "replace"))
        elif value is None:
            out.append(Tag.Undefined)
        elif isinstance(value, bool):
            out.append(Tag.True_ if value else Tag.False_)
        elif isinstance(value, enum.Enum):
            self.write(Named(type(value).__name__, value.name))
        elif isinstance(value, int):
            self._integer(value)
        elif isinstance(value, float):
            out.append(Tag.Double)
            out += _DOUBLE.pack(value)
        elif isinstance(value, Named):
            out.append(Tag.Named)
            self.write(value.type)
            self.write(value.value)
        elif isinstance(value, (list, tuple)):
            self._list(value)
        elif isinstance(value, Handle):
            self._handle(value)
        elif isinstance(value, np.ndarray):
            self._array(value)
        elif isinstance(value, Carried):
            self.write(value._carried())
        elif isinstance(value, (dict, Mapping)):
            out += _TAGGED_WORD.pack(Tag.Record, len(value))
            for key, item in value.items():
                self.write(str(key))
                self.write(item)
        else:
            self._rare(value)

    def _rare(self, value: object) -> None:
        if isinstance(value, np.generic):
            self.write(value.item())
        elif isinstance(value, (bytes, bytearray, memoryview)):
            self._counted(Tag.Bytes, memoryview(value).cast("B"))
        elif isinstance(value, os.PathLike):
            self.write(os.fsdecode(value))
        elif hasattr(value, "__array__"):
            self._array(np.asarray(value))
        elif isinstance(value, Iterable):
            self._list(list(value))
        elif callable(value):
            self.bytes += struct.pack("<BQQ", Tag.Callback, 0, len(self._callbacks))
            self._callbacks.append(value)
        else:
            raise TypeError(f"PopART takes no argument such as {value!r:.80}, of the type {type(value).__name__}.")

    def _integer(self, value: int) -> None:
        if 0 <= value < 2**32:
            self.bytes += _TAGGED_WORD.pack(Tag.Integer, value)
        elif -_EXACT < value < _EXACT or not -(2**63) <= value < 2**64:
            self.write(float(value))
        else:
            tag = Tag.Signed if value < 0 else Tag.Unsigned
            self.bytes.append(tag)
            self.bytes += _FIXED[tag].pack(value)

    def _list(self, items: list[Any] | tuple[Any, ...]) -> None:
        self.bytes += _TAGGED_WORD.pack(Tag.List, len(items))
        for item in items:
            self.write(item)

    def _handle(self, handle: Handle) -> None:
        if handle.released is not self._released:
            raise poplar_system_runtime_error(
                "The object belongs to an emulator that has ended, or to the parent of this forked process. "
                "Make a new one here. [server-ended]"
            )
        self.bytes += _TAGGED_WORD.pack(Tag.Handle, handle.slot)

    def _array(self, array: Array) -> None:
        native = array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))
        self.write(Named("ndarray", (name_of(native.dtype), native.shape, native.tobytes())))

    def _counted(self, tag: int, data: bytes | memoryview) -> None:
        if len(self.bytes) + len(data) > _MAX_BYTES:
            raise ValueError("One call can carry at most 4 GiB. Give the data in several steps.")
        self.bytes += _TAGGED_WORD.pack(tag, len(data))
        self.bytes += data


class Decoder:
    """Reads one message. Bytes are views of the message, and whole numbers are integers."""

    def __init__(self, message: memoryview, released: deque[int]) -> None:
        self._message = message
        self._at = 0
        self._released = released

    def read(self) -> Any:
        tag = self._take(1)[0]
        if tag in _CONSTANTS:
            return _CONSTANTS[tag]
        if tag == Tag.Double:
            (number,) = _DOUBLE.unpack(self._take(8))
            return int(number) if number.is_integer() and abs(number) <= _EXACT else number
        if tag in _FIXED:
            return _FIXED[tag].unpack(self._take(8))[0]
        (word,) = WORD.unpack(self._take(4))
        if tag == Tag.List:
            return [self.read() for _ in range(word)]
        if tag == Tag.Record:
            return {self.read(): self.read() for _ in range(word)}
        if tag == Tag.Handle:
            return Handle(word, self._released)
        return str(self._take(word), "utf-8") if tag == Tag.String else self._take(word)

    def _take(self, length: int) -> memoryview:
        self._at += length
        return self._message[self._at - length : self._at]
