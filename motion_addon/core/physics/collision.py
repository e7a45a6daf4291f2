"""What a simulation asks of the things that it collides with, and the barriers they put up."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ..geometry.vectors import UP, Array, dot, norm
from .active_set import InequalityConstraints, joined

# A point near a fixed root that is inside something need only climb out this steeply.
_STEEPEST_ESCAPE = 0.7
# In one step, as a share of the lever that the point sits on.
_DEEPEST_PUSH = 0.25


class Contacts(NamedTuple):
    """For each point near a surface: the plane that it must stay in front of."""

    which: Array
    point: Array
    normal: Array
    travel: Array
    """How far the surface there moves during the step."""

    @classmethod
    def nothing(cls) -> Contacts:
        return cls(np.empty(0, dtype=int), *np.empty((3, 0, 3)))


class Collider(Protocol):
    def closest(self, points: Array, reach: Array, before: float, frame: float) -> Contacts:
        """For points where they are at `before`, the surface in reach, as it is at `frame`."""

    def sweep(self, old: Array, new: Array, least: float, before: float, frame: float) -> Contacts:
        """The surfaces that points pass through on a move longer than `least`, after `closest`."""


@dataclass(frozen=True)
class Floor:
    height: float

    def closest(self, points: Array, reach: Array, before: float, frame: float) -> Contacts:
        index = np.flatnonzero(points[:, 2] - self.height < reach)
        below = points[index]
        below[:, 2] = self.height
        return Contacts(index, below, np.tile(UP, (len(index), 1)), np.zeros_like(below))

    def sweep(self, old: Array, new: Array, least: float, before: float, frame: float) -> Contacts:
        """It has no far side, so `closest` misses nothing."""
        return Contacts.nothing()


@dataclass(frozen=True)
class Obstacles:
    colliders: Sequence[Collider]
    radius: float
    friction: float


@dataclass(frozen=True)
class SampleSpheres:
    """The spheres that collide for a batch of bodies. Each is at `place + weights @ u`."""

    body: Array
    weights: Array
    lever: Array
    between: Array
    """Whether it lies on one link with the beads before and after it."""
    along: Array
    """The distance from the body's fixed root."""

    def shifts(self, offsets: Array) -> Array:
        return np.asarray((self.weights[:, None] @ offsets[self.body])[:, 0])

    def barriers(
        self,
        obstacles: Obstacles,
        frames: tuple[float, float],
        old: Array,
        guess: Array,
        places: Array,
        roots: Array | None = None,
    ) -> InequalityConstraints | None:
        """`old` are the beads at the first frame, `guess` and `places` at the second."""
        # Asking from the last positions means that no step can jump a surface.
        margin = 0.25 * obstacles.radius + 0.05 * self.lever
        moves = norm(guess - old)[:, 0]
        reach = obstacles.radius + margin + 2 * moves
        parts = []
        for collider in obstacles.colliders:
            index, point, normal, travel = collider.closest(old, reach, *frames)
            clearance = np.full(len(index), obstacles.radius)
            if roots is not None:
                root = dot(roots[self.body[index]] - point, normal)[:, 0]
                clearance = np.minimum(clearance, root + _STEEPEST_ESCAPE * self.along[index])
            carried = old[index] + travel
            height = dot(carried - point, normal)[:, 0]
            clearance = np.minimum(clearance, height + _DEEPEST_PUSH * self.lever[index])
            gap = dot(guess[index] - point, normal)[:, 0] - clearance
            keep = (gap < margin[index] + moves[index] / 2) & self._needed(index, gap)
            index, normal = index[keep], normal[keep]
            least = clearance[keep] + dot(point[keep] - places[index], normal)[:, 0]
            friction = np.full(len(index), obstacles.friction)
            stuck = carried[keep] - places[index]
            parts.append(
                InequalityConstraints(
                    self.body[index], self.weights[index], normal, least, friction, stuck
                )
            )
        return joined(parts)

    def _needed(self, which: Array, gap: Array) -> Array:
        """Of the beads inside a link, only one that is deeper than both its neighbours counts."""
        gaps = np.full(len(self.between) + 1, np.inf)
        gaps[which] = gap
        level = 1e-3 * self.lever[which]
        deepest = (gap < gaps[which - 1] - level) & (gap <= gaps[which + 1] + level)
        return np.asarray(deepest | ~self.between[which])
