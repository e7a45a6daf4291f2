"""Explosions against Quick Explode, and against separating a mesh by hand."""

from __future__ import annotations

import functools
import math
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import bpy

import motion_addon
from motion_addon import api
from motion_addon.blender.process import run_and_exit

from .measure import ROUNDS, Case, Ratio, median_seconds

_PLAYED = range(12, 18)


def ratios() -> Iterator[Ratio]:
    cases: dict[str, Case] = {
        "Quick Explode": functools.partial(_quick_explode, cuts_edges=True),
        "Quick Explode, without Cut Edges": functools.partial(_quick_explode, cuts_edges=False),
        "SINGLE": _single,
    }
    quick, uncut, single = median_seconds(f"100,000 faces, {len(_PLAYED)} frames", cases).values()
    yield Ratio("Quick Explode / SINGLE", quick / single, at_least=50)
    yield Ratio("Quick Explode without Cut Edges / SINGLE", uncut / single)

    print("\nBuilding SINGLE, each time in a new process")
    small, large = map(_build_costs, (100_000, 1_000_000))
    yield Ratio("time at 1,000,000 faces / at 100,000", large[0] / small[0], at_most=15)
    yield Ratio("added memory at 1,000,000 faces / at 100,000", large[1] / small[1], at_most=15)
    yield Ratio("the process's peak memory at 1,000,000 faces, in GB", large[2], at_most=3)

    cases = {"Edge Split, Separate Loose, Origin to Geometry": _by_hand}
    cases |= {"OBJECTS": _objects, "Remove": _remove}
    by_hand, objects, remove = median_seconds("10,000 faces as objects", cases).values()
    yield Ratio("by hand / OBJECTS", by_hand / objects, at_least=2)
    yield Ratio("Remove / OBJECTS", remove / objects, at_most=1)


def _grid(faces: int) -> Any:
    side = round(math.sqrt(faces))
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=side, y_subdivisions=side)
    return bpy.context.object


def _player() -> Callable[[], object]:
    """Particles must be played up to a frame, so all cases are."""
    scene: Any = bpy.context.scene
    for frame in range(1, _PLAYED[0]):
        scene.frame_set(frame)
    return lambda: [scene.frame_set(frame) for frame in _PLAYED]


def _quick_explode(*, cuts_edges: bool) -> Callable[[], object]:
    grid = _grid(100_000)
    bpy.ops.object.quick_explode()
    grid.particle_systems[0].settings.count = len(grid.data.polygons)
    explode = next(modifier for modifier in grid.modifiers if modifier.type == "EXPLODE")
    explode.use_edge_cut = cuts_edges
    return _player()


def _single() -> Callable[[], object]:
    api.explode(_grid(100_000), output="SINGLE")
    return _player()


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
    """Making an effect evaluates the scene too."""
    return functools.partial(api.explode, _grid(10_000), output="OBJECTS")


def _remove() -> Callable[[], object]:
    return _objects()().remove


def _build_costs(faces: int) -> list[float]:
    command = [sys.executable, "-m", __name__, str(faces)]
    runs = [subprocess.run(command, check=True, capture_output=True) for _ in range(ROUNDS)]
    rows = [map(float, run.stdout.splitlines()[-1].split()) for run in runs]
    costs = [statistics.median(column) for column in zip(*rows, strict=True)]
    print(f"  {f'{faces:,} faces, adding {costs[1]:.2f} GB':<58}{costs[0]:8.2f} s")
    return costs


def _print_build_costs(faces: int) -> None:
    """Seconds, and in GB what the build added to the memory in use, and the peak."""
    motion_addon.register()
    bpy.ops.wm.read_homefile(use_empty=True)
    grid = _grid(faces)
    before = _memory("VmRSS")
    start = time.perf_counter()
    api.explode(grid, output="SINGLE")
    seconds = time.perf_counter() - start
    peak = _memory("VmHWM")
    print(seconds, peak - before, peak)


def _memory(name: str) -> float:
    status = Path("/proc/self/status").read_text()
    return int(status.split(f"{name}:")[1].split()[0]) * 1024 / 1e9


if __name__ == "__main__":
    run_and_exit(lambda: _print_build_costs(int(sys.argv[1])))
