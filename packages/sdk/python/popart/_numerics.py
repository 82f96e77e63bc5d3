"""Compares what two trainers did to a model's weights."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ._connection import call
from ._errors import popart_exception

if TYPE_CHECKING:
    from ._builder import Model


class NumericsReport:
    """Takes the model before and after a step of trainer A, and the same for B."""

    def __init__(self, A0: Model, A1: Model, B0: Model, B1: Model) -> None:
        rows = call("NumericsReport.create", A0, A1, B0, B1)
        self._errors = {str(id): float(error) for id, error, _ in rows}
        self._reports = {str(id): str(report) for id, _, report in rows}

    def getRelativeErrors(self) -> dict[str, float]:
        """For each weight, ``|dA - dB|**2 / (|dA| |dB| + 1e-8)``."""
        return dict(self._errors)

    def report(self, id: str) -> str:
        if id not in self._reports:
            raise popart_exception(f"The models have no floating-point weight {id!r}. [unknown-weight]")
        return self._reports[id]

    def fullReport(self) -> str:
        return "".join(f"{id}: {report}\n" for id, report in self._reports.items())
