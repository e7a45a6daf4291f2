"""Layers on bones: each is a constraint that copies one bone of a hidden, keyed armature.

That helper armature has one bone, called a slot, for each layered bone. No driver is needed, which
matters because a library override would lose it on reloading.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import bpy
import numpy as np
from bpy.types import ID, Armature, Object

from ...core.animation.track import Track
from ...core.geometry.vectors import Array
from ..data.armatures import edit_bones
from ..data.bulk import read
from ..evaluation.dependencies import RETIRED
from ..evaluation.seal import Seal
from ..transaction import Transaction, mark_generated
from . import object_layers
from .keys import TRANSFORM_COLUMNS, Channel, all_played_curves, replace_curves

_AT_REST = {"location": (0, 0, 0), "rotation_quaternion": (1, 0, 0, 0), "scale": (1, 1, 1)}

TrackColumns: TypeAlias = tuple[Track, int, Sequence[int]]
"""A track that several bones may share, the column where one bone's channels begin, and which of
the ten channels of location, quaternion and scale they are."""


@dataclass(frozen=True)
class BoneLayer:
    bone: Any
    keyed: TrackColumns
    absolute: bool = False
    """Whether it replaces the bone's matrix, instead of adding to it."""
    anchor: str = ""
    """The bone in whose space an absolute layer is keyed. If empty, the armature's."""
    base: TrackColumns | None = None
    """For a sheared offset, which no one bone can hold: the keys of its slot's parent."""

    @property
    def mix_mode(self) -> str:
        if self.absolute:
            return "REPLACE"
        return "AFTER_FULL" if self.base else "AFTER"


def slot_name(index: int) -> str:
    return f"Layer.{index + 1:03}"


def _base_name(index: int) -> str:
    return f"Base.{index + 1:03}"


def new_slots(tx: Transaction, name: str, count: int, *, with_bases: bool = False) -> Armature:
    """Bones at rest on the origin, so that each one's pose matrix is just what is keyed."""
    armature = mark_generated(tx.new(bpy.data.armatures.new(name)))
    with edit_bones(armature) as bones:
        for index in range(count):
            parent = None
            for label in _bone_names(index, with_bases=with_bases):
                bone = bones.new(label)
                bone.tail, bone.use_deform, bone.parent = (0.0, 1.0, 0.0), False, parent
                parent = bone
    return armature


def has_slots(helper: Any, count: int) -> bool:
    """Whether the helper's armature is still as `new_slots` made it."""
    bones = helper.data.bones
    with_bases = _has_bases(helper)
    names = [name for index in range(count) for name in _bone_names(index, with_bases=with_bases)]
    return (
        helper.data.pose_position == "POSE"
        and bones.keys() == names
        and np.allclose(read(bones, "matrix_local", 16), np.eye(4).ravel(), atol=1e-6)
    )


def layered_bones(rig: Any) -> list[tuple[Any, Any]]:
    """Every layer on the rig's bones, as its pose bone and its constraint."""
    bones = rig.pose.bones if getattr(rig, "pose", None) else ()
    return [
        (bone, layer)
        for bone in bones
        if bone.constraints
        for layer in object_layers.layers_on(bone)
    ]


def layers_reading(rig: Any, helper: Object) -> list[tuple[Any, Any]]:
    """The layers on the rig's bones that copy from this helper, as (pose bone, constraint)."""
    return [(bone, layer) for bone, layer in layered_bones(rig) if layer.target == helper]


def write_layers(
    tx: Transaction, helper: Any, planned: Sequence[BoneLayer], kind: str, *, repeats: bool
) -> None:
    rig = planned[0].bone.id_data
    old = layers_reading(rig, helper)
    is_muted = bool(old) and not any(layer.enabled for _, layer in old)
    was_enabled = {bone: layer.enabled for bone, layer in old}
    if helper.pose is None:
        # This builds the pose. Without one, Blender 4.5 crashes when a rollback clears the action.
        helper.data = helper.data
    _reset_pose(tx, helper)
    with_bases = any(layer.base for layer in planned)
    if not has_slots(helper, len(planned)) or with_bases != _has_bases(helper):
        tx.replace_data(helper, new_slots(tx, helper.name, len(planned), with_bases=with_bases))
    keyed = [c for index, layer in enumerate(planned) for c in _channels(index, layer, repeats)]
    replace_curves(tx, helper, _is_slot_path, keyed)
    object_layers.mark_helper(tx, helper, kind, object_layers.LAST, object_layers.LAST)
    for index, layer in enumerate(planned):
        constraint = object_layers.attach(tx, layer.bone, helper, kind)
        wanted = {
            "subtarget": slot_name(index),
            "mix_mode": layer.mix_mode,
            "space_object": rig if layer.anchor else None,
            "space_subtarget": layer.anchor,
            "target_space": "POSE",
            "owner_space": "CUSTOM" if layer.anchor else "POSE",
            "enabled": was_enabled.get(layer.bone, not is_muted),
        }
        for name, value in wanted.items():
            if getattr(constraint, name) != value:
                tx.set(constraint, name, value)
    kept = {layer.bone for layer in planned}
    unused = [(bone, layer) for bone, layer in old if bone not in kept]
    for _, constraint in unused:
        tx.set(constraint, "target", None)
        tx.set(constraint, "name", RETIRED)
    tx.on_commit(lambda: _detach(unused))


def seal_layers(seal: Seal, rig: Any, helper: Any) -> None:
    """All that `write_layers` writes."""
    seal.keys(helper, _is_slot_path)
    offset_slots = set()
    for bone, layer in sorted(layers_reading(rig, helper), key=lambda pair: pair[1].subtarget):
        seal.add((layer.subtarget, layer.mix_mode, layer.target_space, layer.owner_space))
        if layer.owner_space == "CUSTOM":
            seal.add(layer.space_object == rig, _generations_to(bone, layer.space_subtarget))
        if layer.mix_mode == "AFTER":
            offset_slots.add(layer.subtarget)
    if _has_bases(helper):
        offset_slots.update(helper.data.bones.keys())
    seal.add(_is_posed_by_hand(helper, offset_slots))


def rigs_reading(helper: Object, users: Iterable[ID]) -> list[Object]:
    """Those users of the helper that are local and have its layers on their bones, by name."""
    rigs = [user for user in users if isinstance(user, Object) and not user.library]
    return sorted((rig for rig in rigs if layers_reading(rig, helper)), key=lambda rig: rig.name)


def remove_layers(rig: Any, helper: Object) -> None:
    _detach(layers_reading(rig, helper))


def _bone_names(index: int, *, with_bases: bool) -> list[str]:
    return [_base_name(index)] * with_bases + [slot_name(index)]


def _has_bases(helper: Any) -> bool:
    return _base_name(0) in helper.data.bones


def _slot_prefix(name: str) -> str:
    return f'pose.bones["{name}"].'


def _is_slot_path(path: str) -> bool:
    return path.startswith("pose.bones")


def _is_posed_by_hand(helper: Any, offset_slots: set[str]) -> bool:
    """Whether a channel that these offsets do not key is off its rest value."""
    if not offset_slots:
        return False
    slots = helper.pose.bones
    names = slots.keys()
    keyed = {(curve.data_path, curve.array_index) for curve in all_played_curves(helper)}
    for channel, rest in _AT_REST.items():
        for place, index in np.argwhere(read(slots, channel, len(rest)) != rest).tolist():
            path = _slot_prefix(names[place]) + channel
            if names[place] in offset_slots and (path, index) not in keyed:
                return True
    return False


def _generations_to(bone: Any, ancestor: str) -> int:
    """How far up the named ancestor is, or 0 if it is none. This survives a rename."""
    generations = 1
    while (bone := bone.parent) and bone.name != ancestor:
        generations += 1
    return generations if bone else 0


def _detach(attached: Sequence[tuple[Any, Any]]) -> None:
    for bone, constraint in attached:
        bone.constraints.remove(constraint)


def _reset_pose(tx: Transaction, helper: Any) -> None:
    """Put the slots at rest, since channels that an offset does not key may hold old values."""

    def write_pose(values: dict[str, Array]) -> None:
        for name, rows in values.items():
            if len(rows) == len(helper.pose.bones):
                helper.pose.bones.foreach_set(name, rows.astype(np.float32).ravel())

    if helper.pose:
        old = {name: read(helper.pose.bones, name, len(rest)) for name, rest in _AT_REST.items()}
        tx.on_rollback(lambda: write_pose(old))
        write_pose(
            {name: np.tile(rest, (len(helper.pose.bones), 1)) for name, rest in _AT_REST.items()}
        )


def _channels(index: int, layer: BoneLayer, repeats: bool) -> list[Channel]:
    slots = [(slot_name(index), layer.keyed), (_base_name(index), layer.base)]
    return [
        channel
        for name, columns in slots
        if columns
        for channel in _slot_channels(name, columns, repeats=repeats, travels=layer.absolute)
    ]


def _slot_channels(
    name: str, columns: TrackColumns, *, repeats: bool, travels: bool
) -> list[Channel]:
    track, column, wanted = columns
    keyed = track.keys_of(slice(column, column + len(wanted)), keep_ends=repeats)
    channels = []
    for keys, (path, component, cycle) in zip(
        keyed, (TRANSFORM_COLUMNS[channel] for channel in wanted), strict=True
    ):
        # Only an absolute location can travel from one cycle to the next.
        repeating = (cycle if travels else "REPEAT") if repeats else None
        channels.append(Channel(_slot_prefix(name) + path, component, keys, name, repeating))
    return channels
