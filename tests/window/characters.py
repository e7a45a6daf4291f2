"""The scenario with a character."""

import importlib.util
import sys

import bpy
import numpy as np
from buttons import open_redo_panel
from mathutils import Quaternion
from rigs import tails
from scenery import select, snapshot

PACKAGE = "bl_ext.user_default.motion_addon"


def bare_runner(folder):
    """The zip has no demo, so the test has put a copy beside the scenarios."""
    spec = importlib.util.spec_from_loader(f"{PACKAGE}.demo", None, is_package=True)
    spec.submodule_search_locations.append(str(folder / "demo"))
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    return importlib.import_module(f"{PACKAGE}.demo.runner").build_bare_runner()


def character(user, api):
    """From the bare rig to a skirt, hair and a belly in five clicks, and then one collider."""
    capsule_objects = importlib.import_module(f"{PACKAGE}.blender.physics.capsule_objects")
    bpy.context.scene.frame_end = 9
    with user.within("WINDOW"):
        runner = bare_runner(user.folder)
    view = user.area.spaces.active.region_3d
    view.view_location, view.view_distance = (0.3, 0, 0.9), 3.5
    view.view_rotation = Quaternion((0, 0, 1), 0.6) @ Quaternion((1, 0, 0), 1.45)
    select()
    parts = runner.skirt_bones, runner.hair_bones, [runner.belly_bone]
    rigid = [tails(runner.rig, bones, [8]) for bones in parts]
    yield from user.push_undo()

    yield from user.point_at((0, -0.2, 0.7))
    yield from user.press("LEFTMOUSE")
    yield from user.until(lambda: bpy.context.selected_objects, 5)
    yield from user.wait(0.5)
    bare = snapshot()
    yield from user.click("motion.fit_colliders")
    yield from user.go_to_button_top()
    sidebar, row_above = user.region("UI"), user.mouse[1] + 8
    yield from open_redo_panel(user)
    yield from user.screenshot("colliders")
    yield from user.undo()
    assert snapshot() == bare
    yield from user.redo()
    for count, fraction in enumerate((0.2, 0.5, 0.75), start=1):
        yield from user.move(sidebar.x + fraction * sidebar.width, row_above)
        yield from user.press("LEFTMOUSE")
        yield from user.until(lambda count=count: len(api.effects()) == count)
    yield from user.screenshot("character")

    rig = bpy.data.objects["Runner"]
    assert bpy.context.object == rig
    colliders = set(bpy.data.collections["Runner Colliders"].objects)
    springs = {effect.settings.bones: effect for effect in api.effects()}
    skirt, hair, belly = (springs[tuple(bones)] for bones in parts)
    assert set(skirt.settings.colliders) == set(hair.settings.colliders) == colliders
    assert skirt.settings.use_links and belly.settings.use_flesh and not belly.settings.colliders
    assert not any(effect.is_stale for effect in springs.values())
    for bones, before in zip(parts, rigid, strict=True):
        assert np.abs(tails(rig, bones, [8]) - before).max() > 0.003

    select(thigh := bpy.data.objects["Collider Thigh.L"])
    width, hem = thigh.dimensions.x, tails(rig, runner.skirt_bones, [8])
    yield from user.screenshot("collider")
    _, start_radius = capsule_objects.size_fields(thigh)["Start Radius"]
    yield from user.enter(start_radius, "0.12")
    yield from user.until(lambda: thigh.dimensions.x > 1.2 * width and not skirt.is_stale)
    assert np.abs(tails(rig, runner.skirt_bones, [8]) - hem).max() > 0.01
