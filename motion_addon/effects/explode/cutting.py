"""Divide an explosion's sources into the pieces that its settings ask for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object

from ...core.animation.transforms import transform_points
from ...core.explode import partition
from ...core.fracture.fragments import thickened, with_loose_inside
from ...core.geometry.vectors import Array
from ...core.jobs import Job, nth_of
from ...framework.pieces import glyphs, solid_cells, source_mesh
from ...framework.pieces.source_mesh import CutMesh, Reader, SourceMesh
from .settings import MAX_FACES, ExplodeSettings
from .state import ExplodeData

_ONE_PER_FACE = {"FACES", "TRIANGLES"}


def reader_for(settings: ExplodeSettings) -> Reader:
    chosen = settings.only_selected, settings.vertex_group
    if settings.pieces == "CELLS":
        return Reader(True, solid_cells.MAX_TRIANGLES, 1, *chosen)
    # With thickness, a face that is a piece of its own gains five more.
    growth = (6 if settings.pieces in _ONE_PER_FACE else 2) if settings.thickness else 1
    return Reader(settings.pieces == "TRIANGLES", MAX_FACES, growth, *chosen)


def known_piece_count(source: Object, graph: Depsgraph, settings: ExplodeSettings) -> int:
    """The number of pieces if that is known without any work, and else 0."""
    evaluated: Any = source.evaluated_get(graph)
    if settings.only_selected or settings.vertex_group:
        return 0
    if source.type == "MESH" and settings.pieces in _ONE_PER_FACE:
        return reader_for(settings).face_count(evaluated.data)
    return settings.cells if settings.pieces == "CELLS" else 0


def divided(
    effect: ExplodeData, wholes: Sequence[SourceMesh], centre: Array | None, frame: float
) -> Job[list[SourceMesh]]:
    """With each face labelled with its piece. Cells crowd round `centre`, which is in the world."""
    settings = effect.settings
    if settings.pieces == "LETTERS":
        return [_in_letters(effect, whole, frame) for whole in wholes]
    if settings.pieces != "CELLS":
        return [in_patches(whole, settings) for whole in wholes]
    parts = []
    for index, whole in enumerate(wholes):
        positions = whole.tagged.polygons.positions
        focus = (positions.min(axis=0) + positions.max(axis=0)) / 2
        if centre is not None:
            focus = transform_points(np.linalg.inv(whole.rigid_matrix), centre)
        cutting = solid_cells.into_cells(whole, settings, settings.cells, focus)
        mesh, _, flies = yield from nth_of(cutting, index, len(wholes))
        count = int(flies.sum())
        piece = np.where(flies, np.cumsum(flies) - 1, count).astype(np.int32)[mesh.tagged.piece]
        parts.append(replace(mesh, tagged=replace(mesh.tagged, piece=piece), flying_count=count))
    return parts


def _in_letters(effect: ExplodeData, whole: SourceMesh, frame: float) -> SourceMesh:
    """What is no text comes apart into its loose parts."""
    if whole.source.type != "FONT" or not whole.flying_count:
        return in_patches(whole, replace(effect.settings, pieces="LOOSE"))
    return glyphs.by_unit(effect.scene, whole, "CHARACTER", frame)[0]


def in_patches(whole: SourceMesh, settings: ExplodeSettings) -> SourceMesh:
    chosen = whole.tagged.piece == 0
    labels = _labels(whole, np.flatnonzero(chosen), settings) if chosen.any() else np.empty(0)
    count = int(labels.max(initial=-1)) + 1
    piece = np.full(len(chosen), count, dtype=np.int32)
    piece[chosen] = labels
    if settings.pieces == "CLUSTERS" and count:
        reason = "It has no more faces. Cells cut through faces."
        solid_cells.remark_if_few(whole.source.name, count, settings.clusters, reason)
    return replace(whole, tagged=replace(whole.tagged, piece=piece), flying_count=count)


def cut_apart(uncut: SourceMesh, thickness: float) -> CutMesh:
    tagged = uncut.tagged
    if tagged.is_solid:
        tagged = with_loose_inside(tagged)
    elif thickness:
        tagged = thickened(tagged, uncut.joined(), thickness)
    return source_mesh.cut_apart(uncut, tagged)


def _labels(uncut: SourceMesh, faces: Array, settings: ExplodeSettings) -> Array:
    if settings.pieces in _ONE_PER_FACE:
        return np.arange(len(faces))
    if settings.pieces == "OBJECTS":
        return np.zeros(len(faces), dtype=int)
    if settings.pieces == "MATERIALS":
        return np.asarray(np.unique(uncut.shading.face_slots[faces], return_inverse=True)[1])
    part = uncut.joined().of_faces(faces)
    if settings.pieces == "LOOSE":
        return partition.loose_parts(part)
    return partition.clusters(part, settings.clusters, settings.seed)
