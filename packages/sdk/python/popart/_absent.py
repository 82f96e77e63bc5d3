"""What a script is told when it asks for a name that is not here."""

from __future__ import annotations

import difflib
import re
from typing import TYPE_CHECKING, Iterable, NoReturn

# PopART's names that are not emulated, as patterns, each with what to do in its place.
_ADVICE = {
    "compileAndExport|(save|load)Executable": "Turn on SessionOptions.enableEngineCaching to keep what is compiled",
    "[gs]etRNGState": "Use getRandomSeed and setRandomSeed",
    "saveVariables|updateExternallySavedTensorLocations": "Use modelToHost, which saves the optimiser's state too",
    "connectStreamToCallback": "Use a PyStepIOCallback",
    "getIr|_serializeIr|getSerializedGraph": "Use getSummaryReport, or the report that autoReport.all writes",
    "GraphTransformer": "Change the model with the onnx package, or build the model with the types that you want",
    r"reserved\w+Prefix": "Only gradients, updated weights and the optimiser's state have ids here",
    r"aiOnnxMl\w*|embedReplicationFactor": "Do without it",
}


def no_attribute(owner: str, name: str, known: Iterable[str]) -> AttributeError:
    missing = f"{owner} has no attribute {name!r}."
    near = difflib.get_close_matches(name, [each for each in known if not each.startswith("_")], 1, 0.8)
    for pattern, advice in _ADVICE.items():
        if re.fullmatch(pattern, name):
            return AttributeError(f"{missing} That part of PopART is not emulated. {advice}.")
    return AttributeError(f"{missing} Did you mean {near[0]!r}?" if near else missing)


class ExplainsAbsence:
    """Type checkers do not see the method, so they still find a wrong name."""

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> NoReturn:
            raise no_attribute(type(self).__name__, name, dir(self))
