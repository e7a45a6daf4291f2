"""Faces as flat arrays: each is a run of corners, and each corner names a vertex."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .vectors import Array, cross, norm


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
