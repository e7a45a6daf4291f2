"""Run by a windowed Blender: `-- SCENARIO FOLDER ZIP`."""

import importlib
import sys
from collections import ChainMap
from pathlib import Path

import bpy
import numpy as np
from numpy.testing import assert_allclose

sys.path.insert(0, str(Path(__file__).parent))

import breakage
import buttons
import characters
import choreography
import game_clips
import guides
import linking
import live_input
import mograph
import ropes
import sidebar
import springs
import studio
import timeline
import tuning
import walks
from scenery import (
    card,
    cube,
    go,
    joints,
    matrix,
    select,
    snapshot,
    vertices,
)
from user import User, perform


def curve_and_hose(user, api):
    yield from user.click("motion.add_curve")
    (curve,) = api.effects()
    yield from user.screenshot("curve")
    point = curve.settings.points[1]
    select(point)
    yield from user.point_at(point.location)
    yield from user.press("G")
    yield from user.move(user.mouse[0] - 30, user.mouse[1] + 60)
    yield from user.press("LEFTMOUSE")
    assert point.location.z > 2.2
    assert_allclose(vertices(curve.owner)[32], point.location, atol=1e-4)
    yield from user.click("motion.remove")
    assert not bpy.data.objects

    yield from user.click("motion.add_hose")
    (hose,) = api.effects()
    target = hose.settings.target
    yield from user.point_at(target.location + type(target.location)((0, 0, 0.27)))
    yield from user.press("LEFTMOUSE")
    yield from user.until(lambda: bpy.context.view_layer.objects.active == target, 5)
    yield from user.press("G")
    for _ in range(5):
        yield from user.move(user.mouse[0] - 15, user.mouse[1] + 20)
        yield from user.wait(0.3)
        assert_allclose(joints(hose.owner)[-1], target.location, atol=4e-4)
        assert hose.is_stale, "Auto Update must wait for the end of the drag"
    dragged = joints(hose.owner)
    assert dragged[-1, 2] > 0.5
    yield from user.press("LEFTMOUSE")
    yield from user.until(lambda: not hose.is_stale)
    assert_allclose(joints(hose.owner), dragged, atol=1e-5)
    yield from user.screenshot("hose")
    yield from user.undo()
    assert_allclose(joints(hose.owner)[-1], (3, 0, 0), atol=4e-4)
    yield from user.redo()
    assert_allclose(joints(hose.owner), dragged, atol=1e-5)

    yield from user.enter("segments", "5")
    yield from user.until(lambda: len(hose.owner.pose.bones) == 5)
    yield from user.undo()
    assert (hose.settings.segments, len(hose.owner.pose.bones)) == (16, 16)
    yield from user.redo()
    yield from user.until(lambda: len(hose.owner.pose.bones) == 5)

    select(hose.settings.target)
    yield from user.shortcut("DEL")
    yield from user.wait(0.6)
    select(hose.owner)
    assert hose.missing_inputs == ["Hose Target"]
    yield from user.screenshot("missing")


def flip_and_explode(user, api):
    yield from user.click("motion.flip")
    assert api.effects() == []
    yield from user.press("ESC")
    with user.within("WINDOW"):
        select(*(card(location=(x, 0, 0)) for x in range(3)))
    yield from user.push_undo()
    yield from user.click("motion.flip")
    hud = user.region("HUD")
    yield from user.move(hud.x + 40, hud.y + 10)
    yield from user.press("LEFTMOUSE")
    yield from user.wait(0.5)
    yield from user.enter("duration", "1", "HUD")
    yield from user.until(lambda: [e.settings.duration for e in api.effects()] == [1], 10)
    go(13)
    assert abs(matrix(bpy.data.objects["Card"])[2, 2]) < 1e-5
    yield from user.screenshot("flip")
    yield from user.undo()
    assert (api.effects(), len(bpy.data.objects)) == ([], 3)

    with user.within("WINDOW"):
        bpy.data.batch_remove(bpy.data.objects)
        bpy.ops.mesh.primitive_grid_add(x_subdivisions=130, y_subdivisions=130)
    yield from user.push_undo()
    before = snapshot()
    user.is_patient = False
    with user.within("WINDOW"):
        bpy.ops.motion.explode("INVOKE_DEFAULT", pieces="FACES", output="OBJECTS")
    assert user.is_kept_waiting(), "Long work must show progress"
    yield from user.press("ESC")
    user.is_patient = True
    yield from user.let_work_finish()
    assert snapshot() == before

    with user.within("WINDOW"):
        bpy.data.batch_remove(bpy.data.objects)
        cube().modifiers.new("Subdivision", "SUBSURF").levels = 3
    yield from user.push_undo()
    yield from user.click("motion.explode")
    (effect,) = api.effects()
    assert len(effect.created) == 1 + 6 * 4**3
    whole = matrix(effect.created[1])
    go(1)
    yield from user.drag_slider('["progress"]', [10] * 4)
    assert effect.owner["progress"] > 0.05
    assert not np.allclose(matrix(effect.created[1]), whole, atol=0.01)
    dragged = effect.owner["progress"]
    yield from user.enter("seed", "3")
    yield from user.until(lambda: effect.settings.seed == 3 and not effect.is_stale)
    yield from user.wait(0.5)
    assert effect.owner["progress"] == dragged, "A bake must keep an unkeyed value"
    effect.update(output="SINGLE", thickness=0.1, inner_material=bpy.data.materials.new("Inner"))
    go(20)
    before = np.abs(vertices(effect.created[1])).max()
    yield from user.drag_slider('["distance"]', [10] * 4)
    assert effect.settings.distance > 2.05
    assert np.abs(vertices(effect.created[1])).max() > before + 0.02
    assert not effect.is_stale
    yield from user.screenshot("explode")
    yield from user.click("motion.remove")
    assert [obj.visible_get() for obj in bpy.data.objects] == [True]


def session(scenario, folder, archive):
    user = User(folder)
    yield from user.shortcut("ESC")
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.meshes, *bpy.data.cameras])
    # Software rendering spends most of its time on these.
    bpy.context.preferences.system.viewport_aa = "OFF"
    bpy.context.preferences.system.use_overlay_smooth_wire = False
    with user.within("WINDOW"):
        bpy.ops.extensions.package_install_files(
            filepath=archive, repo="user_default", enable_on_install=True
        )
    user.area.spaces.active.region_3d.view_distance = 11
    yield from user.open_sidebar()
    yield from user.push_undo()
    modules = (
        buttons,
        breakage,
        sidebar,
        guides,
        springs,
        ropes,
        choreography,
        mograph,
        walks,
        studio,
        linking,
        characters,
        live_input,
        timeline,
        tuning,
        game_clips,
    )
    play = ChainMap(globals(), *map(vars, modules))[scenario]
    yield from play(user, importlib.import_module("bl_ext.user_default.motion_addon.api"))
    bpy.ops.preferences.addon_disable(module="bl_ext.user_default.motion_addon")
    yield from user.wait(0.5)


perform(session(*sys.argv[sys.argv.index("--") + 1 :]))
