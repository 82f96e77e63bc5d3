"""Turns Python's values into the protocol's, and back."""

from __future__ import annotations

import enum
import functools
import os
import struct
from collections import deque
from typing import TYPE_CHECKING, Any, Callable, Iterable, Mapping, NamedTuple

import numpy as np

from ._errors import poplar_system_runtime_error
from ._installation import Tag

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Array = NDArray[Any]

WORD = struct.Struct("<I")
_TAGGED_WORD = struct.Struct("<BI")
_FIXED = {Tag.Signed: struct.Struct("<q"), Tag.Unsigned: struct.Struct("<Q")}
_DOUBLE = struct.Struct("<d")
_CONSTANTS = {Tag.Undefined: None, Tag.Null: None, Tag.False_: False, Tag.True_: True}
# An array is this, its description, and its bytes.
_ARRAY = struct.pack("<BBI7sBI", Tag.Named, Tag.String, 7, b"ndarray", Tag.List, 2)
_EXACT = 2**53
_MAX_BYTES = 2**32 - 2**16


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


class Encoded(NamedTuple):
    """A value that is already in the protocol's form."""

    data: bytes


@functools.lru_cache(maxsize=1024)
def _describe(dtype: np.dtype[Any], shape: tuple[int, ...]) -> Encoded:
    """A step's arrays are like the last step's, and describing one takes longer than copying it."""
    encoder = Encoder(deque(), [])
    encoder.write((dtype.name, shape))
    return Encoded(bytes(encoder.bytes))


def room_of(array: Array) -> Encoded:
    """What the server needs to know of an array that a call is to fill."""
    if not isinstance(array, np.ndarray) or not array.flags.writeable:
        raise TypeError(f"An array to be filled must be a writeable NumPy array, not {array!r:.80}.")
    return _describe(array.dtype, array.shape)


def fill(array: Array, data: memoryview) -> None:
    """Copies elements from the server into an array of their type and number, in any layout."""
    array[...] = np.ndarray(array.shape, array.dtype.newbyteorder("="), data)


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
        elif isinstance(value, np.ndarray):
            self._array(value)
        elif isinstance(value, Encoded):
            out += value.data
        elif isinstance(value, Handle):
            self._handle(value)
        elif isinstance(value, dict):
            out += _TAGGED_WORD.pack(Tag.Record, len(value))
            for key, item in value.items():
                self.write(str(key))
                self.write(item)
        elif isinstance(value, Named):
            out.append(Tag.Named)
            self.write(value.type)
            self.write(value.value)
        elif isinstance(value, (list, tuple)):
            self._list(value)
        elif value is None:
            out.append(Tag.Undefined)
        elif isinstance(value, bool):
            out.append(Tag.True_ if value else Tag.False_)
        elif isinstance(value, int):
            self._integer(value)
        elif isinstance(value, float):
            out.append(Tag.Double)
            out += _DOUBLE.pack(value)
        else:
            self._rare(value)

    def _rare(self, value: object) -> None:
        if isinstance(value, Carried):
            self.write(value._carried())
        elif isinstance(value, enum.Enum):
            self.write(Named(type(value).__name__, value.name))
        elif isinstance(value, Mapping):
            self.write(dict(value))
        elif isinstance(value, np.generic):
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
        self.bytes += _ARRAY + _describe(native.dtype, native.shape).data
        self._counted(Tag.Bytes, native.tobytes())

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
