"""The `Collider` protocol, and contact constraints between colliders and spheres.

Contacts are speculative: a sphere gets a constraint for the nearest plane of each collider before
it touches. The search starts from its previous position, so no step can jump through a surface.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple, Protocol

import numpy as np

from ..geometry.vectors import UP, Array, dot, norm
from .active_set import InequalityConstraints, concatenate_constraints

# A body's fixed root may be inside a collider. The spheres near it then need only rise toward the
# surface by this much for each unit of their distance from the root.
_MAX_ESCAPE_SLOPE = 0.7
# How far a sphere is pushed out of a collider in one step, as a fraction of its lever.
_MAX_DEPENETRATION = 0.25
# The search reaches beyond a sphere by these fractions of its radius and of its lever.
_RADIUS_MARGIN, _LEVER_MARGIN = 0.25, 0.05
# Gaps that differ by less than this fraction of the lever count as equal.
_GAP_TOLERANCE = 1e-3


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

    def __init__(self, colliders: Sequence[Collider]) -> None:
        self._colliders = colliders
        self._is_first_query = True
        self._span: tuple[int, int] | None = None
        bounded = {i: bounds for i, c in enumerate(colliders) if (bounds := c.bounds) is not None}
        self._bounded = np.array(list(bounded), dtype=int)
        if bounded:
            firsts, lows, highs = zip(*bounded.values(), strict=True)
            assert len(set(firsts)) == 1
            self._first = firsts[0]
            # These are (frames, 3, 1, colliders).
            self._low = np.stack(lows, axis=-1)[:, :, None]
            self._high = np.stack(highs, axis=-1)[:, :, None]

    def near(self, points: Array, reach: Array, before: float, frame: float) -> Sequence[Collider]:
        """Those that may come within `reach` of a point between the two frames."""
        # A mesh finds out from its first query whether it is a room.
        if self._is_first_query or not len(self._bounded):
            self._is_first_query = False
            return self._colliders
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
        is_near = np.ones(len(self._colliders), dtype=bool)
        is_near[self._bounded] = (gaps < reach[:, None]).any(axis=0)
        return list(compress(self._colliders, is_near.tolist()))


@dataclass(frozen=True)
class Obstacles:
    colliders: Sequence[Collider]
    radius: float
    friction: float

    @functools.cached_property
    def broad_phase(self) -> BroadPhase:
        return BroadPhase(self.colliders)


@dataclass(frozen=True)
class SampleSpheres:
    """The spheres that collide for a batch of bodies. Each is at `origin + weights @ u[body]`."""

    body: Array
    weights: Array
    """(spheres, n)"""
    lever: Array
    """The distance from the start of the sphere's own link."""
    is_interior: Array
    """Whether it lies on one link with the spheres before and after it."""
    root_distance: Array
    """The distance through the body from its fixed root."""

    def displacements(self, offsets: Array) -> Array:
        return np.asarray((self.weights[:, None] @ offsets[self.body])[:, 0])

    def contact_constraints(
        self,
        obstacles: Obstacles,
        frames: tuple[float, float],
        previous: Array,
        guess: Array,
        origins: Array,
        roots: Array | None = None,
    ) -> InequalityConstraints | None:
        """The constraints for a step from the first of the frames to the second.

        `previous` holds the spheres' centres at the first frame. `guess`, `origins` and the
        bodies' `roots` are at the second.
        """
        before, frame = frames
        margin = _RADIUS_MARGIN * obstacles.radius + _LEVER_MARGIN * self.lever
        moves = norm(guess - previous)[:, 0]
        reach = obstacles.radius + margin + 2 * moves
        parts = []
        for collider in obstacles.broad_phase.near(previous, reach, before, frame):
            index, point, normal, surface_motion = collider.closest(previous, reach, before, frame)
            clearance = np.full(len(index), obstacles.radius)
            if roots is not None:
                root_height = dot(roots[self.body[index]] - point, normal)[:, 0]
                escape_height = root_height + _MAX_ESCAPE_SLOPE * self.root_distance[index]
                clearance = np.minimum(clearance, escape_height)
            # Where each sphere would be if it stuck to the surface.
            anchor = previous[index] + surface_motion
            height = dot(anchor - point, normal)[:, 0]
            clearance = np.minimum(clearance, height + _MAX_DEPENETRATION * self.lever[index])
            gap = dot(guess[index] - point, normal)[:, 0] - clearance
            keep = (gap < margin[index] + moves[index] / 2) & self._is_needed(index, gap)
            index, normal = index[keep], normal[keep]
            constraints = InequalityConstraints(
                body=self.body[index],
                weights=self.weights[index],
                normal=normal,
                offset=clearance[keep] + dot(point[keep] - origins[index], normal)[:, 0],
                friction=np.full(len(index), obstacles.friction),
                anchor=anchor[keep] - origins[index],
            )
            parts.append(constraints)
        return concatenate_constraints(parts)

    def _is_needed(self, index: Array, gap: Array) -> Array:
        """An interior sphere needs a constraint only if it is deeper than both its neighbours."""
        gaps = np.full(len(self.is_interior) + 1, np.inf)
        gaps[index] = gap
        tolerance = _GAP_TOLERANCE * self.lever[index]
        is_deepest = (gap < gaps[index - 1] - tolerance) & (gap <= gaps[index + 1] + tolerance)
        return np.asarray(is_deepest | ~self.is_interior[index])
