"""A half turn for each of the user's objects, one after another."""

from ...framework.moves.settings import MAX_OBJECTS
from .kind import Flip
from .settings import FlipSettings

__all__ = ["MAX_OBJECTS", "Flip", "FlipSettings"]
