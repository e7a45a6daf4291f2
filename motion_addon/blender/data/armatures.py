"""A straight chain of connected bones, and its pose."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.types import Armature, Object

from ...core.geometry.vectors import Array
from ..evaluation.sampling import scratch_scene
from ..transaction import Transaction, mark_generated
from .bulk import read, write

# Bones are found by this plain property, so that users may rename them.
_SEGMENT = "motion_segment"


@contextmanager
def edit_bones(armature: Armature) -> Iterator[Any]:
    """Bones can only be made in Edit Mode. A scratch scene keeps that from the user's own mode."""
    with scratch_scene() as scene:
        holder, view_layer = bpy.data.objects.new(armature.name, armature), scene.view_layers[0]
        scene.collection.objects.link(holder)
        view_layer.update()
        view_layer.objects.active = holder
        members: dict[str, Any] = {
            "scene": scene,
            "view_layer": view_layer,
            "active_object": holder,
        }
        with bpy.context.temp_override(**members, object=holder, edit_object=None):
            bpy.ops.object.mode_set(mode="EDIT")
        yield armature.edit_bones
        with bpy.context.temp_override(**members, object=holder, edit_object=holder):
            bpy.ops.object.mode_set(mode="OBJECT")


def new_chain(
    tx: Transaction, name: str, segments: int, length: float, *, stretchy: bool = False
) -> Armature:
    """Deforming bones from the origin along +Y. Stretchy ones do not pass their scale on."""
    armature = mark_generated(tx.new(bpy.data.armatures.new(name)))
    armature.display_type = "STICK"
    with edit_bones(armature) as bones:
        parent = None
        for index in range(segments):
            bone = bones.new(f"Segment.{index + 1:03}")
            bone.head = (0.0, length * index / segments, 0.0)
            bone.tail = (0.0, length * (index + 1) / segments, 0.0)
            bone.parent, bone.use_connect = parent, parent is not None
            bone.inherit_scale = "NONE" if stretchy else "FULL"
            bone[_SEGMENT] = index
            parent = bone
    return armature


def chain_bones(obj: Any) -> list[Any]:
    """The chain's pose bones, from the root."""
    return [bone for _, _, bone in _chain(obj)]


def _chain(obj: Any) -> list[tuple[int, int, Any]]:
    """Each with its segment, and its place among all the pose bones."""
    bones = enumerate(obj.pose.bones if obj.pose else ())
    found = [(bone.bone.get(_SEGMENT), place, bone) for place, bone in bones]
    return sorted(row for row in found if row[0] is not None)


def read_pose(obj: Object) -> Array:
    """The root's location, each bone's quaternion, and then each bone's scale along itself."""
    bones = chain_bones(obj)
    rotations = [value for bone in bones for value in bone.rotation_quaternion[:]]
    stretch = [bone.scale.y for bone in bones]
    return np.array([*bones[0].location, *rotations, *stretch] if bones else [])


def write_pose(obj: Any, pose: Array) -> None:
    """The scales may be left out."""
    if not (chain := _chain(obj)):
        return
    bones, (_, places, own) = obj.pose.bones, zip(*chain, strict=True)
    for bone in own:
        if bone.rotation_mode != "QUATERNION":
            bone.rotation_mode = "QUATERNION"
    turns, scales = read(bones, "rotation_quaternion", 4), read(bones, "scale", 3)
    stretch = pose[3 + 4 * len(own) :]
    turns[list(places)] = pose[3 : 3 + 4 * len(own)].reshape(-1, 4)
    scales[list(places[: len(stretch)]), 1] = stretch
    write(bones, "rotation_quaternion", turns)
    write(bones, "scale", scales)
    # Unlike the bulk writes, this one tells Blender of the change.
    own[0].location = pose[:3].tolist()
