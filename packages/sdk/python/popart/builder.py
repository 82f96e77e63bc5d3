"""What PopART also offers as `popart.builder`."""

from ._builder import Builder as Builder
