"""PopART's compiled module, which some scripts import by its own name."""

from popart import *  # noqa: F403
