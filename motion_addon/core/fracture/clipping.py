"""Clip many closed polyhedra at once, each by a plane of its own.

A face is an unordered set of directed edges, so it may be concave or have holes. Where a face
crosses the plane, its k-th exit along the cut is joined to its k-th entry, and the cap gets the
reverse of that edge. Every edge therefore keeps a twin, and the polyhedra stay closed whatever the
rounding does.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..geometry.vectors import Array

# Points on a cut are ordered along this direction, which no modelled edge is square to.
_OBLIQUE = np.array([0.5377, 0.3188, 0.7806])
KEEP_ALL = np.array([0.0, 0.0, 0.0, 1.0])


class Polyhedra(NamedTuple):
    points: Array
    owners: Array
    """For each point, the number of its polyhedron."""
    edges: Array
    """Four rows: each edge's tail, its head, its face, and the body that the face bounds.

    Bodies may overlap, so each gets caps of its own.
    """

    def select(self, is_kept: Array) -> Polyhedra:
        """`is_kept` marks the points of whole polyhedra."""
        edges = self.edges.compress(is_kept.take(self.edges[0]), axis=1)
        edges[:2] = (np.cumsum(is_kept, dtype=np.int32) - 1).take(edges[:2])
        return Polyhedra(self.points.compress(is_kept, axis=0), self.owners[is_kept], edges)


def joined(parts: Sequence[Polyhedra]) -> Polyhedra:
    starts = np.cumsum([0, *(len(part.points) for part in parts[:-1])])
    edges = np.concatenate([part.edges for part in parts], axis=1)
    edges[:2] += np.repeat(starts.astype(np.int32), [part.edges.shape[1] for part in parts])
    points = np.concatenate([part.points for part in parts])
    return Polyhedra(points, np.concatenate([part.owners for part in parts]), edges)


def clip(solids: Polyhedra, planes: Array, caps: Array) -> Polyhedra:
    """Keep where normal · point <= offset.

    For each polyhedron, `planes` has a normal and an offset, and `caps` the number of the new face.
    The points that stay keep their order, and the new ones follow them.
    """
    points, owners, edges = solids
    own = planes.take(owners, axis=0)
    heights = np.einsum("ij,ij->i", points, own[:, :3]) - own[:, 3]
    is_in = heights <= 0
    tail_in, head_in = is_in.take(edges[:2])
    exits = edges.take(np.flatnonzero(tail_in > head_in), axis=1)
    entries = edges.take(np.flatnonzero(tail_in < head_in), axis=1)
    count = len(points)
    cut, at_exits = np.unique(exits[0].astype(np.int64) * count + exits[1], return_inverse=True)
    at_entries = np.searchsorted(cut, entries[1].astype(np.int64) * count + entries[0])
    inner, outer = np.divmod(cut, count)
    fractions = (heights[inner] / (heights[inner] - heights[outer]))[:, None]
    starts = points.take(inner, axis=0)
    new_points, new_owners = (
        starts + fractions * (points.take(outer, axis=0) - starts),
        owners[inner],
    )

    along = new_points @ _OBLIQUE
    ranks = np.empty(len(cut), dtype=np.int64)
    ranks[np.lexsort((along, new_owners))] = np.arange(len(cut))
    leaving, arriving = _by_face(exits, ranks[at_exits]), _by_face(entries, ranks[at_entries])

    numbers = np.cumsum(is_in, dtype=np.int32) - 1
    first_new = np.count_nonzero(is_in)
    kept = edges.take(np.flatnonzero(tail_in & head_in), axis=1)
    kept[:2] = numbers.take(kept[:2])
    exits[0], exits[1] = numbers[exits[0]], at_exits + first_new
    entries[0], entries[1] = at_entries + first_new, numbers[entries[1]]
    seams = exits.take(leaving, axis=1)
    seams[0], seams[1] = seams[1], entries[0, arriving]
    rims = seams[[1, 0, 2, 3]]
    rims[2] = caps[new_owners[rims[0] - first_new]]
    return Polyhedra(
        np.concatenate([points.compress(is_in, axis=0), new_points]),
        np.concatenate([owners[is_in], new_owners]),
        np.concatenate([kept, exits, entries, seams, rims], axis=1),
    )


def _by_face(crossings: Array, ranks: Array) -> Array:
    """Their order by body, by face, and then by `ranks`: by polyhedron, and along the cut."""
    keys = crossings[2].astype(np.int64) * (len(ranks) + 1) + ranks
    return np.asarray(np.lexsort((keys, crossings[3])))
