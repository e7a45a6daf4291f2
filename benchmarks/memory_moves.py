"""The peak memory of the largest moves, through a bake and a second bake."""

from __future__ import annotations

import subprocess
import sys
import time
from collections.abc import Iterator
from typing import Any

import bpy

import motion_addon
from motion_addon import api
from motion_addon.blender.process import run_and_exit

from .measure import Ratio, memory_gb

_OBJECTS = 500
_FRAMES = 15_000


def ratios() -> Iterator[Ratio]:
    print(f"\nA looping Follow Path of {_OBJECTS} objects over {_FRAMES:,} frames")
    command = [sys.executable, "-m", __name__, str(_OBJECTS), str(_FRAMES)]
    run = subprocess.run(command, check=True, capture_output=True)
    seconds, peak_gb = map(float, run.stdout.splitlines()[-1].split())
    print(f"  {'Baked twice, in a new process':<58}{seconds:8.2f} s")
    yield Ratio("the process's peak memory, in GB", peak_gb, at_most=4)


def _print_costs(count: int, frames: int) -> None:
    """Prints the seconds and the peak memory on one line."""
    motion_addon.register()
    bpy.ops.wm.read_homefile(use_empty=True)
    scene: Any = bpy.context.scene
    scene.frame_end = frames
    objects = [bpy.data.objects.new("Traveller", None) for _ in range(count)]
    for obj in objects:
        scene.collection.objects.link(obj)
    curve = api.add_curve([(9, 0, 0), (0, 6, 2), (-9, 0, 0), (0, -6, 1)], cyclic=True)
    start = time.perf_counter()
    effect = api.follow_path(objects, curve, repeat="LOOP", spread="EVEN", banking=0.5)
    # The old keys are kept until the second bake has succeeded.
    effect.update(banking=1.0)
    print(time.perf_counter() - start, memory_gb("VmHWM"))


if __name__ == "__main__":
    run_and_exit(lambda: _print_costs(int(sys.argv[1]), int(sys.argv[2])))
