"""Map the elements of one mesh to those of another, to carry per-element data across.

`ByPosition` interpolates at the nearest point of the source's surface, with barycentric weights, as
Blender's Data Transfer does. `ByIndex` is for meshes that are made of copies of the same parts.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from mathutils.bvhtree import BVHTree
from mathutils.kdtree import KDTree

from ...core.geometry.vectors import Array
from ..data.bulk import read

# A corner is looked up this fraction of the way to its face's centre, so that it lands on the
# right side of a seam.
_CORNER_INSET = 0.02


class Blend(NamedTuple):
    """For each new element, the source elements that it mixes, and their weights. Both (n, k)."""

    indices: Array
    weights: Array

    @classmethod
    def copying(cls, indices: Array) -> Blend:
        """An index of -1 stands for no source, which gives zero."""
        return cls(indices[:, None], (indices >= 0).astype(np.float32)[:, None])

    def nearest(self) -> Array:
        return np.asarray(self.indices[np.arange(len(self.indices)), self.weights.argmax(axis=1)])

    def mix(self, values: Array) -> Array:
        """Real numbers are interpolated. Others are taken from the nearest source."""
        if values.dtype.kind == "f":
            mixed = np.einsum("nk,nk...->n...", self.weights, values[self.indices])
            return np.asarray(mixed, dtype=values.dtype)
        picked = values[self.nearest()]
        picked[~self.weights.any(axis=1)] = 0
        return np.asarray(picked)


class Resampling(ABC):
    """Each domain is worked out when it is first needed."""

    def __init__(self, source: Any, target: Any) -> None:
        self._source, self._target = source, target
        self._blends: dict[str, Blend] = {}

    def __getitem__(self, domain: str) -> Blend:
        if domain not in self._blends:
            self._blends[domain] = self._blend(domain)
        return self._blends[domain]

    @abstractmethod
    def _blend(self, domain: str) -> Blend: ...


class ByIndex(Resampling):
    def __init__(self, source: Any, target: Any, indices: dict[str, Array]) -> None:
        """`indices` has each new element's source, for the domains POINT, FACE and CORNER."""
        super().__init__(source, target)
        self._indices = indices

    def _blend(self, domain: str) -> Blend:
        if domain != "EDGE":
            return Blend.copying(self._indices[domain])
        # Blender orders the edges that it derives from faces as it likes, so they are looked up.
        digits = np.array([len(self._source.vertices), 1], dtype=np.int64)
        known = np.sort(_edges(self._source), axis=1) @ digits
        wanted = np.sort(self._indices["POINT"][_edges(self._target)], axis=1) @ digits
        order = np.argsort(known)
        found = order[np.searchsorted(known, wanted, sorter=order).clip(max=len(order) - 1)]
        return Blend.copying(np.where(known[found] == wanted, found, -1))


class ByPosition(Resampling):
    def __init__(self, source: Any, target: Any, source_points: Array, points: Array) -> None:
        """The points stand in for the vertices, in a space in which the two surfaces coincide."""
        super().__init__(source, target)
        self._source_points, self._points = source_points, points
        self._triangles = read(source.loop_triangles, "vertices", 3, np.int32)
        self._tree = BVHTree.FromPolygons(source_points.tolist(), self._triangles.tolist())

    def _blend(self, domain: str) -> Blend:
        if domain == "EDGE":
            return self._edge_blend()
        if domain == "POINT":
            triangles, nearest = self._nearest(self._points)
            return Blend(self._triangles[triangles], self._barycentric(triangles, nearest))
        source_triangles = self._source.loop_triangles
        sizes = read(self._target.polygons, "loop_total", 1, np.int32)
        corners = self._points[read(self._target.loops, "vertex_index", 1, np.int32)]
        centres = np.add.reduceat(corners, np.cumsum(sizes) - sizes) / sizes[:, None]
        if domain == "FACE":
            triangles, _ = self._nearest(centres)
            return Blend.copying(read(source_triangles, "polygon_index", 1, np.int32)[triangles])
        inset = corners + _CORNER_INSET * (np.repeat(centres, sizes, axis=0) - corners)
        triangles, _ = self._nearest(inset)
        source_corners = read(source_triangles, "loops", 3, np.int32)[triangles]
        return Blend(source_corners, self._barycentric(triangles, corners))

    def _nearest(self, points: Array) -> tuple[Array, Array]:
        """The nearest triangle of the source to each point, and the nearest point on it."""
        hits: list[Any] = [self._tree.find_nearest(point) for point in points.tolist()]
        triangles = np.array([index or 0 for _, _, index, _ in hits], dtype=int)
        nearest = np.array([location[:] if location else (0, 0, 0) for location, *_ in hits])
        return triangles, nearest

    def _barycentric(self, triangles: Array, points: Array) -> Array:
        vertices = self._source_points[self._triangles[triangles]].astype(float)
        sides = vertices[:, 1:] - vertices[:, :1]
        inner = ((points - vertices[:, 0])[:, None] @ np.linalg.pinv(sides))[:, 0]
        weights = np.column_stack([1 - inner.sum(axis=1), inner]).clip(min=0.0)
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def _edge_blend(self) -> Blend:
        """The nearest edge of those that run along Y, or across it, as this one does."""
        old_ends = self._source_points[_edges(self._source)]
        new_ends = self._points[_edges(self._target)]
        indices = np.full(len(new_ends), -1)
        for is_along in (False, True):
            candidates = np.flatnonzero(_runs_along_y(old_ends) == is_along)
            if not len(candidates):
                continue
            tree = KDTree(len(candidates))
            for index, middle in zip(candidates, old_ends[candidates].mean(axis=1), strict=True):
                tree.insert(middle.tolist(), int(index))
            tree.balance()
            wanted = _runs_along_y(new_ends) == is_along
            middles = new_ends[wanted].mean(axis=1).tolist()
            indices[wanted] = [tree.find(middle)[1] for middle in middles]
        return Blend.copying(indices)


def _edges(mesh: Any) -> Array:
    return read(mesh.edges, "vertices", 2, np.int32)


def _runs_along_y(ends: Array) -> Array:
    offsets = np.abs(ends[:, 1] - ends[:, 0])
    return np.asarray(offsets[:, 1] > 0.1 * offsets.max(axis=1))
