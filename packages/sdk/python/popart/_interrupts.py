"""Keeps Ctrl-C, and any other signal that the script handles, from landing in the middle of a message."""

from __future__ import annotations

import importlib
import signal
import sys
import threading
from typing import TYPE_CHECKING, Callable, TypeVar

if TYPE_CHECKING:
    from types import FrameType

T = TypeVar("T")

# The wrappers in `signal` look each handler up in an enum, which is slow beside a small step.
_signal = importlib.import_module("_signal")
_NUMBERS = [int(number) for number in signal.Signals]


class Interrupts:
    """While this is entered, the script's handlers run only inside `allowing`, or at the end."""

    __slots__ = ("_handlers", "_is_allowed", "_pending")

    def __init__(self) -> None:
        self._handlers: dict[int, Callable[[int, FrameType | None], object]] = {}
        self._is_allowed = False
        self._pending: list[int] = []

    def __enter__(self) -> Interrupts:
        if threading.current_thread() is not threading.main_thread():
            return self
        try:
            for number, handler in zip(_NUMBERS, map(_signal.getsignal, _NUMBERS)):
                if callable(handler):
                    self._handlers[number] = handler
                    _signal.signal(number, self)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        try:
            for number, handler in self._handlers.items():
                # A callback may have set a handler of its own, which may have kept this one to pass the signal on.
                if _signal.getsignal(number) is self:
                    _signal.signal(number, handler)
        finally:
            self._is_allowed = True
        self._deliver()

    def __call__(self, number: int, _: FrameType | None) -> None:
        self._pending.append(number)
        if self._is_allowed:
            self._deliver()

    def allowing(self, work: Callable[[], T]) -> T:
        try:
            self._is_allowed = True
            self._deliver()
            return work()
        finally:
            self._is_allowed = False

    def _deliver(self) -> None:
        while self._pending:
            number = self._pending.pop(0)
            self._handlers[number](number, sys._getframe(1))
