"""Bring a shatter's objects up to date. Existing ones are reused, with the user's changes."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...blender.animation import drivers
from ...blender.animation.keys import Channel, all_played_curves, overwrite_curves, replace_curves
from ...blender.data import appearance, attachments
from ...blender.data.membership import still_in_scenes
from ...blender.data.objects import delete_objects, require_not_in_edit_mode
from ...blender.transaction import Transaction, delete_unused, is_generated
from ...core.geometry.vectors import Array
from ...core.jobs import Job
from ...framework.base import Part
from ...framework.notes import listed_names
from ...framework.pieces import mesh_edits, piece_collection
from ...framework.pieces.mesh_edits import Built, Edits
from ...framework.pieces.piece_meshes import MeshBuilder, swap_mesh
from ...framework.pieces.source_mesh import CutMesh
from ...framework.results import marks
from ...framework.results.attached_inputs import all_attachments
from .keying import KEYED_PATHS
from .state import ShatterData

PIECE = "piece"

_PIECES_PER_YIELD = 32


def by_number(effect: ShatterData) -> list[Any]:
    """By number, each piece's object, or None if it has been deleted."""
    objects = [part.data for part in effect.parts if part.role == PIECE]
    linked = still_in_scenes(objects)
    return [obj if obj in linked else None for obj in objects]


def present(effect: ShatterData, cut: str, count: int) -> Array:
    """Pieces that the user has deleted stay so until the source is cut in another way."""
    kept = np.array([obj is not None for obj in by_number(effect)])
    is_same = effect.state.get("cut") == cut and len(kept) == count and kept.any()
    return kept if is_same else np.ones(count, dtype=bool)


def are_intact(effect: ShatterData) -> bool:
    objects = by_number(effect)
    if len(objects) != len(effect.state.get("centres", ())) or not any(objects):
        return False
    return all(obj.type == "MESH" and not _is_displaced(obj.data) for obj in objects if obj)


class Update:
    """One bake's changes to the objects."""

    def __init__(
        self, tx: Transaction, effect: ShatterData, cut: CutMesh, centres: Array, mirror: float
    ) -> None:
        self._tx, self._effect, self._cut = tx, effect, cut
        self._centres, self._mirror = centres, mirror
        self._builder = MeshBuilder(cut, effect.settings.inner_material, folds=False)
        self._old_meshes: list[Any] = []
        self._losses: dict[str, list[str]] = {}

    def run(self, cut: str, is_present: Array, keyed: Sequence[list[Channel]]) -> Job[None]:
        tx, effect, state = self._tx, self._effect, self._effect.state
        piece_collection.relink(tx, effect)
        old, digest = by_number(effect), self._builder.digest().hex()
        converted = [obj for obj in old if obj and obj.type != "MESH"]
        for obj in converted:
            marks.release(tx, obj)
        origins = {
            obj: np.array(centre)
            for obj, centre in zip(old, state.get("centres", ()), strict=False)
            if obj and obj not in converted
        }
        is_same_cut = state.get("cut") == cut
        numbers = self._numbers(origins, old if is_same_cut else None)
        # Where several meet, one that the user has worked on stays.
        by_rank = origins if is_same_cut else sorted(origins, key=_has_users_work)
        survivors = {numbers[obj]: obj for obj in by_rank}
        objects: list[Any] = []
        for index, own_keys in enumerate(keyed):
            if obj := survivors.get(index):
                require_not_in_edit_mode(obj)
                if state.get("digest") != digest or _is_displaced(obj.data):
                    self._replace_mesh(obj, index, origins[obj], is_same_part=is_same_cut)
                self._restore(obj)
            elif is_present[index]:
                obj = self._new_piece(index)
            if obj and not overwrite_curves(tx, obj, KEYED_PATHS.__contains__, own_keys):
                replace_curves(tx, obj, KEYED_PATHS.__contains__, own_keys)
            objects.append(obj)
            if index % _PIECES_PER_YIELD == 0:
                yield index / len(keyed)
        piece_collection.link(tx, effect, [obj for obj in objects if obj and obj not in origins])
        if state.get("digest") != digest:
            self._hand_over(
                {obj: (objects[n], origins[obj] - self._centres[n]) for obj, n in numbers.items()}
            )
        self._retire({*effect.made(PIECE)} - {*objects, *converted})
        effect.set_made(PIECE, [])
        effect.parts += [Part(PIECE, obj, self._cut.source) for obj in objects]
        for what, names in self._losses.items():
            tx.discard(f"{what} {listed_names(sorted(names))}")
        state["digest"], state["cut"], state["centres"] = digest, cut, self._centres.tolist()
        state["appearance"] = self._cut.shading.appearance

    def _numbers(self, origins: dict[Object, Array], same: list[Any] | None) -> dict[Object, int]:
        """The new piece that stands where each old one stood."""
        if same is not None:
            return {obj: index for index, obj in enumerate(same) if obj in origins}
        places = np.reshape([*origins.values()], (-1, 3))
        return dict(zip(origins, mesh_edits.nearest(self._centres, places).tolist(), strict=True))

    def _new_mesh(self, index: int) -> Any:
        span = self._builder.span(index, index + 1)
        mesh = self._tx.new(self._builder.blank(self._name(index), span))
        self._builder.fill(mesh, span, self._centres[index], np.ones(3), all_slots=False)
        return mesh

    def _name(self, index: int) -> str:
        return f"{self._cut.source.name} Shard {index + 1}"

    def _new_piece(self, index: int) -> Object:
        obj: Any = self._tx.new(bpy.data.objects.new(self._name(index), self._new_mesh(index)))
        obj.rotation_mode, obj.scale = "QUATERNION", [self._mirror] * 3
        appearance.change(self._tx, obj, appearance.DEFAULTS, self._cut.shading.appearance)
        piece: Object = obj
        return piece

    def _restore(self, obj: Any) -> None:
        if obj.rotation_mode != "QUATERNION":
            self._tx.set(obj, "rotation_mode", "QUATERNION")
        if obj.scale.x * self._mirror < 0:
            self._tx.set(obj, "scale", -obj.scale)
        last = self._effect.state.get("appearance", appearance.DEFAULTS)
        appearance.change(self._tx, obj, last, self._cut.shading.appearance)

    def _replace_mesh(self, obj: Any, index: int, origin: Array, *, is_same_part: bool) -> None:
        """A mesh of the user's own stays."""
        old = obj.data
        if not is_generated(old):
            return
        edits, new = Edits.on(obj), self._new_mesh(index)
        if edits.is_reshaped and not _is_displaced(old):
            self._losses.setdefault("your changes to the shape of", []).append(obj.name)
        swap_mesh(self._tx, obj, new)
        self._old_meshes.append((old, new, old.name))
        if is_same_part:
            edits.carry_all(obj, origin - self._centres[index])
            return
        edits.carry_materials(new)
        if edits.has_paint:
            self._losses.setdefault("your paint and shape keys on", []).append(obj.name)

    def _hand_over(self, heirs: dict[Object, tuple[Object, Array]]) -> None:
        """What is attached to an old piece stays where it was on the source."""
        for attachment in all_attachments(heirs, {self._effect.host}):
            heir, shift = heirs[attachment.target]
            if attachment.user not in {heir, attachment.target}:
                attachments.move(self._tx, attachment, heir, Matrix.Translation(shift.tolist()))

    def _retire(self, gone: set[Any]) -> None:
        for obj in still_in_scenes(gone):
            require_not_in_edit_mode(obj)
            if _has_users_work(obj):
                self._losses.setdefault("your changes to", []).append(obj.name)
        self._tx.on_commit(functools.partial(delete_objects, gone), first=True)
        self._tx.on_commit(functools.partial(_drop_meshes, self._old_meshes))


def _drop_meshes(replaced: list[tuple[Any, Any, str]]) -> None:
    delete_unused(old for old, _, _ in replaced)
    for _, new, name in replaced:
        if name not in bpy.data.meshes:
            new.name = name


def _is_displaced(mesh: Any) -> bool:
    """By Apply Transforms or Set Origin."""
    is_ours = is_generated(mesh) and not mesh.is_editmode
    return is_ours and bool(mesh_edits.displacement(mesh, shrinks=False))


def _has_users_work(obj: Any) -> bool:
    if obj.modifiers or obj.constraints or drivers.all_on(obj) or not Built.on(obj.data):
        return True
    if any(curve.data_path not in KEYED_PATHS for curve in all_played_curves(obj)):
        return True
    edits = Edits.on(obj)
    return edits.is_reshaped or edits.has_paint or bool(edits.changed_slots)
