"""A source shows until it breaks, and several effects can break it in turn."""

import bpy
import pytest
from clips import imported, played, worst_gap
from explosions import OUTPUTS, text
from numpy.testing import assert_allclose
from scenery import (
    assign,
    cube,
    curves_in,
    duplicate,
    empty,
    go,
    key,
    matrix,
    mover,
    play,
    reload,
    rig,
    select,
    snapshot,
)
from solids import shards_of

import motion_addon
from motion_addon import api

QUICK = {"cells": 4, "duration": 0.4}


def shown(frames):
    """At each frame, what renders: O for the original, P for its pieces and S for its shards."""

    def read(scene):
        surfaces = [obj for obj in scene.objects if obj.type in {"MESH", "FONT"}]
        assert all(obj.hide_render == obj.hide_viewport for obj in surfaces)
        names = [obj.name for obj in surfaces if not obj.hide_render]
        return "".join(
            sorted({"P" if "Piece" in n else "S" if "Shard" in n else "O" for n in names})
        )

    return play(read, bpy.context.scene, frames).tolist()


def stretching():
    """The end of a bar grows by a tenth of a unit in each frame."""
    bar = cube(location=(0, 0, 5))
    bar.shape_key_add()
    grown = bar.shape_key_add()
    for point in grown.data:
        point.co.x += 4 * (point.co.x > 0)
    key(grown, "value", {1: 0, 41: 1}, "LINEAR")
    return bar


def far_ends(frames):
    return [cloud[:, 0].max() for cloud in played(frames)]


def test_a_character_moves_until_it_shatters_and_its_limbs_keep_their_speed():
    effect = api.shatter(stretching(), cells=8, frame_start=21, duration=0.3, gravity=0)
    assert shown([1, 20.5, 21, 30]) == ["O", "O", "S", "S"]
    assert_allclose(far_ends([1, 11, 21]), [1, 2, 3], atol=1e-5)
    start, end = play(lambda group: [matrix(p)[0, 3] for p in group], shards_of(effect), [21, 23])
    assert_allclose((end - start) / 2, 0.1 * (start + 1) / 4, atol=0.03)


@pytest.mark.parametrize("output", OUTPUTS)
def test_a_character_moves_until_it_explodes_also_after_its_keys_are_moved(output):
    source = stretching()
    before = snapshot()
    effect = api.explode(
        source, keep_moving=True, frame_start=21, distance=0, spin=0, output=output
    )
    assert shown([1, 21, 21.5, 40]) == ["O", "O", "P", "P"]
    assert_allclose(far_ends([1, 11, 21, 30]), [1, 2, 3, 3], atol=1e-4)
    (progress,) = curves_in(effect.owner.animation_data.action)
    assign(progress.keyframe_points[0], co_ui=(31, 0))
    assert effect.is_stale
    assert_allclose(far_ends([30, 35]), [3.9, 3], atol=1e-4)
    assert_allclose(effect.bake() and far_ends([30, 35]), [3.9, 4], atol=1e-4)
    effect.muted = True
    assert shown([1, 40]) == ["O", "O"]
    effect.muted = False
    assert effect.update(keep_moving=False) and shown([1, 40]) == ["P", "P"]
    assert effect.update(keep_moving=True, assemble=True, frame_end=31) and not effect.is_stale
    assert shown([1, 30, 31, 40]) == ["P", "P", "O", "O"]
    assert_allclose(far_ends([25, 41]), [4, 5], atol=1e-4)
    effect.remove()
    assert snapshot() == before


def test_the_button_keeps_only_a_deforming_source_moving():
    select(stretching(), cube("Still"))
    bpy.ops.motion.explode(is_clicked=True)
    assert [effect.settings.keep_moving for effect in api.effects()] == [True, False]


def title():
    word = assign(text("Hi"), location=(0, 0, 0.5))
    return word, api.explode(word, pieces="LOOSE", assemble=True, frame_end=10)


@pytest.mark.parametrize("first_to_go", [0, 1])
def test_a_title_assembles_and_shatters_and_either_can_go(first_to_go):
    word = assign(text("Hi"), location=(0, 0, 0.5))
    before = snapshot()
    assembly = api.explode(word, pieces="LOOSE", assemble=True, frame_end=10)
    bpy.context.view_layer.update()
    select(assembly.owner)
    bpy.ops.motion.shatter(is_clicked=True, **QUICK)
    (breaking,) = set(api.effects()) - {assembly}
    frames = [1, 21, 22, 30]
    assert shown(frames) == list("PPSS") and not (assembly.is_stale or assembly.notes)
    word.data.body = "Hill"
    assert len(api.bake_all()) == 2 and shown(frames) == list("PPSS")
    assembly.update(output="SINGLE")
    assert shown(frames) == list("PPSS") and not (breaking.is_stale or assembly.notes)
    assembly.muted = True
    assert shown(frames) == list("OOSS")
    assembly.muted, breaking.muted = False, True
    assert shown(frames) == list("PPPP")
    breaking.muted = False
    assert "not whole until frame 10" in breaking.update(frame_start=5).notes[0]
    effects = [assembly, breaking.update(frame_start=22)]
    go(30)
    effects.pop(first_to_go).remove()
    assert shown(frames) == list(["OOSS", "PPPP"][first_to_go]) and not effects[0].is_stale
    effects[0].remove()
    word.data.body = "Hi"
    go(1)
    select(word)
    assert snapshot() == before


@pytest.mark.parametrize("ending", ["saved", "converted", "exported"])
def test_a_title_and_a_character_play_the_same(ending, tmp_path):
    word, _ = title()
    api.shatter(word, frame_start=14, blast=1, **QUICK)
    bar = stretching()
    api.explode(bar, keep_moving=True, frame_start=6, frame_end=20)
    frames = [1, 6, 7, 13, 14, 20]
    before = played(frames)
    if ending == "exported":
        clip = api.export_clip(tmp_path / "clip.glb", frame_end=20)
        assert clip.notes == []
        assert worst_gap(before[4:], imported(clip.filepath, frames)[4:]) < 1e-3
        return
    if ending == "converted":
        api.to_keyframes(word), api.to_keyframes(bar)
        assert not (api.effects() or api.clean_up() or bar.animation_data.drivers)
    motion_addon.unregister()
    reload(tmp_path)
    motion_addon.register()
    assert worst_gap(before, played(frames)) < 1e-3


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
@pytest.mark.parametrize("has_other_skin", [False, True])
def test_a_skin_vanishes_from_its_clip_as_it_shatters(has_other_skin, suffix, tmp_path):
    armature = rig()
    key(armature.pose.bones["Tip"], "rotation_quaternion", {1: (1, 0, 0, 0), 9: (1, 0.3, 0, 0)})
    for name in ["Body", "Hat"][: 1 + has_other_skin]:
        skin = cube(name, location=(0, len(name), 3), parent=armature)
        skin.vertex_groups.new(name="Tip").add(range(8), 1, "REPLACE")
        skin.modifiers.new("Armature", "ARMATURE").object = armature
    select(bpy.data.objects["Body"] if has_other_skin else armature)
    bpy.ops.motion.shatter(frame_start=5, **QUICK)
    frames = [1, 4, 5, 9]
    before = played(frames)
    clip = api.export_clip(tmp_path / f"clip{suffix}", frame_end=9)
    assert clip.notes == []
    assert worst_gap(before, imported(clip.filepath, frames)) < 1e-3


@pytest.mark.parametrize("how", ["keys", "driver"])
def test_the_users_own_visibility_goes_on_working(how):
    source = cube(location=(0, 0, 2))
    for path in ("hide_render", "hide_viewport"):
        if how == "keys":
            key(source, path, {1: True, 5: False}, "CONSTANT")
        else:
            source.driver_add(path).driver.expression = "frame < 5"
    go(6)
    before = snapshot()
    effect = api.shatter(source, frame_start=10, **QUICK)
    assert shown([1, 6, 12, 6, 1]) == ["", "O", "S", "O", ""] and not effect.is_stale
    effect.remove()
    assert snapshot() == before


@pytest.mark.parametrize("is_animated", [False, True])
def test_a_linked_source_shatters_in_its_shot(is_animated, tmp_path):
    """Blender saves no new driver on an override that has animation in its library."""
    asset = bpy.data.collections.new("Asset")
    asset.objects.link(mover() if is_animated else cube())
    bpy.data.libraries.write(library := str(tmp_path / "library.blend"), {asset})
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(library, link=True) as (_, wanted):
        wanted.collections = ["Asset"]
    instancer = empty(instance_type="COLLECTION", instance_collection=wanted.collections[0])
    (source,) = instancer.instance_collection.override_hierarchy_create(
        bpy.context.scene, bpy.context.view_layer, reference=instancer, do_fully_editable=True
    ).objects
    effect = api.shatter(source, frame_start=10, **QUICK)
    assert any("library" in note for note in effect.notes) == is_animated
    go(12)
    reload(tmp_path)
    assert effect.is_stale == is_animated
    api.bake_all()
    assert shown([1, 12]) == ["O", "S"]
    effect.to_keyframes()
    reload(tmp_path)
    assert shown([1, 12]) == ["O", "S"]


def test_a_copy_of_the_source_does_not_vanish_with_it():
    source = cube(location=(0, 0, 2))
    api.shatter(source, frame_start=10, **QUICK)
    (copy,) = duplicate(source)
    assert not play(lambda obj: obj.hide_render, copy, [1, 12]).any()
    api.shatter(copy, frame_start=20, **QUICK)
    assert play(lambda obj: obj.hide_render, copy, [12, 20]).tolist() == [False, True]


def test_deleted_drivers_are_repaired_and_a_deleted_owner_is_cleaned_up():
    source = cube(location=(0, 0, 2))
    effect = api.shatter(source, frame_start=10, **QUICK)
    go(12)
    source.animation_data_clear()
    assert effect.is_stale
    assert effect.bake() and shown([1, 12]) == ["O", "S"]
    bpy.data.objects.remove(effect.owner)
    assert api.clean_up() and shown([1, 12]) == ["O", "O"]
    assert bpy.data.objects[:] == [source] and not source.animation_data
