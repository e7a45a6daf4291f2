"""The spheres by which springs collide, and their contacts as constraints."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..geometry.vectors import Array, dot, norm
from ..physics.active_set import InequalityConstraints
from ..physics.contacts import ObstacleContacts, Obstacles, clearance

# The search reaches beyond a sphere by these fractions of its radius and of its lever.
_RADIUS_MARGIN, _LEVER_MARGIN = 0.25, 0.05
# Gaps that differ by less than this fraction of the lever count as equal.
_GAP_TOLERANCE = 1e-3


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
        found = obstacles.closest(previous, reach, before, frame)
        index = found.sphere
        if not len(index):
            return None
        root_height = np.inf if roots is None else found.heights(roots[self.body[index]])
        # Where each sphere would be if it stuck to the surface.
        anchor = previous[index] + found.surface_motion
        wanted = clearance(
            obstacles.radius,
            found.heights(anchor),
            self.lever[index],
            root_height,
            self.root_distance[index],
        )
        gap = found.heights(guess[index]) - wanted
        keep = (gap < margin[index] + moves[index] / 2) & self._is_needed(found, gap)
        index, normal = index[keep], found.normal[keep]
        if not len(index):
            return None
        return InequalityConstraints(
            body=self.body[index],
            weights=self.weights[index],
            normal=normal,
            offset=wanted[keep] + dot(found.point[keep] - origins[index], normal)[:, 0],
            friction=np.full(len(index), obstacles.friction),
            anchor=anchor[keep] - origins[index],
        )

    def _is_needed(self, found: ObstacleContacts, gap: Array) -> Array:
        """An interior sphere needs a constraint only if it is deeper than both its neighbours."""
        index, collider = found.sphere, found.collider
        gaps = np.full((collider[-1] + 1, len(self.is_interior) + 1), np.inf)
        gaps[collider, index] = gap
        tolerance = _GAP_TOLERANCE * self.lever[index]
        is_deepest = gap < gaps[collider, index - 1] - tolerance
        is_deepest &= gap <= gaps[collider, index + 1] + tolerance
        return np.asarray(is_deepest | ~self.is_interior[index])
