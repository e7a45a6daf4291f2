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

SECONDS, CUTS, SIDE = 60, 317, 80


def ratios() -> Iterator[Ratio]:
    title = f"A take of {SECONDS} s, on {2 * CUTS**2:,} triangles"
    (seconds,) = median_seconds(title, {"walk": _walk}).values()
    yield Ratio("Real time / walk", SECONDS / seconds, at_least=20)


def _walk() -> Callable[[], api.Effect]:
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
    return lambda: api.walk(context.object, inputs=inputs, duration=SECONDS, smoothing=0.2)
