"""Saved files for the batch commands to work on."""

import bpy
from scenery import empty, mover

from motion_addon import api


def saved(file, state="stale", **options):
    """A shot with a spring that is up to date, and a hose in that state."""
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = 12
    target = empty("Target", (2, 0, 0))
    api.add_hose((0, 0, 0), target, length=4)
    api.add_spring(mover())
    if state == "stale":
        target.location.z = 1
    elif state == "broken":
        bpy.data.objects.remove(target)
    bpy.ops.wm.save_as_mainfile(filepath=str(file), **options)
    return file
