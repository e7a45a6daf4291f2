"""A half turn for each of the user's objects, one after another."""

from ...framework.moves.settings import MOST_OBJECTS
from .kind import Flip
from .settings import FlipSettings

__all__ = ["MOST_OBJECTS", "Flip", "FlipSettings"]
