"""Sort faces into pieces. A result gives each face's piece, numbered from 0 without gaps.

Loose parts are connected components. Clusters come from seeded region growing over the faces'
adjacency, which approximates a Voronoi partition with connected cells.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.graphs import components, renumbered
from ..geometry.polygons import Polygons, areas_of, runs
from ..geometry.vectors import Array, norm

_COMPARISONS_AT_ONCE = 4_000_000


class _Adjacency(NamedTuple):
    """Pairs of faces that share an edge. Each pair is there both ways round, sorted by `face`."""

    face: Array
    neighbour: Array


def loose_parts(polygons: Polygons) -> Array:
    corners = polygons.corners
    roots = components(len(polygons.positions), corners, corners[polygons.following()])
    return renumbered(roots[corners[polygons.starts]])


def clusters(polygons: Polygons, count: int, seed: int) -> Array:
    """Patches of neighbouring faces, each around a random one.

    If there are more islands than patches, the smallest join the nearest patch.
    """
    faces = len(polygons.sizes)
    if count >= faces:
        return np.arange(faces)
    centres, areas = polygons.centres_and_areas
    pairs = _neighbours(polygons)
    islands = renumbered(components(faces, *pairs))
    seeds = _seeds(areas_of(areas), islands, count, seed)
    labels = np.full(faces, -1)
    labels[seeds] = np.arange(count)
    _grow_regions(labels, seeds, pairs, centres, centres[seeds], steals=True)
    # Stealing can cut a patch in two. What is cut off joins a neighbour.
    same = labels[pairs.face] == labels[pairs.neighbour]
    patches = components(faces, pairs.face[same], pairs.neighbour[same])
    labels[patches != patches[seeds][labels]] = -1
    _grow_regions(labels, np.flatnonzero(labels >= 0), pairs, centres, centres[seeds], steals=False)
    unreached = np.flatnonzero(labels < 0)
    if len(unreached):
        _, firsts, which = np.unique(islands[unreached], return_index=True, return_inverse=True)
        labels[unreached] = _nearest(centres[unreached[firsts]], centres[seeds])[which]
    return renumbered(labels)


def _neighbours(polygons: Polygons) -> _Adjacency:
    keys = polygons.edge_keys()
    order = np.argsort(keys, kind="stable")
    faces = polygons.corner_faces()[order]
    shared = keys[order[1:]] == keys[order[:-1]]
    one, other = faces[:-1][shared], faces[1:][shared]
    first, second = np.append(one, other), np.append(other, one)
    order = np.argsort(first, kind="stable")
    return _Adjacency(first[order], second[order])


def _seeds(areas: Array, islands: Array, count: int, seed: int) -> Array:
    """The seed faces: first one on each island, largest first, and then others drawn by area."""
    random_values = np.random.Generator(np.random.PCG64([seed, 2])).random(len(areas))
    # Sorting exponential variates over the weights is weighted sampling without replacement.
    queue = np.argsort(-np.log1p(-random_values) / areas, kind="stable")
    firsts = np.unique(islands[queue], return_index=True)[1]
    firsts = firsts[np.argsort(-np.bincount(islands, areas), kind="stable")]
    return np.asarray(np.append(queue[firsts], np.delete(queue, firsts))[:count])


def _grow_regions(
    labels: Array,
    front: Array,
    pairs: _Adjacency,
    centres: Array,
    seeds: Array,
    *,
    steals: bool,
) -> None:
    """Spread labels from the `front` faces to neighbours that have none, in place.

    With `steals`, a face that has been reached also passes to a patch whose seed is closer.
    """
    bounds = np.searchsorted(pairs.face, np.arange(len(labels) + 1))
    best = np.where(labels < 0, np.inf, 0.0)
    while len(front):
        links = runs(bounds[front], bounds[front + 1] - bounds[front])
        offered_labels, reached = labels[pairs.face[links]], pairs.neighbour[links]
        distances = norm(centres[reached] - seeds[offered_labels])[:, 0]
        better = np.flatnonzero(distances < best[reached])
        better = better[np.argsort(distances[better], kind="stable")]
        front, firsts = np.unique(reached[better], return_index=True)
        labels[front] = offered_labels[better[firsts]]
        best[front] = distances[better[firsts]] if steals else 0.0


def _nearest(points: Array, seeds: Array) -> Array:
    batches = np.array_split(points, 1 + len(points) * len(seeds) // _COMPARISONS_AT_ONCE)
    return np.concatenate([norm(b[:, None] - seeds)[..., 0].argmin(axis=1) for b in batches])
