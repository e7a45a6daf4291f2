"""The hose's bones and skin. Each is rebuilt only when its settings change."""

from __future__ import annotations

import itertools
from typing import Any

from bpy.types import Material, Mesh

from ...blender.data import armatures
from ...blender.data.meshes import skinned_mesh
from ...blender.data.objects import (
    collections_beside,
    delete_objects,
    new_object,
    objects_in_scenes,
    require_not_in_edit_mode,
)
from ...blender.evaluation.dependencies import Trace
from ...blender.transaction import Transaction
from ...core.hose.tube import balls_and_cylinders, smooth_tube
from . import link_mesh
from .settings import HoseSettings
from .state import HoseData

SKIN = "skin"

# On the mesh: by slot, the materials that came from the link, and so are not the user's choice.
_BORROWED = "motion_link_materials"
# A rounded joint bulges beyond its bones. Over this many radii, it stays out of what they touch.
_COLLIDING_ROUNDING = 1.2


def is_whole(effect: HoseData) -> bool:
    return _has_bones(effect) and _skin_object(effect) is not None


def build(tx: Transaction, effect: HoseData, *, stretchy: bool) -> None:
    settings, host, state = effect.settings, effect.host, effect.state
    skin = _skin_object(effect)
    if skin:
        require_not_in_edit_mode(skin)
    bones = [settings.segments, settings.length]
    new_bones = state.get("bones") != bones or not _has_bones(effect)
    if new_bones or stretchy > state.get("stretchy", False):
        chain = armatures.new_chain(
            tx, host.name, settings.segments, settings.length, stretchy=stretchy
        )
        tx.replace_data(host, chain)
        state["stretchy"], new_bones = stretchy, True
    look = _look(effect)
    if new_bones or skin is None or state.get("look") != look:
        _build_skin(tx, effect, skin)
    state["bones"], state["look"] = bones, look


def _has_bones(effect: HoseData) -> bool:
    return len(armatures.chain_bones(effect.host)) == effect.settings.segments


def _skin_object(effect: HoseData) -> Any:
    return next((obj for obj in effect.made(SKIN) if obj in objects_in_scenes()), None)


def _rounding(settings: HoseSettings) -> float:
    if not settings.collides:
        return 1.0
    return min(_COLLIDING_ROUNDING * settings.radius * settings.segments / settings.length, 1.0)


def _look(effect: HoseData) -> list[Any]:
    """All that the skin is built from. A plain look lists no more than its style and radius."""
    settings = effect.settings.in_use()
    details: list[Any] = [settings.taper, settings.caps, _rounding(settings)]
    if settings.link:
        trace = Trace(effect.scene)
        link_mesh.trace_link(trace, settings.link)
        details += [settings.link_axis, settings.link_scale, settings.link_twist, trace.fingerprint]
    return [settings.style, settings.radius, *details * (details != [0.0, "FLAT", 1.0])]


def _new_mesh(tx: Transaction, effect: HoseData, name: str) -> tuple[Mesh, list[Material | None]]:
    settings = effect.settings.in_use()
    names = [bone.name for bone in armatures.chain_bones(effect.host)]
    if settings.link:
        return link_mesh.linked_mesh(tx, name, effect.scene, settings, names)
    size = settings.segments, settings.length, settings.radius
    if settings.style == "BALLS":
        skin = balls_and_cylinders(*size, settings.taper)
    else:
        rounding = _rounding(settings)
        skin = smooth_tube(*size, taper=settings.taper, caps=settings.caps, rounding=rounding)
    return skinned_mesh(tx, name, skin, names), []


def _fill_slots(mesh: Any, old: Any, borrowed: list[Material | None]) -> None:
    """The user's materials stay in their slots, and the link's fill the others."""
    was_borrowed = old.get(_BORROWED, {}) if old else {}
    own = [
        None if material == was_borrowed.get(str(index)) else material
        for index, material in enumerate(old.materials if old else ())
    ]
    for mine, theirs in itertools.zip_longest(own, borrowed):
        mesh.materials.append(mine or theirs)
    taken = {str(i): m for i, m in enumerate(borrowed) if m and not any(own[i : i + 1])}
    if taken:
        mesh[_BORROWED] = taken


def _build_skin(tx: Transaction, effect: HoseData, skin: Any) -> None:
    host, name = effect.host, f"{effect.host.name} Skin"
    mesh, borrowed = _new_mesh(tx, effect, name)
    _fill_slots(mesh, skin.data if skin else None, borrowed)
    if skin:
        tx.replace_data(skin, mesh)
        return
    deleted = effect.made(SKIN)
    tx.on_commit(lambda: delete_objects(deleted))
    skin = new_object(tx, name, mesh, collections_beside(effect.scene, host))
    skin.parent = host
    modifier = skin.modifiers.new("Armature", "ARMATURE")
    modifier.object, modifier.use_deform_preserve_volume = host, True
    effect.set_made(SKIN, [skin])
