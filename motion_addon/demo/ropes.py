"""A fire hose that is dragged over a crate, and a snake that loops the loop."""

from __future__ import annotations

import math
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from .. import api
from . import stage
from .stage import CORAL, GOLD, TEAL, WHITE, animate, plain_material, prop


def build_fire_hose(at: Vector) -> None:
    hydrant = prop("cylinder", "Hydrant", at + Vector((-2.9, 1.3, 0.45)), plain_material(CORAL))
    hydrant.scale = (0.22, 0.22, 0.45)
    crate = prop("cube", "Crate", at + Vector((0, 0.4, 0.3)), plain_material(TEAL))
    crate.scale = (0.45, 0.9, 0.3)
    nozzle = prop(
        "cone", "Nozzle", at, plain_material(GOLD), radius1=0.13, radius2=0.06, depth=0.45
    )
    for vertex in nozzle.data.vertices:
        vertex.co.z += 0.225
    # The nozzle's position and yaw at each keyframe.
    stops = {
        1: ((-1.3, -1.3, 0.14), -1.2),
        18: ((-0.9, 0.0, 1.1), 0.3),
        34: ((1.0, 0.6, 1.2), 0.2),
        52: ((2.4, -0.4, 0.5), -0.8),
        68: ((1.8, -1.7, 0.14), -1.9),
    }
    locations = {frame: at + Vector(position) for frame, (position, _) in stops.items()}
    rotations = {frame: (0, math.pi / 2, yaw) for frame, (_, yaw) in stops.items()}
    animate(nozzle, "location", locations)
    animate(nozzle, "rotation_euler", rotations)
    hose = api.add_hose(
        hydrant,
        nozzle,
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
    stage.add_material(hose, stage.checker_material(CORAL, 2, 24))


def build_snake(at: Vector) -> None:
    context: Any = bpy.context
    head = prop("uv_sphere", "Snake Head", at, plain_material(GOLD), radius=0.19)
    frames = range(context.scene.frame_start, context.scene.frame_end + 2)
    animate(head, "location", {frame: at + _head_position(frame) for frame in frames})
    snake = api.add_hose(
        None,
        head,
        mode="TRAIL",
        segments=40,
        length=3.4,
        radius=0.15,
        taper=-0.85,
        caps="ROUND",
        slither=0.1,
        wavelength=0.4,
    )
    stage.add_material(snake, stage.checker_material(TEAL, 2, 16))
    rig: Any = snake.owner
    for side in (-1, 1):
        eye = prop("uv_sphere", "Eye", (0.09 * side, 0.1, 0.14), plain_material(WHITE), radius=0.06)
        eye.parent = rig
        eye.parent_type = "BONE"
        eye.parent_bone = rig.pose.bones[-1].name


def _head_position(frame: int) -> Vector:
    """The head moves toward the viewer, round a bend, through an upright loop, and away."""
    lead_in, loop_start = 0.8, 4.4
    bend_radius, loop_radius = 1.2, 0.9
    distance = (frame - 1) / 6.2
    bend_angle = np.clip((distance - lead_in) / bend_radius, 0, math.pi / 2)
    loop_angle = np.clip((distance - loop_start) / loop_radius, 0, math.tau)
    straight = max(distance - lead_in - bend_radius * bend_angle - loop_radius * loop_angle, 0.0)
    # The loop drifts sideways, so that the snake does not run into itself.
    drift = 0.5 * (loop_angle - math.sin(loop_angle)) / math.tau
    x = -1.2 - bend_radius * math.cos(bend_angle) + straight + loop_radius * math.sin(loop_angle)
    y = 0.9 - min(distance, lead_in) - bend_radius * math.sin(bend_angle) + drift
    return Vector((x, y, 0.17 + loop_radius * (1 - math.cos(loop_angle))))
