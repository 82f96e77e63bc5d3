"""The names of PopART's rewrites."""

from __future__ import annotations

from typing import Iterable

from . import _enums as enums


class _Pattern:
    """A pattern as an attribute."""

    def __set_name__(self, _: type[Patterns], name: str) -> None:
        self._name = name.replace("SoftMax", "Softmax")

    def __get__(self, patterns: Patterns | None, _: type[Patterns]) -> bool:
        return patterns is not None and patterns.isPatternEnabled(self._name)

    def __set__(self, patterns: Patterns, value: bool) -> None:
        patterns.enablePattern(self._name, value)


class Patterns:
    """Which of PopART's rewrites to use. This only remembers what it is told: a session has rewrites of its own."""

    # A misspelt pattern is then an AttributeError.
    __slots__ = ("_level", "_named")

    InPlace = _Pattern()
    MatMulLhsGradOp = _Pattern()
    MatMulOp = _Pattern()
    MatMulRhsGradOp = _Pattern()
    MulArgGradOp = _Pattern()
    NlllWithSoftMaxGradDirect = _Pattern()
    OpToIdentity = _Pattern()
    PostNRepl = _Pattern()
    PreUniRepl = _Pattern()
    SoftMaxGradDirect = _Pattern()
    SubtractArg1GradOp = _Pattern()

    def __init__(
        self,
        level: enums.PatternsLevel | Iterable[str] = enums.PatternsLevel.Default,
        patterns: Iterable[str] | None = None,
    ) -> None:
        given = level if patterns is None else patterns
        self._level = given if isinstance(given, enums.PatternsLevel) else enums.PatternsLevel.NoPatterns
        self._named = {} if isinstance(given, enums.PatternsLevel) else dict.fromkeys(given, True)

    def isPatternEnabled(self, name: str) -> bool:
        return self._named.get(name, self._level in (enums.PatternsLevel.Default, enums.PatternsLevel.All))

    def enablePattern(self, name: str, enabled: bool) -> Patterns:
        self._named[name] = bool(enabled)
        return self

    def enableRuntimeAsserts(self, enabled: bool) -> Patterns:
        return self

    def __repr__(self) -> str:
        return f"Patterns({self._level}, {self._named})"
