"""Layers on bones: each is a constraint that copies one bone of a hidden, keyed armature.

That helper armature has one bone, called a slot, for each layered bone. No driver is needed, which
matters because a library override would lose it on reloading.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import bpy
import numpy as np
from bpy.types import Armature, Object

from ...core.animation.track import Track
from ...core.geometry.vectors import Array
from ..data.armatures import edit_bones
from ..data.bulk import read
from ..transaction import Transaction, mark_generated
from . import object_layers
from .keys import Channel, replace_curves, transform_channels

_AT_REST = {"location": (0, 0, 0), "rotation_quaternion": (1, 0, 0, 0), "scale": (1, 1, 1)}
# The indices of X and Z in a (W, X, Y, Z) quaternion: the only two channels that an offset keys.
_OFFSET_COMPONENTS = (1, 3)

TrackColumns: TypeAlias = tuple[Track, int]
"""A track that several bones may share, and the column where one bone's channels begin."""


@dataclass(frozen=True)
class BoneLayer:
    bone: Any
    keyed: TrackColumns
    absolute: bool = False
    """Whether it replaces the bone's matrix, instead of adding a rotation to it."""
    anchor: str = ""
    """The bone in whose space an absolute layer is keyed. If empty, the armature's."""


def slot_name(index: int) -> str:
    return f"Layer.{index + 1:03}"


def new_slots(tx: Transaction, name: str, count: int) -> Armature:
    """Bones at rest on the origin, so that each one's pose matrix is just what is keyed."""
    armature = mark_generated(tx.new(bpy.data.armatures.new(name)))
    with edit_bones(armature) as bones:
        for index in range(count):
            bone = bones.new(slot_name(index))
            bone.tail, bone.use_deform = (0.0, 1.0, 0.0), False
    return armature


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
    enabled = not old or any(layer.enabled for _, layer in old)
    _reset_pose(tx, helper)
    if len(helper.data.bones) != len(planned):
        tx.replace_data(helper, new_slots(tx, helper.name, len(planned)))
    keyed = [c for index, layer in enumerate(planned) for c in _channels(index, layer, repeats)]
    replace_curves(tx, helper, lambda path: path.startswith("pose.bones"), keyed)
    object_layers.mark_helper(tx, helper, kind, object_layers.LAST, object_layers.LAST)
    for index, layer in enumerate(planned):
        constraint = object_layers.attach(tx, layer.bone, helper, kind)
        wanted = {
            "subtarget": slot_name(index),
            "mix_mode": "REPLACE" if layer.absolute else "AFTER",
            "space_object": rig if layer.anchor else None,
            "space_subtarget": layer.anchor,
            "target_space": "POSE",
            "owner_space": "CUSTOM" if layer.anchor else "POSE",
            "enabled": enabled,
        }
        for name, value in wanted.items():
            if getattr(constraint, name) != value:
                tx.set(constraint, name, value)
    kept = {layer.bone for layer in planned}
    tx.on_commit(lambda: _detach([(bone, layer) for bone, layer in old if bone not in kept]))


def remove_layers(rig: Any, helper: Object) -> None:
    _detach(layers_reading(rig, helper))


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
    name = slot_name(index)
    track, column = layer.keyed
    prefix = f'pose.bones["{name}"].'
    if layer.absolute:
        return transform_channels(prefix, track, column, name, repeats=repeats)
    cycle = "REPEAT" if repeats else None
    path = f"{prefix}rotation_quaternion"
    return [
        Channel(path, component, track.keys(column + offset, keep_ends=repeats), name, cycle)
        for offset, component in enumerate(_OFFSET_COMPONENTS)
    ]
