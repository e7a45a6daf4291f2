"""A hopping creature with one keyed bone. Looping springs move its tail, ears and antenna."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from .. import api
from ..blender import compat
from ..blender.data import armatures, meshes
from ..core.bezier import quadratic
from ..core.geometry.vectors import Array, cross, perpendicular, unit
from .stage import CORAL, FLOOR, GOLD, TEAL, WHITE, Colour, paint, prop

CYCLE = 24

# Each limb's start, bend and end, its bones, its radii from root to tip, and its colour.
_LIMBS: dict[str, tuple[Any, int, tuple[float, ...], Colour]] = {
    "Tail": ([(0.5, 0, 0.7), (1.6, 0, 0.5), (2.9, 0, 1.0)], 10, (0.3, 0.2, 0.12, 0.05), TEAL),
    "Ear.L": (
        [(-0.3, -0.35, 1.15), (-0.2, -0.9, 1.6), (0.1, -1.5, 1.5)],
        5,
        (0.08, 0.2, 0.1),
        CORAL,
    ),
    "Ear.R": ([(-0.3, 0.35, 1.15), (-0.2, 0.9, 1.6), (0.1, 1.5, 1.5)], 5, (0.08, 0.2, 0.1), CORAL),
    "Antenna": ([(-0.35, 0, 1.25), (-0.5, 0, 2.0), (-1.0, 0, 2.3)], 4, (0.03, 0.03), GOLD),
}
_SIDES = 16


def build_creature(at: Vector) -> None:
    rig: Any = bpy.data.objects.new("Creature", bpy.data.armatures.new("Creature"))
    context: Any = bpy.context
    context.collection.objects.link(rig)
    rig.location, rig.rotation_euler.z = at + Vector((-0.7, 0, 0)), 0.5
    joints = {
        name: quadratic(controls).position(np.linspace(0, 1, count + 1))
        for name, (controls, count, _, _) in _LIMBS.items()
    }
    chains = {name: [f"{name}.{i}" for i in range(len(joints[name]) - 1)] for name in joints}
    with armatures.edit_bones(rig.data) as bones:
        root = bones.new("Body")
        root.head, root.tail = (0, 0, 0.7), (0, 0.5, 0.7)
        for name, points in joints.items():
            parent = root
            for index, label in enumerate(chains[name]):
                bone = bones.new(label)
                bone.head, bone.tail = points[index : index + 2]
                bone.parent, bone.use_connect, parent = parent, index > 0, bone
    context.view_layer.update()
    _hop(rig.pose.bones["Body"])
    body = _ball(rig, "Body", (0, 0, 0.7), 0.7, TEAL)
    for y in (-0.26, 0.26):
        _ball(rig, "Body", (-0.55, y, 0.95), 0.19, WHITE)
        _ball(rig, "Body", (-0.7, 1.1 * y, 0.99), 0.08, FLOOR)
    _ball(rig, chains["Antenna"][-1], joints["Antenna"][-1], 0.15, GOLD)
    for name, (_, _, radii, colour) in _LIMBS.items():
        _limb(rig, name, chains[name], joints[name], radii, colour)

    loop: dict[str, Any] = {"loop": True, "frame_start": 1, "frame_end": 1 + CYCLE}
    ears = chains["Ear.L"] + chains["Ear.R"]
    api.add_spring(rig, bones=chains["Tail"], preset="TAIL", use_floor=True, radius=0.14, **loop)
    api.add_spring(rig, bones=ears, preset="HAIR", duration=0.9, colliders=[body], **loop)
    api.add_spring(rig, bones=chains["Antenna"], preset="ANTENNA", duration=0.45, **loop)


def _hop(bone: Any) -> None:
    """Two hops to a cycle, one to each side."""
    bone.rotation_mode = "XYZ"
    for index in range(9):
        side = np.cos(np.pi * index / 4)
        bone.location = (0, 0.35 * side, 0.5 * abs(np.sin(np.pi * index / 4)))
        bone.rotation_euler = (-0.15 * side, -0.12 * np.sin(np.pi * index / 2), 0.3 * side)
        for name in ("location", "rotation_euler"):
            bone.keyframe_insert(name, frame=1 + CYCLE * index / 8)
    for curve in compat.played_curves(bone.id_data.animation_data):
        curve.modifiers.new("CYCLES")
        curve.update()


def _skinned(obj: Any, rig: Any) -> Any:
    obj.parent = rig
    obj.modifiers.new("Armature", "ARMATURE").object = rig
    return obj


def _ball(rig: Any, bone: str, centre: Any, radius: float, colour: Colour) -> Any:
    ball = prop("uv_sphere", f"Creature {bone}", centre, paint(colour), radius=radius)
    ball.vertex_groups.new(name=bone).add(range(len(ball.data.vertices)), 1.0, "REPLACE")
    return _skinned(ball, rig)


def _limb(
    rig: Any, name: str, bones: list[str], joints: Array, radii: tuple[float, ...], colour: Colour
) -> None:
    """A ring at each joint, shared by the bones that meet there, and a closed tip."""
    along = unit(np.gradient(joints, axis=0))
    side = unit(cross(along, perpendicular(unit(joints[-1] - joints[0]))))
    angles = np.linspace(0, 2 * np.pi, _SIDES, endpoint=False)[:, None, None]
    widths = np.interp(np.linspace(0, 1, len(joints)), np.linspace(0, 1, len(radii)), radii)
    rings = joints + widths[:, None] * (np.cos(angles) * side + np.sin(angles) * cross(along, side))
    grid = np.arange(len(joints) * _SIDES).reshape(-1, _SIDES)
    turned = np.roll(grid, -1, axis=1)
    quads = np.stack([grid[:-1], turned[:-1], turned[1:], grid[1:]], axis=-1).ravel()
    sizes = np.append(np.full(len(quads) // 4, 4), _SIDES)
    points = rings.swapaxes(0, 1).reshape(-1, 3)
    mesh: Any = meshes.new_mesh(name, points, sizes, np.append(quads, grid[-1]))
    mesh.shade_smooth()
    mesh.materials.append(paint(colour))
    obj: Any = bpy.data.objects.new(f"Creature {name}", mesh)
    rig.users_collection[0].objects.link(obj)
    for index, bone in enumerate(bones):
        obj.vertex_groups.new(name=bone).add(grid[index : index + 2].ravel().tolist(), 1, "REPLACE")
    _skinned(obj, rig).modifiers.new("Subdivision", "SUBSURF")
