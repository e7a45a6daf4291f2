"""What one edit of a baked spring costs, against playing the shot once."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any

import addon_utils
import bpy
import numpy as np

from motion_addon import api
from motion_addon.blender import compat
from motion_addon.blender.data import armatures

from .measure import Ratio, median_seconds, median_seconds_of

FRAMES = 250
_KEY_SPACING = 12
_CHAIN_LENGTH = 6
# The deforming bone that each sprung chain hangs from.
_CHAINS = {"Hair": "DEF-spine.006", "Tail": "DEF-spine", "Sleeve": "DEF-forearm.L"}
_CONTROLS = ("torso", "chest", "head", "hand_ik.L", "hand_ik.R", "foot_ik.L", "foot_ik.R")


def ratios() -> Iterator[Ratio]:
    yield from _character_ratios()
    cases = {f"{count} colliders": functools.partial(_colliding, count) for count in (1, 16)}
    title = f"A spring beside bone-parented colliders that it never touches, {FRAMES} frames"
    one, many = median_seconds(title, cases).values()
    yield Ratio("16 colliders / one", many / one, at_most=2)


def _character_ratios() -> Iterator[Ratio]:
    rig = _rigify_human()
    chains = [_add_chain(rig, name, parent) for name, parent in _CHAINS.items()]
    for index, name in enumerate(_CONTROLS):
        _animate(rig.pose.bones[name], index)
    springs = [api.add_spring(rig, bones=names, preset="HAIR") for names in chains]
    api.bake_all()
    rounds = itertools.count(1)

    def move_a_key() -> None:
        path = rig.pose.bones["torso"].path_from_id("location")
        curve = next(c for c in compat.played_curves(rig.animation_data) if c.data_path == path)
        curve.keyframe_points[next(rounds) + 4].co_ui.y += 0.05
        curve.update()
        assert len(api.bake_all()) == len(springs)

    work = {
        "playing the shot": _play,
        "changing one spring's bounce": lambda: springs[0].update(bounce=next(rounds) / 20),
        "moving a key and baking all": move_a_key,
    }
    title = f"A generated Rigify human without a skin, {len(springs)} springs, {FRAMES} frames"
    play, setting, key = median_seconds_of(title, work).values()
    yield Ratio("a setting / playing", setting / play, at_most=0.25)
    yield Ratio("a moved key / playing", key / play, at_most=1.5)


def _play() -> None:
    scene: Any = bpy.context.scene
    for frame in range(1, FRAMES + 1):
        scene.frame_set(frame)


def _rigify_human() -> Any:
    bpy.ops.wm.read_homefile(use_empty=True)
    context: Any = bpy.context
    operators: Any = bpy.ops
    context.scene.frame_end = FRAMES
    handlers = list(bpy.app.handlers.load_post)
    addon_utils.enable("rigify", default_set=True)
    try:
        operators.object.armature_human_metarig_add()
        metarig = context.object
        operators.pose.rigify_generate()
        rig = metarig.data.rigify_target_rig
    finally:
        addon_utils.disable("rigify", default_set=True)
        # On 5.x Rigify leaves a handler behind, which fails without it.
        bpy.app.handlers.load_post[:] = handlers
    bpy.data.objects.remove(metarig)
    return rig


def _add_chain(rig: Any, name: str, parent_name: str) -> list[str]:
    context: Any = bpy.context
    context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    parent = rig.data.edit_bones[parent_name]
    start, step = np.array(parent.tail), np.array([0.0, 0.05, -0.08])
    names = [f"{name}.{index}" for index in range(_CHAIN_LENGTH)]
    for index, bone_name in enumerate(names):
        bone = rig.data.edit_bones.new(bone_name)
        bone.head, bone.tail = start + index * step, start + (index + 1) * step
        bone.parent, parent = parent, bone
    bpy.ops.object.mode_set(mode="OBJECT")
    return names


def _animate(bone: Any, seed: int) -> None:
    random = np.random.default_rng(seed)
    bone.rotation_mode = "XYZ"
    for frame in range(1, FRAMES + _KEY_SPACING, _KEY_SPACING):
        bone.location = random.uniform(-0.1, 0.1, 3)
        bone.rotation_euler = random.uniform(-0.4, 0.4, 3)
        bone.keyframe_insert("location", frame=frame)
        bone.keyframe_insert("rotation_euler", frame=frame)


def _colliding(count: int) -> Callable[[], object]:
    context: Any = bpy.context
    context.scene.frame_end = FRAMES
    armature = bpy.data.armatures.new("Rig")
    with armatures.edit_bones(armature) as bones:
        body = bones.new("Body")
        body.head, body.tail = (0, 0, 1), (0, 0, 1.6)
    rig: Any = bpy.data.objects.new("Rig", armature)
    context.scene.collection.objects.link(rig)
    names = _add_chain(rig, "Hair", "Body")
    _animate(rig.pose.bones["Body"], 0)
    balls = []
    for index in range(count):
        place = 0.9 * math.cos(index), 0, 0.9 * math.sin(index)
        bpy.ops.mesh.primitive_uv_sphere_add(radius=0.05, location=place, segments=16, ring_count=8)
        ball = context.object
        ball.parent, ball.parent_type, ball.parent_bone = rig, "BONE", "Body"
        balls.append(ball)
    spring = api.add_spring(rig, bones=names, preset="HAIR")
    return lambda: spring.update(colliders=balls)
