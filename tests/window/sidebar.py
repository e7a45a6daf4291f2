"""What every effect's panel has: the eye, presets and Help. And an explosion's Edit Source."""

import bpy
from scenery import cube, go, select


def effect_panel(user, api):
    with user.within("WINDOW"):
        source = cube()
        effect = api.explode(source)
        piece = effect.created[1]
        go(20)
        select(piece)
    yield from user.push_undo()
    yield from user.screenshot("panel")

    # The second click shows that the panel stays, although the active object has been hidden.
    for is_muted in (True, False):
        yield from user.click("motion.mute", fractions=(0.85, 0.8))
        assert (source.visible_get(), piece.visible_get()) == (is_muted, not is_muted)

    yield from user.click("motion.help", fractions=(0.85, 0.8))
    yield from user.screenshot("help", step_aside=False)
    row = user.mouse[1]
    yield from user.press("ESC")
    yield from user.move(user.mouse[0] - 100, row)
    yield from user.press("LEFTMOUSE")
    yield from user.screenshot("explode_presets", step_aside=False)
    yield from user.press("DOWN_ARROW")
    yield from user.press("RET")
    yield from user.until(lambda: effect.settings.direction == "RADIAL", 10)
    yield from user.shortcut("ESC")

    yield from user.click("motion.edit_source")
    yield from user.shortcut("TAB")
    assert bpy.context.mode == "EDIT_MESH"
    with user.within("WINDOW"):
        bpy.ops.mesh.subdivide()
    yield from user.screenshot("edit_source")
    yield from user.click("motion.finish_source")
    assert effect.report["pieces"] == 24 and not (effect.is_stale or source.visible_get())
    yield from user.hover("seed")
