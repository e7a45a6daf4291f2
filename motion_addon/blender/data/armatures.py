"""A straight chain of connected bones, and its pose."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Armature, Object

from ...core.animation.transforms import transform_points
from ...core.geometry.vectors import Array, unit
from ..evaluation.sampling import scratch_scene
from .bulk import read, write

SEGMENT = "motion_segment"
"""The custom property with a bone's index in the chain. It finds bones that users rename."""

# How far a joint may be from its place at rest, as a fraction of the chain's length.
_REST_TOLERANCE = 1e-4
_ROLL_TOLERANCE = 2e-3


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


def segment_name(index: int) -> str:
    return f"Segment.{index + 1:03}"


def has_default_name(name: str, index: int) -> bool:
    """Whether it is `segment_name`, perhaps with the number that makes a taken name unique."""
    return re.fullmatch(rf"{re.escape(segment_name(index))}(\.\d{{3}})?", name) is not None


def lay_out_chain(bones: Any, names: Sequence[str], length: float, *, stretchy: bool) -> None:
    """Connect these edit bones from the origin along +Y. Stretchy bones do not inherit scale."""
    by_name = {bone.name: bone for bone in bones}
    chain = [by_name[name] for name in names]
    for bone in bones:
        bone.pop(SEGMENT, None)
    # The root may hang from a bone of the user's, unless that one hangs from the chain.
    if not set(names).isdisjoint(bone.name for bone in chain[0].parent_recursive):
        chain[0].parent = None
    for bone in chain:
        bone.use_connect = False
    for bone in chain[1:]:
        bone.parent = None
    for index, bone in enumerate(chain):
        bone.head = (0.0, length * index / len(chain), 0.0)
        bone.tail = (0.0, length * (index + 1) / len(chain), 0.0)
        bone.roll = 0.0
        bone.inherit_scale = "NONE" if stretchy else "FULL"
        bone.use_inherit_rotation = bone.use_local_location = True
        bone[SEGMENT] = index
    for parent, bone in itertools.pairwise(chain):
        bone.parent = parent
        bone.use_connect = True


def is_laid_out(obj: Object, segments: int, length: float, *, stretchy: bool) -> bool:
    """Whether the chain's rest pose is as `lay_out_chain` left it."""
    by_segment = bones_by_segment(obj)
    if list(by_segment) != list(range(segments)):
        return False
    chain = [pose_bone.bone for pose_bone in by_segment.values()]
    return (
        all(bone.use_connect and bone.parent == above for above, bone in itertools.pairwise(chain))
        and all(bone.use_inherit_rotation for bone in chain)
        and not (stretchy and any(bone.inherit_scale != "NONE" for bone in chain))
        and chain[0].use_local_location
        and not chain[0].use_connect
        and is_straight(chain, np.eye(4), length)
    )


def is_straight(chain: Sequence[Any], placement: Array, length: float) -> bool:
    """Whether the bones, once `placement` is undone, are in equal steps along +Y without roll."""
    inverse = np.linalg.inv(placement)
    joints = np.array([chain[0].head_local[:], *(bone.tail_local[:] for bone in chain)])
    wanted = np.linspace(0.0, length, len(joints))[:, None] * [0.0, 1.0, 0.0]
    sides = unit(np.array([bone.matrix_local.col[0][:3] for bone in chain]) @ inverse[:3, :3].T)
    return bool(
        np.abs(transform_points(inverse, joints) - wanted).max() < _REST_TOLERANCE * length
        and np.abs(sides - [1.0, 0.0, 0.0]).max() < _ROLL_TOLERANCE
    )


def chain_bones(obj: Any) -> list[Any]:
    """The chain's pose bones, from the root."""
    return [entry.bone for entry in _chain(obj)]


def bones_by_segment(obj: Any) -> dict[int, Any]:
    """The chain's pose bones, from the root. Those that the user has deleted are left out."""
    return {entry.segment: entry.bone for entry in _chain(obj)}


def _chain(obj: Any) -> list[_ChainBone]:
    marked = []
    for pose_index, bone in enumerate(obj.pose.bones if obj.pose else ()):
        segment = bone.bone.get(SEGMENT) if bone.bone else None
        if isinstance(segment, int):
            marked.append(_ChainBone(segment, pose_index, bone))
    marked.sort()
    is_unique = len({entry.segment for entry in marked}) == len(marked)
    return marked if is_unique else _without_copies(marked)


def _without_copies(marked: list[_ChainBone]) -> list[_ChainBone]:
    """Duplicating a bone, or joining another chain in, copies the mark. The first chain counts."""
    chain: list[_ChainBone] = []
    copies: set[Any] = set()
    for _, group in itertools.groupby(marked, key=lambda entry: entry.segment):
        entries = list(group)
        previous = chain[-1].bone if chain else None
        candidates = [entry for entry in entries if entry.bone.parent not in copies]
        candidates.sort(
            key=lambda entry: (entry.bone.parent != previous, not entry.bone.bone.use_connect)
        )
        chain += candidates[:1]
        copies.update(entry.bone for entry in entries if entry not in candidates[:1])
    return chain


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
