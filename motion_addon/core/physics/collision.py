"""The `Collider` protocol, a floor, and a broad phase that skips colliders out of reach."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple, Protocol

import numpy as np

from ..geometry.vectors import UP, Array


class Contacts(NamedTuple):
    """For each point near a surface: the plane that it must stay in front of."""

    indices: Array
    """The indices of those points."""
    point: Array
    normal: Array
    surface_motion: Array
    """How far the surface there moves during the step."""

    @classmethod
    def nothing(cls) -> Contacts:
        return cls(np.empty(0, dtype=int), np.empty((0, 3)), np.empty((0, 3)), np.empty((0, 3)))


class Bounds(NamedTuple):
    """Boxes that hold all of a surface, one for each frame from `first`, until the next frame."""

    first: int
    low: Array
    high: Array


class Collider(Protocol):
    @property
    def bounds(self) -> Bounds | None:
        """None if it may be anywhere."""

    def closest(self, points: Array, reach: Array, before: float, frame: float) -> Contacts:
        """The nearest surface within `reach` of each point.

        The points are given at frame `before`, and the planes are returned at `frame`.
        """

    def sweep(
        self, old: Array, new: Array, min_move: float, before: float, frame: float
    ) -> Contacts:
        """The surfaces that points cross on their way from `old` to `new`.

        Moves no longer than `min_move` are skipped. `closest` must have been called first.
        """


@dataclass(frozen=True)
class Floor:
    height: float

    @property
    def bounds(self) -> None:
        return None

    def closest(self, points: Array, reach: Array, before: float, frame: float) -> Contacts:
        index = np.flatnonzero(points[:, 2] - self.height < reach)
        below = points[index]
        below[:, 2] = self.height
        return Contacts(index, below, np.tile(UP, (len(index), 1)), np.zeros_like(below))

    def sweep(
        self, old: Array, new: Array, min_move: float, before: float, frame: float
    ) -> Contacts:
        """A floor has no far side, so `closest` misses nothing."""
        return Contacts.nothing()


class BroadPhase:
    """Rules out the colliders that are out of reach, all at once, by their bounding boxes."""

    def __init__(self, colliders: Mapping[int, Collider]) -> None:
        """The keys are what `near` returns."""
        self._keys = list(colliders)
        self._is_first_query = True
        self._span: tuple[int, int] | None = None
        bounded = {
            i: box for i, c in enumerate(colliders.values()) if (box := c.bounds) is not None
        }
        self._bounded = np.array(list(bounded), dtype=int)
        if bounded:
            firsts, lows, highs = zip(*bounded.values(), strict=True)
            assert len(set(firsts)) == 1
            self._first = firsts[0]
            # These are (frames, 3, 1, colliders).
            self._low = np.stack(lows, axis=-1)[:, :, None]
            self._high = np.stack(highs, axis=-1)[:, :, None]

    def near(self, points: Array, reach: Array, before: float, frame: float) -> list[int]:
        """Those that may come within `reach` of a point between the two frames."""
        # A mesh finds out from its first query whether it is a room.
        if self._is_first_query or not len(self._bounded):
            self._is_first_query = False
            return self._keys
        last = len(self._low) - 1
        start, end = (min(max(math.floor(at) - self._first, 0), last) for at in (before, frame))
        if (start, end) != self._span:
            self._span = start, end
            frames = slice(start, end + 1)
            self._boxes = self._low[frames].min(axis=0), self._high[frames].max(axis=0)
        low, high = self._boxes
        # The axis that is reduced comes first, where numpy is several times faster at that.
        along = points.T.copy()[:, :, None]
        gaps = np.maximum(low - along, along - high).max(axis=0)
        is_near = np.ones(len(self._keys), dtype=bool)
        is_near[self._bounded] = (gaps < reach[:, None]).any(axis=0)
        return list(compress(self._keys, is_near.tolist()))
