"""Nearest points and ray casts on a static triangle mesh, by `BVHTree`, with a cache."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from mathutils.bvhtree import BVHTree

from ...core.geometry.vectors import Array, dot, norm, unit

# A point that has moved less than this fraction of its reach keeps its cached answer.
_CACHE_TOLERANCE = 0.01
# The search goes this many reaches far, so that a point in open space can skip later searches.
_SEARCH_REACHES = 3
# A point is over a face if the direction to it has at least this cosine with the face's normal.
_OVER_FACE_COSINE = 0.999

# The columns of a table of hits, which are in the order that `BVHTree` returns.
_POINT, _NORMAL, _TRIANGLE, _DISTANCE = slice(0, 3), slice(3, 6), 6, 7
_MISS = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, -1, np.inf)


class Nearest(NamedTuple):
    point: Array
    normal: Array
    """The unit vector from that point toward the outside."""
    triangle: Array
    """-1 if nothing was found."""
    distance: Array
    """Negative inside. If nothing was found, it is how far the search went."""
    over_face: Array
    """False if the nearest point is on an edge or a corner."""


class TriangleBVH:
    def __init__(self, vertices: Array, triangles: Array, orientation: float) -> None:
        """`orientation` is 1 if normals point out, -1 if they point in, and 0 for an open mesh."""
        build: Any = BVHTree.FromPolygons
        self._tree = build(vertices.tolist(), triangles.tolist(), all_triangles=True)
        self._orientation = orientation
        self._cached_points = np.empty((0, 3))

    def nearest(self, points: Array, reach: Array, depth: float) -> Nearest:
        """As `search`, but cached: as many points as last time are taken to be the same ones.

        The answer is valid for points within `reach` of the surface, or up to `depth` inside it.
        """
        if len(points) != len(self._cached_points):
            self._cached_points = points.copy()
            self._cached = self.search(points, reach, depth)
        moved = norm(points - self._cached_points)[:, 0]
        out_of_reach = self._cached.distance - moved > reach
        unchanged = (moved < _CACHE_TOLERANCE * reach) & (self._cached.triangle >= 0)
        outdated = np.flatnonzero(~out_of_reach & ~unchanged)
        if len(outdated):
            self._cached_points[outdated] = points[outdated]
            found = self.search(points[outdated], reach[outdated], depth)
            for cached, new in zip(self._cached, found, strict=True):
                cached[outdated] = new
        return self._cached

    def search(self, points: Array, reach: Array, depth: float) -> Nearest:
        limits = np.maximum(_SEARCH_REACHES * reach, depth if self._orientation else 0.0)
        hits = _table(map(self._tree.find_nearest, points.tolist(), limits.tolist()))
        point, distance = hits[:, _POINT], hits[:, _DISTANCE]
        face_normal = hits[:, _NORMAL] * (self._orientation or 1.0)
        away = unit(points - point, face_normal, shortest=1e-7)
        cosine = dot(away, face_normal)[:, 0]
        over_face = np.abs(cosine) > _OVER_FACE_COSINE
        inside = (cosine < 0) & bool(self._orientation)
        for i in np.flatnonzero(inside & ~over_face).tolist():
            # Beside a sharp edge, one of the faces that meet there points away from a point that
            # is outside. The sum of the normals of all equally near faces tells the true side.
            tied = self._tree.find_nearest_range(points[i], 1.00001 * distance[i] + 1e-7)
            total = sum(normal.dot(away[i].tolist()) for _, normal, _, _ in tied)
            inside[i] = self._orientation * total < 0
        sign = np.where(inside, -1.0, 1.0)
        away = np.where(over_face[:, None], np.sign(cosine)[:, None] * face_normal, away)
        return Nearest(
            point=point,
            normal=sign[:, None] * away,
            triangle=hits[:, _TRIANGLE].astype(int),
            distance=sign * np.minimum(distance, limits),
            over_face=over_face,
        )

    def cast(self, starts: Array, ends: Array, min_length: float) -> tuple[Array, Nearest]:
        """Which segments longer than `min_length` hit a face from outside, and where."""
        lengths, directions = norm(ends - starts)[:, 0], unit(ends - starts)
        may_hit = lengths > min_length
        if len(starts) == len(self._cached_points):
            moved = norm(starts - self._cached_points)[:, 0]
            may_hit &= np.abs(self._cached.distance) - moved < lengths
        index = np.flatnonzero(may_hit)
        casts = map(
            self._tree.ray_cast,
            starts[index].tolist(),
            directions[index].tolist(),
            lengths[index].tolist(),
        )
        hits = _table(casts)
        side = np.sign(dot(hits[:, _NORMAL], -directions[index]))
        hits[:, _NORMAL] *= side
        from_outside = (hits[:, _TRIANGLE] >= 0) & (side[:, 0] * self._orientation >= 0)
        hits = hits[from_outside]
        return index[from_outside], Nearest(
            point=hits[:, _POINT],
            normal=hits[:, _NORMAL],
            triangle=hits[:, _TRIANGLE].astype(int),
            distance=hits[:, _DISTANCE],
            over_face=np.ones(len(hits), dtype=bool),
        )


def _table(hits: Iterable[Any]) -> Array:
    # Unpacking a slice of a `Vector` is faster than iterating over the vector.
    rows = [
        _MISS if point is None else (*point[:], *normal[:], triangle, distance)
        for point, normal, triangle, distance in hits
    ]
    return np.array(rows).reshape(-1, len(_MISS))
