"""Keeps Ctrl-C from landing in the middle of a message."""

from __future__ import annotations

import importlib
import signal
import threading
from typing import TYPE_CHECKING, Callable, TypeVar

if TYPE_CHECKING:
    from types import FrameType

T = TypeVar("T")

# The wrappers in `signal` look each handler up in an enum, which is slow beside a small step.
_signal = importlib.import_module("_signal")


class Interrupts:
    """While this is entered, the script's handler of SIGINT runs only inside `allowing`, or at the end."""

    __slots__ = ("_handler", "_is_allowed", "_is_pending")

    def __init__(self) -> None:
        self._handler: Callable[[int, FrameType | None], object] | None = None
        self._is_allowed = False
        self._is_pending = False

    def __enter__(self) -> Interrupts:
        if threading.current_thread() is threading.main_thread():
            handler = _signal.getsignal(signal.SIGINT)
            if callable(handler):
                self._handler = handler
                _signal.signal(signal.SIGINT, self)
        return self

    def __exit__(self, *_: object) -> None:
        if self._handler is None:
            return
        displaced = _signal.signal(signal.SIGINT, self._handler)
        # A callback has set a handler of its own, which may have kept this one to pass the signal on.
        if displaced is not self:
            _signal.signal(signal.SIGINT, displaced)
        self._is_allowed = True
        if self._is_pending:
            self(signal.SIGINT, None)

    def __call__(self, number: int, frame: FrameType | None) -> None:
        self._is_pending = not self._is_allowed
        if self._is_allowed and self._handler is not None:
            # A second signal must not land in the tidying up after this one.
            self._is_allowed = False
            self._handler(number, frame)
            self._is_allowed = True

    def allowing(self, work: Callable[[], T]) -> T:
        try:
            self._is_allowed = True
            if self._is_pending:
                self(signal.SIGINT, None)
            return work()
        finally:
            self._is_allowed = False
