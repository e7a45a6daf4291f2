"""The scenarios with springs."""

import bpy
import numpy as np
from rigs import tailed, tails
from scenery import assign, cube, go, key, matrix, mover, path, select, snapshot


def spring(user, api):
    with user.within("WINDOW"):
        mover()
    yield from user.push_undo()
    before = snapshot()
    yield from user.click("motion.add_spring")
    (effect,) = api.effects()
    yield from user.undo()
    assert snapshot() == before
    yield from user.redo()

    def peak():
        return path(effect.owner, range(10, 30))[:, 0].max()

    first = peak()
    yield from user.drag_slider("bounce", [8] * 4, pause=0.4)
    yield from user.until(lambda: not effect.is_stale)
    assert effect.settings.bounce > 0.55
    assert peak() > first + 0.05
    yield from user.screenshot("spring")
    yield from user.undo()
    yield from user.until(lambda: not effect.is_stale)
    assert effect.settings.bounce == 0.5
    assert abs(peak() - first) < 1e-5

    yield from user.shortcut("SPACE")
    key(effect.owner, "location", {20: (0, 3, 0)})
    yield from user.until(lambda: not effect.is_stale)
    assert user.window.screen.is_animation_playing
    yield from user.shortcut("SPACE")

    assign(effect.created[0].motion_effect.spring, model="CLASSIC", k=50)
    yield from user.wait(1)
    assert effect.is_stale
    yield from user.screenshot("refused")
    effect.update(k=0.2)
    yield from user.click("auto_update")
    effect.owner.rotation_euler.z = 1
    yield from user.wait(1)
    assert effect.is_stale
    yield from user.click("motion.bake")
    yield from user.until(lambda: not effect.is_stale)
    sprung = peak()
    obj = effect.owner
    yield from user.click("motion.to_keyframes")
    yield from user.until(lambda: not obj.constraints)
    assert abs(path(obj, range(10, 30))[:, 0].max() - sprung) < 1e-3


def bones_and_numbers(user, api):
    with user.within("WINDOW"):
        rig, names = tailed(8, {1: 0, 9: 1})
        rig.scale = 3, 3, 3
        bpy.ops.object.mode_set(mode="POSE")
        bpy.ops.pose.select_all(action="DESELECT")
        bpy.ops.object.select_pattern(pattern="Tail*")
    go(10)
    plain = tails(rig, names, [10])
    yield from user.push_undo()
    yield from user.click("motion.add_spring")
    yield from user.until(api.effects)
    (effect,) = api.effects()
    assert (effect.settings.bones, bpy.context.mode) == (tuple(names), "POSE")
    assert np.abs(tails(rig, names, [10]) - plain).max() > 0.3
    hud = user.region("HUD")
    yield from user.move(hud.x + 40, hud.y + 10)
    yield from user.press("LEFTMOUSE")
    yield from user.wait(0.5)
    yield from user.click("preset", "HUD")
    yield from user.choose("H")
    yield from user.until(lambda: [e.settings.gravity for e in api.effects()] == [1], 10)
    yield from user.screenshot("bones")
    (effect,) = api.effects()

    bpy.ops.motion.save_preset(name="Mine")
    yield from user.hover("use_scene_range", fractions=(0.45,))
    row = user.mouse[1]
    for fold in (3, 2, 1):
        yield from user.move(user.mouse[0], row - 25 * fold)
        yield from user.press("LEFTMOUSE")
        yield from user.wait(0.3)
    yield from user.screenshot("folds")
    yield from user.hover("motion.spring_selected_bones")
    yield from user.go_to_button_top()
    yield from user.move(user.mouse[0], user.mouse[1] - 38)
    yield from user.press("LEFTMOUSE")
    yield from user.screenshot("presets", step_aside=False)
    yield from user.move(user.mouse[0], user.mouse[1] - 81)
    yield from user.press("LEFTMOUSE")
    yield from user.until(lambda: effect.settings.bounce == 0.85, 10)
    yield from user.undo()
    assert effect.settings.gravity == 1
    yield from user.click("motion.mute", fractions=(0.85, 0.8))
    assert effect.muted
    assert np.abs(tails(effect.owner, names, [10]) - plain).max() < 1e-5
    effect.remove()

    with user.within("WINDOW"):
        bpy.ops.object.mode_set(mode="OBJECT")
        obj = mover()
    user.region("UI").active_panel_category = "Item"
    user.area.tag_redraw()
    yield from user.push_undo()
    yield from user.hover("location[1]")
    yield from user.press("RIGHTMOUSE")
    yield from user.screenshot("right_click", step_aside=False)
    yield from user.press("UP_ARROW")
    yield from user.press("RET")
    yield from user.until(api.effects, 10)
    assert [effect.settings.data_path for effect in api.effects()] == ["location[1]"]
    assert path(obj, range(10, 30))[:, 1].max() > 1.02
    user.region("UI").active_panel_category = "Motion"
    user.area.tag_redraw()
    yield from user.screenshot("number")


def pull(user):
    """Start the tool, and hold the object to the right of its place."""
    yield from user.click("motion.pluck")
    yield from user.point_at((0, 0, 0))
    yield from user.event("LEFTMOUSE", "PRESS")
    for _ in range(4):
        yield from user.move(user.mouse[0] + 50, user.mouse[1])
    yield from user.wait(1.2)


def pluck(user, api):
    with user.within("WINDOW"):
        select(key(cube(), "scale", {1: (1, 1, 1)}))
    # The take runs on the clock, so a slow machine needs the room.
    bpy.context.scene.frame_end = 2000
    go(5)
    obj = bpy.context.object
    obj.scale.z = 2
    yield from user.push_undo()
    before = snapshot()
    yield from pull(user)
    assert np.linalg.norm(matrix(obj)[:3, 3]) > 1
    assert bpy.context.scene.frame_current > 20
    yield from user.screenshot("pluck", step_aside=False)
    yield from user.press("ESC")
    yield from user.event("LEFTMOUSE", "RELEASE")
    assert (snapshot(), len(user.window.modal_operators)) == (before, 0)

    yield from pull(user)
    held = matrix(obj)[:3, 3]
    yield from user.event("LEFTMOUSE", "RELEASE")
    yield from user.wait(1.5)
    assert np.linalg.norm(matrix(obj)[:3, 3]) < 0.02, "Released, it swings home"
    yield from user.press("RET")
    (effect,) = api.effects()
    assert (bpy.context.scene.frame_current, obj.scale.z) == (5, 2)
    released = effect.settings.pull[-1][0]
    assert np.abs(path(obj, [released])[0] - held).max() < 0.02

    def overshoot():
        return -(path(obj, released + np.arange(0, 24, 0.25)) @ held).min() / (held @ held)

    # A step overshoots by 16.3% at a bounce of 0.5, and by 25.4% at 0.6.
    assert abs(overshoot() - 0.163) < 0.005
    yield from user.enter("bounce", "0.6")
    yield from user.until(lambda: not effect.is_stale and effect.settings.bounce == 0.6)
    assert abs(overshoot() - 0.254) < 0.005
    yield from user.click("motion.clear_pluck")
    assert not path(obj, [released]).any()
    for _ in range(3):
        yield from user.undo()
    assert api.effects() == []
