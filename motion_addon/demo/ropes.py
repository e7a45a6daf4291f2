"""A fire hose that is dragged over a crate, a snake that loops the loop, a knot and a crane."""

from __future__ import annotations

import math
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from .. import api
from ..core.geometry.polyline import distances
from ..core.geometry.vectors import Array
from . import stage
from .stage import BLUE, CORAL, GOLD, TEAL, WHITE, animate, plain_material, prop

KNOT_RADII = 24.0
"""The rope that an overhand knot takes up just before it jams, in radii."""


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


def build_knot(at: Vector) -> None:
    """It is pulled tight, and holds when the handles go back."""
    scene: Any = bpy.context.scene
    radius, last = 0.075, scene.frame_end
    line = overhand_knot(0.25, 0.5)[:, [0, 2, 1]] * [1.0, 1.0, 0.7] + np.array(at) + [0, 0, 1.6]
    spare = distances(line)[-1] - KNOT_RADII * radius - math.dist(line[0], line[-1])
    handles = []
    for point, side in zip(line[[0, -1]], (-1, 1), strict=True):
        handle = prop("uv_sphere", "Handle", point, plain_material(GOLD), radius=0.2)
        pulled = Vector(point) + Vector((side * spare / 2, 0, 0))
        animate(handle, "location", {1: point, 36: pulled, 50: pulled, last: point})
        handles.append(handle)
    rope = api.add_hose(
        handles[0],
        handles[1],
        mode="ROPE",
        shape=poly_curve("Drawn Knot", line),
        segments=96,
        radius=radius,
        stiffness=0.06,
        damping=4,
        self_collision=True,
        use_floor=True,
    )
    stage.add_material(rope, stage.checker_material(BLUE, 2, 40))


def build_crane(at: Vector) -> None:
    """It lifts a crate, swings it aside and back, and sets it down again, in a loop."""
    scene: Any = bpy.context.scene
    paint = plain_material(GOLD)
    mast = prop("cylinder", "Mast", at + Vector((1.0, 0.75, 0)), paint, radius=0.14, depth=3.0)
    for vertex in mast.data.vertices:
        vertex.co.z += 1.5
    jib = prop("cube", "Jib", (0, -0.7, 2.85), paint)
    jib.scale = (0.08, 1.5, 0.08)
    drum = prop("cylinder", "Drum", (0, 0.6, 3.1), plain_material(WHITE), radius=0.2, depth=0.4)
    pulley = prop(
        "cylinder", "Pulley", (0, -2.3, 2.95), plain_material(WHITE), radius=0.14, depth=0.16
    )
    drum.rotation_euler.y = pulley.rotation_euler.y = math.pi / 2
    jib.parent = drum.parent = pulley.parent = mast
    last = scene.frame_end
    yaws = {1: -0.9, 8: -0.9, 36: -0.55, 64: -0.9, last: -0.9}
    animate(mast, "rotation_euler", {frame: (0, 0, yaw) for frame, yaw in yaws.items()})
    crate = stage.rounded(prop("cube", "Cargo", at, plain_material(TEAL), size=0.7), 0.05)
    for vertex in crate.data.vertices:
        vertex.co.z -= 0.35
    rope = api.add_hose(
        drum,
        None,
        mode="ROPE",
        clips=[pulley],
        load=crate,
        load_mass=50,
        load_damping=4,
        length=5.2,
        segments=48,
        radius=0.04,
        use_floor=True,
        frame_end=2,
    )
    lengths = {1: 5.25, 32: 4.0, 38: 4.0, last: 5.25}
    for frame, length in lengths.items():
        settings: Any = rope.owner
        settings.motion_effect.hose.length = length
        settings.keyframe_insert("motion_effect.hose.length", frame=frame)
    rope.update(use_scene_range=True, loop=True)
    stage.add_material(rope, stage.checker_material(CORAL, 1, 30))


def overhand_knot(size: float, lead: float) -> Array:
    """An open trefoil along X, about 6 sizes across, with a straight lead at each end."""
    angles = np.linspace(0.55, math.tau - 0.55, 120)
    ring = 2 + np.cos(3 * angles)
    x, y, z = -ring * np.sin(2 * angles), ring * np.cos(2 * angles), np.sin(3 * angles)
    knot = size * np.column_stack([x, y, z])
    along = np.array([lead, 0.0, 0.0])
    return np.vstack([knot[0] - along, knot, knot[-1] + along])


def poly_curve(name: str, points: Array) -> Any:
    context: Any = bpy.context
    curve: Any = bpy.data.curves.new(name, "CURVE")
    curve.dimensions = "3D"
    spline = curve.splines.new("POLY")
    spline.points.add(len(points) - 1)
    spline.points.foreach_set("co", np.pad(points, ((0, 0), (0, 1)), constant_values=1).ravel())
    obj = bpy.data.objects.new(name, curve)
    obj.hide_render = True
    context.collection.objects.link(obj)
    return obj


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
