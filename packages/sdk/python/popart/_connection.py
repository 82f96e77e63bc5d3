"""Calls the server by name, and serves the server while it works."""

from __future__ import annotations

import atexit
import os
import struct
import sys
import threading
from collections import deque
from typing import Any, Callable

from ._errors import exception_of, popart_exception, poplar_system_runtime_error
from ._installation import Reply, Request
from ._interrupts import Interrupts
from ._server import Server
from ._values import WORD, Decoder, Encoder

_HEADER = struct.Struct("<IB")
_OWN_FOLDERS = tuple(
    os.path.join(os.path.dirname(os.path.dirname(__file__)), name, "") for name in ("popart", "popdist")
)
# For a server that is busy at the script's end to stop, and to write its reports.
_PATIENCE_SECONDS = 1.0
_TURN_SECONDS = 0.1


def _message(kind: int, contents: bytes | bytearray = b"") -> bytes:
    return _HEADER.pack(1 + len(contents), kind) + contents


def _caller() -> tuple[str, int, str]:
    """The script's file, line and function."""
    frame = sys._getframe(1)
    while frame.f_back and frame.f_code.co_filename.startswith(_OWN_FOLDERS):
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno or 0, frame.f_code.co_name


def _folder() -> str:
    try:
        return os.getcwd()
    except OSError:
        return ""


class _Call:
    """A call that the server has yet to answer."""

    def __init__(self) -> None:
        self.number = 0
        self.callbacks: list[Callable[..., object]] = []
        # The thread that waits, or None once an exception has taken that thread away.
        self.waiter: int | None = threading.get_ident()
        self.is_in_callback = False
        # The message that is to end the callback.
        self.answer: bytes | None = None
        self.thrown: BaseException | None = None
        self.reply: tuple[int, list[Any]] | None = None


class Connection:
    def __init__(self) -> None:
        self._server: Server | None = None
        self._turn = threading.Condition(threading.RLock())
        # The server has one stack: each of these calls began during a callback of the one before.
        self._calls: list[_Call] = []
        self._count = 0
        self._released: deque[int] = deque()
        self._sites: dict[tuple[str, str, int, str], int] = {}
        self._environment = ("", "")
        self._is_transferring = False
        self.is_ended = False

    def call(self, name: str, args: tuple[object, ...]) -> Any:
        call = _Call()
        arguments = self._encode(args, call.callbacks)
        site = (name, *_caller())
        return self._request(call, lambda: self._messages_for(site, arguments))

    def finish(self) -> None:
        """Ends the server. A script that has ended well leaves its job first, and waits for its reports."""
        is_idle = self._turn.acquire(blocking=False)
        try:
            is_idle = is_idle and not self._calls
            if is_idle and self._server and not self.is_ended and not hasattr(sys, "last_value"):
                self._request(_Call(), lambda: self._releases() + _message(Request.Finish))
        finally:
            self._end(None if is_idle else _PATIENCE_SECONDS)

    def disown(self) -> None:
        self.is_ended = True
        if self._server:
            self._server.disown()

    def _end(self, patience: float | None) -> None:
        if self._server and not self.is_ended:
            self.is_ended = True
            self._server.stop(patience)

    def _encode(self, values: tuple[object, ...], callbacks: list[Callable[..., object]]) -> bytearray:
        encoder = Encoder(self._released, callbacks)
        encoder.write(values)
        return encoder.bytes

    def _request(self, call: _Call, messages: Callable[[], bytes]) -> Any:
        with self._turn, Interrupts() as interrupts:
            if self._is_transferring:
                raise RuntimeError("A finaliser called PopART in the middle of a message. Call it from elsewhere.")
            self._server = server = self._server or Server()
            try:
                while self._calls and (not self._calls[-1].is_in_callback or self._calls[-1].answer):
                    self._advance(server, interrupts)
                self._transfer(lambda: self._begin(server, call, messages()))
                while call.reply is None:
                    self._advance(server, interrupts)
            except BaseException:
                # The next call hears this one out.
                call.waiter = None
                if call in self._calls:
                    server.interrupt(call.number)
                # The script has ended under a daemon thread, which should go as quietly as any other.
                if self.is_ended and threading.current_thread().daemon and not threading.main_thread().is_alive():
                    raise SystemExit from None
                raise
        kind, contents = call.reply
        if kind == Reply.Result:
            return contents[0] if contents else None
        raise call.thrown or exception_of(*contents)

    def _transfer(self, work: Callable[[], Any]) -> Any:
        """Half a message cannot be mended, so any exception in `work` ends the server."""
        if self.is_ended:
            raise poplar_system_runtime_error("The emulator's process has ended. [server-ended]")
        try:
            self._is_transferring = True
            return work()
        except BaseException:
            self._end(0)
            raise
        finally:
            self._is_transferring = False

    def _begin(self, server: Server, call: _Call, messages: bytes) -> None:
        call.number = self._count
        self._calls.append(call)
        server.send(messages)

    def _messages_for(self, site: tuple[str, str, int, str], arguments: bytearray) -> bytes:
        before = self._releases()
        environment = (_folder(), os.environ.get("POPLAR_ENGINE_OPTIONS", ""))
        if environment != self._environment:
            self._environment = environment
            before += _message(Request.Environment, self._strings(*environment))
        if site not in self._sites:
            self._sites[site] = len(self._sites)
            name, file, line, function = site
            path = file if file.startswith("<") else os.path.join(environment[0], file)
            before += _message(Request.DefineSite, WORD.pack(line) + self._strings(name, path, function))
        self._count += 1
        header = _HEADER.pack(1 + WORD.size + len(arguments), Request.Call)
        return b"".join((before, header, WORD.pack(self._sites[site]), arguments))

    def _strings(self, *strings: str) -> bytearray:
        encoder = Encoder(self._released, [])
        for string in strings:
            encoder.write(string)
        return encoder.bytes

    def _releases(self) -> bytes:
        slots = b"".join(WORD.pack(self._released.popleft()) for _ in range(len(self._released)))
        return slots and _message(Request.Release, slots)

    def _advance(self, server: Server, interrupts: Interrupts) -> None:
        """Takes the innermost call a step further, or waits for the thread that will."""
        if self.is_ended:
            self._transfer(lambda: None)
        call = self._calls[-1]
        is_ours = call.waiter in (None, threading.get_ident())
        if is_ours and call.answer:
            self._transfer(lambda: self._answer(server, call))
        elif not is_ours or call.is_in_callback:
            interrupts.allowing(lambda: self._turn.wait(_TURN_SECONDS))
        elif interrupts.allowing(server.has_message) and call.reply is None:
            kind, contents = self._transfer(lambda: self._receive(server, call))
            if kind == Reply.Callback and not call.answer:
                self._call_back(call, call.callbacks[contents[1]], contents[2], interrupts)
            elif kind == Reply.Print:
                stream = sys.stderr if contents[0] else sys.stdout
                if stream:
                    stream.write(contents[1])

    def _answer(self, server: Server, call: _Call) -> None:
        server.send(call.answer or b"")
        call.answer = None
        call.is_in_callback = False

    def _receive(self, server: Server, call: _Call) -> tuple[int, list[Any]]:
        message = server.receive()
        kind, contents = message[0], Decoder(message[1:], self._released).read()
        if kind == Reply.Callback:
            call.is_in_callback = True
            call.answer = None if call.waiter else _message(Request.Throw)
        elif kind != Reply.Print:
            call.reply = (kind, contents)
            self._calls.pop()
            self._turn.notify_all()
        return kind, contents

    def _call_back(self, call: _Call, callback: Callable[..., object], args: list[Any], interrupts: Interrupts) -> None:
        """Other threads may call meanwhile, since the callback may be waiting for one of them."""
        answer = _message(Request.Throw)
        self._turn.notify_all()
        self._turn.release()
        try:
            result = interrupts.allowing(lambda: callback(*args))
            answer = _message(Request.Return, self._encode((result,), call.callbacks))
        except BaseException as error:
            call.thrown = error
        finally:
            self._turn.acquire()
            call.answer = answer


_connection = Connection()
_renewal = threading.Lock()


def call(name: str, *args: object) -> Any:
    """Calls the binding of this name, and waits for the result. The first call starts the server."""
    global _connection
    if _connection.is_ended:
        with _renewal:
            if _connection.is_ended and threading.main_thread().is_alive():
                _connection = Connection()
    return _connection.call(name, args)


def _leave_parent() -> None:
    global _connection, _renewal
    _connection.disown()
    _connection, _renewal = Connection(), threading.Lock()


def _finish() -> None:
    try:
        _connection.finish()
    except popart_exception as error:
        # Nothing can catch an exception now, and its traceback would hold none of the script's lines.
        print(f"popart: {error}", file=sys.stderr)


os.register_at_fork(after_in_child=_leave_parent)
atexit.register(_finish)
