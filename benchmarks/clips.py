"""Exporting a character's actions, and a thousand pieces."""

from __future__ import annotations

import functools
import math
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import addon_utils
import bpy
from mathutils import Vector

from motion_addon import api

from .measure import Ratio, median_seconds_of

ACTIONS = {"Idle": 60, "Walk": 32, "Run": 20, "Sneak": 48}
CONTROLS = "torso", "chest", "head", "hand_ik.L", "hand_ik.R", "foot_ik.L", "foot_ik.R"
SPRUNG = "breast.L", "breast.R", "ear.L", "ear.R"
PIECES, FRAMES = (40, 25), 250


def ratios() -> Iterator[Ratio]:
    with tempfile.TemporaryDirectory() as folder:
        yield from _character(Path(folder))
        yield from _pieces(Path(folder))


def _character(folder: Path) -> Iterator[Ratio]:
    rig = rigify_human()
    operators: Any = bpy.ops.export_scene
    ours = functools.partial(
        api.export_clip, folder / "ours.glb", objects=[rig], actions="ALL", deform_only=True
    )
    theirs = functools.partial(
        operators.gltf, filepath=str(folder / "own.glb"), use_selection=True, export_def_bones=True
    )
    title = f"A Rigify human's deform bones, {len(ACTIONS)} actions"
    plain = median_seconds_of(title, {"Blender's glTF exporter": theirs, "Export Clip": ours})
    api.add_spring(rig, bones=SPRUNG, preset="TAIL")
    sprung = median_seconds_of(f"{title}, with a spring", {"Export Clip": ours})
    for label, seconds in (("without springs", plain), ("with a spring", sprung)):
        ratio = seconds["Export Clip"] / plain["Blender's glTF exporter"]
        yield Ratio(f"Export Clip {label} / Blender's exporter", ratio, at_most=1)


def _pieces(folder: Path) -> Iterator[Ratio]:
    """Blender's exporter is given the pieces as plain keys, one on every frame."""
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=PIECES[0], y_subdivisions=PIECES[1])
    owner: Any = api.explode(bpy.context.object, output="OBJECTS").owner
    owner.keyframe_delete('["progress"]', frame=49)
    owner["progress"] = 1.0
    owner.keyframe_insert('["progress"]', frame=FRAMES)
    work: dict[str, Callable[[], object]] = {
        f"Export Clip, {suffix}": functools.partial(api.export_clip, folder / f"pieces.{suffix}")
        for suffix in ("glb", "fbx")
    }
    title = f"{math.prod(PIECES):,} pieces over {FRAMES} frames"
    ours = median_seconds_of(title, work)
    bpy.ops.wm.read_homefile(use_empty=True)
    operators: Any = bpy.ops
    operators.import_scene.gltf(filepath=str(folder / "pieces.glb"))
    theirs = functools.partial(
        operators.export_scene.gltf,
        filepath=str(folder / "own.glb"),
        export_animation_mode="ACTIVE_ACTIONS",
        export_force_sampling=False,
    )
    (seconds,) = median_seconds_of(
        f"{title}, as keys", {"Blender's glTF exporter": theirs}
    ).values()
    yield Ratio("Blender's exporter / Export Clip", seconds / ours["Export Clip, glb"])


def rigify_human() -> Any:
    """With a box on each deforming bone, and looping actions. Both are selected."""
    bpy.ops.wm.read_homefile(use_empty=True)
    addon_utils.enable("rigify", default_set=True)
    operators: Any = bpy.ops
    operators.object.armature_human_metarig_add()
    metarig: Any = bpy.context.object
    operators.pose.rigify_generate()
    rig: Any = bpy.context.object
    bpy.data.objects.remove(metarig)
    _skin(rig).select_set(True)
    for number, (name, frames) in enumerate(ACTIONS.items(), 1):
        rig.animation_data.action = None
        for frame in range(0, frames + 1, 4):
            for place, bone in enumerate(rig.pose.bones[control] for control in CONTROLS):
                swing = 0.03 * number * math.sin(2 * math.pi * frame / frames + place)
                bone.location = 0.0, swing, -0.05 * (place == 0)
                bone.rotation_quaternion = 1.0, swing, 0.0, swing
                for path in ("location", "rotation_quaternion"):
                    bone.keyframe_insert(path, frame=frame + 1)
        rig.animation_data.action.name, rig.animation_data.action.use_fake_user = name, True
    return rig


def _skin(rig: Any) -> Any:
    bones = [bone for bone in rig.data.bones if bone.use_deform]
    corners = [(x, y, z) for x in (-0.1, 0.1) for y in (0, 1) for z in (-0.1, 0.1)]
    sides = (0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)
    mesh = bpy.data.meshes.new("Body")
    mesh.from_pydata(
        [bone.matrix_local @ (Vector(c) * bone.length) for bone in bones for c in corners],
        [],
        [[8 * index + corner for corner in side] for index in range(len(bones)) for side in sides],
    )
    skin: Any = bpy.data.objects.new("Body", mesh)
    rig.users_collection[0].objects.link(skin)
    for index, bone in enumerate(bones):
        skin.vertex_groups.new(name=bone.name).add(range(8 * index, 8 * index + 8), 1, "REPLACE")
    skin.parent, skin.modifiers.new("Armature", "ARMATURE").object = rig, rig
    return skin
