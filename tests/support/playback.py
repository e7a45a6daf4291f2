"""Run in a new process without the extension: `playback.py BLEND OUT FRAME...`."""

import os
import sys

import bpy
import numpy as np
from bursts import instances
from scenery import go, vertices


def all_vertices():
    shown = [
        o for o in bpy.context.scene.objects if o.type in {"MESH", "CURVE"} and not o.hide_render
    ]
    shown.sort(key=lambda obj: obj.name)
    swarms = [obj for obj in shown if "Burst" in obj.modifiers]
    sums = [instances(swarm).sum(axis=0)[:3].T for swarm in swarms]
    return np.concatenate([*(vertices(obj) for obj in shown if obj not in swarms), *sums])


def record(frames):
    shapes = []
    for frame in frames:
        go(frame)
        shapes.append(all_vertices())
    # Objects come and go, as a source gives way to its pieces.
    most = max(map(len, shapes))
    return np.array([np.pad(shape, ((0, most - len(shape)), (0, 0))) for shape in shapes])


if __name__ == "__main__":
    blend, out, *frames = sys.argv[1:]
    bpy.context.preferences.filepaths.use_scripts_auto_execute = False
    bpy.ops.wm.open_mainfile(filepath=blend, use_scripts=False)
    np.save(out, record(map(float, frames)))
    os._exit(int(bpy.app.autoexec_fail or "motion_addon" in sys.modules))
