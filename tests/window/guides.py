"""The window scenario for the guides of effects."""

import bpy
import numpy as np
from levels import box, camera, floor
from scenery import cube, empty, select


def path_pixels(user, name):
    """How many pixels of the 3D view have about the theme's colour for paths."""
    yield from user.screenshot(name, step_aside=False)
    data = (user.folder / f"{name}.xwd").read_bytes()
    width, height = np.frombuffer(data, ">u4", 2, 16).tolist()
    pixels = np.frombuffer(data[-4 * width * height :], np.uint8).reshape(height, width, 4)
    rgb = pixels[150 : height - 200, 100:700, 2::-1] / 255
    wanted = bpy.context.preferences.themes[0].view_3d.bone_pose[:3]
    return int((np.abs(rgb - wanted).max(axis=2) < 0.25).sum())


def effect_guides(user, api):
    space = user.area.spaces.active
    space.region_3d.view_distance = 16
    cards = api.add_deck(6, width=1)
    deal = api.deal(cards, layout="HANDS", hands=3, radius=4, height=1.5)
    api.add_burst(source=deal.owner, count=2)
    api.flip(cards[:3])
    select(deal.owner)
    yield from user.until(lambda: not deal.is_stale)
    assert (yield from path_pixels(user, "guides_deal")) > 200

    bpy.context.window_manager.motion_guides = False
    assert (yield from path_pixels(user, "guides_off")) < 20
    bpy.context.window_manager.motion_guides = True
    space.overlay.show_overlays = False
    assert (yield from path_pixels(user, "guides_no_overlays")) < 20
    space.overlay.show_overlays = True
    for effect in api.effects():
        effect.owner.motion_effect.auto_update = False
    select(cards[0])
    bright = yield from path_pixels(user, "guides_flip")
    cards[0].location.x += 1
    yield from user.wait(2)
    assert (yield from path_pixels(user, "guides_stale")) < bright / 2

    bpy.data.batch_remove(bpy.data.objects)
    with user.within("WINDOW"):
        source = cube(location=(0, 0, 2), scale=(0.5, 0.5, 0.5))
    explosion = api.explode(source, pieces="TRIANGLES", distance=3, gravity=6, use_floor=True)
    hose = api.add_hose(explosion.owner, empty("End", (2, 0, 3)), length=3, radius=0.1)
    select(explosion.owner)
    assert (yield from path_pixels(user, "guides_explosion")) > 200
    hose.remove()
    explosion.remove()

    floor()
    box((-3, 3), (3, 4), (0, 2))
    eye = camera((0, -3, 1.6))
    api.walk(eye, inputs=[{"forward": 1}], duration=3)
    select(eye)
    bpy.context.preferences.view.ui_scale = 1.5
    space.show_region_ui = False
    yield from user.wait(1)
    yield from user.screenshot("guides_walk", step_aside=False)
    with user.within("WINDOW"):
        bpy.ops.wm.call_panel(name="VIEW3D_PT_overlay")
    yield from user.screenshot("guides_toggle", step_aside=False)
    yield from user.press("ESC")
