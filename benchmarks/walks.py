"""The time to bake a long walk on a large level, against the walk's own duration."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any

import bpy
import numpy as np

from motion_addon import api
from motion_addon.blender.data.bulk import read, write

from .measure import Ratio, median_seconds

SECONDS, CUTS, SIDE, PARTS = 60, 317, 80, 20


def ratios() -> Iterator[Ratio]:
    title = f"A take of {SECONDS} s, on {2 * CUTS**2:,} triangles"
    cases = {
        "walk": _walk,
        "Moving Level, nothing moves": lambda: _walk(moving_level=True),
        f"Moving Level, {PARTS} parts": lambda: _walk(moving_level=True, parts=PARTS),
    }
    still, switched_on, moving = median_seconds(title, cases).values()
    yield Ratio("Real time / walk", SECONDS / still, at_least=20)
    yield Ratio("Moving Level where nothing moves / walk", switched_on / still, at_most=1.05)
    yield Ratio(f"Real time / walk among {PARTS} moving parts", SECONDS / moving, at_least=40)


def _walk(*, moving_level: bool = False, parts: int = 0) -> Callable[[], api.Effect]:
    """The level has hills, pillars and a wall around it. The view turns at every input."""
    context: Any = bpy.context
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=CUTS, y_subdivisions=CUTS, size=SIDE)
    vertices = context.object.data.vertices
    x, y, _ = read(vertices, "co", 3).T
    is_wall = (np.sin(x) * np.sin(y) > 0.8) | (np.maximum(abs(x), abs(y)) > SIDE / 2 - 1)
    z = np.sin(x / 3) * np.cos(y / 4) + np.where(is_wall, 9, 0)
    write(vertices, "co", np.column_stack([x, y, z]))
    bpy.ops.object.camera_add(location=(0, 0, 1.6), rotation=(math.pi / 2, 0, 0))
    inputs = [
        {
            "time": t,
            "forward": 1,
            "run": t % 10 > 6,
            "jump": index % 240 == 0,
            "yaw": t / 4 + math.sin(t),
            "pitch": math.sin(1.7 * t) / 3,
        }
        for index, t in enumerate(np.arange(0, SECONDS, 1 / 60).tolist())
    ]
    eye = context.object
    settings: Any = {"inputs": inputs, "duration": SECONDS, "smoothing": 0.2}
    if parts:
        _add_parts(api.walk(eye, **settings), parts)
    return lambda: api.walk(eye, moving_level=moving_level, **settings)


def _add_parts(scout: api.Effect, count: int) -> None:
    """Doors and lifts that never rest, on the route that is taken without them."""
    footfalls = [event.position for event in scout.events]
    scout.remove()
    for index in range(count):
        is_door = index % 2
        x, y, z = footfalls[(index + 1) * len(footfalls) // (count + 1)]
        size = (1.2, 0.05, 2.4) if is_door else (3, 3, 0.2)
        bpy.ops.mesh.primitive_cube_add(size=1, location=(x, y, z + 1.1 * is_door), scale=size)
        part: Any = bpy.context.object
        part.modifiers.new("Bevel", "BEVEL").width = 0.01
        for turn, frame in enumerate(range(1 - 3 * index, 24 * SECONDS + 48, 48)):
            part.rotation_euler.z = turn % 2 * 1.5
            part.location.z = z + (1.1 if is_door else turn % 2 * 0.6 - 0.2)
            part.keyframe_insert("location", frame=frame)
            part.keyframe_insert("rotation_euler", frame=frame)
