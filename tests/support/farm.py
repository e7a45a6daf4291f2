"""A render machine, without the extension: `farm.py BLEND OUT FRAME...`."""

import os
import sys

import bpy
import numpy as np

blend, out, *frames = sys.argv[1:]
bpy.ops.wm.open_mainfile(filepath=blend, use_scripts=False)
scene, pictures = bpy.context.scene, []
for frame in frames:
    scene.frame_set(int(frame))
    scene.render.filepath = f"{out}{frame}.png"
    bpy.ops.render.render(write_still=True)
    pictures.append(bpy.data.images.load(scene.render.filepath).pixels[:])
np.save(out, pictures)
os._exit(int(bpy.app.autoexec_fail or "motion_addon" in sys.modules))
