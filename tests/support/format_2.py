"""Save a scene with every example and every tangle baked: `format_2.py BLEND`."""

import os
import sys
from pathlib import Path

import bpy
from examples import EXAMPLES
from scenery import cube
from tangles import TANGLES

import motion_addon
from motion_addon import api


def build():
    bpy.context.scene.frame_end = 13
    for make in TANGLES:
        tangled = make()
        ends = (-2, 0, 3), (2, 0, 3)
        api.add_hose(*ends, mode="ROPE", segments=4, frame_end=3, colliders=[tangled])
    api.explode(cube("Beveled").modifiers.new("Bevel", "BEVEL").id_data)
    for example in EXAMPLES:
        example.add(example.inputs())
    api.bake_all()
    assert not any(effect.is_stale for effect in api.effects())


if __name__ == "__main__":
    motion_addon.register()
    bpy.ops.wm.read_homefile(use_empty=True)
    build()
    bpy.ops.wm.save_as_mainfile(filepath=str(Path(sys.argv[1]).resolve()), compress=True)
    sys.stdout.flush()
    os._exit(0)
