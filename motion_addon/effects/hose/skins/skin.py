"""The hose's skin object. Its mesh is touched only when its look or its bones change."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np
from bpy.types import Material, Object
from mathutils import Matrix

from ....blender.data import armatures
from ....blender.data.bulk import read
from ....blender.data.objects import (
    collections_beside,
    delete_objects,
    new_object,
    objects_in_scenes,
)
from ....blender.geometry.vertex_data import groups_renamed, write_groups
from ....blender.transaction import Transaction
from ....core.animation.transforms import transform_points
from ....core.geometry.vectors import Array, norm
from ....core.hose.segment_map import SegmentMap
from ....framework.results import marks
from .. import bone_names
from ..settings import SWEPT_STYLES
from ..state import HoseData
from . import skin_transfer
from .baseline import Baseline
from .look import Look
from .skin_transfer import OldSkin, Transfer

SKIN = "skin"

# On the mesh: by slot, the materials that came from the link, and so are not the user's choice.
_BORROWED = "motion_link_materials"
# A mesh that is typically farther from where it was built than this fraction of the hose's length
# has been posed, and not just sculpted.
_POSED = 0.02
_AT_REST = {
    "location": (0.0, 0.0, 0.0),
    "rotation_euler": (0.0, 0.0, 0.0),
    "rotation_quaternion": (1.0, 0.0, 0.0, 0.0),
    "scale": (1.0, 1.0, 1.0),
}


def find(effect: HoseData) -> Any:
    """The skin, unless the user has deleted it or taken it over."""
    skin = next(iter(effect.made(SKIN)), None)
    if skin is None or skin.type != "MESH" or skin not in objects_in_scenes():
        return None
    if not skin.parent:
        return None
    if _armature_modifier(skin, effect.host) or skin.data.is_editmode:
        return skin
    # The modifier is gone. If it was applied, the mesh has become a prop of the user's.
    is_posed = misfit(effect, skin, np.eye(4)) > _POSED * effect.state["bones"][1]
    return None if is_posed else skin


def is_bound(effect: HoseData) -> bool:
    """Whether there is a skin, and every bone of the chain deforms it."""
    skin = next(iter(effect.made(SKIN)), None)
    if not (skin and _armature_modifier(skin, effect.host) and find(effect)):
        return False
    return _has_groups(skin, [bone.name for bone in armatures.chain_bones(effect.host)])


def misfit(effect: HoseData, skin: Any, undo: Array) -> float:
    """The median distance of the vertices from where they were built, once `undo` moves them."""
    built = Baseline.of_skin(effect, skin.data).positions
    points = transform_points(
        undo @ _in_rig_space(skin, effect.host), read(skin.data.vertices, "co", 3)
    )
    distances = norm(points - built)[built.any(axis=1)]
    return float(np.median(distances)) if len(distances) else 0.0


def update(
    tx: Transaction, effect: HoseData, skin: Any, old_names: list[str], applied: Array | None
) -> None:
    """Fit the skin to the bones, which were called `old_names`. The state is still the old one."""
    look = Look.wanted(effect)
    names = [bone.name for bone in armatures.chain_bones(effect.host)]
    if skin is None:
        _create(tx, effect, look, names)
    else:
        _bind(tx, skin, effect.host)
        keeps_groups = old_names == names and _has_groups(skin, names)
        if look != Look.baked(effect.state) or applied is not None or not keeps_groups:
            old = _old_skin(tx, effect, skin, applied)
            _refit(tx, effect, old, look, old_names, keeps_groups=keeps_groups)
    look.store(effect.state)


def _armature_modifier(skin: Object, host: Object | None) -> Any:
    modifiers: list[Any] = [m for m in skin.modifiers if m.type == "ARMATURE"]
    return next((modifier for modifier in modifiers if modifier.object == host), None)


def _has_groups(skin: Any, names: list[str]) -> bool:
    return bool(len(skin.data.polygons)) and set(names) <= set(skin.vertex_groups.keys())


def _in_rig_space(skin: Any, host: Object) -> Array:
    if skin.parent == host and skin.parent_type != "BONE":
        return np.array(skin.matrix_parent_inverse @ skin.matrix_basis)
    return np.array(host.matrix_world.inverted_safe() @ skin.matrix_world)


def _bind(tx: Transaction, skin: Any, host: Object) -> None:
    if _armature_modifier(skin, host):
        return
    if unused := _armature_modifier(skin, None):
        tx.set(unused, "object", host)
        return
    modifier = skin.modifiers.new("Armature", "ARMATURE")
    tx.on_rollback(lambda: skin.modifiers.remove(modifier))
    modifier.object, modifier.use_deform_preserve_volume = host, True
    skin.modifiers.move(skin.modifiers.find(modifier.name), 0)


def _create(tx: Transaction, effect: HoseData, look: Look, names: list[str]) -> None:
    """An earlier skin that is still in a scene is now the user's. The new one looks like it."""
    host, earlier = effect.host, next(iter(effect.made(SKIN)), None)
    mesh, borrowed = look.new_mesh(tx, effect, names)
    _fill_slots(mesh, earlier.data if earlier and earlier.type == "MESH" else None, borrowed)
    Baseline.of_new(mesh).store(tx, mesh)
    if earlier in objects_in_scenes():
        marks.release(tx, earlier)
    elif earlier:
        tx.on_commit(lambda: delete_objects([earlier]))
    skin = new_object(tx, f"{host.name} Skin", mesh, collections_beside(effect.scene, host))
    skin.parent = host
    _bind(tx, skin, host)
    effect.set_made(SKIN, [skin])


def _old_skin(tx: Transaction, effect: HoseData, skin: Any, applied: Array | None) -> OldSkin:
    """If a transform was applied to the rig, the skin goes back to the rig's origin."""
    look, baseline = Look.baked(effect.state), Baseline.of_skin(effect, skin.data)
    if applied is None:
        return OldSkin(skin, look, baseline, np.eye(4), 1.0)
    to_built = np.linalg.inv(applied) @ _in_rig_space(skin, effect.host)
    tx.set(skin, "matrix_parent_inverse", Matrix())
    if skin.parent != effect.host:
        tx.set(skin, "parent", effect.host)
    for name, value in _AT_REST.items():
        tx.set(skin, name, value)
    return OldSkin(skin, look, baseline, to_built, float(np.linalg.norm(applied[:3, 1])))


def _refit(
    tx: Transaction,
    effect: HoseData,
    old: OldSkin,
    look: Look,
    old_names: list[str],
    *,
    keeps_groups: bool,
) -> None:
    skin = old.obj
    if old.baseline.is_guess:
        tx.discard(f'any changes that you made to the shape of "{skin.name}"')
    is_resize = keeps_groups and look.differs_only_in_size(old.look)
    if is_resize and old.is_remodelled:
        _make_single_user(tx, skin)
        skin_transfer.resize(tx, old, look)
        return
    names = [bone.name for bone in armatures.chain_bones(effect.host)]
    mesh, borrowed = look.new_mesh(tx, effect, names)
    built = Baseline.of_new(mesh)
    if is_resize and _is_built_alike(old, look, built):
        tx.supersede(mesh, None)
        _make_single_user(tx, skin)
        skin_transfer.resize(tx, old, look, built.positions)
        return
    groups = None
    if len(old.mesh.polygons):
        transfer = Transfer(tx, old, look, mesh)
        groups = transfer.groups(old_names, names)
        transfer.move_vertex_users(bone_names.users_of(skin))
        mesh = transfer.mesh()
    else:
        built.store(tx, mesh)
    _fill_slots(mesh, old.mesh, borrowed)
    locked = {group.name for group in skin.vertex_groups if group.lock_weight}
    active_key = skin.active_shape_key_index
    segments = SegmentMap(len(old_names), len(names))
    renames = {name: names[segments.counterpart(index)] for index, name in enumerate(old_names)}
    with groups_renamed(tx, skin, renames):
        bone_names.replace_data(tx, skin, mesh)
        if groups:
            write_groups(skin, groups)
    skin.active_shape_key_index = active_key
    for group in skin.vertex_groups:
        group.lock_weight = group.name in locked


def _is_built_alike(old: OldSkin, look: Look, built: Baseline) -> bool:
    """Whether only the positions differ between the old mesh, as it was built, and the new."""
    is_weighted_alike = look.style not in SWEPT_STYLES or look.rounding == old.look.rounding
    before = old.baseline
    return is_weighted_alike and (built.topology, built.attributes) == (
        before.topology,
        before.attributes,
    )


def _make_single_user(tx: Transaction, skin: Any) -> None:
    mesh = skin.data
    sharers = [user for user in bone_names.users_of(mesh) if getattr(user, "data", None) == mesh]
    if mesh.library or sharers != [skin]:
        bone_names.replace_data(tx, skin, tx.new(mesh.copy()))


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
    mesh.pop(_BORROWED, None)
    if taken:
        mesh[_BORROWED] = taken
