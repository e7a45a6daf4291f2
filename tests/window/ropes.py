"""Window scenarios for ropes, snakes and Puppet."""

import bpy
import numpy as np
from hoses import catenary, distance_to_line, lengths
from numpy.testing import assert_allclose
from scenery import cube, empty, go, joints, matrix, path, play, select, snapshot


def hold(user, key, seconds):
    yield from user.event(key, "PRESS")
    yield from user.wait(seconds)
    yield from user.event(key, "RELEASE")
    yield from user.wait(0.3)


def drag_rope(user, effect):
    target = effect.settings.target
    select(target)
    yield from user.point_at(target.location)
    yield from user.press("G")
    for _ in range(4):
        yield from user.move(user.mouse[0] - 8, user.mouse[1] + 12)
        yield from user.wait(0.2)
        assert_allclose(joints(effect.owner)[-1], target.location, atol=1e-3)
    dragged = joints(effect.owner)
    assert dragged[-1, 2] > 1.2
    yield from user.press("LEFTMOUSE")
    yield from user.until(lambda: not effect.is_stale)
    assert_allclose(joints(effect.owner), dragged, atol=0.02)
    yield from user.undo()
    yield from user.until(lambda: not effect.is_stale)


def rope_and_puppet(user, api):
    with user.within("WINDOW"):
        select(empty("Tap", (0, 0, 1)), empty("Nozzle", (2.5, 0, 1)))
    # The take runs on the clock, so a slow machine needs the room.
    bpy.context.scene.frame_end = 600
    go(5)
    yield from user.push_undo()
    yield from user.click("motion.add_rope")
    (effect,) = api.effects()
    yield from user.screenshot("rope")
    yield from drag_rope(user, effect)
    assert distance_to_line(joints(effect.owner) - (0, 0, 1), catenary(2.5, 0, 3)).max() < 0.015

    before, target = snapshot(), effect.settings.target
    yield from user.click("motion.puppet")
    yield from user.point_at(target.location)
    yield from user.event("LEFTMOUSE", "PRESS")
    for _ in range(4):
        yield from user.move(user.mouse[0] - 20, user.mouse[1] + 20)
    yield from user.wait(0.3)
    assert target.location.z > 1.4
    assert_allclose(joints(effect.owner)[-1], target.location, atol=1e-3)
    assert bpy.context.scene.frame_current > 5
    yield from user.screenshot("puppet", step_aside=False)
    yield from user.press("ESC")
    yield from user.event("LEFTMOUSE", "RELEASE")
    yield from user.wait(0.4)
    assert (snapshot(), len(user.window.modal_operators), effect.is_stale) == (before, 0, False)

    for mode in ("ROPE", "TRAIL", "CHAIN"):
        effect.update(mode=mode, length=6, segments=12)
        yield from user.push_undo()
        yield from perform(user, effect)
        yield from user.undo()
        assert not effect.settings.target.animation_data


def hoist_a_load(user, api):
    """The length is keyed from the panel, and Auto Update makes a winch of it."""
    with user.within("WINDOW"):
        lamp = cube("Lamp", location=(0, 0, 0.5), scale=(0.2, 0.2, 0.2))
        select(lamp, empty("Hook", (0, 0, 2.5)))
    bpy.context.scene.frame_end = 24
    yield from user.push_undo()
    yield from user.click("motion.hang_load")
    (effect,) = api.effects()
    for frame, length in ((1, "2"), (20, "1")):
        go(frame)
        yield from user.enter("length", length)
        yield from user.hover("length")
        yield from user.press("I")
    yield from user.until(lambda: not effect.is_stale)
    assert_allclose(path(lamp, [1, 24])[:, 2], [0.5, 1.5], atol=0.02)
    go(10)
    yield from user.wait(0.3)
    assert not effect.is_stale
    yield from user.screenshot("hoist")

    hook = effect.settings.anchor
    select(hook)
    yield from user.point_at(hook.location)
    yield from user.press("G")
    yield from user.move(user.mouse[0] + 60, user.mouse[1])
    yield from user.wait(0.3)
    assert np.abs(hook.location.xy).max() > 0.05
    assert_allclose(matrix(lamp)[:2, 3], hook.location.xy, atol=0.01)
    yield from user.press("ESC")


def perform(user, effect):
    target, home = effect.settings.target, np.array([2.5, 0, 1])
    yield from user.click("motion.puppet")
    yield from user.point_at((-2, 0, 0))
    yield from hold(user, "W", 0.5)
    ahead = target.location - type(target.location)(home)
    away = -np.array(user.area.spaces.active.region_3d.view_matrix[2][:2])
    assert_allclose(ahead.normalized(), (*away / np.linalg.norm(away), 0), atol=1e-3)
    yield from hold(user, "LEFTMOUSE", 0.7)
    highest = target.location.z
    yield from hold(user, "RIGHTMOUSE", 0.2)
    assert highest > 1.3
    assert target.location.z < highest - 0.1
    last = np.array(target.location)
    assert_allclose(joints(effect.owner)[-1], last, atol=2e-3)
    yield from user.press("RET")
    assert (bpy.context.scene.frame_current, effect.is_stale) == (5, False)
    way = path(target, range(5, 601))
    assert_allclose(way[[0, -1]], [home, last], atol=1e-4)
    assert abs(lengths(way).max() * 24 - 2) < 0.01
    assert_allclose(play(joints, effect.owner, [600])[0, -1], last, atol=1e-3)
