"""A runner of human size, with a skirt, hair and a soft belly. She faces -Y."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Euler, Vector

from .. import api
from ..blender import compat
from ..blender.data import armatures
from ..blender.geometry import meshes
from ..core.bezier import quadratic
from ..core.geometry.vectors import Array, cross, unit
from .sculpting import Lump, blended_surface, tube_quads
from .stage import CORAL, FLOOR, GOLD, TEAL, WHITE, Colour, plain_material

CYCLE_FRAMES = 18
"""One stride with each leg. The keys are on frames 1 to 19, and repeat."""

_SKIN: Colour = (0.8, 0.47, 0.3)
_SKIRT_CHAINS, _HAIR_CHAINS, _CHAIN_BONES = 12, 7, 4
_HEAD_CENTRE, _HEAD_RADIUS = np.array([0.0, -0.005, 1.6]), 0.105


class Runner(NamedTuple):
    rig: Any
    body: Any
    skirt: Any
    hair: Any
    skirt_chains: list[list[str]]
    """In order round the hem, each from its root to its tip."""
    hair_chains: list[list[str]]
    belly_bone: str
    body_bones: list[str]
    """The bones that deform the body, without the belly's."""

    @property
    def skirt_bones(self) -> list[str]:
        return [name for chain in self.skirt_chains for name in chain]

    @property
    def hair_bones(self) -> list[str]:
        return [name for chain in self.hair_chains for name in chain]


class _Part(NamedTuple):
    parent: str
    head: Any
    tail: Any
    lumps: list[Lump]


def _body_parts() -> dict[str, _Part]:
    hips = Lump((-0.05, 0.005, 0.94), (0.05, 0.005, 0.94), 0.095, 0.095)
    waist = [Lump((x, 0.005, 1.03), (x, 0, 1.13), 0.08, 0.078) for x in (-0.03, 0.03)]
    ribs = [Lump((x, 0, 1.2), (1.4 * x, 0, 1.29), 0.08, 0.088) for x in (-0.032, 0.032)]
    shoulders = Lump((-0.1, 0.005, 1.36), (0.1, 0.005, 1.36), 0.045, 0.045)
    skull = Lump(_HEAD_CENTRE, _HEAD_CENTRE, _HEAD_RADIUS, _HEAD_RADIUS)
    jaw = Lump((0, -0.035, 1.55), (0, -0.045, 1.535), 0.055, 0.05)
    nose = Lump((0, -0.108, 1.575), (0, -0.112, 1.572), 0.008, 0.008)
    neck = Lump((0, 0.005, 1.4), (0, 0, 1.5), 0.04, 0.036)
    belly = Lump((-0.015, -0.06, 1.1), (0.015, -0.06, 1.1), 0.09, 0.09)
    parts = {
        "Hips": _Part("", (0, 0, 0.92), (0, 0, 1.03), [hips]),
        "Spine": _Part("Hips", (0, 0, 1.03), (0, 0, 1.18), waist),
        "Chest": _Part("Spine", (0, 0, 1.18), (0, 0, 1.41), [*ribs, shoulders]),
        "Neck": _Part("Chest", (0, 0, 1.41), (0, 0, 1.5), [neck]),
        "Head": _Part("Neck", (0, 0, 1.5), (0, 0, 1.7), [skull, jaw, nose]),
        "Belly": _Part("Spine", (0, -0.06, 1.1), (0, -0.16, 1.1), [belly]),
    }
    leg = [(0.088, 0, 0.9), (0.095, -0.01, 0.49), (0.095, 0.01, 0.075), (0.1, -0.125, 0.034)]
    arm = [(0.165, 0.005, 1.36), (0.3, 0.015, 1.13), (0.41, 0, 0.93), (0.44, -0.005, 0.87)]
    limbs = (
        ("Hips", leg, {"Thigh": (0.076, 0.05), "Shin": (0.052, 0.032), "Foot": (0.04, 0.032)}),
        ("Chest", arm, {"Arm": (0.042, 0.031), "Forearm": (0.032, 0.022), "Hand": (0.026, 0.034)}),
    )
    for side, sign in (("L", 1), ("R", -1)):
        for root, points, radii in limbs:
            joints = np.array(points) * (sign, 1, 1)
            parent = root
            for index, (name, (near, far)) in enumerate(radii.items()):
                head, tail = joints[index : index + 2]
                parts[f"{name}.{side}"] = _Part(parent, head, tail, [Lump(head, tail, near, far)])
                parent = f"{name}.{side}"
    return parts


def _skirt_surface(down: Array, angles: Array) -> Array:
    """Points for each fraction of the way from the waistband to the hem, and each angle."""
    heights = np.interp(down, [0, 1], [0.985, 0.52])[:, None]
    widths = np.interp(down, [0, 0.25, 1], [0.168, 0.21, 0.275])[:, None]
    depths = np.interp(down, [0, 0.25, 1], [0.12, 0.158, 0.24])[:, None]
    x, y = widths * np.sin(angles), -depths * np.cos(angles)
    return np.stack(np.broadcast_arrays(x, y, heights), axis=-1)


def _hair_joints() -> list[Array]:
    """Locks that start on the scalp, from one ear round the back to the other."""
    locks = []
    for angle in np.linspace(-1.35, 1.35, _HAIR_CHAINS):
        outward = np.array([math.sin(angle), math.cos(angle), 0.0])
        root = _HEAD_CENTRE + _HEAD_RADIUS * unit(outward + np.array([0, 0, 0.45]))
        tip = np.array([0.1 * outward[0], 0.11 + 0.05 * outward[1], 1.3])
        bend = root + 0.05 * outward - (0, 0, 0.12)
        locks.append(quadratic([root, bend, tip]).position(np.linspace(0, 1, _CHAIN_BONES + 1)))
    return locks


def build_runner(at: Vector) -> None:
    """The showcase's station: she runs in place, with every spring looped."""
    runner = build_bare_runner(at)
    rig = runner.rig
    rig.rotation_euler.z = 1.1
    body = api.fit_colliders(rig)
    loop: dict[str, Any] = {"loop": True, "frame_start": 1, "frame_end": 1 + CYCLE_FRAMES}
    api.add_spring(rig, bones=runner.skirt_bones, preset="SKIRT", colliders=body, **loop)
    api.add_spring(rig, bones=runner.hair_bones, preset="HAIR", friction=0, colliders=body, **loop)
    api.add_spring(rig, bones=[runner.belly_bone], preset="FLESH", influence=0.55, **loop)


def build_bare_runner(at: Any = (0, 0, 0), *, speed: float = 0.0) -> Runner:
    """Builds her with no effects. She runs in place, or toward -Y at `speed` metres a second."""
    context: Any = bpy.context
    rig: Any = bpy.data.objects.new("Runner", bpy.data.armatures.new("Runner"))
    context.collection.objects.link(rig)
    rig.location = at
    parts = _body_parts()
    angles = np.linspace(0, math.tau, _SKIRT_CHAINS, endpoint=False)
    skirt_joints = _skirt_surface(np.linspace(0, 1, _CHAIN_BONES + 1), angles).swapaxes(0, 1)
    hair_joints = _hair_joints()
    with armatures.edit_bones(rig.data) as bones:
        for name, part in parts.items():
            bone = bones.new(name)
            bone.head, bone.tail, bone.parent = part.head, part.tail, bones.get(part.parent)
        skirt_chains = _add_chains(bones, "Skirt", "Hips", list(skirt_joints))
        hair_chains = _add_chains(bones, "Hair", "Head", hair_joints)
    context.view_layer.update()
    _key_run(rig, speed)
    body = _add_body(rig, parts)
    skirt = _add_skirt(rig, skirt_chains)
    hair = _add_hair(rig, hair_chains, hair_joints)
    context.scene.frame_set(context.scene.frame_current)
    body_bones = [name for name in parts if name != "Belly"]
    return Runner(rig, body, skirt, hair, skirt_chains, hair_chains, "Belly", body_bones)


def _add_chains(bones: Any, name: str, root: str, chains: Sequence[Array]) -> list[list[str]]:
    names: list[list[str]] = []
    for number, joints in enumerate(chains, start=1):
        parent = bones[root]
        names.append([])
        for index in range(len(joints) - 1):
            bone = bones.new(f"{name}{number:02}.{index + 1}")
            bone.head, bone.tail = joints[index : index + 2]
            bone.parent = parent
            bone.use_connect = index > 0
            names[-1].append(bone.name)
            parent = bone
    return names


def _run_pose(phase: float) -> dict[str, tuple[float, float, float]]:
    """Each bone's turn about the rig's axes, in degrees. The left thigh leads at phase 0."""
    swing = math.cos(phase)
    pose = {
        "Hips": (4.0, 2.5 * math.sin(phase), -6 * swing),
        "Spine": (4.0, -2.5 * math.sin(phase), 7 * swing),
        "Chest": (2 - 1.5 * math.cos(2 * phase), 0.0, 9 * swing),
        "Neck": (-3.0, 0.0, -5 * swing),
        "Head": (-4 + 2 * math.cos(2 * phase), 0.0, -4 * swing),
    }
    for side, sign, own in (("L", 1, phase), ("R", -1, phase + math.pi)):
        knee = 52 - 32 * math.sin(own - 0.3) - 14 * math.cos(2 * own - 0.6)
        pose[f"Thigh.{side}"] = (-14 - 35 * math.cos(own), 0.0, 0.0)
        pose[f"Shin.{side}"] = (knee, 0.0, 0.0)
        pose[f"Foot.{side}"] = (4 - 16 * math.cos(own - 0.7), 0.0, 0.0)
        pose[f"Arm.{side}"] = (8 + 36 * math.cos(own), sign * 8.0, 0.0)
        pose[f"Forearm.{side}"] = (-85 + 12 * math.cos(own), 0.0, -sign * 32.0)
    return pose


def _key_run(rig: Any, speed: float) -> None:
    hips = rig.pose.bones["Hips"]
    for step in range(CYCLE_FRAMES + 1):
        phase = math.tau * step / CYCLE_FRAMES
        for name, degrees in _run_pose(phase).items():
            bone = rig.pose.bones[name]
            rest = bone.bone.matrix_local.to_quaternion()
            turn = Euler(np.radians(degrees).tolist(), "YXZ").to_quaternion()
            bone.rotation_quaternion = rest.inverted() @ turn @ rest
            bone.keyframe_insert("rotation_quaternion", frame=1 + step)
        bob = Vector((0, 0, 0.012 + 0.035 * math.cos(2 * phase + 0.2)))
        hips.location = bob @ hips.bone.matrix_local.to_3x3()
        hips.keyframe_insert("location", frame=1 + step)
    if speed:
        scene: Any = bpy.context.scene
        rig.keyframe_insert("location", index=1, frame=1)
        rig.location.y -= speed * CYCLE_FRAMES * scene.render.fps_base / scene.render.fps
        rig.keyframe_insert("location", index=1, frame=1 + CYCLE_FRAMES)
    for curve in compat.played_curves(rig.animation_data):
        cycles: Any = curve.modifiers.new("CYCLES")
        if curve.data_path == "location":
            cycles.mode_before = cycles.mode_after = "REPEAT_OFFSET"
        curve.update()


def _add_skin(
    rig: Any,
    name: str,
    points: Array,
    quads: Array,
    weights: Mapping[str, Array],
    colours: Sequence[Colour],
) -> Any:
    mesh: Any = meshes.new_mesh(name, points, np.full(len(quads), 4), quads.ravel())
    mesh.shade_smooth()
    for colour in colours:
        mesh.materials.append(plain_material(colour, 0.6))
    obj: Any = bpy.data.objects.new(f"Runner {name}", mesh)
    rig.users_collection[0].objects.link(obj)
    for bone, values in weights.items():
        group = obj.vertex_groups.new(name=bone)
        rounded = np.round(values, 2)
        for weight in np.unique(rounded[rounded > 0]):
            group.add(np.flatnonzero(rounded == weight).tolist(), float(weight), "REPLACE")
    obj.parent = rig
    obj.modifiers.new("Armature", "ARMATURE").object = rig
    return obj


def _add_body(rig: Any, parts: Mapping[str, _Part]) -> Any:
    lumps = [lump for part in parts.values() for lump in part.lumps]
    points, quads = blended_surface(lumps, cell=0.02, blend=0.009)
    face_x, _, face_z = points[quads].mean(axis=1).T
    # Skin, top, shoes and eyes.
    is_top = (face_z > 0.93) & (face_z < 1.33) & (np.abs(face_x) < 0.165)
    materials = np.select([is_top, face_z < 0.11], [1, 2])
    for x in (-0.038, 0.038):
        eye, eye_quads = _ball((x, -0.097, 1.602), 0.013, 8)
        quads = np.vstack([quads, eye_quads + len(points)])
        points = np.vstack([points, eye])
        materials = np.append(materials, np.full(len(eye_quads), 3))
    # The nearer a bone's lumps are, the more it weighs.
    pulls = np.array(
        [sum(np.exp(-x.distance(points) / 0.012) for x in part.lumps) for part in parts.values()]
    )
    weights = dict(zip(parts, pulls / pulls.sum(axis=0), strict=True))
    body = _add_skin(rig, "Body", points, quads, weights, [_SKIN, TEAL, WHITE, FLOOR])
    body.data.polygons.foreach_set("material_index", materials.astype(np.int32))
    return body


def _ball(centre: Any, radius: float, cells: int) -> tuple[Array, Array]:
    return blended_surface([Lump(centre, centre, radius, radius)], 2 * radius / cells, radius)


def _along_chain(down: Array) -> Array:
    """For each fraction of the way down a chain, the weight of each of its bones."""
    place = np.clip(down * _CHAIN_BONES - 0.5, 0, _CHAIN_BONES - 1)
    return np.asarray(np.maximum(1 - np.abs(place[:, None] - np.arange(_CHAIN_BONES)), 0))


def _add_skirt(rig: Any, chains: Sequence[Sequence[str]]) -> Any:
    rings, sides = 4 * _CHAIN_BONES + 1, 4 * _SKIRT_CHAINS
    down, around = np.linspace(0, 1, rings), np.arange(sides) / sides
    points = _skirt_surface(down, math.tau * around)
    # The waistband is tucked into the body.
    points = np.concatenate([points[:1] * (0.8, 0.75, 1.015), points]).reshape(-1, 3)
    free = np.append(0.0, np.clip(down * 2 * _CHAIN_BONES, 0, 1))
    along = free[:, None] * _along_chain(np.append(0.0, down))
    weights = {"Hips": np.repeat(1 - free, sides)}
    for number, chain in enumerate(chains):
        apart = np.abs((around - number / len(chains) + 0.5) % 1 - 0.5) * len(chains)
        for index, bone in enumerate(chain):
            weights[bone] = np.outer(along[:, index], np.maximum(1 - apart, 0)).ravel()
    return _add_skin(rig, "Skirt", points, tube_quads(rings + 1, sides)[:, ::-1], weights, [CORAL])


def _add_hair(rig: Any, chains: Sequence[Sequence[str]], locks: Sequence[Array]) -> Any:
    """A cap on the head, and a flat, pointed lock on each chain."""
    rings, sides = 3 * _CHAIN_BONES + 1, 8
    cap, cap_quads = _ball(_HEAD_CENTRE + np.array([0, 0.016, 0.018]), _HEAD_RADIUS + 0.002, 12)
    points, quads = [cap], [cap_quads]
    count = len(cap) + len(chains) * rings * sides
    weights = {"Head": (np.arange(count) < len(cap)).astype(float)}
    down = np.linspace(0, 1, rings)
    angles = np.linspace(0, math.tau, sides, endpoint=False)[:, None]
    widths = np.interp(down, [0, 0.08, 0.3, 0.7, 1], [0.002, 0.026, 0.034, 0.028, 0.002])
    for chain, joints in zip(chains, locks, strict=True):
        line = np.column_stack(
            [np.interp(down, np.linspace(0, 1, len(joints)), axis) for axis in joints.T]
        )
        along = unit(np.gradient(line, axis=0))
        wide = unit(cross(along, (joints[0] - _HEAD_CENTRE) * (1, 1, 0)))
        section = (
            np.cos(angles) * wide[:, None] + 0.5 * np.sin(angles) * cross(along, wide)[:, None]
        )
        first = sum(map(len, points))
        points.append((line[:, None] + widths[:, None, None] * section).reshape(-1, 3))
        quads.append(tube_quads(rings, sides) + first)
        for bone, values in zip(chain, _along_chain(down).T, strict=True):
            weights[bone] = np.zeros(count)
            weights[bone][first : first + rings * sides] = np.repeat(values, sides)
    return _add_skin(rig, "Hair", np.vstack(points), np.vstack(quads), weights, [GOLD])
