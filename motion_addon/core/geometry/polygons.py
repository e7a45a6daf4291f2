"""Faces as flat arrays: each is a run of corners, and each corner names a vertex."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .vectors import Array, cross, dot, norm

_COMPARISONS_AT_ONCE = 250_000


@dataclass(frozen=True)
class Polygons:
    positions: Array
    sizes: Array
    corners: Array

    @cached_property
    def starts(self) -> Array:
        return np.asarray(np.cumsum(self.sizes) - self.sizes)

    def corner_faces(self) -> Array:
        return np.repeat(np.arange(len(self.sizes), dtype=np.int32), self.sizes)

    def following(self) -> Array:
        """For each corner, the next one around its face."""
        following = np.arange(1, len(self.corners) + 1, dtype=np.int32)
        following[self.starts + self.sizes - 1] = self.starts
        return following

    @cached_property
    def centres_and_areas(self) -> tuple[Array, Array]:
        """Each face's mean corner, and its normal times its area."""
        spokes = self.positions[self.corners].astype(float)
        centres = np.add.reduceat(spokes, self.starts) / self.sizes[:, None]
        spokes -= np.repeat(centres, self.sizes, axis=0)
        return centres, np.add.reduceat(cross(spokes, spokes[self.following()]), self.starts) / 2

    def welded(self) -> Polygons:
        """With coincident vertices merged. Text, for one, comes with its caps and sides apart."""
        # Rows are compared as bytes. Adding 0 turns -0 into 0.
        rows = np.ascontiguousarray(self.positions + 0.0)
        places = rows.view(f"V{3 * rows.itemsize}").ravel()
        _, firsts, inverse = np.unique(places, return_index=True, return_inverse=True)
        return Polygons(self.positions, self.sizes, firsts[inverse][self.corners])

    def edge_keys(self) -> Array:
        """For each corner, a number for the edge that leaves it, the same from both its faces."""
        start = self.corners.astype(np.int64)
        end = start[self.following()]
        return np.asarray(np.minimum(start, end) * len(self.positions) + np.maximum(start, end))

    def of_faces(self, faces: Array) -> Polygons:
        return Polygons(self.positions, self.sizes[faces], self.corners[self.corners_of(faces)])

    def corners_of(self, faces: Array) -> Array:
        return runs(self.starts[faces], self.sizes[faces])


def runs(starts: Array, lengths: Array) -> Array:
    """The ranges of these starts and lengths, one after another."""
    offsets = np.cumsum(lengths) - lengths
    return np.asarray(np.repeat(starts - offsets, lengths) + np.arange(lengths.sum()))


def sums(labels: Array, rows: Array, count: int) -> Array:
    """For each label from 0 to `count`, the sum of the rows that have it."""
    return np.column_stack([np.bincount(labels, column, count) for column in rows.T])


def areas_of(vectors: Array) -> Array:
    """The lengths of area vectors, plus a tiny amount so that every face has some weight."""
    areas = norm(vectors)[:, 0]
    return np.asarray(areas + max(1e-12 * float(areas.max()), 1e-100))


def volumes_and_centroids(polygons: Polygons, labels: Array) -> tuple[Array, Array]:
    """Of the closed solids into which the labels sort the flat faces, by a fan of tetrahedra."""
    count, faces = int(labels.max()) + 1, polygons.corner_faces()
    middles = polygons.centres_and_areas[0]
    apexes = sums(labels, middles, count) / np.bincount(labels)[:, None]
    a = polygons.positions[polygons.corners] - apexes[labels[faces]]
    b, c = a[polygons.following()], (middles - apexes[labels])[faces]
    parts = dot(a, cross(b, c)) / 6
    totals = sums(labels[faces], np.hstack([parts, np.abs(parts), parts * (a + b + c) / 4]), count)
    volumes = totals[:, :1]
    has_volume = np.abs(volumes) > 1e-3 * totals[:, 1:2] + 1e-100
    return volumes[:, 0], apexes + has_volume * totals[:, 2:] / np.where(has_volume, volumes, 1.0)


def nearest_points(points: Array, queries: Array) -> Array:
    """For each query, the index of the nearest point, by comparing all pairs."""
    middle = points.mean(axis=0)
    points = points - middle
    table = np.vstack([-2 * points.T, dot(points, points).T])
    rows = np.column_stack([queries - middle, np.ones(len(queries))])
    batches = np.array_split(rows, 1 + len(rows) * len(points) // _COMPARISONS_AT_ONCE)
    return np.concatenate([(batch @ table).argmin(axis=1) for batch in batches])
