"""What a `Sampler` can read through the cache, and the values that it gives for that."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Generic, TypeVar

from bpy.types import Depsgraph

from .dependencies import Trace

T = TypeVar("T")
U = TypeVar("U")


@dataclass(frozen=True, eq=False)
class Reading(Generic[T]):
    """Something to read at any frame: an array, or a tuple of arrays."""

    name: Hashable
    """Plain values that say what is read. They hold all that matters and that is not traced."""
    follow: Callable[[Trace], None]
    """Traces just this."""
    reader: Callable[[], Callable[[Depsgraph], T]]
    """Makes the probes, and returns the function that reads them."""


@dataclass(frozen=True)
class Source(Generic[T]):
    """Values by frame, for as long as the sampler is open."""

    at: Callable[[float], T]
    is_animated: bool
    is_cached: bool = False

    def map(self, change: Callable[[T], U]) -> Source[U]:
        return Source(lambda frame: change(self.at(frame)), self.is_animated, self.is_cached)
