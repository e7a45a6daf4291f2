"""A straight chain of connected bones, and its pose."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Armature, Object

from ...core.geometry.vectors import Array
from ..evaluation.sampling import scratch_scene
from ..transaction import Transaction, mark_generated
from .bulk import read, write

# Bones are found by this custom property, so that users may rename them.
_SEGMENT = "motion_segment"


class _ChainBone(NamedTuple):
    segment: int
    pose_index: int
    """The bone's index among all the pose bones of the rig."""
    bone: Any


@contextmanager
def edit_bones(armature: Armature) -> Iterator[Any]:
    """Yield the edit bones. A scratch scene enters Edit Mode, so the user's mode is unchanged."""
    with scratch_scene() as scene:
        holder = bpy.data.objects.new(armature.name, armature)
        view_layer = scene.view_layers[0]
        scene.collection.objects.link(holder)
        view_layer.update()
        view_layer.objects.active = holder
        overrides: dict[str, Any] = {
            "scene": scene,
            "view_layer": view_layer,
            "active_object": holder,
        }
        with bpy.context.temp_override(**overrides, object=holder, edit_object=None):
            bpy.ops.object.mode_set(mode="EDIT")
        yield armature.edit_bones
        with bpy.context.temp_override(**overrides, object=holder, edit_object=holder):
            bpy.ops.object.mode_set(mode="OBJECT")


def new_chain(
    tx: Transaction, name: str, segments: int, length: float, *, stretchy: bool = False
) -> Armature:
    """Deforming bones from the origin along +Y. Stretchy bones do not inherit scale."""
    armature = mark_generated(tx.new(bpy.data.armatures.new(name)))
    armature.display_type = "STICK"
    with edit_bones(armature) as bones:
        parent = None
        for index in range(segments):
            bone = bones.new(f"Segment.{index + 1:03}")
            bone.head = (0.0, length * index / segments, 0.0)
            bone.tail = (0.0, length * (index + 1) / segments, 0.0)
            bone.parent = parent
            bone.use_connect = parent is not None
            bone.inherit_scale = "NONE" if stretchy else "FULL"
            bone[_SEGMENT] = index
            parent = bone
    return armature


def chain_bones(obj: Any) -> list[Any]:
    """The chain's pose bones, from the root."""
    return [entry.bone for entry in _chain(obj)]


def _chain(obj: Any) -> list[_ChainBone]:
    chain = []
    for pose_index, bone in enumerate(obj.pose.bones if obj.pose else ()):
        segment = bone.bone.get(_SEGMENT)
        if segment is not None:
            chain.append(_ChainBone(segment, pose_index, bone))
    return sorted(chain)


def read_pose(obj: Object) -> Array:
    """The root's location, each bone's quaternion, and then each bone's scale along itself."""
    bones = chain_bones(obj)
    rotations = [value for bone in bones for value in bone.rotation_quaternion[:]]
    stretch = [bone.scale.y for bone in bones]
    return np.array([*bones[0].location, *rotations, *stretch] if bones else [])


def write_pose(obj: Any, pose: Array) -> None:
    """Apply a pose in the layout of `read_pose`. Its scales may be left out."""
    chain = _chain(obj)
    if not chain:
        return
    for entry in chain:
        if entry.bone.rotation_mode != "QUATERNION":
            entry.bone.rotation_mode = "QUATERNION"
    rotations_end = 3 + 4 * len(chain)
    root_location, stretch = pose[:3], pose[rotations_end:]
    indices = [entry.pose_index for entry in chain]
    bones = obj.pose.bones
    rotations = read(bones, "rotation_quaternion", 4)
    scales = read(bones, "scale", 3)
    rotations[indices] = pose[3:rotations_end].reshape(-1, 4)
    scales[indices[: len(stretch)], 1] = stretch
    write(bones, "rotation_quaternion", rotations)
    write(bones, "scale", scales)
    # Unlike the bulk writes, this assignment tags the rig for re-evaluation.
    chain[0].bone.location = root_location.tolist()
