"""Solid pieces as rigid bodies: their convex hulls, and which of them touch."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry.graphs import components
from ..geometry.polygons import Polygons, volumes_and_centroids
from ..geometry.vectors import Array, norm

# A piece with more vertices keeps only those that are outermost in this many directions.
_HULL_POINTS = 96
# As a fraction of the source's size.
_SAME_PLACE = 1e-6
# No more cells than this meet in one point.
_MAX_MEETING = 4


def _spiral(count: int) -> Array:
    """Directions spread evenly over the sphere, on a Fibonacci spiral."""
    heights = (2 * np.arange(count) + 1) / count - 1
    angles, radii = np.arange(count) * math.pi * (3 - math.sqrt(5)), np.sqrt(1 - heights**2)
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles), heights])


_DIRECTIONS = np.vstack([np.eye(3), -np.eye(3), _spiral(_HULL_POINTS - 6)])


@dataclass(frozen=True)
class Bodies:
    """All is in the source's space."""

    polygons: Polygons
    """Each piece has a run of vertices of its own."""
    face_pieces: Array
    starts: Array
    """Where each piece's vertices start, and where the last one's end."""
    sites: Array
    """The cell that each piece is an island of."""

    def __len__(self) -> int:
        return len(self.sites)

    @cached_property
    def _mass_properties(self) -> tuple[Array, Array]:
        return volumes_and_centroids(self.polygons, self.face_pieces)

    @property
    def volumes(self) -> Array:
        return np.asarray(np.abs(self._mass_properties[0]))

    @property
    def centres(self) -> Array:
        return self._mass_properties[1]

    @cached_property
    def vertex_pieces(self) -> Array:
        return np.repeat(np.arange(len(self)), np.diff(self.starts))

    @cached_property
    def arms(self) -> Array:
        """Each vertex from its piece's centre."""
        return np.asarray(self.polygons.positions - self.centres[self.vertex_pieces])

    @cached_property
    def radii(self) -> Array:
        return np.asarray(np.maximum.reduceat(norm(self.arms)[:, 0], self.starts[:-1]))

    @cached_property
    def thicknesses(self) -> Array:
        """Three volumes over the area: the radius of a ball, and 1.5 times a plate's thickness."""
        areas = np.bincount(self.face_pieces, norm(self.polygons.centres_and_areas[1])[:, 0])
        return np.asarray(3 * self.volumes / np.maximum(areas, 1e-100))

    def arms_of(self, piece: int) -> Array:
        return self.arms[self.starts[piece] : self.starts[piece + 1]]

    def hull(self, piece: int) -> Array:
        """Points round the piece's centre whose convex hull stands in for it."""
        arms = self.arms_of(piece)
        if len(arms) <= _HULL_POINTS // 2:
            return arms
        # The directions are spread over the piece as if it were round, so a plate keeps its rim.
        spreads, axes = np.linalg.eigh(arms.T @ arms)
        rounded = arms @ axes / np.sqrt(np.maximum(spreads, 1e-8 * spreads[-1]))
        return np.asarray(arms[np.unique((rounded @ _DIRECTIONS.T).argmax(axis=0))])

    def depths_below(self, up: Array) -> Array:
        """How far each piece reaches down from its centre."""
        return np.asarray(-np.minimum.reduceat(self.arms @ up, self.starts[:-1]))

    @cached_property
    def _island_gaps(self) -> tuple[Array, Array]:
        """The pairs of islands in one cell, and the widest gap that a plane finds between each."""
        pairs, gaps = [np.empty((0, 2), dtype=int)], [np.empty(0)]
        for site in np.flatnonzero(np.bincount(self.sites) > 1):
            own = np.flatnonzero(self.sites == site)
            heights = [(self.arms_of(i) + self.centres[i]) @ _DIRECTIONS.T for i in own]
            lows = np.array([h.min(axis=0) for h in heights])
            highs = np.array([h.max(axis=0) for h in heights])
            for index in range(1, len(own)):
                apart = np.maximum(lows[:index] - highs[index], lows[index] - highs[:index])
                pairs.append(np.column_stack([own[:index], np.full(index, own[index])]))
                gaps.append(apart.max(axis=1))
        return np.concatenate(pairs), np.concatenate(gaps)

    def interlocked(self) -> Array:
        """The pairs whose hulls may overlap at rest.

        A hull stays inside its convex cell, so only islands of one cell can.
        """
        pairs, gaps = self._island_gaps
        return np.asarray(pairs[gaps < -1e-3 * self.radii[pairs].min(axis=1)])

    @cached_property
    def touching(self) -> Array:
        """The pairs that share a vertex, or that are islands of one cell with no gap between."""
        positions = self.polygons.positions
        boxes = np.floor(positions / (_SAME_PLACE * np.ptp(positions, axis=0).max()) + 0.37)
        order = np.lexsort(boxes.T)
        boxes, pieces = boxes[order], self.vertex_pieces[order]
        islands, gaps = self._island_gaps
        pairs = [islands[gaps < 0.02 * self.radii[islands].min(axis=1)]]
        for step in range(1, _MAX_MEETING):
            is_same = (boxes[step:] == boxes[:-step]).all(axis=1)
            pairs.append(np.column_stack([pieces[step:], pieces[:-step]])[is_same])
        return np.unique(np.sort(np.concatenate(pairs), axis=1), axis=0)

    def groups(self, among: Array) -> Array:
        """For each piece, the lowest that it is joined to through pieces that are `among`."""
        return components(len(self), *self.touching[among[self.touching].all(axis=1)].T)
