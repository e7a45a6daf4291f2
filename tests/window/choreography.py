"""Window scenarios for drawing, following, dealing and bursting."""

import bpy
import numpy as np
from hoses import poly_curve
from numpy.testing import assert_allclose
from scenery import cube, path, select, snapshot


def click_at(user, location):
    yield from user.point_at(location)
    yield from user.press("LEFTMOUSE")


def draw_and_record(user, api):
    with user.within("WINDOW"):
        cube(scale=(2, 2, 0.5))
    yield from user.push_undo()
    before = snapshot()
    yield from user.click("motion.draw_curve")
    tool = user.mouse
    for point in ((0, 0, 0.5), (1, 1, 0.5)):
        yield from click_at(user, point)
    yield from user.press("ESC")
    assert snapshot() == before

    yield from user.move(*tool)
    yield from user.press("LEFTMOUSE")
    yield from click_at(user, (-1.5, -1, 0.5))
    yield from user.point_at((0, 1, 0.5))
    yield from user.event("LEFTMOUSE", "PRESS")
    yield from user.point_at((1, 1, 0.5))
    yield from user.event("LEFTMOUSE", "RELEASE")
    yield from click_at(user, (1, 0, 0.5))
    yield from user.press("BACK_SPACE")
    yield from click_at(user, (2, -1, 0))
    yield from click_at(user, (0, -4, 0))
    yield from user.point_at((-3, -3, 0))
    yield from user.screenshot("draw_curve", step_aside=False)
    yield from user.press("RET")
    (curve,) = api.effects()
    points, tangents = curve.settings.points, curve.settings.tangents
    assert_allclose(points[:3], [(-1.5, -1, 0.5), (0, 1, 0.5), (2, -1, 0)], atol=0.05)
    assert_allclose(tangents[1], (3, 0, 0), atol=0.15)
    view = np.array(user.area.spaces.active.region_3d.view_matrix)
    assert abs(np.subtract(points[3], points[2]) @ view[2, :3]) < 1e-3
    yield from user.undo()
    assert api.effects() == []

    yield from user.click("motion.record_bursts")
    yield from click_at(user, (1, 0, 0.5))
    yield from user.press("ESC")
    assert snapshot() == before
    for count in (2, 4):
        yield from user.click("motion.record_bursts")
        yield from click_at(user, (1, 0, 0.5))
        yield from user.wait(0.3)
        yield from click_at(user, (0, 0, 0.5))
        yield from user.press("BACK_SPACE")
        yield from user.press("SPACE")
        yield from click_at(user, (2, 1, 0))
        shown = bpy.context.scene.frame_current
        for _ in range(5):
            yield from user.press("RIGHT_ARROW")
        yield from user.screenshot("record_bursts", step_aside=False)
        yield from user.press("RET")
        (burst,) = api.effects()
        assert len(burst.settings.events) == count
        (early, *top), (late, *side) = burst.settings.events[-2:]
        assert_allclose([top, side], [[(1, 0, 0.5), (0, 0, 1)], [(2, 1, 0), (1, 0, 0)]], atol=0.05)
        assert early + 5 < late == shown
    assert bpy.context.scene.frame_current == 1
    yield from user.screenshot("burst")

    with user.within("WINDOW"):
        burst.remove()
        bpy.data.objects.remove(bpy.data.objects["Cube"])
        cards = api.add_deck(6, width=1)
        select(*cards)
    yield from user.push_undo()
    for button in ("motion.deal", "motion.gather"):
        yield from user.click(button)
    deal, gather = api.effects()
    deal.owner.location.x = 2
    yield from user.until(lambda: not (deal.is_stale or gather.is_stale))
    assert_allclose(path(cards[0], [gather.settings.frame_start])[0, 0], 2 - 2.5 * 1.1, atol=1e-4)
    yield from user.click("motion.retime")
    yield from user.screenshot("deal", step_aside=False)
    yield from user.press("ESC")


def follow_path(user, api):
    with user.within("WINDOW"):
        car = cube(scale=(0.3, 0.3, 0.3))
        road = poly_curve([(-3, 0, 0), (0, 0, 0), (0, 5, 0)])
        select(road, car)
    yield from user.push_undo()
    before = snapshot()
    yield from user.click("motion.follow_path")
    last = bpy.context.scene.frame_end
    places = [(-3, 0, 0), (0, 1, 0), (0, 5, 0)]
    assert_allclose(path(car, [1, (1 + last) / 2, last]), places, atol=1e-3)
    yield from user.screenshot("follow_path")
    yield from user.click("motion.remove")
    # The button moved the selection to the effect's owner, which is now gone.
    with user.within("WINDOW"):
        select(road, car)
    assert api.effects() == [] and snapshot() == before

    yield from user.click("motion.follow_path")
    with user.within("WINDOW"):
        bpy.ops.object.delete()
    yield from user.push_undo()
    yield from user.wait(0.5)
    yield from user.screenshot("leftovers")
    yield from user.click("motion.clean_up")
    assert snapshot()["objects"] == before["objects"] and not car.constraints
    assert snapshot()["collections"] == before["collections"]
