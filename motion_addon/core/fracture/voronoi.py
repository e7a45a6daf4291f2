"""Intersect a closed mesh with every cell of a Voronoi diagram.

The cells of the mesh's bounding box come first. They give each site's true neighbours and its
cell's bounds. A k-d tree of the sites then crops the mesh down to each cell's surroundings, so
that no cell handles the whole mesh, and the neighbours' bisectors do the rest.
"""

from __future__ import annotations

import numpy as np

from ..geometry.polygons import nearest_points
from ..geometry.vectors import Array
from ..jobs import Job, subrange
from .clipping import KEEP_ALL, Polyhedra, clip, joined

# The nearest sites nearly always bound a cell, so they are taken without a search.
_SURE_NEIGHBOURS = 10
# In the space of the cut, where the mesh has a size of 1.
_MARGIN = 1.234567e-4
_ROWS_AT_ONCE = 256
_BOX_FACES = np.array(
    [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
)


def cut(points: Array, triangles: Array, bodies: Array, sites: Array) -> Job[Polyhedra]:
    """Each site's polyhedron. A face has its triangle's number, or a negative one if it is new."""
    low, high = points.min(axis=0), points.max(axis=0)
    middle, size = (low + high) / 2, float((high - low).max())
    points, sites = (points - middle) / size, (sites - middle) / size
    boxes = yield from subrange(_box_cells(sites, (high - middle) / size + _MARGIN), 0.0, 0.3)
    mesh = Polyhedra(points, np.zeros(len(points), dtype=int), _edges_of(triangles, bodies))
    solids = yield from subrange(_cropped(mesh, sites, boxes), 0.3, 0.6)
    neighbours = _neighbours(sites, boxes)
    finished = []
    for index, column in enumerate(neighbours.T):
        # Setting finished cells aside costs a pass, so it waits until there are many.
        is_done = (column < 0)[solids.owners]
        if 4 * np.count_nonzero(is_done) > len(is_done):
            finished.append(solids.select(is_done))
            solids = solids.select(~is_done)
        solids = clip(solids, _bisectors(sites, column), -1 - column)
        yield 0.6 + 0.4 * index / neighbours.shape[1]
    whole = joined([*finished, solids])
    return whole._replace(points=whole.points * size + middle)


def _edges_of(faces: Array, bodies: Array) -> Array:
    count, sides = faces.shape
    rows = faces, np.roll(faces, -1, axis=1), np.arange(count).repeat(sides), bodies.repeat(sides)
    return np.array([row.ravel() for row in rows], dtype=np.int32)


def _bisectors(sites: Array, others: Array) -> Array:
    """The plane between each site and another. Where that is -1, the plane cuts nothing."""
    normals = sites[others] - sites
    offsets = np.einsum("ij,ij->i", normals, sites[others] + sites) / 2
    return np.where(others[:, None] < 0, KEEP_ALL, np.column_stack([normals, offsets]))


def _nearest_sites(sites: Array, count: int) -> Array:
    """For each site, the nearest others in order."""
    squares, rows = (sites * sites).sum(axis=1), []
    for start in range(0, len(sites), _ROWS_AT_ONCE):
        scores = squares - 2 * sites[start : start + _ROWS_AT_ONCE] @ sites.T
        np.fill_diagonal(scores[:, start:], -np.inf)
        near = np.argpartition(scores, count, axis=1)[:, : count + 1]
        order = np.take_along_axis(scores, near, axis=1).argsort(axis=1)
        rows.append(np.take_along_axis(near, order, axis=1)[:, 1:])
    return np.concatenate(rows)


def _box_cells(sites: Array, half: Array) -> Job[Polyhedra]:
    """A cell is finished once none of its corners is nearer to another site than to its own."""
    count = len(sites)
    corners = (np.indices((2, 2, 2)).reshape(3, -1).T * 2 - 1) * half
    faces = (_BOX_FACES + 8 * np.arange(count)[:, None, None]).reshape(-1, 4)
    edges = _edges_of(faces, np.zeros(len(faces), dtype=int))
    edges[2] %= len(_BOX_FACES)
    solids = Polyhedra(np.tile(corners, (count, 1)), np.arange(count).repeat(8), edges)
    for column in _nearest_sites(sites, min(_SURE_NEIGHBOURS, count - 1)).T:
        solids = clip(solids, _bisectors(sites, column), -1 - column)
        yield 0.0
    finished: list[Polyhedra] = []
    rivals = np.empty(0, dtype=int)
    while len(solids.points):
        points, owners, _ = solids
        rivals = np.append(rivals, nearest_points(sites, points[len(rivals) :]))
        excess = ((points - sites[owners]) ** 2 - (points - sites[rivals]) ** 2).sum(axis=1)
        lost = np.flatnonzero(excess > 1e-12)
        lost = lost[np.argsort(-excess[lost], kind="stable")]
        unfinished, worst = np.unique(owners[lost], return_index=True)
        column = np.full(count, -1)
        column[unfinished] = rivals[lost[worst]]
        is_open = column[owners] >= 0
        finished.append(solids.select(~is_open))
        solids, planes = solids.select(is_open), _bisectors(sites, column)
        own = planes[solids.owners]
        rivals = rivals[is_open][np.einsum("ij,ij->i", solids.points, own[:, :3]) <= own[:, 3]]
        solids = clip(solids, planes, -1 - column)
        yield 1 - len(unfinished) / count
    return joined(finished)


def _neighbours(sites: Array, cells: Polyhedra) -> Array:
    """A row for each site: the sites that its cell touches, nearest first, and then -1."""
    tails, _, faces, _ = cells.edges.compress(cells.edges[2] < 0, axis=1)
    own, other = np.divmod(np.unique(cells.owners[tails] * len(sites) - 1 - faces), len(sites))
    other = other[np.lexsort((((sites[own] - sites[other]) ** 2).sum(axis=1), own))]
    places = np.arange(len(own)) - np.searchsorted(own, own)
    table = np.full((len(sites), places.max(initial=-1) + 1), -1)
    table[own, places] = other
    return table


def _bounds(labels: Array, lows: Array, highs: Array, count: int) -> tuple[Array, Array]:
    """The box round the rows of each label. That of an unused label is far off and inside out."""
    order = np.argsort(labels, kind="stable")
    used, starts = np.unique(labels[order], return_index=True)
    low, high = np.full((count, 3), 9.0), np.full((count, 3), -9.0)
    low[used] = np.minimum.reduceat(lows[order], starts)
    high[used] = np.maximum.reduceat(highs[order], starts)
    return low, high


def _cropped(mesh: Polyhedra, sites: Array, cells: Polyhedra) -> Job[Polyhedra]:
    """For each site, a part of the mesh that holds all that is in its cell."""
    count = len(sites)
    lows, highs = _bounds(cells.owners, cells.points, cells.points, count)
    nodes, depth = np.zeros(count, dtype=int), (count - 1).bit_length()
    for level in range(depth):
        width = 2**level
        low, high = _bounds(nodes, sites, sites, width)
        axes = (high - low).argmax(axis=1)
        order = np.lexsort((sites[np.arange(count), axes[nodes]], nodes))
        places = np.arange(count) - np.searchsorted(nodes[order], nodes[order])
        nodes[order] += width * (2 * places >= np.bincount(nodes)[nodes[order]])
        low, high = _bounds(nodes, lows, highs, 2 * width)
        normals = np.concatenate([np.eye(3)[axes], -np.eye(3)[axes]])
        ends = (normals * np.concatenate([high[:width], low[width:]])).sum(axis=1)
        # Each level has another margin, so that it never cuts along an earlier cap.
        planes = np.column_stack([normals, ends + _MARGIN * (1 - level / (depth + 1))])
        both = joined([mesh, mesh._replace(owners=mesh.owners + width)])
        mesh = clip(both, planes, np.full(2 * width, -1 - count - level))
        yield level / depth
    site_of = np.zeros(2**depth, dtype=int)
    site_of[nodes] = np.arange(count)
    return mesh._replace(owners=site_of[mesh.owners])
