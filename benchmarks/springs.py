"""Bone springs against `nla.bake`, which keys the same bones and does no physics."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import bpy
import numpy as np

from motion_addon import api
from motion_addon.blender.animation import keys
from motion_addon.blender.data import armatures
from motion_addon.blender.evaluation import pose_sampling
from motion_addon.blender.transaction import Transaction
from motion_addon.core.animation.track import Keys

from .measure import Ratio, median_seconds

FRAMES = 250
_CHAIN_LENGTH = 10


def ratios() -> Iterator[Ratio]:
    for count, speed_up in ((100, 1), (1000, 2)):
        cases = {
            "nla.bake": _nla_bake,
            "add_spring": _spring,
            "add_spring beside a 250,000-vertex mesh": _spring_beside_a_mesh,
            "floor: stepping the frames and writing the keys": _bake_without_physics,
        }
        title = f"{count:,} bones in chains of {_CHAIN_LENGTH} under a keyed root, {FRAMES} frames"
        sized = {name: functools.partial(case, count) for name, case in cases.items()}
        baseline, spring, beside, floor = median_seconds(title, sized).values()
        yield Ratio("nla.bake / add_spring", baseline / spring, at_least=speed_up)
        yield Ratio("beside the mesh / alone", beside / spring, at_most=1.5)
        yield Ratio("add_spring / floor", spring / floor, at_most=4 if count == 100 else None)


def chains_on_a_root(count: int) -> tuple[Any, list[str]]:
    context: Any = bpy.context
    context.scene.frame_end = FRAMES
    armature = bpy.data.armatures.new("Rig")
    names = []
    with armatures.edit_bones(armature) as bones:
        root = bones.new("Root")
        root.tail = (0, 0, 1)
        for chain in range(count // _CHAIN_LENGTH):
            angle = 2 * math.pi * _CHAIN_LENGTH * chain / count
            parent = root
            outward = np.array([math.cos(angle), math.sin(angle), 0.0])
            for link in range(_CHAIN_LENGTH):
                bone = bones.new(f"Chain {chain}.{link}")
                bone.head = root.tail[:] + outward * (link + 1) / 10
                bone.tail = root.tail[:] + outward * (link + 2) / 10
                bone.parent = parent
                bone.use_connect = link > 0
                parent = bone
                names.append(bone.name)
    rig: Any = bpy.data.objects.new("Rig", armature)
    context.scene.collection.objects.link(rig)
    context.view_layer.update()
    posed = rig.pose.bones["Root"]
    posed.rotation_mode = "XYZ"
    for frame in range(1, FRAMES + 12, 12):
        posed.location = np.sin([frame, 2 * frame, 3 * frame]) / 2
        posed.rotation_euler = np.cos([frame, 2 * frame, 3 * frame]) / 2
        posed.keyframe_insert("location", frame=frame)
        posed.keyframe_insert("rotation_euler", frame=frame)
    context.scene.frame_set(1)
    return rig, names


def _nla_bake(count: int) -> Callable[[], object]:
    context: Any = bpy.context
    rig, _ = chains_on_a_root(count)
    context.view_layer.objects.active = rig
    rig.select_set(True)
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.select_all(action="DESELECT")
    bpy.ops.object.select_pattern(pattern="Chain*")
    assert len(context.selected_pose_bones) == count
    return lambda: bpy.ops.nla.bake(
        frame_start=1, frame_end=FRAMES, only_selected=True, visual_keying=True, bake_types={"POSE"}
    )


def _spring(count: int) -> Callable[[], object]:
    rig, names = chains_on_a_root(count)
    return lambda: api.add_spring(rig, bones=names)


def _spring_beside_a_mesh(count: int) -> Callable[[], object]:
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=499, y_subdivisions=499)
    grid: Any = bpy.context.object
    grid.modifiers.new("Wave", "WAVE")
    return _spring(count)


def _bake_without_physics(count: int) -> Callable[[], object]:
    """The floor for any bake's time: read every bone at each frame, and key its quaternion."""
    rig, names = chains_on_a_root(count)
    context: Any = bpy.context

    def work() -> None:
        read = pose_sampling.matrix_reader(rig, [rig.pose.bones[name] for name in names])
        rows = []
        for frame in range(1, FRAMES + 1):
            context.scene.frame_set(frame)
            rows.append(read(context.view_layer.depsgraph))
        values = np.array(rows)
        frames = np.arange(1.0, FRAMES + 1)
        channels = []
        for index in range(4 * count):
            points = np.column_stack([frames, values[:, index]])
            name = names[index // 4]
            curve = Keys(points, points, points, np.zeros(FRAMES, dtype=bool))
            path = f'pose.bones["{name}"].rotation_quaternion'
            channels.append(keys.Channel(path, index % 4, curve, name))
        with Transaction() as tx:
            keys.replace_curves(tx, rig, lambda _: False, channels)

    return work
