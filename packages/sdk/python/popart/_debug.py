"""Debug contexts, logging and versions."""

from __future__ import annotations

from typing import NamedTuple, Sequence, Union

from . import _installation as installation
from ._connection import call
from ._values import Carried, Handle


class SourceLocation(NamedTuple):
    """A line of a program."""

    functionName: str
    fileName: str
    lineNumber: int


class _Remote(Carried):
    _handle: Handle

    def _carried(self) -> object:
        return self._handle


class DebugInfo(_Remote):
    """The record of a call in a layer above PopART. The profile shows what is made under it."""

    def __init__(self, debugContext: DebugContextLike, layer: str) -> None:
        self._handle = call("DebugInfo.create", debugContext, layer)

    def setValue(self, name: str, value: str | Sequence[str]) -> None:
        call("DebugInfo.setValue", self, name, value)

    def getId(self) -> int:
        return int(call("DebugInfo.getId", self))


class DebugContext(_Remote):
    """``DebugContext([debugInfo], [name], [loc])``. The line is by default the one that makes this."""

    def __init__(
        self,
        *args: DebugInfo | str | SourceLocation,
        debugInfo: DebugInfo | None = None,
        name: str = "",
        loc: SourceLocation | None = None,
    ) -> None:
        for arg in args:
            if isinstance(arg, DebugInfo):
                debugInfo = arg
            elif isinstance(arg, SourceLocation):
                loc = arg
            else:
                name = arg
        location = loc and {"file": loc.fileName, "line": loc.lineNumber}
        self._handle = call("DebugContext.create", debugInfo or "", name, location)


DebugContextLike = Union[str, DebugContext, DebugInfo]


class Logger:
    """Prints a script's messages on standard error, from the level of ``POPART_LOG_LEVEL`` or else WARN."""

    def __init__(self, name: str = "all") -> None:
        self._name = name

    def setLevel(self, level: str) -> None:
        call("Logger.setLevel", self._name, level)

    def debug(self, info: str) -> None:
        call("Logger.log", "DEBUG", info)

    def info(self, info: str) -> None:
        call("Logger.log", "INFO", info)

    def warn(self, info: str) -> None:
        call("Logger.log", "WARN", info)

    def error(self, info: str) -> None:
        call("Logger.log", "ERROR", info)

    def critical(self, info: str) -> None:
        call("Logger.log", "CRITICAL", info)


def getLogger(name: str = "all") -> Logger:
    return Logger(name)


def versionString() -> str:
    """The release of Graphcore's SDK that is emulated, and the emulator's own."""
    return installation.VERSION


def versionNumber() -> tuple[int, ...]:
    return tuple(int(part) for part in installation.VERSION.split()[0].split("."))


def packageHash() -> str:
    return installation.DIGEST[:10]
