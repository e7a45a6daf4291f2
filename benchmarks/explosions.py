"""Explosions against Quick Explode, and against separating a mesh by hand."""

from __future__ import annotations

import functools
import math
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import bpy

import motion_addon
from motion_addon import api
from motion_addon.blender.process import run_and_exit

from .measure import ROUNDS, Case, Ratio, median_seconds, memory_gb

_TIMED_FRAMES = range(12, 18)


class _BuildCosts(NamedTuple):
    seconds: float
    added_gb: float
    peak_gb: float


def ratios() -> Iterator[Ratio]:
    cases: dict[str, Case] = {
        "Quick Explode": functools.partial(_quick_explode, cuts_edges=True),
        "Quick Explode, without Cut Edges": functools.partial(_quick_explode, cuts_edges=False),
        "SINGLE": _single,
    }
    quick, uncut, single = median_seconds(
        f"100,000 faces, {len(_TIMED_FRAMES)} frames", cases
    ).values()
    yield Ratio("Quick Explode / SINGLE", quick / single, at_least=50)
    yield Ratio("Quick Explode without Cut Edges / SINGLE", uncut / single)

    print("\nBuilding SINGLE, each time in a new process")
    small, large = map(_build_costs, (100_000, 1_000_000))
    yield Ratio("time at 1,000,000 faces / at 100,000", large.seconds / small.seconds, at_most=15)
    yield Ratio(
        "added memory at 1,000,000 faces / at 100,000", large.added_gb / small.added_gb, at_most=15
    )
    yield Ratio("the process's peak memory at 1,000,000 faces, in GB", large.peak_gb, at_most=3)

    cases = {
        "Edge Split, Separate Loose, Origin to Geometry": _by_hand,
        "OBJECTS": _objects,
        "Remove": _remove,
    }
    by_hand, objects, remove = median_seconds("10,000 faces as objects", cases).values()
    yield Ratio("by hand / OBJECTS", by_hand / objects, at_least=2)
    yield Ratio("Remove / OBJECTS", remove / objects, at_most=1)


def _grid(faces: int) -> Any:
    side = round(math.sqrt(faces))
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=side, y_subdivisions=side)
    return bpy.context.object


def _playback() -> Callable[[], object]:
    """Particles must be played through the earlier frames, so every case is, before the timing."""
    scene: Any = bpy.context.scene
    for frame in range(1, _TIMED_FRAMES[0]):
        scene.frame_set(frame)
    return lambda: [scene.frame_set(frame) for frame in _TIMED_FRAMES]


def _quick_explode(*, cuts_edges: bool) -> Callable[[], object]:
    grid = _grid(100_000)
    bpy.ops.object.quick_explode()
    grid.particle_systems[0].settings.count = len(grid.data.polygons)
    explode = next(modifier for modifier in grid.modifiers if modifier.type == "EXPLODE")
    explode.use_edge_cut = cuts_edges
    return _playback()


def _single() -> Callable[[], object]:
    api.explode(_grid(100_000), output="SINGLE")
    return _playback()


def _by_hand() -> Callable[[], object]:
    context: Any = bpy.context
    _grid(10_000)

    def work() -> None:
        bpy.ops.object.mode_set(mode="EDIT")
        bpy.ops.mesh.select_all(action="SELECT")
        bpy.ops.mesh.edge_split()
        bpy.ops.mesh.separate(type="LOOSE")
        bpy.ops.object.mode_set(mode="OBJECT")
        bpy.ops.object.origin_set(type="ORIGIN_GEOMETRY")
        context.view_layer.update()

    return work


def _objects() -> Callable[[], api.Effect]:
    """No update follows, unlike in `_by_hand`, since adding an effect evaluates the scene."""
    return functools.partial(api.explode, _grid(10_000), output="OBJECTS")


def _remove() -> Callable[[], object]:
    return _objects()().remove


def _build_costs(faces: int) -> _BuildCosts:
    """The medians of several builds, each in a new process so that it has its own peak memory."""
    command = [sys.executable, "-m", __name__, str(faces)]
    runs = [subprocess.run(command, check=True, capture_output=True) for _ in range(ROUNDS)]
    rows = [map(float, run.stdout.splitlines()[-1].split()) for run in runs]
    costs = _BuildCosts._make(statistics.median(column) for column in zip(*rows, strict=True))
    label = f"{faces:,} faces, adding {costs.added_gb:.2f} GB"
    print(f"  {label:<58}{costs.seconds:8.2f} s")
    return costs


def _print_build_costs(faces: int) -> None:
    """Builds once, and prints the fields of `_BuildCosts` on one line."""
    motion_addon.register()
    bpy.ops.wm.read_homefile(use_empty=True)
    grid = _grid(faces)
    before = memory_gb("VmRSS")
    start = time.perf_counter()
    api.explode(grid, output="SINGLE")
    seconds = time.perf_counter() - start
    peak = memory_gb("VmHWM")
    print(seconds, peak - before, peak)


if __name__ == "__main__":
    run_and_exit(lambda: _print_build_costs(int(sys.argv[1])))
