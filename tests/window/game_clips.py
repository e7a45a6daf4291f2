"""The window scenario for a game character: one spring, every action, one file."""

import json
import struct

import bpy
import numpy as np
from rigs import tailed, tails
from scenery import go, key, select

ACTIONS = {"Idle": {1: 0, 9: 0}, "Run": {1: 0, 5: 0.2, 9: 0}, "Walk": {1: 0, 9: 0.5, 17: 0}}


def seconds_by_clip(path):
    data = path.read_bytes()
    gltf = json.loads(data[20 : 20 + struct.unpack("<I", data[12:16])[0]])
    times = {a["name"]: gltf["accessors"][a["samplers"][0]["input"]] for a in gltf["animations"]}
    return {name: round(24 * each["max"][0], 3) for name, each in times.items()}


def export(user, name, **settings):
    """Click the button, and confirm in the file browser."""
    # The operator is modal for as long as the browser is open.
    user.is_patient = False
    yield from user.click("motion.export_clip", fractions=(0.7,))
    yield from user.until(lambda: len(bpy.context.window_manager.windows) == 2, 10)
    yield from user.screenshot(name, step_aside=False)
    browser = bpy.context.window_manager.windows[1]
    area = browser.screen.areas[0]
    space = area.spaces.active
    space.params.directory, space.params.filename = bytes(user.folder), f"{name}.glb"
    for setting, value in settings.items():
        setattr(space.active_operator, setting, value)
    with bpy.context.temp_override(window=browser, area=area):
        bpy.ops.file.execute()
    yield from user.until((user.folder / f"{name}.glb").exists)
    user.is_patient = True
    yield from user.shortcut("ESC")
    return seconds_by_clip(user.folder / f"{name}.glb")


def clips_for_a_game(user, api):
    with user.within("WINDOW"):
        rig, bones = tailed(3)
        for name, moves in ACTIONS.items():
            rig.animation_data_create().action = None
            key(rig.pose.bones["Root"], "location", {f: (x, 0, 0) for f, x in moves.items()})
            action = rig.animation_data.action
            action.name, action.use_fake_user = name, True
        bpy.context.scene.frame_end = 16
        spring = api.add_spring(rig, bones=bones, preset="TAIL", loop=True)
        select(rig)
        go(1)
    yield from user.push_undo()
    # Fold the spring's own panel, which would push the others out of sight.
    yield from user.hover("bounce")
    yield from user.move(user.region("UI").x + 30, user.mouse[1])
    yield from user.press("A")
    yield from user.screenshot("game_clips")
    assert (yield from export(user, "actions")) == {"Idle": 8, "Run": 8, "Walk": 16}
    assert (yield from export(user, "loop", use_actions=False)) == {"loop": 16}
    assert not spring.is_stale and rig.animation_data.action.name == "Walk"

    yield from user.click("motion.bake_actions", fractions=(0.3,))
    yield from user.screenshot("bake_actions", step_aside=False)
    yield from user.press("RET")
    yield from user.until(lambda: "Run Baked" in bpy.data.actions)

    rig.animation_data.action = bpy.data.actions["Idle"]
    yield from user.until(lambda: not spring.is_stale, 10)
    assert np.ptp(tails(rig, bones, range(1, 9)), axis=0).max() < 1e-5
    yield from user.undo()
    assert "Run Baked" not in bpy.data.actions

    with user.within("WINDOW"):
        bpy.ops.export_scene.gltf(filepath=str(user.folder / "own.glb"))
    assert seconds_by_clip(user.folder / "own.glb").keys() == ACTIONS.keys()
