"""Decide which of a source's old piece objects becomes which of its new pieces."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...core.geometry.vectors import Array, norm
from .mesh_edits import nearest
from .source_mesh import CutMesh

# Of a larger mesh, an even sample of the faces is searched.
_MAX_SEARCHED_FACES = 200_000
# As a fraction of the source's size.
_SAME_PLACE = 1e-4


class Match(NamedTuple):
    piece: int
    """The new piece at the old one's place."""
    survives: bool
    """Whether the old object becomes that piece. Otherwise it hands its attachments to it."""
    is_exact: bool
    """Whether the two have the same centre."""


def by_place(
    old_centres: Array, cut: CutMesh, centres: Array, is_precious: Callable[[int], bool]
) -> list[Match]:
    """A match for each old piece: the new one with the same centre, or else the nearest face.

    Where several meet at one new piece, one with the same centre survives, then one that the user
    has worked on, then the nearest.
    """
    pieces = nearest(centres, old_centres)
    size = float(np.ptp(cut.fragments.tagged.polygons.positions, axis=0).max())
    is_exact = norm(centres[pieces] - old_centres)[:, 0] <= _SAME_PLACE * size
    if not is_exact.all():
        tagged = cut.fragments.tagged
        sample = slice(None, None, 1 + len(tagged.piece) // _MAX_SEARCHED_FACES)
        faces = nearest(tagged.polygons.centres_and_areas[0][sample], old_centres[~is_exact])
        pieces[~is_exact] = tagged.piece[sample][faces]
    distances = norm(centres[pieces] - old_centres)[:, 0]
    rivals: dict[int, list[int]] = {}
    for old, piece in enumerate(pieces.tolist()):
        rivals.setdefault(piece, []).append(old)

    def winner(candidates: Sequence[int]) -> int:
        if len(candidates) == 1:
            return candidates[0]
        return min(candidates, key=lambda i: (not is_exact[i], not is_precious(i), distances[i]))

    survivors = set(map(winner, rivals.values()))
    rows = enumerate(zip(pieces.tolist(), is_exact.tolist(), strict=True))
    return [Match(piece, old in survivors, exact) for old, (piece, exact) in rows]
