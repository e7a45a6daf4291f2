"""The window scenario for a triggered wave, and for a title that drops in and is retyped."""

import math

import bpy
import numpy as np
from numpy.testing import assert_allclose
from scenery import go, matrix, path, play, select, text
from walls import tiles, wand


def wave_and_title(user, api):
    with user.within("WINDOW"):
        wall, trigger = tiles(5, 3), wand()
        select(*wall, trigger)
    yield from user.push_undo()
    yield from user.click("motion.flip")
    (wave,) = api.effects()
    assert wave.settings.trigger == trigger
    ups = play(lambda row: [matrix(tile)[2, 2] for tile in row], wall[:5:4], [1, 16, 48])
    assert_allclose(ups, [(0.01, 0.01), (-0.01, 0.01), (-0.01, -0.01)], atol=1e-4)
    yield from user.enter("reach", "1.5")
    yield from user.until(lambda: len(wave.events) == 10)
    go(16)
    yield from user.screenshot("wave")

    with user.within("WINDOW"):
        wave.remove()
        bpy.data.batch_remove([*wall, trigger])
        go(1)
        words = text("Hi you", size=2, extrude=0.05)
        words.location, words.rotation_euler = (-3, 0, 0), (math.pi / 2, 0, 0)
        select(words)
    yield from user.push_undo()
    yield from user.click("motion.split_text")
    yield from user.click("motion.animate_in")
    title, drop = api.effects()

    def check(count):
        assert len(title.objects) == count and drop.objects == title.objects
        heights = path(title.objects[-1], np.arange(1, 40))[:, 2]
        assert heights[0] > heights[-1] + 1 and heights.min() < heights[-1] - 0.1
        assert len(bpy.data.objects) == 3 + 2 * count

    check(5)
    go(12)
    yield from user.screenshot("title")
    with user.within("WINDOW"):
        select(title.owner)
    yield from user.push_undo()
    yield from user.enter("body", "Déjà vu!")
    yield from user.until(lambda: len(title.objects) == 7 and not drop.is_stale)
    check(7)
    go(30)
    yield from user.screenshot("title_retyped")
    yield from user.undo()
    check(5)

    yield from user.click("motion.edit_text")
    yield from user.move(user.area.x + 500, user.area.y + 600)
    for _ in " you":
        yield from user.press("BACK_SPACE")
    yield from user.click("motion.finish_text")
    check(2)
