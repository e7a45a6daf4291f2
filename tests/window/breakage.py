"""The window scenario in which a ball goes through a wall."""

import bpy
import numpy as np
from scenery import cube, go, key, path, select
from tuning import module


def shatter_a_wall(user, api):
    scene, progress = bpy.context.scene, module("summaries").progress
    scene.frame_end = 48
    with user.within("WINDOW"):
        wall = cube("Wall", location=(0, 0, 1.5), scale=(2, 0.1, 1.5))
        posed = key(cube("Posed", location=(-4, 3, 0)), "rotation_euler", {1: (0, 0, 0)})
        ball = cube("Ball", scale=(0.3, 0.3, 0.3))
        key(ball, "location", {1: (0, 2, 1.5), 25: (0, -4, 1.5)}, "LINEAR")
        select(ball, wall)
    yield from user.push_undo()
    yield from user.click("motion.shatter")
    yield from user.until(lambda: api.effects() and not user.window.modal_operators)
    (effect,) = api.effects()
    assert effect.settings.impact == ball and wall.visible_get()
    go(15)
    yield from user.screenshot("shatter")
    assert not wall.visible_get() and all(obj.visible_get() for obj in effect.created)

    def farthest():
        return min(path(piece, [20])[0, 1] for piece in effect.created[1::5])

    before = farthest()
    posed.rotation_euler.z = 0.5
    yield from user.enter("cells", "30")
    yield from user.until(lambda: progress.get(effect.id, 0) > 0.2)
    assert len(bpy.data.scenes) > 1, "The solve must let the user go on"
    yield from user.until(lambda: not effect.is_stale)
    assert effect.report["pieces"] == 30 and posed.rotation_euler.z == 0.5
    assert len(bpy.data.scenes) == 1 and not scene.rigidbody_world

    effect.owner.motion_effect.shatter.bounce = 0.5
    yield from user.until(lambda: progress.get(effect.id, 0) > 0.2)
    yield from user.undo()
    yield from user.until(lambda: effect.settings.cells == 100 and not effect.is_stale)
    assert np.isclose(farthest(), before) and before < -1
    assert len(bpy.data.scenes) == 1
    yield from user.click("motion.remove")
    assert [obj.visible_get() for obj in bpy.data.objects] == [True] * 3
