"""Keep a hose's bones and skin in step with its settings, and repair them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...blender.data import armatures
from ...blender.data.objects import require_not_in_edit_mode
from ...blender.transaction import Transaction
from ...core.geometry.vectors import Array
from ...framework.declarations.specs import as_stored
from . import bone_chain, bone_names
from .attachments import Attachments, revalidate
from .skins import skin
from .skins.look import Look
from .state import HoseData

# An applied scale that is nearer to 1 than this is rounding.
_UNIT_SCALE_TOLERANCE = 1e-4


def is_whole(effect: HoseData) -> bool:
    return has_baked_bones(effect) and skin.is_bound(effect)


def has_baked_bones(effect: HoseData) -> bool:
    """Whether the chain's rest pose is as the last bake left it."""
    state = effect.state
    if "bones" not in state:
        return False
    segments, length = state["bones"]
    stretchy = state.get("stretchy", False)
    return armatures.is_laid_out(effect.host, segments, length, stretchy=stretchy)


def adopt_applied_transform(effect: HoseData) -> Array | None:
    """The transform that the user has applied to the armature since the last bake, if any.

    A scaled armature scales the hose, so an applied scale goes into the hose's sizes.
    """
    applied = _applied_transform(effect)
    if applied is None:
        return None
    scale = float(np.linalg.norm(applied[:3, 1]))
    if "plane" in effect.state:
        effect.state["plane"] = (effect.state["plane"] @ applied[:3, :3].T / scale).tolist()
    if abs(scale - 1) > _UNIT_SCALE_TOLERANCE:
        settings, baked = effect.settings, Look.baked(effect.state)
        # A size that is being changed in this very bake is meant as it is given.
        sizes = {"length": baked.length, "radius": baked.radius, "slither": settings.slither}
        scaled: dict[str, Any] = {
            name: as_stored(scale * size) for name, size in sizes.items() if settings[name] == size
        }
        effect.settings = replace(settings, **scaled)
    return applied


def build(
    tx: Transaction,
    effect: HoseData,
    applied: Array | None,
    is_baked: Callable[[str], bool],
    *,
    stretchy: bool,
) -> None:
    """`is_baked` picks the curves that the bake is about to replace, by their data paths."""
    settings, state = effect.settings, effect.state
    skin_object = skin.find(effect)
    if skin_object:
        require_not_in_edit_mode(skin_object)
    if (
        state.get("bones") == [settings.segments, settings.length]
        and stretchy <= state.get("stretchy", False)
        and has_baked_bones(effect)
    ):
        old_names = [bone.name for bone in armatures.chain_bones(effect.host)]
    else:
        old_names = _rebuild_bones(tx, effect, skin_object, applied, is_baked, stretchy=stretchy)
        state["stretchy"] = stretchy
    skin.update(tx, effect, skin_object, old_names, applied)


def _rebuild_bones(
    tx: Transaction,
    effect: HoseData,
    skin_object: Object | None,
    applied: Array | None,
    is_baked: Callable[[str], bool],
    *,
    stretchy: bool,
) -> list[str]:
    """Returns the names of the old bones."""
    host = effect.host
    applied = np.eye(4) if applied is None else applied
    scale = float(np.linalg.norm(applied[:3, 1]))
    change = bone_chain.plan(effect, scale)
    if not change.old:
        bone_chain.rebuild(tx, effect, change, stretchy=stretchy)
        return []
    others = bone_names.OtherEffects(host, effect.scene)
    tx.on_rollback(lambda: revalidate(host))
    bone_chain.rebuild(tx, effect, change, stretchy=stretchy)
    undo = Matrix.Scale(scale, 4) @ Matrix(applied.tolist()).inverted()
    Attachments(tx, host, change, undo).move_all(skin_object)
    revalidate(host)
    renames = change.renames()
    others.follow(tx, {name: change.at_head(name) for name in renames}, renames)
    for owner in (host, host.data):
        if bone_names.rename_in_animation(tx, owner, renames, is_baked):
            tx.discard(f'your keys or drivers on bones of "{host.name}" that are merged')
    return [bone.name for bone in change.old]


def _applied_transform(effect: HoseData) -> Array | None:
    """Apply Transforms and Set Origin leave the chain straight, and move the skin along with it.

    Apply Pose as Rest Pose, and moving the bones in Edit Mode, leave the skin where it was.
    """
    if "bones" not in effect.state or has_baked_bones(effect):
        return None
    segments, length = effect.state["bones"]
    chain = [pose_bone.bone for pose_bone in armatures.chain_bones(effect.host)]
    if len(chain) != segments:
        return None
    scale = (chain[-1].tail_local - chain[0].head_local).length / length
    if not 1e-9 < scale < np.inf:
        return None
    applied: Array = np.array(chain[0].matrix_local) @ np.diag([scale, scale, scale, 1.0])
    if not armatures.is_straight(chain, applied, length):
        return None
    obj = skin.find(effect)
    if obj is None:
        return applied
    require_not_in_edit_mode(obj)
    has_moved = skin.misfit(effect, obj, np.linalg.inv(applied)) < skin.misfit(
        effect, obj, np.eye(4)
    )
    return applied if has_moved else None
