"""Window scenarios for the live tools under another keymap, in Quad View and with rebound keys."""

import bpy
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d
from levels import floor
from mathutils import Vector
from numpy.testing import assert_allclose
from scenery import cube, select

ADDON = "bl_ext.user_default.motion_addon"


def start(user, operator):
    """As a button in the sidebar starts it."""
    with user.within("UI"):
        operator("INVOKE_DEFAULT")
    yield


def is_running(user):
    return any(tool.bl_idname.startswith("MOTION") for tool in user.window.modal_operators)


def click_in(user, region, location):
    x, y = location_3d_to_region_2d(region, region.data, location)
    yield from user.move(region.x + x, region.y + y)
    yield from user.press("LEFTMOUSE")


def drag(user, button, **modifiers):
    yield from user.event(button, "PRESS", **modifiers)
    for _ in range(2):
        user.mouse = user.mouse[0] - 15, user.mouse[1] - 10
        yield from user.event("MOUSEMOVE", "NOTHING", **modifiers)
    yield from user.event(button, "RELEASE", **modifiers)
    yield


def looks_along(view, direction):
    return np.allclose(view.view_matrix[2][:3], np.negative(direction), atol=1e-4)


def industry_compatible(user, api):
    bpy.utils.keyconfig_set(bpy.utils.preset_find("Industry_Compatible", "keyconfig"))
    with user.within("WINDOW"):
        block = cube(scale=(2, 2, 0.5))
    region, sidebar = user.region("WINDOW"), user.region("UI")
    view = region.data
    yield from start(user, bpy.ops.motion.draw_curve)
    yield from click_in(user, region, (-1, -1, 0.5))
    rotation, distance = view.view_rotation.copy(), view.view_distance
    yield from drag(user, "LEFTMOUSE", alt=True)
    yield from drag(user, "RIGHTMOUSE", alt=True)
    assert is_running(user) and view.view_rotation != rotation and view.view_distance != distance

    # The navigation gizmo's ball, and below it the Move button.
    top = user.region("TOOL_HEADER").y
    rotation, centre = view.view_rotation.copy(), view.view_location.copy()
    for place in ((sidebar.x - 50, top - 50), (sidebar.x - 22, top - 135)):
        yield from user.move(*place)
        yield from drag(user, "LEFTMOUSE")
    assert view.view_rotation != rotation and view.view_location != centre

    yield from user.move(sidebar.x + sidebar.width / 2, sidebar.y + sidebar.height - 60)
    yield from user.press("LEFTMOUSE")
    yield from user.press("RIGHTMOUSE")
    yield from user.shortcut("F3")
    yield from user.until(lambda: looks_along(view, (0, 0, -1)), 10)
    yield from user.wait(0.3)
    yield from click_in(user, region, (0, 1, 0.5))
    yield from user.press("Z", ctrl=True)
    yield from click_in(user, region, (1, -1, 0.5))
    yield from user.press("RET")
    (curve,) = api.effects()
    assert_allclose(curve.settings.points, [(-1, -1, 0.5), (1, -1, 0.5)], atol=0.05)
    assert not any(block.location)


def quad_view(user, api):
    area = user.area
    with user.within("WINDOW"):
        # Local View hides the larger cube, except in a second editor.
        cube(scale=(2, 2, 2))
        select(cube())
        bpy.ops.view3d.localview(frame_selected=False)
        bpy.ops.screen.region_quadview()
    (second,) = [area for area in user.window.screen.areas if area.type == "PROPERTIES"]
    second.type = "VIEW_3D"
    second.spaces.active.region_3d.view_rotation = (1, 0, 0, 0)
    yield from user.wait(0.5)
    regions = [region for region in area.regions if region.type == "WINDOW"]
    (top,) = [region for region in regions if looks_along(region.data, (0, 0, -1))]
    (front,) = [region for region in regions if looks_along(region.data, (0, 1, 0))]
    free = regions[-1]
    # Clear of the sidebar and the gizmo.
    free.data.view_location = free.data.view_rotation @ Vector((4, 0, 0))
    yield from user.wait(0.3)
    points = [(0.5, 0.5, 1), (-0.5, -1, 0.5), (1, 0, 0.5)]
    with bpy.context.temp_override(window=user.window, area=area, region=free):
        bpy.ops.motion.draw_curve("INVOKE_DEFAULT")
    for region, point in zip((top, front, free), points, strict=True):
        yield from click_in(user, region, point)
    yield from user.screenshot("quad_view", step_aside=False)
    yield from user.press("NUMPAD_3")
    yield from user.until(lambda: looks_along(free.data, (-1, 0, 0)), 10)
    (other,) = [region for region in second.regions if region.type == "WINDOW"]
    yield from click_in(user, other, (0, 0, 2))
    yield from user.press("RET")
    (curve,) = api.effects()
    assert_allclose(curve.settings.points, [*points, (0, 0, 2)], atol=0.1)

    second.type = "PROPERTIES"
    floor(z=-1)
    bpy.context.scene.cursor.location = (3, 3, -1)
    yield from start(user, bpy.ops.motion.record_walk)
    assert [region.data.view_perspective for region in regions] == ["ORTHO"] * 3 + ["CAMERA"]
    yield from user.press("ESC")


def rebound_key(user, api):
    area, preferences = user.area, bpy.context.preferences
    stored = preferences.addons[ADDON].preferences
    # The list of add-ons would complain that the online repository has not been read.
    preferences.extensions.repos["extensions.blender.org"].enabled = False
    area.type = "PREFERENCES"
    preferences.active_section = "ADDONS"
    bpy.context.window_manager.addon_search = "Motion Toolkit"
    bpy.ops.preferences.addon_expand(module=ADDON)
    user.area_type = "PREFERENCES"
    yield from user.wait(0.5)
    yield from user.click("puppet_forward_1", "WINDOW", fractions=(0.5,))
    yield from user.press("Q")
    assert stored.puppet_forward_1 == "Q" and preferences.is_dirty
    stored.record_walk_forward_1 = "I"
    yield from user.screenshot("preferences")
    area.type = user.area_type = "VIEW_3D"

    floor()
    yield from user.wait(0.3)
    yield from start(user, bpy.ops.motion.record_walk)
    yield from user.press("D")
    yield from user.press("Z", ctrl=True)
    for key in ("W", "I"):
        yield from user.event(key, "PRESS")
        yield from user.wait(0.3)
        yield from user.event(key, "RELEASE")
    yield from user.screenshot("rebound_key", step_aside=False)
    yield from user.press("RET")
    (take,) = api.effects()
    entries = take.settings.inputs
    assert [entry.get("forward", 0) for entry in entries] == [1, 0]
    assert not any(entry.get("right") for entry in entries)
