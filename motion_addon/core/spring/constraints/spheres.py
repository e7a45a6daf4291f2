"""The spheres by which springs collide with obstacles, and their contacts as constraints."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...geometry.vectors import Array
from ...physics.active_set import InequalityConstraints
from ...physics.contacts import ObstacleContacts, Obstacles, clearance

# The search reaches beyond a sphere by these fractions of its radius and of its lever.
_RADIUS_MARGIN, _LEVER_MARGIN = 0.25, 0.05
# Gaps that differ by less than this fraction of the lever count as equal.
_GAP_TOLERANCE = 1e-3
_ONES = np.ones(3)


@dataclass(frozen=True)
class Spheres:
    """Those of a batch of bodies. A change of u moves each by `weights @ u[body]`."""

    body: Array
    weights: Array
    """(spheres, n)"""
    lever: Array
    """The distance from the start of the sphere's own link."""
    root_distance: Array
    """The distance through the body from its fixed root."""
    radius: Array
    clearances: Array
    """(colliders, spheres): the radius, or less where a sphere overlaps the collider at rest."""
    neighbours: Array | None = None
    """(spheres, 2, k): for a sphere inside a link or a patch, those before it and those after it.
    Where there is none, the index is the number of spheres."""
    softness: Array | None = None
    """For each collider, as in `InequalityConstraints`."""

    def contact_constraints(
        self,
        obstacles: Obstacles,
        frames: tuple[float, float],
        previous: Array,
        guess: Array,
        guessed_u: Array,
        roots: Array | None = None,
    ) -> InequalityConstraints | None:
        """The constraints for a step from the first of the frames to the second.

        `previous` holds the spheres' centres at the first frame. `guess`, which holds them for
        `guessed_u`, and each sphere's root are at the second.
        """
        margin = _RADIUS_MARGIN * self.radius + _LEVER_MARGIN * self.lever
        moves = guess - previous
        reach = self.radius + margin + 2 * np.sqrt((moves * moves) @ _ONES)
        found = obstacles.closest(previous, reach, *frames)
        index = found.sphere
        if not len(index):
            return None
        # From where each sphere would be if it stuck to the surface.
        slip = moves.take(index, axis=0) - found.surface_motion
        height = found.heights(guess.take(index, axis=0))
        key = found.collider * len(self.body) + index
        wanted = clearance(
            self.clearances.take(key),
            height - (slip * found.normal) @ _ONES,
            self.lever.take(index),
            np.inf if roots is None else found.heights(roots.take(index, axis=0)),
            self.root_distance.take(index),
        )
        gap = height - wanted
        is_kept = gap < margin.take(index) + np.sqrt((slip * slip) @ _ONES) / 2
        if self.neighbours is not None:
            is_kept &= self._is_deepest(found, gap, self.neighbours)
        kept = is_kept.nonzero()[0]
        if not len(kept):
            return None
        index, normal = index.take(kept), found.normal.take(kept, axis=0)
        body, weights = self.body.take(index), self.weights.take(index, axis=0)
        displacement = (weights[:, None] @ guessed_u.take(body, axis=0))[:, 0]
        ones = np.ones(len(kept))
        return InequalityConstraints(
            body=body,
            weights=weights,
            normal=normal,
            offset=(displacement * normal) @ _ONES - gap.take(kept),
            friction=obstacles.friction * ones,
            anchor=displacement - slip.take(kept, axis=0),
            key=key.take(kept),
            softness=ones
            if self.softness is None
            else self.softness.take(found.collider.take(kept)),
            curvature=np.zeros(len(kept)),
        )

    def _is_deepest(self, found: ObstacleContacts, gap: Array, neighbours: Array) -> Array:
        """A sphere that has neighbours needs a constraint only if it is deeper than they are."""
        rows = found.collider * (len(self.body) + 1)
        gaps = np.full(rows[-1] + len(self.body) + 1, np.inf)
        gaps[rows + found.sphere] = gap
        around = neighbours.take(found.sphere, axis=0).T + rows
        before, after = gaps.take(around).min(axis=0)
        tolerance = _GAP_TOLERANCE * self.lever.take(found.sphere)
        return np.asarray((gap < before - tolerance) & (gap <= after + tolerance))
