"""The emulator's process, and the sockets to it."""

from __future__ import annotations

import contextlib
import os
import select
import signal
import socket
import subprocess
import tempfile

from . import _installation as installation
from ._errors import poplar_system_runtime_error
from ._values import WORD

_MAX_LOG_BYTES = 2000
_WAIT_MS = 100
# A script may have put back the signal's default, which would end it without a word.
_NO_SIGPIPE = getattr(socket, "MSG_NOSIGNAL", 0)


def _stale(reason: str) -> poplar_system_runtime_error:
    folder = installation.FOLDER
    return poplar_system_runtime_error(
        f'The SDK in "{folder}" is stale: {reason}. Run `emu sdk "{folder}"`. [stale-sdk]'
    )


class Server:
    def __init__(self) -> None:
        for path in (installation.NODE, installation.SERVER):
            if not os.path.exists(path):
                raise _stale(f'"{path}" is gone')
        self._socket, theirs = socket.socketpair()
        self._control, their_control = socket.socketpair()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (it lasts as long as the process)
        with theirs, their_control:
            # A script's socket.setdefaulttimeout is not meant for these.
            for each in (self._socket, self._control, theirs, their_control):
                each.setblocking(True)
            ends = (theirs.fileno(), their_control.fileno())
            # In a session of its own, the server outlives a Ctrl-C. Node makes the pipes that it inherits
            # non-blocking, so the server shares none of the script's.
            self._process = subprocess.Popen(
                [installation.NODE, installation.SERVER, installation.DIGEST, *map(str, (os.getpid(), *ends))],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=self._log,
                pass_fds=ends,
                start_new_session=True,
            )

    def send(self, data: bytes | bytearray) -> None:
        try:
            self._socket.sendall(data, _NO_SIGPIPE)
        except ConnectionError:
            raise self._ended() from None

    def has_message(self) -> bool:
        """Waits a little. A signal's handler may take the message meanwhile."""
        # A handler that calls PopART would find a shared poll in use.
        poll = select.poll()
        poll.register(self._socket, select.POLLIN)
        return bool(poll.poll(_WAIT_MS))

    def receive(self) -> memoryview:
        return self._read(WORD.unpack(self._read(WORD.size))[0])

    def interrupt(self, number: int) -> None:
        """Asks for an early end to the call of this number."""
        with contextlib.suppress(OSError):
            self._control.send(WORD.pack(number), _NO_SIGPIPE)

    def stop(self, patience: float | None) -> None:
        """Lets the server write its reports, for so many seconds."""
        self._close()
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(patience)
        finally:
            self._process.kill()
            self._process.wait()

    def disown(self) -> None:
        """For a forked child, which must leave its parent's server alone."""
        self._close()
        self._process.returncode = 0

    def _close(self) -> None:
        self._socket.close()
        self._control.close()
        self._log.close()

    def _read(self, length: int) -> memoryview:
        view = memoryview(bytearray(length))
        done = 0
        while done < length:
            try:
                count = self._socket.recv_into(view[done:])
            except ConnectionError:
                count = 0
            if count == 0:
                raise self._ended()
            done += count
        return view

    def _ended(self) -> poplar_system_runtime_error:
        status = self._process.wait()
        if status == installation.STALE_SDK_STATUS:
            return _stale("another version of emu made the folder")
        how = f'by the signal "{signal.strsignal(-status)}"' if status < 0 else f"with status {status}"
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - _MAX_LOG_BYTES))
        words = self._log.read().decode(errors="replace")
        return poplar_system_runtime_error(
            f"The emulator's process ended {how}, and its builders and sessions with it. If the host ran out of "
            "memory, make the model smaller; if Node or emu has changed, run `emu sdk` again."
            + (words and f" Its last words were:\n{words}")
            + " [server-ended]"
        )
