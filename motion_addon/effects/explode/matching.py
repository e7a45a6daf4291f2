"""Decide which of a source's old piece objects becomes which of its new pieces."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object

from ...core.geometry.vectors import Array, norm
from ...framework.pieces.mesh_edits import Built, nearest, positions_of
from .object_output import Plan, Survivor, has_users_work
from .piece_drivers import Layout, rest_origin

# Of a larger mesh, an even sample of the faces is searched.
_MAX_SEARCHED_FACES = 200_000
# As a fraction of the source's size.
_SAME_PLACE = 1e-4


class OldPiece(NamedTuple):
    obj: Any
    number: int
    layout: Layout


class Assignment(NamedTuple):
    survivors: dict[int, Survivor]
    """By the number of the piece that each becomes."""
    deleted: set[int]
    """The pieces that the user has deleted, and that stay so."""
    heirs: dict[Object, tuple[int, Array]]
    """For each object that goes or gets a new origin: the piece at its place and its old origin."""


def by_number(
    old: list[OldPiece], plan: Plan, deleted: set[int], *, keeps_meshes: bool
) -> Assignment:
    """For a source that is cut as before."""
    survivors, heirs = {}, {}
    for obj, number, layout in old:
        origin = plan.origin(number) if keeps_meshes else rest_origin(obj, plan.cut.scale)
        survivors[number] = Survivor(obj, layout, origin, keeps_meshes, is_counterpart=True)
        # Children ride along with a face that was edited. But those of a whole part belong to the
        # part, and not to its centre.
        if plan.cut.fragments.count == 1 and _has_moved(origin, plan.origin(number)):
            heirs[obj] = number, origin
    if deleted and not keeps_meshes and any(_has_grown(piece.obj) for piece in old):
        # Pieces that were joined to another come back, since that one loses their faces.
        deleted = set()
    return Assignment(survivors, deleted, heirs)


def by_place(old: list[OldPiece], plan: Plan, owner: Object, *, is_alike: bool) -> Assignment:
    """Each old piece goes to the new one with the same centre, or else with the nearest face.

    Where several meet, one with the same centre survives, then one that the user has worked on,
    then the nearest. If the cuts are alike, a survivor is the same part even if its centre moved.
    """
    if not old:
        return Assignment({}, set(), {})
    origins = [rest_origin(piece.obj, plan.cut.scale) for piece in old]
    # The piece that stays has no drivers, and its origin is not its centre.
    centres = [o if p.layout else _middle(p.obj) for p, o in zip(old, origins, strict=True)]
    numbers, distances, is_exact = _pieces_at(np.array(centres), plan)
    rivals: dict[int, list[int]] = {}
    for row, number in enumerate(numbers.tolist()):
        rivals.setdefault(number, []).append(row)

    def rank(row: int) -> tuple[bool, bool, float]:
        is_worked_on = has_users_work(old[row].obj, owner, len(old[row].layout), 0)
        return not is_exact[row], not is_worked_on, distances[row]

    survivors, heirs = {}, {}
    for number, rows in rivals.items():
        winner = min(rows, key=rank) if len(rows) > 1 else rows[0]
        obj, _, layout = old[winner]
        is_counterpart = is_alike or bool(is_exact[winner])
        survivors[number] = Survivor(obj, layout, origins[winner], False, is_counterpart)
        for row in rows:
            if row != winner or _has_moved(origins[row], plan.origin(number)):
                heirs[old[row].obj] = number, origins[row]
    return Assignment(survivors, set(), heirs)


def _pieces_at(points: Array, plan: Plan) -> tuple[Array, Array, Array]:
    """For each point a new piece, the distance to its centre, and whether that is negligible."""
    tagged = plan.cut.fragments.tagged
    centres, _ = plan.cut.fragments.centres_and_normals()
    numbers = nearest(centres, points)
    size = float(np.ptp(tagged.polygons.positions, axis=0).max())
    is_exact = norm(centres[numbers] - points)[:, 0] <= _SAME_PLACE * size
    if not is_exact.all():
        sample = slice(None, None, 1 + len(tagged.piece) // _MAX_SEARCHED_FACES)
        face_centres, _ = tagged.polygons.centres_and_areas
        numbers[~is_exact] = tagged.piece[sample][nearest(face_centres[sample], points[~is_exact])]
    return numbers, norm(centres[numbers] - points)[:, 0], is_exact


def _has_moved(old: Array, new: Array) -> bool:
    return bool(np.abs(old - new).max() > 1e-9 * np.abs(new).max())


def _middle(piece: Any) -> Array:
    positions = positions_of(piece.data)
    return np.asarray(positions.sum(axis=0) / max(len(positions), 1))


def _has_grown(piece: Any) -> bool:
    built = Built.on(piece.data)
    return bool(built and len(piece.data.vertices) > built.vertex_count)
