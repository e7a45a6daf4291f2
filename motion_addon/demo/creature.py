"""A hopping creature with one keyed bone. Looping springs move its tail, ears and antenna."""

from __future__ import annotations

from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Vector

from .. import api
from ..blender import compat
from ..blender.data import armatures
from ..blender.geometry import meshes
from ..core.bezier import quadratic
from ..core.geometry.vectors import Array, cross, perpendicular, unit
from .stage import CORAL, FLOOR, GOLD, TEAL, WHITE, Colour, plain_material, prop

_CYCLE_FRAMES = 24


class _Limb(NamedTuple):
    controls: Any
    """The three control points of a quadratic Bézier curve, from root to tip."""
    bone_count: int
    radii: tuple[float, ...]
    """Evenly spaced from root to tip."""
    colour: Colour


_LIMBS = {
    "Tail": _Limb([(0.5, 0, 0.7), (1.6, 0, 0.5), (2.9, 0, 1.0)], 10, (0.3, 0.2, 0.12, 0.05), TEAL),
    "Ear.L": _Limb(
        [(-0.3, -0.35, 1.15), (-0.2, -0.9, 1.6), (0.1, -1.5, 1.5)],
        5,
        (0.08, 0.2, 0.1),
        CORAL,
    ),
    "Ear.R": _Limb(
        [(-0.3, 0.35, 1.15), (-0.2, 0.9, 1.6), (0.1, 1.5, 1.5)], 5, (0.08, 0.2, 0.1), CORAL
    ),
    "Antenna": _Limb([(-0.35, 0, 1.25), (-0.5, 0, 2.0), (-1.0, 0, 2.3)], 4, (0.03, 0.03), GOLD),
}
_SIDES = 16


def build_creature(at: Vector) -> None:
    rig: Any = bpy.data.objects.new("Creature", bpy.data.armatures.new("Creature"))
    context: Any = bpy.context
    context.collection.objects.link(rig)
    rig.location = at + Vector((-0.7, 0, 0))
    rig.rotation_euler.z = 0.5
    joints = {
        name: quadratic(limb.controls).position(np.linspace(0, 1, limb.bone_count + 1))
        for name, limb in _LIMBS.items()
    }
    chains = _add_bones(rig.data, joints)
    context.view_layer.update()
    _key_hops(rig.pose.bones["Body"])
    body = _ball(rig, "Body", (0, 0, 0.7), 0.7, TEAL)
    for y in (-0.26, 0.26):
        _ball(rig, "Body", (-0.55, y, 0.95), 0.19, WHITE)
        _ball(rig, "Body", (-0.7, 1.1 * y, 0.99), 0.08, FLOOR)
    _ball(rig, chains["Antenna"][-1], joints["Antenna"][-1], 0.15, GOLD)
    for name in _LIMBS:
        _add_limb_mesh(rig, name, chains[name], joints[name])

    loop: dict[str, Any] = {"loop": True, "frame_start": 1, "frame_end": 1 + _CYCLE_FRAMES}
    ears = chains["Ear.L"] + chains["Ear.R"]
    api.add_spring(rig, bones=chains["Tail"], preset="TAIL", use_floor=True, radius=0.14, **loop)
    api.add_spring(rig, bones=ears, preset="HAIR", duration=0.9, colliders=[body], **loop)
    api.add_spring(rig, bones=chains["Antenna"], preset="ANTENNA", duration=0.45, **loop)


def _add_bones(armature: Any, joints: dict[str, Array]) -> dict[str, list[str]]:
    """Adds the body's bone and a chain through each limb's joints. Returns the chains' names."""
    chains: dict[str, list[str]] = {name: [] for name in joints}
    with armatures.edit_bones(armature) as bones:
        root = bones.new("Body")
        root.head, root.tail = (0, 0, 0.7), (0, 0.5, 0.7)
        for name, points in joints.items():
            parent = root
            for index in range(len(points) - 1):
                bone = bones.new(f"{name}.{index}")
                bone.head, bone.tail = points[index : index + 2]
                bone.parent = parent
                bone.use_connect = index > 0
                chains[name].append(bone.name)
                parent = bone
    return chains


def _key_hops(bone: Any) -> None:
    """Keys a repeating cycle of two hops, one to each side."""
    bone.rotation_mode = "XYZ"
    for index in range(9):
        side = np.cos(np.pi * index / 4)
        bone.location = (0, 0.35 * side, 0.5 * abs(np.sin(np.pi * index / 4)))
        bone.rotation_euler = (-0.15 * side, -0.12 * np.sin(np.pi * index / 2), 0.3 * side)
        for name in ("location", "rotation_euler"):
            bone.keyframe_insert(name, frame=1 + _CYCLE_FRAMES * index / 8)
    for curve in compat.played_curves(bone.id_data.animation_data):
        curve.modifiers.new("CYCLES")
        curve.update()


def _skinned(obj: Any, rig: Any) -> Any:
    obj.parent = rig
    obj.modifiers.new("Armature", "ARMATURE").object = rig
    return obj


def _ball(rig: Any, bone: str, centre: Any, radius: float, colour: Colour) -> Any:
    ball = prop("uv_sphere", f"Creature {bone}", centre, plain_material(colour), radius=radius)
    ball.vertex_groups.new(name=bone).add(range(len(ball.data.vertices)), 1.0, "REPLACE")
    return _skinned(ball, rig)


def _add_limb_mesh(rig: Any, name: str, bones: list[str], joints: Array) -> None:
    """A tube with a closed tip. The bones that meet at a joint share its ring of vertices."""
    radii, colour = _LIMBS[name].radii, _LIMBS[name].colour
    along = unit(np.gradient(joints, axis=0))
    side = unit(cross(along, perpendicular(unit(joints[-1] - joints[0]))))
    angles = np.linspace(0, 2 * np.pi, _SIDES, endpoint=False)[:, None, None]
    ring_radii = np.interp(np.linspace(0, 1, len(joints)), np.linspace(0, 1, len(radii)), radii)
    rings = joints + ring_radii[:, None] * (
        np.cos(angles) * side + np.sin(angles) * cross(along, side)
    )
    grid = np.arange(len(joints) * _SIDES).reshape(-1, _SIDES)
    next_around = np.roll(grid, -1, axis=1)
    quads = np.stack([grid[:-1], next_around[:-1], next_around[1:], grid[1:]], axis=-1).ravel()
    face_sizes = np.append(np.full(len(quads) // 4, 4), _SIDES)
    points = rings.swapaxes(0, 1).reshape(-1, 3)
    mesh: Any = meshes.new_mesh(name, points, face_sizes, np.append(quads, grid[-1]))
    mesh.shade_smooth()
    mesh.materials.append(plain_material(colour))
    obj: Any = bpy.data.objects.new(f"Creature {name}", mesh)
    rig.users_collection[0].objects.link(obj)
    for index, bone in enumerate(bones):
        obj.vertex_groups.new(name=bone).add(grid[index : index + 2].ravel().tolist(), 1, "REPLACE")
    _skinned(obj, rig).modifiers.new("Subdivision", "SUBSURF")
