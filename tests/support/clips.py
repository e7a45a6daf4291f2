"""Compare what a scene shows with what its exported clip shows."""

import json
import math
import os
import struct
import subprocess
import warnings
from pathlib import Path

import bpy
import numpy as np
from mathutils.kdtree import KDTree
from scenery import assign, go, snapshot

from motion_addon import api

FRAMES = [1, 2, 3, 5, 8, 11, 13, 16, 20]
VALIDATOR = Path(__file__).parent.parent / "validator"


def shown_points():
    """The world-space vertices of all that renders, short of what hides by being tiny."""
    found = [np.empty((0, 3))]
    for item in bpy.context.evaluated_depsgraph_get().object_instances:
        obj, matrix = item.object, np.array(item.matrix_world)
        owner = item.parent if item.is_instance else obj
        is_widget = any(c.name == "glTF_not_exported" for c in owner.original.users_collection)
        if obj.type != "MESH" or owner.hide_render or is_widget or not len(obj.data.polygons):
            continue
        points = np.empty(3 * len(obj.data.vertices), np.float32)
        obj.data.vertices.foreach_get("co", points)
        points = points.reshape(-1, 3) @ matrix[:3, :3].T + matrix[:3, 3]
        found += [points] if np.ptp(points, axis=0).max() > 2e-4 else []
    return np.concatenate(found)


def played(frames):
    current, clouds = bpy.context.scene.frame_current, []
    for frame in frames:
        go(frame)
        clouds.append(shown_points())
    go(current)
    return clouds


def imported(path, frames):
    """Replaces the open file."""
    fps = bpy.context.scene.render.fps
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = fps
    if path.suffix == ".glb":
        bpy.ops.import_scene.gltf(filepath=str(path))
    else:
        bpy.ops.import_scene.fbx(filepath=str(path), anim_offset=0)
    return played(frames)


def _farthest(points, others):
    tree = KDTree(len(others))
    for index, point in enumerate(others.tolist()):
        tree.insert(point, index)
    tree.balance()
    return max(tree.find(point)[2] for point in points.tolist())


def worst_gap(before, after):
    """As a share of the scene's size. Exporters split and reorder vertices."""
    size = np.ptp(np.concatenate(before), axis=0).max()
    assert [bool(len(a)) for a in before] == [bool(len(b)) for b in after]
    pairs = [(a, b) for a, b in zip(before, after, strict=True) if len(a)]
    return max(max(_farthest(a, b), _farthest(b, a)) for a, b in pairs) / size


def gltf_of(path):
    data = path.read_bytes()
    return json.loads(data[20 : 20 + struct.unpack("<I", data[12:16])[0]])


def hierarchy(path):
    """Each node's parent in a GLB file, by name."""
    nodes = gltf_of(path)["nodes"]
    return {nodes[i]["name"]: node["name"] for node in nodes for i in node.get("children", ())}


def has_node():
    if (VALIDATOR / "node_modules").exists() or os.environ.get("CI"):
        return True
    warnings.warn("The files were not validated or played, which needs Node.js", stacklevel=1)
    return False


def in_three_js(path, seconds):
    """For each clip, its duration and the shown vertices at these times, in Blender's axes."""
    command = ["node", VALIDATOR / "play.mjs", path, *map(str, seconds)]
    result = subprocess.run(command, capture_output=True, check=False)
    assert result.returncode == 0, result.stderr.decode()
    to_z_up = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]]) / (100 if path.suffix == ".fbx" else 1)
    return {
        name: (clip["duration"], [np.reshape(cloud, (-1, 3)) @ to_z_up for cloud in clip["points"]])
        for name, clip in json.loads(result.stdout).items()
    }


def dented(*objects):
    """A cube would hide a half turn or a mirroring."""
    for obj in objects:
        if obj.type == "MESH":
            obj.data.vertices[0].co *= 0.6
    return objects[0]


def comes_back(file, frames=FRAMES, **settings):
    before, state = played(frames), snapshot()
    stale = [effect.is_stale for effect in api.effects()]
    clip = api.export_clip(file, **settings)
    assert snapshot() == state
    assert [effect.is_stale for effect in api.effects()] == stale
    assert worst_gap(before, played(frames)) < 1e-6
    assert list(file.parent.glob(".*")) == []
    if file.suffix == ".glb":
        assert [animation["name"] for animation in gltf_of(file)["animations"]] == ["Shot"]
    assert worst_gap(before, imported(file, frames)) < 1e-3
    return clip


def skinned(rig, bones):
    bpy.ops.mesh.primitive_cylinder_add(vertices=6, radius=0.1, depth=1, end_fill_type="NOTHING")
    skin = assign(bpy.context.object, location=(0, 0.5, 1), rotation_euler=(math.pi / 2, 0, 0))
    for vertex in skin.data.vertices:
        for name in bones[:2] if vertex.co.z > 0 else bones[-1:]:
            group = skin.vertex_groups.get(name) or skin.vertex_groups.new(name=name)
            group.add([vertex.index], 0.7, "REPLACE")
    skin.parent, skin.modifiers.new("Armature", "ARMATURE").object = rig, rig
    return skin
