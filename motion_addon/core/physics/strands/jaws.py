"""Tell apart two parts of one mesh that close on a strand, such as a thumb and a finger.

A query gives only a mesh's nearest surface. So where two planes have been seen to leave no room,
the mesh is probed on both sides of the strand. The jaw that advances keeps the mesh's number, and
the other gets a number of its own, so that `Pinches` sees two colliders.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...geometry.vectors import Array, dot
from ..contacts import ObstacleContacts
from .pinches import OPPOSED

# In radii: jaws that leave the strand this much room have let go of it.
_OPEN = 0.5
# Each step also probes this many samples to each side of those that are between jaws.
_SPREAD = 2


class Jaws:
    def __init__(self, colliders: int, samples: int, radius: float) -> None:
        """The supporting jaws all count as the collider number `colliders`."""
        self._support = colliders
        self._radius = radius
        self._normal = np.zeros((samples, 3))
        """Of the supporting jaw. It is zero for samples that are not between jaws."""
        self._depth = np.full((colliders, samples), -np.inf)
        """By mesh and sample, how far the advancing jaw was last seen inside the strand."""

    def suspect(self, samples: Array, normal: Array) -> None:
        is_new = ~self._normal[samples].any(axis=1)
        self._normal[samples[is_new]] = normal[is_new]

    def split(
        self,
        contacts: ObstacleContacts,
        samples: Array,
        closest: Callable[[Array], ObstacleContacts],
        is_pinched: Array,
    ) -> ObstacleContacts:
        """The contacts with both jaws. Samples that the jaws let go are cleared in `is_pinched`."""
        if not self._normal.any():
            return contacts
        for _ in range(_SPREAD):
            for shift in (1, -1):
                beside = np.roll(self._normal, shift, axis=0)
                beside[min(shift, 0)] = 0.0
                self.suspect(np.arange(len(samples)), beside)
        normal, radius = self._normal, self._radius
        below = closest(samples - radius * normal)
        below = below.select(np.flatnonzero(normal[below.sphere].any(axis=1)))
        above = _matching(closest(samples + radius * normal), below, len(samples))
        sphere, mesh = below.sphere, below.collider
        axis, centres = normal[sphere], samples[sphere]

        # A jaw that has closed right up hides behind the other one's surface.
        is_seen = above.normal.any(axis=1) & (dot(above.normal, axis)[:, 0] < -OPPOSED)
        is_hidden = ~is_seen & (self._depth[mesh, sphere] > radius)
        above.normal[is_hidden] = -axis[is_hidden]
        above.point[is_hidden] = (centres - radius * axis)[is_hidden]
        is_turned = dot(below.normal, axis)[:, 0] < -OPPOSED
        below.normal[is_turned] = axis[is_turned]
        below.point[is_turned] = (centres - radius * axis)[is_turned]
        below.surface_motion[is_turned] = 0.0

        depth = radius - above.heights(centres)
        is_between = (is_seen | is_hidden) & (depth > -_OPEN * radius)
        is_between &= ~is_turned | (self._depth[mesh, sphere] > 0)
        rows = np.flatnonzero(is_between & (below.heights(centres) < 2 * radius))
        rows = rows[np.unique(sphere[rows], return_index=True)[1]]
        above, below = above.select(rows), below.select(rows)
        was_between = self._depth > -np.inf
        self._depth[:] = -np.inf
        self._depth[above.collider, above.sphere] = depth[rows]
        is_pinched[:-1] &= ~was_between | (self._depth > -np.inf)
        self._normal = np.zeros_like(normal)
        self._normal[below.sphere] = below.normal

        others = contacts.select(
            np.flatnonzero(self._depth[contacts.collider, contacts.sphere] == -np.inf)
        )
        below = below._replace(collider=np.full(len(rows), self._support))
        joined = ObstacleContacts(*map(np.concatenate, zip(others, above, below, strict=True)))
        return joined.select(np.lexsort([joined.sphere, joined.collider]))


def _matching(found: ObstacleContacts, like: ObstacleContacts, samples: int) -> ObstacleContacts:
    """What was found for each collider and sphere of `like`. Where nothing was, it has zeros."""
    keys, wanted = (table.collider * samples + table.sphere for table in (found, like))
    _, rows, places = np.intersect1d(keys, wanted, return_indices=True)
    columns = np.zeros((3, len(wanted), 3))
    columns[:, places] = [values[rows] for values in found[2:]]
    return ObstacleContacts(like.sphere, like.collider, *columns)
