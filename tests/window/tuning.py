"""The scenarios in which effects are tuned while the animation plays."""

import contextlib
import importlib

import bpy
import numpy as np
from scenery import card, cube, curves_in, empty, go, key, mover, path, select

HEALTHY = ("Up to date", "Updating")


def module(name):
    return importlib.import_module(f"bl_ext.user_default.motion_addon.ui.{name}")


def status(effect):
    known = module("summaries").in_scene(bpy.context.scene)
    summary = next(summary for summary in known if summary.id == effect.id)
    return module("updating.status").status_line(summary).text


def baked(effect):
    """The keys that are playing. Reading them, unlike stepping frames, leaves playback alone."""
    actions = [obj.animation_data.action for obj in effect.created if obj.animation_data]
    return tuple(round(c.evaluate(12), 5) for a in actions if a for c in curves_in(a))


@contextlib.contextmanager
def on_each_redraw(read):
    seen = []
    space = bpy.types.SpaceView3D
    handle = space.draw_handler_add(lambda: seen.append(read()), (), "WINDOW", "POST_VIEW")
    try:
        yield seen
    finally:
        space.draw_handler_remove(handle, "WINDOW")


def drag_while_playing(user, effect, name, step):
    scene, screen = bpy.context.scene, user.window.screen
    yield from user.hover(name)
    with user.within("WINDOW"):
        bpy.ops.screen.animation_play()
    values = [effect.settings[name]]
    with on_each_redraw(lambda: (baked(effect), status(effect), scene.frame_current)) as seen:
        yield from user.event("LEFTMOUSE", "PRESS")
        for _ in range(24):
            yield from user.move(user.mouse[0] + step, user.mouse[1])
            values.append(effect.settings[name])
            assert not user.window.modal_operators
        yield from user.event("LEFTMOUSE", "RELEASE")
    results, lines, frames = map(set, zip(*seen, strict=True))
    print(f"{name}: {len(results)} results and {len(frames)} frames in {len(seen)} redraws")
    assert len(results) > 2, "The motion must change during the drag"
    assert len(frames) > 5 and screen.is_animation_playing
    assert all(line.startswith(HEALTHY) for line in lines), lines
    assert (np.diff(values) >= 0).all() and len(set(values)) > 5, values

    yield
    released = effect.settings[name]
    for _ in range(4):
        yield from user.move(user.mouse[0] - 3 * step, user.mouse[1])
    assert effect.settings[name] == released, "The slider must not stick to the cursor"
    assert user._button_under_mouse("UI").endswith(name), "The rows must not shift"
    yield from user.until(lambda: status(effect) == "Up to date" and not effect.is_stale)
    assert screen.is_animation_playing
    shown = baked(effect)
    yield from user.shortcut("SPACE")
    assert not screen.is_animation_playing
    return shown


def tune_while_playing(user, api):
    bpy.context.scene.frame_end = 60
    with user.within("WINDOW"):
        spring = api.add_spring(mover(), bounce=0.2)
    first = path(spring.owner, range(10, 30))[:, 0].max()
    yield from user.push_undo()
    shown = yield from drag_while_playing(user, spring, "bounce", 2)
    assert path(spring.owner, range(10, 30))[:, 0].max() > first + 0.05
    yield from user.undo()
    yield from user.until(lambda: not spring.is_stale)
    assert abs(path(spring.owner, range(10, 30))[:, 0].max() - first) < 1e-5
    yield from user.redo()
    yield from user.until(lambda: not spring.is_stale)
    assert baked(spring) == shown

    with user.within("WINDOW"):
        bpy.data.batch_remove(bpy.data.objects)
        cards = [card(location=(0, 0, index / 50)) for index in range(6)]
        deal = api.deal(cards, duration=1, layout="ROW")
        select(deal.owner)
    yield from user.push_undo()

    def width():
        return np.linalg.norm(path(cards[0], [60]) - path(cards[-1], [60]))

    before, spacing = width(), deal.settings.spacing
    yield from drag_while_playing(user, deal, "spacing", 2)
    assert abs(width() / before - deal.settings.spacing / spacing) < 0.01


def work_in_mid_bake(user, api):
    scene, progress = bpy.context.scene, module("summaries").progress
    scene.frame_end = 250
    with user.within("WINDOW"):
        posed = key(cube("Posed", location=(0, 3, 0)), "rotation_euler", {1: (0, 0, 0)})
        number = api.add_spring(
            key(cube(), "scale", {1: (1, 1, 1), 9: (1, 1, 2)}), data_path="scale"
        )
        end = key(empty("End"), "location", {1: (2, 0, 3), 40: (1, 2, 4)})
        rope = api.add_hose(empty("Start", (-2, 0, 3)), end, mode="ROPE", length=6)
        select(rope.owner)
    go(5)
    yield from user.push_undo()
    stored = rope.owner.motion_effect.hose

    # Baking a number changes drivers, which makes Blender evaluate the frame again.
    posed.rotation_euler.z = 0.5
    with on_each_redraw(lambda: posed.matrix_world.to_euler().z) as turns:
        number.created[0].motion_effect.spring.bounce = 0.8
        yield from user.until(lambda: not number.is_stale)
        stored.length = 6.5
        yield from user.until(lambda: progress.get(rope.id, 0) > 0.1)
        yield from user.screenshot("mid_bake", step_aside=False, pause=0.1)
        yield from user.until(lambda: not rope.is_stale)
        yield from user.wait(0.5)
    assert np.allclose(turns, 0.5), "An unkeyed pose must show in every redraw"

    yield from user.move(user.area.x + 500, user.area.y + 600)
    stored.length = 7
    yield from user.until(lambda: len(bpy.data.scenes) > 1 or progress)
    with user.within("WINDOW"):
        bpy.ops.ed.undo_push(message="In mid-bake")
        bpy.ops.wm.save_as_mainfile(filepath=str(user.folder / "shot.blend"), copy=True)
    with bpy.data.libraries.load(str(user.folder / "shot.blend")) as (saved, _):
        assert len(saved.scenes) == 1 and not any("Probe" in name for name in saved.objects)
    yield from user.until(lambda: progress)
    yield from user.press("Z", ctrl=True)
    yield from user.until(lambda: rope.settings.length == 6)
    yield from user.press("Z", ctrl=True, shift=True)
    yield from user.until(lambda: rope.settings.length == 7 and progress)

    scene = bpy.context.scene
    scene.render.engine, scene.render.resolution_percentage = "BLENDER_WORKBENCH", 5
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(scene.camera)
    bpy.context.preferences.view.render_display_type = "NONE"
    yield
    yield from user.until(lambda: progress)
    with user.within("WINDOW"):
        bpy.ops.render.render("INVOKE_DEFAULT")
    assert bpy.app.is_job_running("RENDER")
    held = dict(progress)
    while bpy.app.is_job_running("RENDER"):
        assert progress == held, "Auto Update must not work during a render"
        yield
    yield from user.until(lambda: not rope.is_stale)
    assert rope.settings.length == 7 and len(bpy.data.scenes) == 1
    assert bpy.context.preferences.edit.use_global_undo

    # The session ends by disabling the extension.
    rope.owner.motion_effect.hose.length = 6
    yield from user.until(lambda: progress)
