"""What engines need of a file, beyond what Blender's importers forgive."""

import bpy
import pytest
from clips import FRAMES, dented, gltf_of, has_node, imported, in_three_js, played, worst_gap
from explosions import grid
from games import character
from levels import camera
from numpy.testing import assert_allclose
from scenery import assign, cube, empty, go, key, matrix, mover

from motion_addon import api
from motion_addon.framework.export import looped_frames


@pytest.mark.skipif(not has_node(), reason="three.js needs Node.js")
def test_three_js_plays_the_effects_as_blender_does(file):
    rig, _ = character()
    dented(cube(scale=(0.1,) * 3, parent=rig, parent_type="BONE", parent_bone="Tail.2"))
    api.add_hose((0, 0, 0), key(empty(), "location", {1: (1, 0, 0), 20: (2, 2, 1)}), length=4)
    api.explode(dented(cube(location=(0, 4, 0))), output="SINGLE")
    api.add_burst([(2, (0, 0, 0))], count=3)
    api.flip([dented(cube(location=(4, 0, 0)))])
    grid(4, location=(0, -3, 0)).modifiers.new("Wave", "WAVE")
    api.export_clip(file, from_zero=True)
    ((_, points),) = in_three_js(file, [(frame - 1) / 24 for frame in FRAMES]).values()
    assert worst_gap(played(FRAMES), points) < 1e-3


def test_the_button_offers_a_loops_whole_cycle(scene):
    rig, spring = character(frame_start=1, frame_end=13, loop=True)
    assert (looped_frames(scene, rig), looped_frames(scene, None)) == ((1, 13), None)
    scene.frame_end = 12
    assert looped_frames(scene, None) == (1, 13)
    spring.update(loop=False)
    assert looped_frames(scene, rig) is None


def test_clip_distances_are_in_metres(file, scene):
    scene.unit_settings.scale_length = 0.01
    eye = camera()
    assign(eye.data, clip_start=10, clip_end=5000)
    api.export_clip(file)
    assert eye.data.clip_end == 5000
    if file.suffix == ".glb":
        lens = gltf_of(file)["cameras"][0]["perspective"]
        assert (lens["znear"], lens["zfar"]) == pytest.approx((0.1, 50))
    else:
        imported(file, [])
        lens = bpy.data.cameras[0]
        assert (lens.clip_start, lens.clip_end) == pytest.approx((0.1, 50))


def test_lights_and_cameras_keep_their_aim_and_their_children(file):
    bpy.ops.object.light_add(type="SPOT")
    lamp = key(bpy.context.object, "rotation_euler", {1: (0, 0, 0), 9: (1, 0.5, 0)})
    eye = key(assign(camera(), parent=lamp), "rotation_euler", {1: (1, 0, 0), 9: (1, 0, 2)})
    key(eye.data, "lens", {1: 20, 9: 60})
    dented(mover(parent=eye))
    go(9)
    wanted, points = {obj.name: matrix(obj) for obj in (lamp, eye)}, played(FRAMES)
    notes = api.export_clip(file).notes
    assert worst_gap(points, imported(file, FRAMES)) < 1e-3
    go(9)
    for name, world in wanted.items():
        assert_allclose(matrix(bpy.data.objects[name]), world, atol=1e-4)
    if file.suffix == ".fbx":
        assert notes == [] and bpy.data.cameras[0].lens == pytest.approx(60)
    else:
        assert "its lens" in notes[0]


def test_an_export_leaves_the_context_without_a_scene_that_could_be_freed(tmp_path):
    """Blender's FBX importer makes the same reading."""
    cube()
    assert bpy.context.layer_collection
    api.export_clip(tmp_path / "Still.glb")
    assert bpy.context.id_data is None


def test_an_fbx_file_holds_no_scratch_name(tmp_path):
    from motion_addon.demo.card_advert import build_advert

    api.export_clip(file := tmp_path / "Cards.fbx", objects=build_advert(width=0.6).cards[:1])
    data = file.read_bytes()
    assert b"Cards.fbm" in data and b".motion-" not in data and b"Motion Clip #" not in data
