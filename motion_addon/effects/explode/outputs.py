"""Bring an explosion's objects up to date. What can stay, stays, with the user's changes."""

from __future__ import annotations

import functools
import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...blender.data import appearance
from ...blender.data.membership import still_in_scenes
from ...blender.data.objects import (
    collections_beside,
    delete_objects,
    dissolve_collection,
    link,
    require_not_in_edit_mode,
)
from ...blender.transaction import Transaction
from ...core.jobs import Job, nth_of
from ...framework.base import Part
from ...framework.notes import listed_names
from ...framework.pieces import piece_collection
from ...framework.pieces.hiding import HIDDEN
from ...framework.pieces.piece_collection import COLLECTION
from ...framework.results import marks
from . import followers, matching, node_output, object_output, piece_drivers, placement
from .flights import local_up
from .followers import Succession
from .object_output import Losses, PieceWriter, Plan
from .piece_drivers import DriverTemplate, Layout
from .state import BakedSource, ExplodeData

PIECE, MESH = "piece", "mesh"


def baked_sources(effect: ExplodeData) -> dict[Object, BakedSource]:
    """What the last bake made of each source. It is empty for format 1."""
    subjects = [part.subject for part in effect.parts if part.role == HIDDEN]
    pairs = zip(subjects, effect.state.get("sources", ()), strict=False)
    return {source: baked for source, baked in pairs if source}


def by_source(effect: ExplodeData, role: str) -> dict[Any, list[Any]]:
    """The objects of a role in their order, with None for each that has been deleted."""
    parts = [part for part in effect.parts if part.role == role]
    linked = still_in_scenes(part.data for part in parts)
    settings, found = effect.settings, dict[Any, list[Any]]()
    source = None
    for part in parts:
        # Format 1 names no source for a piece. A deleted one is taken to share the previous one's.
        parent = part.data.parent if part.data and not part.subject else source
        source = part.subject or (parent if settings.is_assembly else settings.obj)
        if source == effect.host:
            source = settings.obj
        found.setdefault(source, []).append(part.data if part.data in linked else None)
    return found


def stored_layout(effect: ExplodeData) -> Layout:
    return {(path, index): names for path, index, names in effect.state.get("drivers", ())}


def whole_parts(effect: ExplodeData) -> dict[Object, Object]:
    """The sources that fly as one piece, each with that piece."""
    baked = baked_sources(effect)
    if all(last["count"] > 1 for last in baked.values()):
        return {}
    return {
        source: slots[0]
        for source, slots in by_source(effect, PIECE).items()
        if source in baked and baked[source]["flying"] == len(slots) == 1 and slots[0]
    }


def is_intact(effect: ExplodeData) -> bool:
    """Single pieces may be deleted on purpose."""
    baked, layout = baked_sources(effect), stored_layout(effect)
    pieces, meshes = by_source(effect, PIECE), by_source(effect, MESH)
    if not baked or placement.is_owner_astray(effect):
        return False
    if not (meshes or any(map(any, pieces.values()))):
        return False
    for source, last in baked.items():
        place = placement.of(effect, source, last["scale"])
        if meshes:
            obj = meshes.get(source, [None])[0]
            if not (obj and place.is_met_by(obj) and node_output.is_intact(obj, effect.host)):
                return False
            continue
        if len(slots := pieces.get(source, [])) != last["count"]:
            return False
        for index, piece in enumerate(slots):
            own = layout if index < last["flying"] else {}
            if piece and (
                piece.type != "MESH"
                or not object_output.is_intact(piece, own, place, is_thick=last["is_thick"])
            ):
                return False
    wholes = whole_parts(effect)
    if any(a.parent != wholes.get(s or a) for s, a in followers.anchors_of(effect).items()):
        return False
    return not followers.on_sources(effect, wholes)


class Update:
    """One bake's changes to the objects. Make it before the sources' parts are changed."""

    def __init__(self, tx: Transaction, effect: ExplodeData) -> None:
        self._tx, self._effect = tx, effect
        self._baked = baked_sources(effect)
        self._was_assembly = sum(part.role == HIDDEN for part in effect.parts) > 1
        piece_collection.relink(tx, effect)
        self._pieces, self._meshes = by_source(effect, PIECE), by_source(effect, MESH)
        self._layout = stored_layout(effect)
        self._losses = Losses()
        self._released: set[Object] = set()
        self._successions: dict[Object, Succession] = {}
        self._wholes: dict[Object, Succession] = {}

    def run(self, plans: Sequence[Plan]) -> Job[None]:
        tx, effect = self._tx, self._effect
        old = [*effect.made(PIECE), *effect.made(MESH)]
        self._release_taken_over()
        placement.place_owner(
            tx, effect, plans[0].cut.scale.tolist(), was_assembly=self._was_assembly
        )
        digests = [plan.builder.digest() for plan in plans]
        if effect.settings.output == "OBJECTS":
            parts = yield from self._write_pieces(plans, digests)
        else:
            parts = yield from self._write_meshes(plans)
        effect.parts = [*(part for part in effect.parts if part.role not in {PIECE, MESH}), *parts]
        self._return_to_former_sources({plan.cut.source for plan in plans})
        kept = {part.data for part in parts} | self._released
        gone = [obj for obj in old if obj not in kept]
        self._retire(gone)
        followers.hand_over(tx, effect, self._successions)
        followers.update_anchors(tx, effect, self._wholes)
        for what, names in self._losses.names.items():
            tx.discard(f"{what} {listed_names(names)}")
        effect.state["sources"] = list(map(_summary, plans, digests))
        effect.state.pop("shards", None)

    def _release_taken_over(self) -> None:
        objects = [obj for slots in self._pieces.values() for obj in slots if obj]
        # Pieces also lose their parent when it is deleted, and then they go with it.
        taken = [obj for obj in objects if obj.type != "MESH" or not obj.parent]
        taken = [obj for obj in taken if obj not in self._pieces.get(None, ())]
        for source, (obj, *_) in self._meshes.items():
            if source and obj and node_output.is_taken_over(obj):
                taken.append(obj)
        for obj in taken:
            marks.release(self._tx, obj)
            self._tx.set_custom(obj, piece_drivers.STAMP, None)
            placement.set_locked(self._tx, obj, is_locked=False)
        self._released = set(taken)

    def _present(self, slots: Sequence[Any]) -> list[Any]:
        return [obj for obj in slots if obj and obj not in self._released]

    def _write_pieces(self, plans: Sequence[Plan], digests: Sequence[bytes]) -> Job[list[Part]]:
        effect, parts = self._effect, []
        templates = [DriverTemplate(effect.settings.style, local_up(plan.cut)) for plan in plans]
        is_as_stored = effect.state.get("shards") == _format_1_digest(
            effect, plans, digests, templates[0]
        )
        had_pieces = any(map(any, self._pieces.values()))
        new = []
        for index, (plan, digest, template) in enumerate(
            zip(plans, digests, templates, strict=True)
        ):
            source = plan.cut.source
            last = self._baked.get(source)
            keeps_meshes = is_as_stored or bool(
                last and last["digest"] == _summary(plan, digest)["digest"]
            )
            survivors, deleted, heirs = self._assign(plan, keeps_meshes=keeps_meshes)
            place = placement.of(effect, source, plan.cut.scale.tolist())
            writer = PieceWriter(self._tx, plan, template, place, self._losses)
            writing = writer.write(survivors, deleted if had_pieces else set())
            pieces = yield from nth_of(writing, index, len(plans))
            for obj, (piece, origin) in heirs.items():
                offset = Matrix.Translation((origin - plan.origin(piece)).tolist())
                is_same_part = pieces[piece] == obj and survivors[piece].is_counterpart
                self._successions[obj] = Succession(pieces[piece], offset, is_same_part)
            self._follow_appearance([survivor.obj for survivor in survivors.values()], plan)
            self._succeed_single_mesh(plan, pieces)
            new += [piece for i, piece in enumerate(pieces) if piece and i not in survivors]
            parts += [Part(PIECE, piece, source) for piece in pieces]
        piece_collection.link(self._tx, effect, new)
        effect.state["drivers"] = [(*key, names) for key, names in templates[0].layout.items()]
        return parts

    def _assign(self, plan: Plan, *, keeps_meshes: bool) -> matching.Assignment:
        host, last = self._effect.host, self._baked.get(plan.cut.source)
        slots = self._pieces.get(plan.cut.source, [])
        old = []
        for index, obj in enumerate(slots):
            if obj and obj not in self._released:
                if last is None:
                    layout = piece_drivers.unstamped_layout(obj, host)
                else:
                    layout = self._layout if index < last["flying"] else {}
                old.append(matching.OldPiece(obj, index, layout))
        is_same_count = len(slots) == plan.cut.fragments.count
        if is_same_count and (last["partition"] == plan.cut.partition if last else keeps_meshes):
            deleted = {index for index, obj in enumerate(slots) if not obj}
            return matching.by_number(old, plan, deleted, keeps_meshes=keeps_meshes)
        is_alike = is_same_count and self._effect.settings.pieces not in {"CLUSTERS", "CELLS"}
        return matching.by_place(old, plan, host, is_alike=is_alike)

    def _succeed_single_mesh(self, plan: Plan, pieces: Sequence[Any]) -> None:
        """A Single Mesh's object never moved, so unless it was one part, its attachments stay."""
        source, effect = plan.cut.source, self._effect
        scaling = Matrix.Diagonal([*plan.cut.scale.tolist(), 1.0])
        if plan.cut.flying_count == len(pieces) == 1 and pieces[0]:
            heir, into_heir = pieces[0], Matrix.Translation((-plan.origin(0)).tolist())
            self._wholes[source] = Succession(heir, into_heir @ scaling)
        elif effect.settings.is_assembly:
            heir, into_heir = source, scaling.inverted()
        else:
            heir, into_heir = effect.host, Matrix()
        for obj in self._present(self._meshes.get(source, ())):
            self._successions[obj] = Succession(heir, into_heir @ obj.matrix_basis)

    def _write_meshes(self, plans: Sequence[Plan]) -> Job[list[Part]]:
        tx, effect, host = self._tx, self._effect, self._effect.host
        for collection in effect.made(COLLECTION):
            tx.on_commit(functools.partial(dissolve_collection, collection))
        effect.set_made(COLLECTION, [])
        has_rest = any(plan.cut.flying_count < plan.cut.fragments.count for plan in plans)
        group = node_output.new_group(tx, host, effect.settings.style, has_rest=has_rest)
        parts = []
        for index, plan in enumerate(plans):
            yield index / len(plans)
            source, scale = plan.cut.source, plan.cut.scale
            obj = self._single_mesh_object(plan)
            if node_output.has_edited_nodes(obj):
                self._losses.add("your changes to the nodes of", obj)
            if node_output.build_mesh(tx, obj, plan, group, host):
                self._losses.add("your changes to the shape of", obj)
            for piece in self._present(self._pieces.get(source, ())):
                rest = Matrix.Translation(piece_drivers.rest_origin(piece, scale).tolist())
                self._successions[piece] = Succession(obj, obj.matrix_basis.inverted_safe() @ rest)
            parts.append(Part(MESH, obj, source))
        return parts

    def _single_mesh_object(self, plan: Plan) -> Any:
        tx, effect, source = self._tx, self._effect, plan.cut.source
        place = placement.of(effect, source, plan.cut.scale.tolist())
        for obj in self._present(self._meshes.get(source, ())):
            require_not_in_edit_mode(obj)
            if (
                source in self._baked
                and obj.parent == place.parent
                and placement.was_compensated(obj)
            ):
                tx.set(obj, "matrix_basis", Matrix())
            place.restore(tx, obj)
            self._follow_appearance([obj], plan)
            return obj
        obj = tx.new(object_output.new_mesh_object(f"{source.name} Pieces"))
        tx.new(obj.data)
        link(obj, collections_beside(effect.scene, effect.host))
        place.apply(obj)
        for name, value in plan.cut.shading.appearance.items():
            setattr(obj, name, value)
        return obj

    def _follow_appearance(self, objects: Sequence[Any], plan: Plan) -> None:
        """An object keeps any value that differs from what the last bake gave it."""
        if last := self._baked.get(plan.cut.source):
            for obj in objects:
                appearance.change(self._tx, obj, last["appearance"], plan.cut.shading.appearance)

    def _return_to_former_sources(self, sources: set[Object]) -> None:
        for source in (self._pieces.keys() | self._meshes.keys()) - sources - {None}:
            self._successions |= back_to_source(
                source,
                self._present([*self._pieces.get(source, ()), *self._meshes.get(source, ())]),
            )

    def _retire(self, gone: list[Any]) -> None:
        singles = {obj for slots in self._meshes.values() for obj in slots}
        for obj in still_in_scenes(gone):
            require_not_in_edit_mode(obj)
            if obj in singles:
                drivers, modifiers = node_output.DRIVER_COUNT, 1
            else:
                drivers, modifiers = len(self._layout or piece_drivers.curves_on(obj)), 0
            if object_output.has_users_work(obj, self._effect.host, drivers, modifiers):
                self._losses.add("your changes to", obj)
        self._tx.on_commit(lambda: delete_objects(gone), first=True)


def back_to_source(source: Object, objects: Sequence[Any]) -> dict[Object, Succession]:
    """For a source's objects that end, so that their attachments stay with the source."""
    successions = {}
    for obj in (obj for obj in objects if obj.parent == source):
        inverse = obj.matrix_parent_inverse
        scale = 1 / np.array([inverse[axis][axis] or 1.0 for axis in range(3)])
        is_piece = obj.rotation_mode == "AXIS_ANGLE"
        rest = (
            Matrix.Translation(piece_drivers.rest_origin(obj, scale).tolist())
            if is_piece
            else obj.matrix_basis
        )
        successions[obj] = Succession(source, inverse @ rest)
    return successions


def _summary(plan: Plan, digest: bytes) -> BakedSource:
    cut = plan.cut
    return {
        "digest": f"{digest.hex()} {cut.flying_count}",
        "partition": cut.partition,
        "count": cut.fragments.count,
        "flying": cut.flying_count,
        "is_thick": plan.builder.is_thick,
        "scale": cut.scale.tolist(),
        "appearance": cut.shading.appearance,
    }


def _format_1_digest(
    effect: ExplodeData, plans: Sequence[Plan], digests: Sequence[bytes], template: DriverTemplate
) -> str:
    """What format 1 stored if it built these very pieces."""
    channels = [(path, -1 if piece_drivers.is_custom(path) else i) for path, i in template.layout]
    layout = channels, list(template.layout.values()), effect.settings.is_assembly
    result = hashlib.blake2b(repr(layout).encode(), digest_size=16)
    for plan, digest in zip(plans, digests, strict=True):
        result.update(digest + repr((plan.cut.flying_count, plan.cut.scale)).encode())
    return result.hexdigest()
