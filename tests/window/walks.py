"""The window scenario for a walk through a flat."""

import bpy
import numpy as np
from levels import EYE, box, camera, floor
from scenery import key, matrix, path, select, snapshot


def hold(user, name, seconds):
    yield from user.event(name, "PRESS")
    yield from user.wait(seconds)
    yield from user.event(name, "RELEASE")


def is_walking(user):
    return any("record_walk" in tool.bl_idname for tool in user.window.modal_operators)


def walk(user, api):
    yield from user.click("motion.record_walk")
    assert not is_walking(user) and not bpy.data.cameras
    yield from user.press("ESC")
    floor()
    for xs, ys in (((-6, -5.9), (-6, 6)), ((-6, 6), (5.9, 6)), ((-2.5, -1.5), (3.5, 4.5))):
        box(xs, ys, (0, 4))
    view = user.area.spaces.active.region_3d
    yield from user.push_undo()
    before = snapshot()

    yield from user.click("motion.record_walk")
    yield from hold(user, "W", 0.3)
    assert view.view_perspective == "CAMERA"
    yield from user.press("ESC")
    assert snapshot() == before and not bpy.data.cameras and view.view_perspective == "PERSP"

    yield from user.click("motion.record_walk")
    yield from user.move(user.mouse[0] + 1, user.mouse[1])
    yield from user.move(user.mouse[0] + 100, user.mouse[1])
    yield from user.screenshot("walking", step_aside=False)
    yield from hold(user, "UP_ARROW", 0.6)
    for _ in range(3):
        yield from user.event("SPACE", "PRESS")
        yield from user.wait(0.15)
    yield from user.wait(2.2)
    yield from user.press("RET")
    (take,) = api.effects()
    entries, eye = take.settings.inputs, take.owner
    assert abs(entries[-1].get("yaw", entries[0]["yaw"]) + np.radians(12)) < 0.01
    first, second, _ = (entry["time"] for entry in entries if entry.get("jump"))
    points = path(eye, np.arange(1, take.report["last_frame"], 0.5))
    rise = 19.62**0.5 * (second - first) - 4.905 * (second - first) ** 2
    assert abs(points[:, 2].max() - (1.65 + rise + 1)) < 0.03
    assert np.linalg.norm(points[-1, :2]) > 2.5 and abs(points[-1, 2] - 1.65) < 1e-3
    assert bpy.context.scene.frame_current == 1 and view.view_perspective == "PERSP"

    yield from user.click("motion.record_walk")
    yield from hold(user, "D", 0.3)
    yield from user.event("WINDOW_DEACTIVATE", "NOTHING")
    yield from user.until(lambda: not is_walking(user))
    assert [effect.muted for effect in api.effects()] == [True, False]
    yield from user.wait(0.3)
    yield from user.click("motion.mute", fractions=(0.12,))
    assert [effect.muted for effect in api.effects()] == [False, True]
    yield from user.screenshot("walk")
    yield from user.undo()
    yield from user.undo()
    assert api.effects() == [take] and not take.muted

    yield from user.click("motion.record_walk")
    yield from user.event("W", "PRESS")
    with user.within("WINDOW"):
        bpy.ops.wm.read_homefile(use_empty=True)
    user.window = bpy.context.window_manager.windows[0]
    yield from user.wait(0.3)
    assert not is_walking(user) and not bpy.data.objects


def moving_level(user, api):
    """Record a walk through a door and up a lift, and then direct its view."""
    floor()
    key(
        box((-1, 1), (1.5, 1.55), (0, 2.5), name="Door"), "location", {24: (0, 0, 0), 34: (3, 0, 0)}
    )
    lift = box((-1.5, 1.5), (2, 5), (-0.2, 0), name="Lift")
    key(lift, "location", {72: (0, 0, 0), 140: (0, 0, 3)})
    back = box((-1.5, 1.5), (5, 5.1), (0, 1.2), name="Back")
    back.parent = lift
    eye = camera()
    with user.within("WINDOW"):
        select(eye)
    yield from user.push_undo()
    scene = bpy.context.scene

    yield from user.click("motion.record_walk")
    yield from user.event("W", "PRESS")
    heights = []
    # That is farther than the level is read at the start.
    while scene.frame_current < 135:
        yield from user.wait(0.05)
        if scene.frame_current > 72:
            heights.append(matrix(eye)[2, 3] - matrix(lift)[2, 3])
    yield from user.event("W", "RELEASE")
    yield from user.screenshot("riding", step_aside=False)
    yield from user.press("RET")
    assert len(heights) > 3 and np.abs(np.array(heights) - EYE).max() < 2e-3
    assert scene.frame_float == 1 and len(bpy.data.scenes) == 1
    (take,) = api.effects()
    expected = [(0, 1.2, EYE), (0, 4.7, EYE), (0, 4.7, EYE + 3)]
    assert np.abs(path(eye, [23, 70, 140]) - expected).max() < 0.01
    assert take.settings.moving_level and not take.is_stale

    key(lift, "location", {140: (0, 0, 2)})
    yield from user.wait(0.3)
    yield from user.until(lambda: not take.is_stale, 20)
    assert abs(path(eye, [140])[0, 2] - (EYE + 2)) < 0.01

    with user.within("WINDOW"):
        select(bpy.data.objects["Door"], eye)
        scene.frame_set(60)
        bpy.ops.motion.add_walk_cue(effect_id=take.id, action="LOOK")
    assert take.settings.cues[0]["target"].name == "Door"
    yield from user.screenshot("moving_level")
