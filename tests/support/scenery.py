"""Build small scenes, and read back what Blender evaluates."""

import math
import os
from pathlib import Path

import bpy
import numpy as np

SCENES = Path(os.environ.get("MOTION_SCENES", Path(__file__).parents[3] / "shared" / "scenes"))
"""Real files, which are not part of the repository."""
FOX = SCENES / "Fox.glb"

ID_TYPES = (
    *("objects", "meshes", "curves", "armatures", "actions", "collections", "materials"),
    *("scenes", "node_groups", "shape_keys"),
)


def empty(name="Empty", location=(0, 0, 0), **properties):
    obj = bpy.data.objects.new(name, None)
    bpy.context.scene.collection.objects.link(obj)
    return assign(obj, location=location, **properties)


def cube(name="Cube", **properties):
    bpy.ops.mesh.primitive_cube_add()
    return assign(bpy.context.object, name=name, **properties)


def card(name="Card", **properties):
    """A cube with its scale not applied, lying on the plane z = 0."""
    return cube(name, **{"scale": (0.3, 0.45, 0.01), "location": (0, 0, 0.01), **properties})


def text(body, name="Title", **properties):
    data = assign(bpy.data.curves.new(name, "FONT"), body=body, resolution_u=2, **properties)
    obj = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(obj)
    return obj


def rig(name="Rig", bones=("Root", "Tip")):
    obj = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    bpy.context.scene.collection.objects.link(obj)
    select(obj)
    bpy.ops.object.mode_set(mode="EDIT")
    parent = None
    for index, bone_name in enumerate(bones):
        bone = obj.data.edit_bones.new(bone_name)
        bone.head, bone.tail, bone.parent = (0, 0, index), (0, 0, index + 1), parent
        parent = bone
    bpy.ops.object.mode_set(mode="OBJECT")
    return obj


def assign(struct, **properties):
    for name, value in properties.items():
        setattr(struct, name, value)
    return struct


def select(*objects):
    bpy.context.view_layer.update()
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj in objects)
    bpy.context.view_layer.objects.active = objects[-1] if objects else None


def curves_in(action):
    if not hasattr(action, "layers"):
        return list(action.fcurves)
    strips = [strip for layer in action.layers for strip in layer.strips]
    return [curve for strip in strips for bag in strip.channelbags for curve in bag.fcurves]


def key(struct, path, values, interpolation="BEZIER"):
    for frame, value in values.items():
        setattr(struct, path, value)
        struct.keyframe_insert(path, frame=frame)
    for curve in curves_in(struct.id_data.animation_data.action):
        for point in curve.keyframe_points if curve.data_path.endswith(path) else ():
            point.interpolation = interpolation
    go(bpy.context.scene.frame_current)
    return struct


def mover(name="Mover", **properties):
    return key(cube(name, **properties), "location", {1: (0, 0, 0), 10: (3, 1, 0)})


def go(frame):
    whole = math.floor(frame)
    bpy.context.scene.frame_set(whole, subframe=frame - whole)


def evaluated(obj):
    return obj.evaluated_get(bpy.context.evaluated_depsgraph_get())


def matrix(obj):
    return np.array([row[:] for row in evaluated(obj).matrix_world])


def vertices(obj):
    """Evaluated, in world space."""
    source = evaluated(obj)
    mesh, world = source.to_mesh(), matrix(obj)
    points = np.empty((len(mesh.vertices), 3), dtype=np.float32)
    mesh.vertices.foreach_get("co", points.ravel())
    source.to_mesh_clear()
    return points @ world[:3, :3].T + world[:3, 3]


def bone_matrices(armature):
    return np.array([matrix(armature) @ np.array(b.matrix) for b in evaluated(armature).pose.bones])


def joints(armature):
    bones = evaluated(armature).pose.bones
    points = np.array([*(bone.head for bone in bones), bones[-1].tail])
    return points @ matrix(armature)[:3, :3].T + matrix(armature)[:3, 3]


def play(read, obj, frames):
    """`read(obj)` at each frame. The current frame is put back."""
    current = bpy.context.scene.frame_current
    values = []
    for frame in frames:
        go(float(frame))
        values.append(read(obj))
    go(current)
    return np.array(values)


def path(obj, frames):
    return play(matrix, obj, frames)[:, :3, 3]


def rendered(frames):
    """At each frame, the name and the rounded place of each shape, camera and bone that renders."""

    def read(scene):
        shown = [obj for obj in scene.objects if not evaluated(obj).hide_render]
        places = {obj.name: matrix(obj) for obj in shown if obj.type in {"MESH", "CURVE", "CAMERA"}}
        # A rig that an effect made only carries a skin.
        rigs = [obj for obj in shown if obj.pose and "motion_part" not in obj]
        places |= {obj.name: bone_matrices(obj) for obj in rigs}
        return {name: np.round(place, 4).tolist() for name, place in places.items()}

    return play(read, bpy.context.scene, frames).tolist()


def duplicate(*objects, linked=False):
    select(*objects)
    before = set(bpy.data.objects)
    bpy.ops.object.duplicate(linked=linked)
    return sorted(set(bpy.data.objects) - before, key=lambda obj: obj.name)


def reload(folder):
    filepath = str(folder / "saved.blend")
    bpy.ops.wm.save_as_mainfile(filepath=filepath)
    bpy.ops.wm.open_mainfile(filepath=filepath)
    return filepath


def snapshot():
    """All that a user could notice about the file, for comparing before and after."""
    context = bpy.context
    context.view_layer.update()
    state = {name: sorted((i.name, i.users) for i in getattr(bpy.data, name)) for name in ID_TYPES}
    state["context"] = context.scene.frame_float, context.mode, repr(context.active_object)
    state["selection"] = sorted(obj.name for obj in context.selected_objects)
    state |= {f"action {a.name}": list(map(_curve_state, curves_in(a))) for a in bpy.data.actions}
    state |= {f"mesh {m.name}": [tuple(v.co) for v in m.vertices] for m in bpy.data.meshes}
    state |= {f"object {obj.name}": _object_state(obj) for obj in bpy.data.objects}
    return state


def _curve_state(curve):
    keys = [
        (*k.co, *k.handle_left, *k.handle_right, k.interpolation) for k in curve.keyframe_points
    ]
    driver = curve.driver.expression if curve.driver else None
    return curve.data_path, curve.array_index, curve.mute, len(curve.modifiers), driver, keys


def _object_state(obj):
    animation = obj.animation_data
    return {
        "links": (repr(obj.data), repr(obj.parent), [c.name for c in obj.users_collection]),
        "transform": (obj.rotation_mode, np.round(obj.matrix_basis, 6).tobytes()),
        "hidden": (obj.hide_render, obj.hide_viewport, obj.hide_select),
        "constraints": [(c.name, c.enabled, c.influence) for c in obj.constraints],
        "modifiers": [modifier.name for modifier in obj.modifiers],
        "properties": (sorted(obj.keys()), obj.is_property_set("motion_effect")),
        "pose": [np.array(b.matrix_basis).tobytes() for b in obj.pose.bones] if obj.pose else None,
        "bone constraints": obj.pose
        and [(b.name, c.name, c.enabled) for b in obj.pose.bones for c in b.constraints],
        "animation": animation
        and (
            repr(animation.action),
            list(map(_curve_state, animation.drivers)),
            [(s.name, s.frame_start, s.frame_end) for t in animation.nla_tracks for s in t.strips],
        ),
    }
