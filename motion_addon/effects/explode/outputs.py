"""Bring an explosion's objects up to date. What can stay, stays, with the user's changes."""

from __future__ import annotations

import functools
import hashlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import bpy
from bpy.types import Object
from mathutils import Matrix

from ...blender.data.objects import (
    collections_beside,
    delete_objects,
    dissolve_collection,
    link,
    objects_in_scenes,
    require_not_in_edit_mode,
)
from ...blender.transaction import Transaction, mark_generated
from ...core.explode.trajectories import Flight
from ...core.jobs import Job, nth_of
from ...framework.base import Part
from . import node_output
from .flights import local_up
from .object_output import DriverTemplate, build_pieces, redirect_pieces
from .piece_meshes import MeshBuilder, copy_object_looks
from .source_mesh import CutMesh
from .state import ExplodeData

PIECE, MESH, COLLECTION = "piece", "mesh", "collection"


class Plan(NamedTuple):
    """For one source."""

    cut: CutMesh
    builder: MeshBuilder
    flight: Flight


def update(tx: Transaction, effect: ExplodeData, plans: Sequence[Plan]) -> Job[None]:
    old = [*effect.made(PIECE), *effect.made(MESH)]
    if effect.settings.output == "OBJECTS":
        effect.set_made(MESH, [])
        yield from _update_pieces(tx, effect, plans)
    else:
        for collection in effect.made(COLLECTION):
            tx.on_commit(functools.partial(dissolve_collection, collection))
        effect.parts = [part for part in effect.parts if part.role not in {PIECE, COLLECTION}]
        yield from _update_meshes(tx, effect, plans)
    kept = set(effect.created)
    gone = [obj for obj in old if obj not in kept]
    for obj in gone:
        require_not_in_edit_mode(obj)
    tx.on_commit(lambda: delete_objects(gone), first=True)
    if not effect.settings.is_assembly and effect.host.parent == plans[0].cut.source:
        tx.set(effect.host, "matrix_parent_inverse", _unscaling(plans[0].cut))


def is_whole(effect: ExplodeData) -> bool:
    """Single pieces may be deleted on purpose."""
    meshes = [part.data for part in effect.parts if part.role == MESH]
    if not meshes:
        return bool(effect.made(PIECE))
    present = objects_in_scenes()
    return all(obj in present and any(map(node_output.is_ours, obj.modifiers)) for obj in meshes)


def _unscaling(cut: CutMesh) -> Matrix:
    """The pieces carry the source's scale themselves."""
    return Matrix.Diagonal([*(1 / cut.scale), 1.0])


def _parenting(effect: ExplodeData, cut: CutMesh) -> tuple[Object, Matrix]:
    if effect.settings.is_assembly:
        return cut.source, _unscaling(cut)
    return effect.host, Matrix()


def _new_object(name: str) -> Any:
    return bpy.data.objects.new(name, mark_generated(bpy.data.meshes.new(name)))


def _update_pieces(tx: Transaction, effect: ExplodeData, plans: Sequence[Plan]) -> Job[None]:
    settings = effect.settings
    driver_templates = [DriverTemplate(settings.style, local_up(plan.cut)) for plan in plans]
    layout = (
        [*driver_templates[0].expressions],
        driver_templates[0].variables(),
        settings.is_assembly,
    )
    digest = hashlib.blake2b(repr(layout).encode(), digest_size=16)
    for cut, builder, _ in plans:
        digest.update(builder.digest() + repr((cut.flying_count, cut.scale)).encode())
    slots = [part.data for part in effect.parts if part.role == PIECE]
    is_same = effect.state.get("shards") == digest.hexdigest() and any(slots)
    sources = [plan.cut.source for plan in plans for _ in range(plan.cut.fragments.count)]
    is_same = is_same and len(slots) == len(sources)
    if is_same and settings.is_assembly:
        is_same = all(not p or p.parent == source for p, source in zip(slots, sources, strict=True))
    pieces: list[Object] = []
    for index, (plan, driver_template) in enumerate(zip(plans, driver_templates, strict=True)):
        if is_same:
            own, slots = slots[: plan.cut.fragments.count], slots[plan.cut.fragments.count :]
            yield from nth_of(
                redirect_pieces(tx, own, plan.flight, driver_template), index, len(plans)
            )
        else:
            template = _new_object(f"{plan.cut.source.name} Piece")
            template.parent, template.matrix_parent_inverse = _parenting(effect, plan.cut)
            building = build_pieces(tx, *plan, driver_template, template, effect.host)
            pieces += yield from nth_of(building, index, len(plans))
    if is_same:
        return
    if not effect.made(COLLECTION):
        collection = tx.new(bpy.data.collections.new(f"{settings.obj.name} Pieces"))
        for parent in collections_beside(effect.scene, effect.host):
            parent.children.link(collection)
        effect.set_made(COLLECTION, [collection])
    members = effect.made(COLLECTION)[0].objects
    for piece in pieces:
        members.link(piece)
    effect.set_made(PIECE, pieces)
    effect.state["shards"] = digest.hexdigest()


def _update_meshes(tx: Transaction, effect: ExplodeData, plans: Sequence[Plan]) -> Job[None]:
    present, host, made = objects_in_scenes(), effect.host, []
    known = {p.subject: p.data for p in effect.parts if p.role == MESH and p.data in present}
    has_rest = any(plan.cut.flying_count < plan.cut.fragments.count for plan in plans)
    group = node_output.new_group(tx, host.name, effect.settings.style, has_rest=has_rest)
    for index, plan in enumerate(plans):
        yield index / len(plans)
        source = plan.cut.source
        if obj := known.get(source):
            require_not_in_edit_mode(obj)
        else:
            obj = tx.new(_new_object(f"{source.name} Pieces"))
            tx.new(obj.data)
            link(obj, collections_beside(effect.scene, host))
            copy_object_looks(source, obj)
        parent, inverse = _parenting(effect, plan.cut)
        tx.on_rollback(_restorer(obj))
        obj.parent, obj.matrix_parent_inverse = parent, inverse
        node_output.build_mesh(tx, obj, *plan, group, host)
        made.append(Part(MESH, obj, source))
    effect.parts = [*(part for part in effect.parts if part.role != MESH), *made]


def _restorer(obj: Any) -> Any:
    """Setting a parent clears its inverse, so both go back together."""
    parent, inverse = obj.parent, obj.matrix_parent_inverse.copy()

    def restore() -> None:
        obj.parent, obj.matrix_parent_inverse = parent, inverse

    return restore
