"""Save what release 0.3 added, and the vertices that it plays: `release_0_3.py BLEND`."""

import os
import sys
from pathlib import Path

import bpy
import playback
from rigs import chain, skeleton
from scenery import card, cube, empty, key
from skirts import Skirted

import motion_addon
from motion_addon import api

FRAMES = [1, 4.5, 9, 13]


def characters():
    figure = Skirted(6, 2).run(swing=20, frames=13)
    body = api.fit_colliders(figure.rig)
    api.add_spring(figure.rig, bones=figure.bones, preset="SKIRT", colliders=body, world_motion=0.5)
    rig = key(skeleton(chain(2)), "location", {1: (3, 0, 0), 6: (4, 0, 1)})
    api.add_spring(rig, bones=list(chain(2)), preset="FLESH", squash=0.5, hinge="X")
    cube("Belly", parent=rig, parent_type="BONE", parent_bone="Tail.1")


def ropes():
    hook = key(empty("Hook"), "location", {1: (6, 0, 4), 9: (7, 0, 4)})
    load = cube("Load", location=(6, 0, 2), scale=(0.2, 0.2, 0.2))
    api.add_hose(hook, None, mode="ROPE", segments=6, length=2, load=load, self_collision=True)


def titles():
    bpy.ops.object.text_add(location=(9, 0, 1))
    bpy.context.object.data.body = "Hi"
    api.animate_in(api.split_text(bpy.context.object).objects, preset="POP")
    wand = key(empty("Wand"), "location", {1: (10, 3, 0), 6: (14, 3, 0)})
    api.flip([card(location=(x, 3, 0)) for x in (12, 13)], trigger=wand, reach=0.5)


def pieces():
    api.shatter(cube("Crate", location=(16, 0, 1.2)), cells=4, frame_start=3, blast=2, duration=1)
    api.explode(cube("Block", location=(20, 0, 1)), pieces="CELLS", cells=4)


def walks():
    level = bpy.data.collections.new("Level")
    level.objects.link(key(cube("Lift"), "location", {1: (24, 0, -1), 13: (24, 0, 0)}))
    bpy.ops.object.camera_add(location=(24, -0.5, 1.6), rotation=(1.57, 0, 0))
    eye, cues = bpy.context.object, [{"action": "LOOK", "target": bpy.data.objects["Crate"]}]
    body = cube("Body", location=(24, -0.5, 0.2), scale=(0.2, 0.2, 0.2))
    api.walk(eye, inputs=[{"forward": 0.1}], body=body, level=level, moving_level=True, cues=cues)


if __name__ == "__main__":
    motion_addon.register()
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = 13
    for build in (characters, ropes, titles, pieces, walks):
        build()
    api.bake_all()
    bpy.context.scene["played"] = playback.record(FRAMES).ravel().tolist()
    bpy.context.scene.frame_set(1)
    bpy.ops.wm.save_as_mainfile(filepath=str(Path(sys.argv[1]).resolve()), compress=True)
    sys.stdout.flush()
    os._exit(0)
