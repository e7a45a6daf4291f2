"""Sort faces into pieces. A result gives each face's piece, numbered from 0 without gaps."""

from __future__ import annotations

import numpy as np

from ..geometry.polygons import Polygons, areas_of, runs
from ..geometry.vectors import Array, norm

_COMPARISONS_AT_ONCE = 4_000_000


def renumbered(labels: Array) -> Array:
    """In the order in which they first appear."""
    _, firsts, inverse = np.unique(labels, return_index=True, return_inverse=True)
    ranks = np.empty(len(firsts), dtype=np.int32)
    ranks[np.argsort(firsts)] = np.arange(len(firsts))
    return np.asarray(ranks[inverse])


def loose_parts(polygons: Polygons) -> Array:
    corners = polygons.corners
    roots = _components(len(polygons.positions), corners, corners[polygons.following()])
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
    islands = renumbered(_components(faces, *pairs))
    seeds = _seeds(areas_of(areas), islands, count, seed)
    labels = np.full(faces, -1)
    labels[seeds] = np.arange(count)
    _flood(labels, seeds, pairs, centres, centres[seeds], steals=True)
    # Stealing can cut a patch in two. What is cut off joins a neighbour.
    same = labels[pairs[0]] == labels[pairs[1]]
    patches = _components(faces, pairs[0][same], pairs[1][same])
    labels[patches != patches[seeds][labels]] = -1
    _flood(labels, np.flatnonzero(labels >= 0), pairs, centres, centres[seeds], steals=False)
    if len(left := np.flatnonzero(labels < 0)):
        _, firsts, which = np.unique(islands[left], return_index=True, return_inverse=True)
        labels[left] = _nearest(centres[left[firsts]], centres[seeds])[which]
    return renumbered(labels)


def _components(count: int, first: Array, second: Array) -> Array:
    """For each node, the lowest that these pairs connect it to."""
    roots = np.arange(count)
    while len(first):
        low, high = np.minimum(roots[first], roots[second]), np.maximum(roots[first], roots[second])
        first, second = low[low != high], high[low != high]
        roots[second] = first
        while not np.array_equal(shorter := roots[roots], roots):
            roots = shorter
    return roots


def _neighbours(polygons: Polygons) -> tuple[Array, Array]:
    """Faces that share an edge, both ways round, in order of the first."""
    keys = polygons.edge_keys()
    order = np.argsort(keys, kind="stable")
    faces, shared = polygons.corner_faces()[order], keys[order[1:]] == keys[order[:-1]]
    one, other = faces[:-1][shared], faces[1:][shared]
    first, second = np.append(one, other), np.append(other, one)
    order = np.argsort(first, kind="stable")
    return first[order], second[order]


def _seeds(areas: Array, islands: Array, count: int, seed: int) -> Array:
    """Spread by area, after one for each of the largest islands."""
    random_values = np.random.Generator(np.random.PCG64([seed, 2])).random(len(areas))
    queue = np.argsort(-np.log1p(-random_values) / areas, kind="stable")
    firsts = np.unique(islands[queue], return_index=True)[1]
    firsts = firsts[np.argsort(-np.bincount(islands, areas), kind="stable")]
    return np.asarray(np.append(queue[firsts], np.delete(queue, firsts))[:count])


def _flood(
    labels: Array,
    front: Array,
    pairs: tuple[Array, Array],
    centres: Array,
    seeds: Array,
    *,
    steals: bool,
) -> None:
    """Spread labels to neighbours that have none, or whose own seed is farther away."""
    bounds = np.searchsorted(pairs[0], np.arange(len(labels) + 1))
    best = np.where(labels < 0, np.inf, 0.0)
    while len(front):
        steps = runs(bounds[front], bounds[front + 1] - bounds[front])
        offers, reached = labels[pairs[0][steps]], pairs[1][steps]
        distances = norm(centres[reached] - seeds[offers])[:, 0]
        better = np.flatnonzero(distances < best[reached])
        better = better[np.argsort(distances[better], kind="stable")]
        front, firsts = np.unique(reached[better], return_index=True)
        labels[front] = offers[better[firsts]]
        best[front] = distances[better[firsts]] * steals


def _nearest(points: Array, seeds: Array) -> Array:
    batches = np.array_split(points, 1 + len(points) * len(seeds) // _COMPARISONS_AT_ONCE)
    return np.concatenate([norm(b[:, None] - seeds)[..., 0].argmin(axis=1) for b in batches])
