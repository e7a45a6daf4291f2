"""The peak memory of effects at their size limits, each baked and re-baked in a new process."""

from __future__ import annotations

import functools
import math
import subprocess
import sys
from collections.abc import Callable, Iterator
from typing import Any

import bpy

import motion_addon
from motion_addon import api
from motion_addon.blender.process import run_and_exit
from motion_addon.effects.burst.settings import MAX_KEYED_PARTICLES, MAX_PARTICLES, MAX_SLOTS
from motion_addon.effects.curve.to_keyframes import MAX_POINT_FRAMES
from motion_addon.effects.hose.settings import MAX_SEGMENT_FRAMES, MAX_SEGMENTS
from motion_addon.effects.spring.bones.chains import MAX_BONE_FRAMES

from . import memory_moves, springs
from .measure import Ratio, memory_gb

MAX_GB = 4
_CURVE_POINTS = 100
_SPRUNG_BONES = 1000


def ratios() -> Iterator[Ratio]:
    print("\nThe process's peak memory at the size limits, in GB")
    for name in _CASES:
        command = [sys.executable, "-m", __name__, name]
        output = subprocess.run(command, check=True, capture_output=True).stdout
        yield Ratio(name, float(output.splitlines()[-1]), at_most=MAX_GB)
    yield from memory_moves.ratios()


def _darting_empty(frames: int) -> Any:
    """It moves fast and turns sharply, so that what follows it needs keys between frames too."""
    context: Any = bpy.context
    context.scene.frame_end = frames
    context.preferences.edit.keyframe_new_interpolation_type = "LINEAR"
    empty = bpy.data.objects.new("Empty", None)
    context.scene.collection.objects.link(empty)
    for frame in range(1, frames + 6, 6):
        empty.location = 3 + math.cos(frame / 6), 2 * math.sin(frame / 7), math.sin(frame / 4) / 2
        empty.keyframe_insert("location", frame=frame)
    return empty


def _hose(fraction: float, **settings: Any) -> None:
    target = _darting_empty(int(fraction * MAX_SEGMENT_FRAMES / MAX_SEGMENTS))
    api.add_hose((0, 0, 0), target, segments=MAX_SEGMENTS, length=6, **settings).bake()


def _stretchy_bones(fraction: float) -> None:
    rig, names = springs.chains_on_a_root(_SPRUNG_BONES)
    rig.parent = _darting_empty(int(fraction * MAX_BONE_FRAMES / _SPRUNG_BONES))
    api.add_spring(rig, bones=names, stretch=0.5, bounce=0.8).bake()


def _burst_objects(fraction: float) -> None:
    # Confetti lives for 48 frames, so each event reuses the slots of the one before.
    events = [(50 * index, (0, 0, 0)) for index in range(MAX_KEYED_PARTICLES // MAX_SLOTS)]
    api.add_burst(events, look="CONFETTI", count=int(fraction * MAX_SLOTS), output="OBJECTS").bake()


def _burst_single(fraction: float) -> None:
    api.add_burst([(1, (0, 0, 0))], count=int(fraction * MAX_PARTICLES), output="SINGLE").bake()


def _curve_keys(fraction: float) -> None:
    parent = _darting_empty(int(fraction * MAX_POINT_FRAMES / _CURVE_POINTS))
    curve = api.add_curve([(x, math.sin(x), 0) for x in range(_CURVE_POINTS)], controls=True)
    for control in curve.created[1:]:
        control.parent = parent
    curve.to_keyframes()


# Each takes the fraction of the limit to use. A smaller one is quicker, for profiling.
_CASES: dict[str, Callable[[float], None]] = {
    "trail": functools.partial(_hose, mode="TRAIL"),
    "rope": functools.partial(_hose, mode="ROPE"),
    "chain": _hose,
    "chain with a bend limit": functools.partial(_hose, bend_limit=1.0),
    "spring on bones that stretch": _stretchy_bones,
    "burst of objects": _burst_objects,
    "burst as a single object": _burst_single,
    "curve converted to keyframes": _curve_keys,
}


def _print_peak(name: str, fraction: str = "1") -> None:
    motion_addon.register()
    bpy.ops.wm.read_homefile(use_empty=True)
    _CASES[name](float(fraction))
    print(memory_gb("VmHWM"))


if __name__ == "__main__":
    run_and_exit(lambda: _print_peak(*sys.argv[1:]))
