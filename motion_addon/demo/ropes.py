"""A fire hose that is dragged over a crate, and a snake that loops the loop."""

from __future__ import annotations

import math
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from .. import api
from . import stage
from .stage import CORAL, GOLD, TEAL, WHITE, animate, paint, prop


def build_fire_hose(at: Vector) -> None:
    hydrant = prop("cylinder", "Hydrant", at + Vector((-2.9, 1.3, 0.45)), paint(CORAL))
    hydrant.scale = (0.22, 0.22, 0.45)
    crate = prop("cube", "Crate", at + Vector((0, 0.4, 0.3)), paint(TEAL))
    crate.scale = (0.45, 0.9, 0.3)
    nozzle = prop("cone", "Nozzle", at, paint(GOLD), radius1=0.13, radius2=0.06, depth=0.45)
    for vertex in nozzle.data.vertices:
        vertex.co.z += 0.225
    stops = {
        1: ((-1.3, -1.3, 0.14), -1.2),
        18: ((-0.9, 0.0, 1.1), 0.3),
        34: ((1.0, 0.6, 1.2), 0.2),
        52: ((2.4, -0.4, 0.5), -0.8),
        68: ((1.8, -1.7, 0.14), -1.9),
    }
    animate(nozzle, "location", {f: at + Vector(place) for f, (place, _) in stops.items()})
    animate(nozzle, "rotation_euler", {f: (0, math.pi / 2, yaw) for f, (_, yaw) in stops.items()})
    hose = api.add_hose(
        *(hydrant, nozzle),
        mode="ROPE",
        segments=48,
        length=7.4,
        radius=0.085,
        stiffness=0.05,
        anchor_axis="NEG_Y",
        target_axis="NEG_Z",
        use_floor=True,
        colliders=[crate],
    )
    stage.dress(hose, stage.chequered(CORAL, 2, 24))


def build_snake(at: Vector) -> None:
    context: Any = bpy.context
    head = prop("uv_sphere", "Snake Head", at, paint(GOLD), radius=0.19)
    frames = range(context.scene.frame_start, context.scene.frame_end + 2)
    animate(head, "location", {frame: at + _course(frame) for frame in frames})
    snake = api.add_hose(
        *(None, head),
        mode="TRAIL",
        segments=40,
        length=3.4,
        radius=0.15,
        taper=-0.85,
        caps="ROUND",
        slither=0.1,
        wavelength=0.4,
    )
    stage.dress(snake, stage.chequered(TEAL, 2, 16))
    rig: Any = snake.owner
    for side in (-1, 1):
        eye = prop("uv_sphere", "Eye", (0.09 * side, 0.1, 0.14), paint(WHITE), radius=0.06)
        eye.parent, eye.parent_type = rig, "BONE"
        eye.parent_bone = rig.pose.bones[-1].name


def _course(frame: int) -> Vector:
    """Toward the viewer and round a bend, through an upright loop, and away."""
    way = (frame - 1) / 6.2
    bend, loop = np.clip((way - 0.8) / 1.2, 0, math.pi / 2), np.clip((way - 4.4) / 0.9, 0, math.tau)
    straight = max(way - 0.8 - 1.2 * bend - 0.9 * loop, 0.0)
    x = -1.2 - 1.2 * math.cos(bend) + straight + 0.9 * math.sin(loop)
    y = 0.9 - min(way, 0.8) - 1.2 * math.sin(bend) + 0.5 * (loop - math.sin(loop)) / math.tau
    return Vector((x, y, 0.17 + 0.9 * (1 - math.cos(loop))))
