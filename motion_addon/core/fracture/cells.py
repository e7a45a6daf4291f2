"""Cut a mesh into closed Voronoi pieces, and say where on the mesh each outer corner lies."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..geometry.graphs import components
from ..geometry.polygons import Polygons, volumes_and_centroids
from ..geometry.vectors import Array, cross, dot
from ..jobs import Job, subrange
from . import voronoi
from .outlines import polygons_of
from .sites import scatter
from .solids import Solid, solid_from


class Pattern(NamedTuple):
    cells: int
    seed: int = 0
    focus: tuple[float, ...] = (0.0, 0.0, 0.0)
    crowding: float = 0.0
    stretch: tuple[float, ...] = (1.0, 1.0, 1.0)
    """How much longer the cells are along each axis."""
    thickness: float = 0.0
    """For open shells. At 0, those that enclose enough are filled instead."""


@dataclass(frozen=True)
class Cells:
    polygons: Polygons
    """Sorted by piece, with the outer faces first. Pieces share no vertices."""
    piece: Array
    triangle: Array
    """For each face, the given triangle that it is a part of, or -1 on the inside."""
    weights: Array
    """For each corner of an outer face, its barycentric coordinates in that triangle."""
    site: Array
    """For each piece. The islands of one cell have the same."""
    volumes: Array
    centroids: Array
    solid: Solid


def cut_cells(points: Array, triangles: Array, pattern: Pattern) -> Job[Cells | None]:
    """None if the triangles have no area."""
    points, stretch = points.astype(float), np.array(pattern.stretch)
    a, b, c = points[triangles.T]
    if not cross(b - a, c - a).any():
        return None
    solid = solid_from(points, triangles, pattern.thickness)
    yield 0.05
    squeezed, focus = solid.points / stretch, pattern.focus / stretch
    sites = scatter(squeezed, solid.triangles, pattern.cells, pattern.seed, focus, pattern.crowding)
    if not len(sites):
        sites = squeezed[solid.triangles[0, :1]]
    # Triangles that welding has collapsed bound nothing.
    proper = np.flatnonzero((solid.triangles != np.roll(solid.triangles, 1, axis=1)).all(axis=1))
    if not len(proper):
        return None
    used, compact = np.unique(solid.triangles[proper].ravel(), return_inverse=True)
    cutting = voronoi.cut(squeezed[used], compact.reshape(-1, 3), solid.bodies[proper], sites)
    solids = yield from subrange(cutting, 0.1, 0.8)
    polygons, labels = polygons_of(solids._replace(points=solids.points * stretch))
    yield 0.9
    triangle = np.where(labels < 0, -1, proper[np.maximum(labels, 0)])
    triangle[triangle >= len(triangles)] = -1
    piece, site = _pieces(polygons, solids.owners)
    order = np.argsort(2 * piece + (triangle < 0), kind="stable")
    polygons, piece, triangle = polygons.of_faces(order), piece[order], triangle[order]
    outer = np.flatnonzero(triangle >= 0)
    places = polygons.positions[polygons.corners[polygons.corners_of(outer)]]
    weights = _barycentric(points[triangles], triangle[outer].repeat(polygons.sizes[outer]), places)
    volumes, centroids = volumes_and_centroids(polygons, piece)
    return Cells(polygons, piece, triangle, weights, site, volumes, centroids, solid)


def _pieces(polygons: Polygons, owners: Array) -> tuple[Array, Array]:
    """Each face's piece, and each piece's site. A cavity joins the island that is round it."""
    corners = polygons.corners
    roots = components(len(owners), corners, corners[polygons.following()])
    firsts = corners[polygons.starts]
    keys, islands = np.unique(owners[firsts] * len(owners) + roots[firsts], return_inverse=True)
    sites, heirs = keys // len(owners), np.arange(len(keys))
    volumes, centroids = volumes_and_centroids(polygons, islands)
    for cavity in np.flatnonzero(volumes <= 0):
        others = np.flatnonzero((sites == sites[cavity]) & (volumes > 0))
        if len(others):
            distances = ((centroids[others] - centroids[cavity]) ** 2).sum(axis=1)
            heirs[cavity] = others[(distances**1.5 / volumes[others]).argmin()]
    kept, numbers = np.unique(heirs, return_inverse=True)
    return numbers[islands].astype(np.int32), sites[kept]


def _barycentric(corners: Array, triangles: Array, places: Array) -> Array:
    origins, first, second = corners[:, 0], *(corners[:, 1:] - corners[:, :1]).swapaxes(0, 1)
    normals = cross(first, second)
    normals /= np.maximum(dot(normals, normals), 1e-200)
    duals = np.stack([cross(second, normals), cross(normals, first)], axis=1)
    later = np.einsum("nij,nj->ni", duals[triangles], places - origins[triangles])
    weights = np.clip(np.column_stack([1 - later.sum(axis=1), later]), 0.0, 1.0)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
