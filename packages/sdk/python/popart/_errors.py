"""PopART's exception classes."""

from __future__ import annotations

import re


class _Coded(Exception):
    @property
    def code(self) -> str:
        """The emulator's stable code, such as ``"shape-mismatch"``."""
        found = re.search(r"\[([a-z-]+)\]$", str(self))
        return found.group(1) if found else ""


class popart_exception(_Coded):
    """A model, an option or an argument is wrong."""


class popart_internal_exception(popart_exception):
    """A bug in the emulator."""


class popart_runtime_error(popart_exception):
    """A step was given the wrong data."""


class OutOfMemoryException(popart_exception):
    """The model does not fit the tiles."""

    def getSummaryReport(self) -> str:
        """What takes the memory, and what to do about it."""
        return str(self)

    def getProfilePath(self) -> str:
        """Empty: only ``autoReport.all`` writes a profile, to its own folder."""
        return ""


class poplibs_exception(_Coded):
    """Never raised: a session reports its libraries' errors as its own."""


class poplar_exception(_Coded):
    """An error of the layer below PopART."""


class poplar_runtime_error(poplar_exception):
    """A run has failed."""


class poplar_application_runtime_error(poplar_runtime_error):
    """The program failed on the tiles."""


class poplar_system_runtime_error(poplar_runtime_error):
    """The emulator's process has ended, or cannot start."""


class poplar_recoverable_runtime_error(poplar_system_runtime_error):
    """Never raised: there is no hardware to fail."""


class poplar_unrecoverable_runtime_error(poplar_system_runtime_error):
    """Never raised: there is no hardware to fail."""


class poplar_unknown_runtime_error(poplar_system_runtime_error):
    """Never raised: there is no hardware to fail."""


def exception_of(name: str, message: str) -> Exception:
    """The exception that the server has described."""
    kind: type[Exception] = globals()[name]
    return kind(message)
