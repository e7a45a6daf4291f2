"""Nearest points on triangles that stand still, from `BVHTree`, remembered between questions."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from mathutils.bvhtree import BVHTree

from ...core.geometry.vectors import Array, dot, norm, unit

# A point that has moved less than this share of its reach keeps its answer.
_SAME_PLACE = 0.01
_SQUARE_ON = 0.999


class Nearest(NamedTuple):
    point: Array
    away: Array
    """The unit vector from there toward the outside."""
    triangle: Array
    """-1 if nothing was found."""
    distance: Array
    """Negative inside. If nothing was found, how far was searched."""
    over_face: Array
    """False beside an edge or a corner."""


class Surface:
    def __init__(self, vertices: Array, triangles: Array, outside: float) -> None:
        """`outside` is 1 or -1 for the side that the faces turn outward, or 0 if both are."""
        build: Any = BVHTree.FromPolygons
        self._tree = build(vertices.tolist(), triangles.tolist(), all_triangles=True)
        self._outside = outside
        self._asked = np.empty((0, 3))

    def nearest(self, points: Array, reach: Array, depth: float) -> Nearest:
        """Right for the points in reach, and for those up to `depth` inside."""
        if len(points) != len(self._asked):
            self._asked, self._known = points.copy(), self.search(points, reach, depth)
        moved = norm(points - self._asked)[:, 0]
        far = self._known.distance - moved > reach
        unchanged = (moved < _SAME_PLACE * reach) & (self._known.triangle >= 0)
        again = np.flatnonzero(~far & ~unchanged)
        if len(again):
            self._asked[again] = points[again]
            found = self.search(points[again], reach[again], depth)
            for known, new in zip(self._known, found, strict=True):
                known[again] = new
        return self._known

    def search(self, points: Array, reach: Array, depth: float) -> Nearest:
        limits = np.maximum(3 * reach, depth if self._outside else 0.0)
        hits = map(self._tree.find_nearest, points.tolist(), limits.tolist())
        nothing = (0.0,) * 6 + (-1, np.inf)
        rows = np.array([nothing if p is None else (*p[:], *n[:], i, d) for p, n, i, d in hits])
        point, face, triangle, distance = rows[:, :3], rows[:, 3:6], rows[:, 6], rows[:, 7]
        face = face * (self._outside or 1.0)
        away = unit(points - point, face, shortest=1e-7)
        facing = dot(away, face)[:, 0]
        over_face, inside = np.abs(facing) > _SQUARE_ON, (facing < 0) & bool(self._outside)
        for i in np.flatnonzero(inside & ~over_face).tolist():
            # Beside a sharp edge, one of the faces that meet there looks away.
            tied = self._tree.find_nearest_range(points[i], 1.00001 * distance[i] + 1e-7)
            inside[i] = self._outside * sum(hit[1].dot(away[i].tolist()) for hit in tied) < 0
        side = np.where(inside, -1.0, 1.0)
        signed = side * np.minimum(distance, limits)
        away = np.where(over_face[:, None], np.sign(facing)[:, None] * face, away)
        return Nearest(point, side[:, None] * away, triangle.astype(int), signed, over_face)

    def cast(self, starts: Array, ends: Array, least: float) -> tuple[Array, Nearest]:
        """Which of these lines, if longer than `least`, hit a face from outside, and where."""
        lengths, directions = norm(ends - starts)[:, 0], unit(ends - starts)
        tried = lengths > least
        if len(starts) == len(self._asked):
            tried &= np.abs(self._known.distance) - norm(starts - self._asked)[:, 0] < lengths
        lines = (values[tried].tolist() for values in (starts, directions, lengths))
        hits = zip(np.flatnonzero(tried).tolist(), map(self._tree.ray_cast, *lines), strict=True)
        found = [(i, *p[:], *n[:], t, d) for i, (p, n, t, d) in hits if p is not None]
        rows = np.reshape(found, (-1, 9))
        facing = np.sign(dot(rows[:, 4:7], -directions[rows[:, 0].astype(int)]))
        rows[:, 4:7] *= facing
        rows = rows[facing[:, 0] * self._outside >= 0]
        which, triangle = rows[:, [0, 7]].astype(int).T
        over_face = np.ones(len(rows), dtype=bool)
        return which, Nearest(rows[:, 1:4], rows[:, 4:7], triangle, rows[:, 8], over_face)
