"""Compare what a scene shows with what its exported clip shows."""

import json
import struct

import bpy
import numpy as np
from mathutils.kdtree import KDTree
from scenery import go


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
