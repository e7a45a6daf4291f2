"""The hose's bones and skin. Each is rebuilt only when its settings change."""

from __future__ import annotations

from typing import Any

from ...blender import armatures
from ...blender.meshes import skinned_mesh
from ...blender.objects import (
    collections_beside,
    delete_objects,
    new_object,
    objects_in_scenes,
    require_not_in_edit_mode,
)
from ...blender.transaction import Transaction
from ...core.tube import balls_and_cylinders, smooth_tube
from ..base import Instance
from .settings import HoseSettings

SKIN = "skin"


def is_whole(effect: Instance[HoseSettings]) -> bool:
    return _has_bones(effect) and _skin_object(effect) is not None


def build(tx: Transaction, effect: Instance[HoseSettings]) -> None:
    settings, host = effect.settings, effect.host
    skin = _skin_object(effect)
    if skin:
        require_not_in_edit_mode(skin)
    bones = [settings.segments, settings.length]
    new_bones = effect.state.get("bones") != bones or not _has_bones(effect)
    if new_bones:
        tx.replace_data(
            host, armatures.new_chain(tx, host.name, settings.segments, settings.length)
        )
    look = [settings.style, settings.radius]
    if new_bones or skin is None or effect.state.get("look") != look:
        _build_skin(tx, effect, skin)
    effect.state.update(bones=bones, look=look)


def _has_bones(effect: Instance[HoseSettings]) -> bool:
    return len(armatures.chain_bones(effect.host)) == effect.settings.segments


def _skin_object(effect: Instance[HoseSettings]) -> Any:
    return next((obj for obj in effect.made(SKIN) if obj in objects_in_scenes()), None)


def _build_skin(tx: Transaction, effect: Instance[HoseSettings], skin: Any) -> None:
    settings, host = effect.settings, effect.host
    shape = smooth_tube if settings.style == "TUBE" else balls_and_cylinders
    name = f"{host.name} Skin"
    names = [bone.name for bone in armatures.chain_bones(host)]
    mesh = skinned_mesh(tx, name, shape(settings.segments, settings.length, settings.radius), names)
    if skin:
        for material in skin.data.materials:
            mesh.materials.append(material)
        tx.replace_data(skin, mesh)
        return
    deleted = effect.made(SKIN)
    tx.on_commit(lambda: delete_objects(deleted))
    skin = new_object(tx, name, mesh, collections_beside(effect.scene, host))
    skin.parent = host
    modifier = skin.modifiers.new("Armature", "ARMATURE")
    modifier.object, modifier.use_deform_preserve_volume = host, True
    effect.set_made(SKIN, [skin])
