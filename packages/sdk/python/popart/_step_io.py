"""Where a step's data comes from and goes to."""

from __future__ import annotations

import inspect
from typing import TYPE_CHECKING, Callable, Mapping

import numpy as np

from ._connection import call
from ._values import Encoded, Handle, fill, room_of

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from ._values import Array


def fill_by(name: str, arrays: Mapping[str, Array], *args: object) -> None:
    """Calls a binding that takes a description of each array last, and returns the elements of each."""
    rooms = {id: room_of(array) for id, array in arrays.items()}
    for id, data in call(name, *args, rooms).items():
        fill(arrays[id], data)


class IStepIO:
    """What ``run`` takes."""

    def _run(self, session: Handle) -> None:
        raise NotImplementedError

    def enableRuntimeAsserts(self, enabled: bool) -> None:
        """Does nothing: sizes are always checked."""


class PyStepIO(IStepIO):
    """A step's inputs, and the arrays for its anchors. Each run reads and fills the arrays themselves."""

    def __init__(self, inputs: Mapping[str, ArrayLike], outputs: Mapping[str, Array]) -> None:
        self._inputs = {id: np.asarray(array) for id, array in inputs.items()}
        self._outputs = dict(outputs)

    def _run(self, session: Handle) -> None:
        fill_by("Session.run", self._outputs, session, self._inputs)


class PyStepIOCallback(IStepIO):
    """Asks for each micro-batch of each input and anchor as the tiles come to it. Nothing is prefetched."""

    def __init__(
        self,
        input_callback: Callable[[str, bool], ArrayLike | None],
        input_complete_callback: Callable[[str], object],
        output_callback: Callable[[str], Array],
        output_complete_callback: Callable[[str], object],
    ) -> None:
        self._input = input_callback
        self._input_complete = input_complete_callback
        self._output = output_callback
        self._output_complete = output_complete_callback

    def _run(self, session: Handle) -> None:
        # The server has no use for what the script's own callbacks return.
        def give(id: str, prefetch: bool) -> Array:
            array = self._input(id, prefetch)
            if array is None:
                raise TypeError(f"The input callback gave no array for {id!r}, though this was no prefetch.")
            if inspect.isawaitable(array):
                raise TypeError(f"The input callback is async, and a run cannot await its array for {id!r}.")
            return np.asarray(array)

        def given(id: str) -> None:
            self._input_complete(id)

        def take(id: str, dtype: str, data: memoryview) -> Encoded:
            array = self._output(id)
            room = room_of(array)
            if array.dtype.name == dtype and array.nbytes == len(data):
                fill(array, data)
            return room

        def taken(id: str) -> None:
            self._output_complete(id)

        call("Session.runWithCallbacks", session, give, given, take, taken)


class PyWeightsIO:
    """Arrays by the ids of weights: for ``writeWeights`` to read, or for ``readWeights`` to fill."""

    def __init__(self, weights: Mapping[str, Array]) -> None:
        self._weights = dict(weights)
