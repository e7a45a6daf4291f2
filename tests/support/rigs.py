"""Rigs with chains of bones, and what they evaluate to."""

from contextlib import contextmanager

import addon_utils
import bpy
import numpy as np
from scenery import assign, evaluated, key, matrix, play, select


def skeleton(bones, name="Rig", **properties):
    """`bones` maps names to head, tail and parent. "Root" is added. Bones that touch connect."""
    obj = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    bpy.context.scene.collection.objects.link(obj)
    select(obj)
    bpy.ops.object.mode_set(mode="EDIT")
    made = obj.data.edit_bones
    for label, (head, tail, parent) in {"Root": ((0, 0, 0), (0, 0, 0.3), ""), **bones}.items():
        bone = assign(made.new(label), head=head, tail=tail, parent=made.get(parent))
        bone.roll = 0 if label == "Root" else 0.4 * len(made)
        bone.use_connect = bool(parent) and (bone.parent.tail - bone.head).length < 1e-6
    bpy.ops.object.mode_set(mode="OBJECT")
    return assign(obj, **properties)


def chain(count, start=(0, 0, 1), end=(0, 1, 1), prefix="Tail", parent="Root"):
    points = np.linspace(start, end, count + 1)
    names = [f"{prefix}.{index}" for index in range(count)]
    return {
        name: (points[index], points[index + 1], [parent, *names][index])
        for index, name in enumerate(names)
    }


def tailed(count=5, moves=None, interpolation="BEZIER", **properties):
    """A rig with one level tail along +Y, and the tail's names. Its root may move along X."""
    bones = chain(count)
    rig = skeleton(bones, **properties)
    if moves:
        places = {frame: (x, 0, 0) for frame, x in moves.items()}
        key(rig.pose.bones["Root"], "location", places, interpolation)
    return rig, list(bones)


@contextmanager
def rigify_enabled():
    handlers = list(bpy.app.handlers.load_post)
    addon_utils.enable("rigify", default_set=True)
    try:
        yield
    finally:
        addon_utils.disable("rigify", default_set=True)
        # On 5.x Rigify leaves a handler behind, which fails without it.
        bpy.app.handlers.load_post[:] = handlers


def rigify_tail(count):
    """A generated rig whose controls are named as the bones of `chain`."""
    with rigify_enabled():
        meta = skeleton(chain(count))
        meta.pose.bones["Root"].rigify_type = "basic.super_copy"
        meta.pose.bones["Tail.0"].rigify_type = "spines.basic_tail"
        meta.data.collections.new("Controls").rigify_ui_row = 1
        for bone in meta.data.bones:
            meta.data.collections[0].assign(bone)
        bpy.ops.pose.rigify_generate()
        return meta.data.rigify_target_rig


def ends(rig, names, frames):
    """World positions by frame, bone, head or tail, and axis."""

    def read(obj):
        bones, world = evaluated(obj).pose.bones, matrix(obj)
        points = np.array([(bones[name].head, bones[name].tail) for name in names])
        return points @ world[:3, :3].T + world[:3, 3]

    return play(read, rig, frames)


def tails(rig, names, frames):
    return ends(rig, names, frames)[:, :, 1]


def lengths(rig, names, frames):
    return np.linalg.norm(np.diff(ends(rig, names, frames), axis=2)[:, :, 0], axis=2)


def overridden(build, folder, times=1):
    """Builds in a library file, and gives editable overrides of its objects in a new one."""
    collection = bpy.data.collections.new("Asset")
    name = build().name
    for obj in bpy.context.scene.objects:
        collection.objects.link(obj)
    library = str(folder / "library.blend")
    bpy.data.libraries.write(library, {collection}, fake_user=True)
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.frame_end = 48
    with bpy.data.libraries.load(library, link=True) as (_, wanted):
        wanted.collections = ["Asset"]
    # As File > Link does. 5.3 overrides nothing that the file does not use.
    instancer = bpy.data.objects.new("Instancer", None)
    instancer.instance_type, instancer.instance_collection = "COLLECTION", wanted.collections[0]
    scene.collection.objects.link(instancer)
    made = [
        instancer.instance_collection.override_hierarchy_create(
            scene, bpy.context.view_layer, reference=instancer, do_fully_editable=True
        )
        for _ in range(times)
    ]
    bpy.data.objects.remove(instancer)
    return [o for each in made for o in each.objects if o.override_library.reference.name == name]
