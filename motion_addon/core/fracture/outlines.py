"""Turn faces that are sets of directed edges into simple polygons.

A hole is tied to what surrounds it by two bridges, one to the left and one to the right. That
divides its face into polygons without holes, and adds no vertex.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from ..geometry.graphs import cycles
from ..geometry.polygons import Polygons, sums
from ..geometry.vectors import UP, Array, cross, dot, perpendicular, unit
from .clipping import Polyhedra

# No modelled edge runs at this angle, so "left" and "right" have no ties.
_TURN = np.array([[math.cos(0.4321), math.sin(0.4321)], [-math.sin(0.4321), math.cos(0.4321)]])


def polygons_of(solids: Polyhedra) -> tuple[Polygons, Array]:
    """The polygons, and the number of the face that each is a part of."""
    points, owners, (tails, heads, labels, bodies) = solids
    low = labels.min()
    keys = (owners[tails] * (bodies.max() + 1) + bodies) * (labels.max() - low + 1) + labels - low
    _, firsts, faces = np.unique(keys, return_index=True, return_inverse=True)
    starts = faces * len(points) + tails
    leaving, arriving = np.argsort(starts), np.argsort(faces * len(points) + heads)
    previous = np.empty_like(leaving)
    previous[leaving] = arriving
    order, sizes = cycles(previous)
    loops = Polygons(points, sizes, tails[order])
    loop_faces, areas = faces[order[loops.starts]], loops.centres_and_areas[1]
    normals = sums(loop_faces, areas, len(firsts))
    is_hole = dot(areas, normals[loop_faces])[:, 0] < 0
    is_complex = np.zeros(len(firsts), dtype=bool)
    is_complex[loop_faces[is_hole]] = True
    is_complex[faces[leaving[1:][np.diff(starts[leaving]) == 0]]] = True

    simple = np.flatnonzero(~is_complex[loop_faces] & (sizes > 2))
    corners, counts, parents = [loops.corners[loops.corners_of(simple)]], [], []
    rest = np.flatnonzero(is_complex[loop_faces])
    rest = rest[np.argsort(loop_faces[rest], kind="stable")]
    for own in np.split(rest, np.flatnonzero(np.diff(loop_faces[rest])) + 1) if len(rest) else ():
        face = loop_faces[own[0]]
        outline = [loops.corners[loops.starts[i] : loops.starts[i] + sizes[i]] for i in own]
        for polygon in _divided(points, outline, is_hole[own], unit(normals[face], UP, shortest=0)):
            corners.append(polygon)
            counts.append(len(polygon))
            parents.append(face)
    all_sizes = np.append(sizes[simple], np.array(counts, dtype=int))
    all_faces = np.append(loop_faces[simple], np.array(parents, dtype=int))
    return Polygons(points, all_sizes, np.concatenate(corners)), labels[firsts[all_faces]]


def _divided(points: Array, loops: list[Array], is_hole: Array, normal: Array) -> Iterator[Array]:
    vertices = np.unique(np.concatenate(loops))
    across = perpendicular(normal)
    flat = points[vertices] @ np.array([across, cross(normal, across)]).T @ _TURN
    loops = [np.searchsorted(vertices, loop) for loop in loops]
    edges = np.concatenate([np.column_stack([loop, np.roll(loop, -1)]) for loop in loops])
    for hole in (loop for loop, wanted in zip(loops, is_hole, strict=True) if wanted):
        for side in (1, -1):
            start = hole[(side * flat[hole, 0]).argmax()]
            end = _visible_from(flat, edges, start, side)
            if end is not None and not (edges == [start, end]).all(axis=1).any():
                edges = np.vstack([edges, [start, end], [end, start]])
    for polygon in _traced(flat, edges):
        yield vertices[polygon]


def _visible_from(flat: Array, edges: Array, start: int, side: int) -> int | None:
    """The nearest vertex on that side to which a line crosses no edge."""
    arms = flat - flat[start]
    candidates = np.flatnonzero(side * arms[:, 0] > 0)
    tails, heads = arms[edges.T]
    for end in candidates[np.argsort((arms[candidates] ** 2).sum(axis=1))].tolist():
        straddles = _turn(arms[end], tails) * _turn(arms[end], heads) < 0
        separates = _turn(heads - tails, -tails) * _turn(heads - tails, arms[end] - tails) < 0
        if not (straddles & separates).any():
            return int(end)
    return None


def _turn(a: Array, b: Array) -> Array:
    return np.asarray(a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0])


def _traced(flat: Array, edges: Array) -> Iterator[list[int]]:
    """Walk the edges, always taking the sharpest left turn, and close a polygon at each return."""
    steps = flat[edges[:, 1]] - flat[edges[:, 0]]
    angles = np.arctan2(steps[:, 1], steps[:, 0]).tolist()
    unused: dict[int, list[tuple[int, float]]] = {}
    for (tail, head), angle in zip(edges.tolist(), angles, strict=True):
        unused.setdefault(tail, []).append((head, angle))
    for first in unused:
        path, places, heading = [first], {first: 0}, 0.0
        while ways := unused[path[-1]]:
            turns = [(heading + math.pi - angle - 1e-9) % math.tau for _, angle in ways]
            vertex, heading = ways.pop(turns.index(min(turns)))
            if vertex not in places:
                places[vertex] = len(path)
                path.append(vertex)
                continue
            polygon, path = path[places[vertex] :], path[: places[vertex] + 1]
            for passed in polygon[1:]:
                del places[passed]
            if len(polygon) > 2:
                yield polygon
