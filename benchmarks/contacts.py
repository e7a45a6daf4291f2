"""Bone springs that lie on something throughout, against the same bake with nothing to touch."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import Any

import bpy
import numpy as np

from motion_addon import api
from motion_addon.blender.data import armatures
from motion_addon.demo.runner import build_bare_runner

from .measure import Ratio, median_seconds
from .springs import FRAMES, chains_on_a_root

_BONES, _LOCKS = 100, 10


def ratios() -> Iterator[Ratio]:
    for label, case, at_most in (("on a floor", _dragged, 3), ("on 16 colliders", _long_hair, 5)):
        cases = {"free": functools.partial(case, False), label: functools.partial(case, True)}
        free, touching = median_seconds(f"{_BONES} bones, {FRAMES} frames", cases).values()
        yield Ratio(f"{label} / free", touching / free, at_most=at_most)


def _dragged(touches: bool) -> Callable[[], object]:
    """The chains are 1 m long, and their roots are never more than 0.6 m above the floor."""
    rig, names = chains_on_a_root(_BONES)
    rig.animation_data_clear()
    rig.pose.bones["Root"].matrix_basis.identity()
    for frame in range(1, FRAMES + 12, 12):
        rig.location = np.sin([frame, 2 * frame, 3 * frame]) * (0.5, 0.5, 0.15)
        rig.keyframe_insert("location", frame=frame)
    return lambda: api.add_spring(
        rig, bones=names, preset="HAIR", use_floor=touches, floor_height=0.55
    )


def _long_hair(touches: bool) -> Callable[[], object]:
    """From a runner's scalp, over her shoulders and down her back."""
    context: Any = bpy.context
    context.scene.frame_end = FRAMES
    runner = build_bare_runner()
    colliders = api.fit_colliders(runner.rig)[:16]
    assert len(colliders) == 16
    names = []
    with armatures.edit_bones(runner.rig.data) as bones:
        for angle in np.linspace(-1.3, 1.3, _LOCKS):
            outward = np.array([np.sin(angle), np.cos(angle), 0.0])
            root, tip = 0.11 * outward + (0, 0, 1.63), 0.2 * outward + (0, 0.15, 1.0)
            joints, parent = np.linspace(root, tip, _BONES // _LOCKS + 1), bones["Head"]
            for index in range(len(joints) - 1):
                bone = bones.new("Lock")
                bone.head, bone.tail, bone.parent = joints[index], joints[index + 1], parent
                names.append(bone.name)
                parent = bone
    context.view_layer.update()
    body = colliders if touches else []
    return lambda: api.add_spring(runner.rig, bones=names, preset="HAIR", colliders=body)
