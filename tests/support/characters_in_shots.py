"""A character in a library file, and shots that link it."""

import bpy
import numpy as np
from rigs import chain, skeleton, tails
from scenery import empty, key

from motion_addon import api

TAIL, EAR = ["Tail.0", "Tail.1", "Tail.2"], ["Ear.0", "Ear.1"]
TEST_HOP, SHOT_HOP = 2, 20
BEFORE, AFTER = range(1, SHOT_HOP), range(SHOT_HOP, 33)


def new_file(frames):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = frames
    return bpy.context.scene


def hop(rig, frame):
    rig.animation_data_create().action = None
    key(rig.pose.bones["Root"], "location", {frame: (0, 0, 0), frame + 4: (0.5, 0, 0)})
    return rig


def character(tail=TAIL):
    bones = chain(len(tail)) | chain(2, (0, -0.2, 1), (0, -0.8, 1), "Ear")
    rig = skeleton(bones)
    for old, new in zip(list(bones), tail, strict=False):
        rig.data.bones[old].name = new
    return rig


def publish(folder, set_up, *, outside=(), tail=TAIL):
    """Build the library anew. `outside` holds parts of the names that its collection lacks."""
    scene = new_file(12)
    set_up(hop(character(tail), TEST_HOP))
    collection = bpy.data.collections.new("Character")
    scene.collection.children.link(collection)
    for obj in scene.objects[:]:
        if not any(part in obj.name for part in outside):
            collection.objects.link(obj)
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "character.blend"))


def instance(library, name="Character"):
    with bpy.data.libraries.load(str(library), link=True) as (_, wanted):
        wanted.collections = [name]
    return empty("Instance", instance_type="COLLECTION", instance_collection=wanted.collections[0])


def override(instancer):
    """The overrides by the names that they have in the library. None is editable but the rigs."""
    scene, layer = bpy.context.scene, bpy.context.view_layer
    before = set(bpy.data.objects)
    instancer.instance_collection.override_hierarchy_create(scene, layer, reference=instancer)
    bpy.data.objects.remove(instancer)
    made = [obj for obj in bpy.data.objects if obj not in before]
    for obj in made:
        obj.override_library.is_system_override = obj.type != "ARMATURE" or obj.hide_select
    return {obj.override_library.reference.name: obj for obj in made}


def start_shot(folder):
    """A longer scene than the library's, in which the character hops later."""
    new_file(32)
    objects = override(instance(folder / "character.blend"))
    hop(objects["Rig"], SHOT_HOP)
    return objects


def save_shot(folder):
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "shot.blend"))
    return folder / "shot.blend"


def open_shot(folder):
    bpy.ops.wm.open_mainfile(filepath=str(folder / "shot.blend"))
    return bpy.data.objects["Rig", None]


def republish(folder, set_up, **options):
    """Save the shot, change the library, and open the shot again."""
    save_shot(folder)
    publish(folder, set_up, **options)
    return open_shot(folder)


def swing(rig, bones, frames):
    """How far the chain's tip gets from where it would be if the chain were rigid."""
    tip, root = tails(rig, [bones[-1], "Root"], frames).swapaxes(0, 1)
    rest = rig.data.bones[bones[-1]].tail_local - rig.data.bones["Root"].tail_local
    return np.abs(tip - root - rest).max()


def spring_on(bone):
    (found,) = [effect for effect in api.effects() if bone in effect.settings.bones]
    return found
