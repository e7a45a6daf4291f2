"""The window scenario for retiming moves by their keys in the Dope Sheet."""

import bpy
from numpy.testing import assert_allclose
from scenery import select


def spans(moves):
    """By the settings, for moves of three cards at 24 fps."""
    found = [move.settings for move in moves]
    return [(s.frame_start, s.frame_start + 24 * (s.duration + 2 * s.stagger)) for s in found]


def timing_keys(user, api):
    sheet = next(area for area in user.window.screen.areas if area.type == "DOPESHEET_EDITOR")
    yield from user.move(sheet.x + 500, sheet.y + sheet.height + 1)
    yield from user.event("LEFTMOUSE", "PRESS")
    yield from user.move(user.mouse[0], user.mouse[1] + 220)
    yield from user.event("LEFTMOUSE", "RELEASE")
    sheet.ui_type = "DOPESHEET"
    space = sheet.spaces.active
    space.show_region_channels = space.dopesheet.show_expanded_summary = True
    with user.within("WINDOW"):
        select(*api.add_deck(3, width=1))
        bpy.ops.motion.deal("INVOKE_DEFAULT", duration=1, stagger=0.5)
    yield from user.let_work_finish()
    with user.within("WINDOW"):
        bpy.ops.motion.gather("INVOKE_DEFAULT", duration=1, stagger=0.5, gap=0.5)
    yield from user.let_work_finish()
    moves = deal, gather = api.effects()
    assert spans(moves) == [(1, 49), (61, 109)]
    select(deal.owner)
    yield from user.push_undo()
    region = next(region for region in sheet.regions if region.type == "WINDOW")

    def point_at(frame):
        """On the summary row, just below the frame numbers."""
        x, _ = region.view2d.view_to_region(frame, 0, clip=False)
        yield from user.move(region.x + x, region.y + region.height - 33)

    def settled(expected):
        yield from user.until(lambda: abs(spans(moves)[1][1] - expected[1][1]) < 0.01, 20)
        yield from user.until(lambda: not (deal.is_stale or gather.is_stale), 20)
        assert_allclose(spans(moves), expected, atol=1e-3)
        assert_allclose([m.events[-1].frame for m in moves], [e for _, e in expected], atol=1e-3)

    yield from point_at(49)
    yield from user.event("LEFTMOUSE", "PRESS")
    # Blender measures a drag from the first movement, so this one is 48 frames long.
    for frame in (55, 70, 103):
        yield from point_at(frame)
    yield from user.event("LEFTMOUSE", "RELEASE")
    yield from settled([(1, 97), (109, 157)])

    select(gather.owner, deal.owner)
    yield from user.push_undo()
    yield from point_at(130)
    for key, text in (("A", ""), ("S", ""), ("TWO", "2"), ("RET", "")):
        yield from user.press(key, unicode=text)
    yield from settled([(1, 193), (217, 313)])
    assert gather.settings.gap == 1
    yield from user.undo()
    yield from settled([(1, 97), (109, 157)])
    yield from user.redo()
    yield from settled([(1, 193), (217, 313)])
    gather.shift(-60)
    bpy.context.scene.frame_end = 230
    bpy.context.view_layer.objects.active = gather.owner
    yield from user.screenshot("timing_keys")
    yield from user.click("motion.extend_scene")
    assert bpy.context.scene.frame_end == 253
