"""Smooth, closed meshes from blended round cones, and tubes and sheets from grids of points."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..core.geometry.vectors import Array, dot, norm, unit


class Lump(NamedTuple):
    """A sphere that is swept along a line, while its radius changes."""

    start: Any
    end: Any
    start_radius: float
    end_radius: float

    def distance(self, points: Array) -> Array:
        """Roughly the signed distance, which is negative inside."""
        offsets, axis = points - self.start, np.subtract(self.end, self.start)
        along = np.clip(dot(offsets, axis) / max(axis @ axis, 1e-12), 0.0, 1.0)
        radius = self.start_radius + along * (self.end_radius - self.start_radius)
        return np.asarray(norm(offsets - along * axis) - radius)[..., 0]


def blended_surface(lumps: Sequence[Lump], cell: float, blend: float) -> tuple[Array, Array]:
    """The points and quads of the lumps' smooth union, by the surface nets method."""

    def field(points: Array) -> Array:
        return np.asarray(-blend * np.log(sum(np.exp(-x.distance(points) / blend) for x in lumps)))

    ends = np.array([end for lump in lumps for end in (lump.start, lump.end)])
    margin = max(max(lump.start_radius, lump.end_radius) for lump in lumps) + 2 * cell
    low, high = np.floor((ends.min(0) - margin) / cell), np.ceil((ends.max(0) + margin) / cell)
    nodes = np.moveaxis(np.indices((high - low + 1).astype(int)), 0, -1)
    inside = field((nodes + low) * cell) < 0
    # Each grid edge that crosses the surface gives a quad through the four cells around it.
    quads = []
    for along, u, v in (np.roll(np.eye(3, dtype=int), -axis, axis=0) for axis in range(3)):
        crosses = inside != np.roll(inside, -1, axis=int(along.argmax()))
        around = nodes[crosses][:, None] - np.array([u + v, v, 0 * u, u])
        quads.append(np.where(inside[crosses][:, None, None], around, around[:, ::-1]))
    cells, corners = np.unique(np.concatenate(quads).reshape(-1, 3), axis=0, return_inverse=True)
    points = (cells + low + 0.5) * cell
    faces = corners.reshape(-1, 4)
    for _ in range(3):
        # Relaxing evens out the quads, which the projection alone would fold.
        sums = np.zeros_like(points)
        np.add.at(sums, faces, points[faces].mean(axis=1, keepdims=True))
        points = sums / np.bincount(faces.ravel())[:, None]
        values = field(points)[:, None]
        slopes = field(points[:, None] + 1e-4 * np.eye(3)) - values
        points = points - values * unit(slopes)
    return points, faces


def tube_quads(rings: int, sides: int) -> Array:
    """The quads of a tube whose points are listed ring by ring."""
    grid = np.arange(rings * sides).reshape(rings, sides)
    beside = np.roll(grid, -1, axis=1)
    return np.stack([grid[:-1], beside[:-1], beside[1:], grid[1:]], axis=-1).reshape(-1, 4)
