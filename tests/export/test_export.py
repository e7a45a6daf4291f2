"""Export Clip: every effect comes back from both formats as it played."""

import bpy
import numpy as np
import pytest
from clips import FRAMES, comes_back, dented, gltf_of, imported, played, skinned, worst_gap
from examples import EXAMPLES
from explosions import grid, text
from levels import camera, floor, instanced
from numpy.testing import assert_allclose
from rigs import overridden, tailed
from scenery import assign, card, cube, empty, go, key, matrix, mover, select, snapshot

from motion_addon import api


@pytest.mark.parametrize("example", EXAMPLES, ids=str)
def test_every_effect_comes_back(example, file):
    cube("Bystander", location=(2, -3, 1), scale=(0.1, 0.2, 0.3))
    inputs = example.inputs()
    dented(*inputs)
    effect = example.add(inputs)
    if example.kind == "CURVE":
        effect.owner.data.bevel_depth = 0.1
    elif example.kind == "WALK":
        inputs[0].hide_render = True
    elif example.variant == " on bones":
        skinned(effect.owner, effect.settings.bones)
    assert comes_back(file).notes == []


@pytest.mark.parametrize("settings", [{"segments": 3}, {"mode": "ROPE", "length": 2.1}], ids=str)
def test_a_hose_that_bends_hard_or_stretches_stays_a_skin(file, settings):
    target = key(empty(), "location", {1: (1, 0, 0), 20: (2, 2, 1)})
    hose = api.add_hose((0, 0, 0), target, **{"length": 4, "radius": 0.2, **settings})
    cube(scale=(0.1,) * 3, parent=hose.owner, parent_type="BONE", parent_bone="Segment.002")
    slider = cube(parent=hose.owner, parent_type="BONE", parent_bone="Segment.003")
    key(slider, "scale", {1: (0.1, 0.1, 0.1), 9: (0.2, -0.1, 0.3)})
    dented(slider, bpy.data.objects["Cube"])
    comes_back(file)
    assert bpy.data.objects["Hose Skin"].modifiers[0].type == "ARMATURE"
    assert bpy.data.objects["Cube"].parent_bone == "Segment.002"


@pytest.mark.parametrize("scale", [(0.01,) * 3, (-1, 1, 1)], ids=["tiny", "mirrored"])
def test_a_rig_with_shape_keys_and_modifiers(file, scale):
    rig, bones = tailed(3, {1: 0, 9: 1}, scale=np.multiply(scale, 2), rotation_euler=(1, 0, 0))
    skin = skinned(rig, bones)
    skin.shape_key_add()
    bulge = skin.shape_key_add(name="Bulge")
    bulge.data[0].co.x += 0.3
    key(bulge, "value", {1: 0, 12: 1})
    assign(
        skin.modifiers.new("Array", "ARRAY"), use_relative_offset=False, use_constant_offset=True
    )
    skin.modifiers.move(1, 0)
    api.add_spring(rig, bones=bones)
    comes_back(file)


def test_a_linked_character_with_a_spring(file, tmp_path):
    def build():
        rig, bones = tailed(3, {1: 0, 9: 1})
        return skinned(rig, bones).parent

    (rig,) = overridden(build, tmp_path)
    bpy.context.scene.frame_end = 20
    api.add_spring(rig, bones=["Tail.0", "Tail.1"], loop=True)
    comes_back(file)


def test_shear_instances_deformation_and_keyed_visibility(file):
    parent = key(empty(scale=(1, 3, 1)), "location", {1: (0, 0, 0), 9: (1, 0, 0)})
    child = key(cube("Sheared", parent=parent), "rotation_euler", {1: (0, 0, 0), 9: (0, 0, 1)})
    api.add_spring(child)
    key(instanced(mover("Kit"), location=(5, 0, 0)), "rotation_euler", {1: (0, 0, 0), 9: (1, 0, 0)})
    grid(6, location=(0, 5, 0)).modifiers.new("Wave", "WAVE")
    blinker = key(
        cube("Blinker", location=(0, 0, 5)), "hide_render", {1: False, 5: True, 12: False}
    )
    cube("Rider", parent=blinker, location=(0, 0, 3))
    api.flip([card("Back")], fronts=[card("Front", location=(0, 0, 0.03))])
    comes_back(file)


def test_the_showcases_deck_keeps_its_names_pictures_and_hierarchy(file):
    from motion_addon.demo.card_advert import build_advert

    advert = build_advert(width=0.6)
    empty("Marker", parent=advert.cards[0])
    names = {obj.name for obj in advert.cards}
    comes_back(file)
    assert names <= set(bpy.data.objects.keys())
    assert bpy.data.objects["Marker"].parent.name == "Card 01"
    assert sum(all(image.size) for image in bpy.data.images) >= 20
    assert not [name for name in bpy.data.objects.keys() if "Deal" in name]  # noqa: SIM118


def test_a_walk_exports_its_camera_and_lens(file):
    floor()
    eye = camera()
    eye.data.lens = 20
    api.walk(eye, inputs=[{"forward": 1, "yaw": 0}, {"time": 1, "yaw": 1, "pitch": 0.3}])
    go(15)
    before = matrix(eye)
    api.export_clip(file, objects=[eye])
    imported(file, [])
    go(15)
    (eye,) = bpy.data.objects
    assert_allclose(matrix(eye), before, atol=1e-4)
    assert eye.data.lens == pytest.approx(20, abs=0.1) or eye.data.sensor_fit == "VERTICAL"


def test_reused_particles_leave_no_streak_between_frames(tmp_path):
    api.add_burst([(2, (0, 0, 0)), (8, (50, 0, 0))], count=3, lifetime=0.25, output="SINGLE")
    api.export_clip(tmp_path / "Shot.glb")
    early, last, born = imported(tmp_path / "Shot.glb", [1.6, 7.6, 8.4])
    assert not len(early) and last[:, 0].max() < 3 and born[:, 0].min() > 47


def test_a_range_more_samples_and_a_start_at_zero(file):
    api.add_spring(mover(), duration=0.2, bounce=0.8)
    before = played([5, 7.25, 12])
    api.export_clip(file, frame_start=5, frame_end=12, samples=4, from_zero=True)
    assert worst_gap(before, imported(file, [0, 2.25, 7])) < 1e-3


@pytest.mark.parametrize(("fps", "base"), [(24, 1.001), (240, 10)])
def test_a_clip_lasts_as_many_seconds_as_the_scene(tmp_path, scene, fps, base):
    scene.render.fps, scene.render.fps_base = fps, base
    api.add_spring(mover())
    api.export_clip(tmp_path / "Shot.glb", from_zero=True)
    gltf = gltf_of(tmp_path / "Shot.glb")
    times = gltf["accessors"][gltf["animations"][0]["samplers"][0]["input"]]
    assert [*times["min"], *times["max"]] == pytest.approx([0, 47 * base / fps], abs=1e-5)


def test_a_child_stays_on_a_parent_that_grows_from_nothing(file):
    parent = key(cube(location=(30, 2, 1)), "scale", {1: (0, 0, 0), 4: (0, 0, 0), 9: (1, 1, 1)})
    cube("Child", parent=parent, location=(0, 3, 0), rotation_euler=(1, 0, 0))
    api.add_spring(dented(parent, bpy.data.objects["Child"]))
    comes_back(file)


def test_mirrored_objects_and_pieces_that_spin_while_tiny(file):
    api.flip([dented(card(scale=(-0.3, 0.45, 0.1), location=(0, 3, 0)))])
    dented(key(cube(location=(5, 0, 0)), "scale", {1: (1, 1, 1), 10: (1, -2, 1), 20: (-1, -1, 1)}))
    dented(mover(scale=(1, 1, -1)))
    select(text("Text"))
    bpy.ops.motion.assemble()
    comes_back(file)


def test_centimetres_arrive_as_metres(file, scene):
    scene.unit_settings.scale_length = 0.01
    api.flip([cube(scale=(50, 70, 5), location=(300, 0, 0))])
    before = [points / 100 for points in played(FRAMES)]
    api.export_clip(file)
    assert worst_gap(before, imported(file, FRAMES)) < 1e-3


def test_listed_objects_bring_their_effects_results_and_nothing_else(file):
    source, other = cube("Source"), cube("Other", location=(9, 0, 0))
    api.explode(source, output="SINGLE")
    burst = api.add_burst([(2, (0, 0, 0))], count=2)
    select(other)
    assert api.export_clip(file, objects=[source, burst]).objects == 1 + 6 + 2
    bpy.ops.motion.export_clip(filepath=str(file), only_selected=True)
    imported(file, [])
    assert bpy.data.objects.keys() == ["Other"]


def test_it_says_what_is_stale_or_cannot_be_kept(file):
    rig, bones = tailed(3, {1: 0, 9: 1})
    skinned(rig, bones).modifiers[0].use_deform_preserve_volume = True
    cube("Growing").modifiers.new("Build", "BUILD").frame_duration = 10
    spring = api.add_spring(mover())
    spring.created[0].motion_effect.spring.bounce = 0
    notes = " ".join(api.export_clip(file).notes)
    assert all(words in notes for words in ("is stale", "Preserve Volume", "topology"))


def test_bad_requests_and_a_cancel_change_nothing(file):
    def refused(message, path=file, **settings):
        state = snapshot()
        with pytest.raises(api.MotionError, match=message):
            api.export_clip(path, **settings)
        assert snapshot() == state

    refused("nothing to export")
    api.explode(mover(), output="SINGLE")
    refused(".glb or .fbx", file.with_suffix(".obj"))
    refused(".glb or .fbx", None)
    refused("does not exist", file.parent / "missing" / file.name)
    refused("nothing to export", objects=[])
    refused("before the start", frame_start=30)
    refused("not in the scene", objects=[bpy.data.objects.new("Astray", None)])
    kept = file.with_stem("Kept")
    kept.write_text("old")
    state = snapshot()
    for steps in (1, 4, 12, 25, 30):
        job = api.export_clip_in_steps(kept)
        assert [next(job) for _ in range(steps)]
        job.close()
        assert snapshot() == state
    kept.chmod(0o444)
    refused("read-only", kept)
    api.add_burst([(1, (0, 0, 0))], count=20_000)
    refused("limit is 10,000", file.with_stem("Large"))
    assert kept.read_text() == "old" and list(file.parent.iterdir()) == [kept]
