"""Springs that are set up in a character's file, and baked in the shots that link it."""

import shutil
from pathlib import Path

import bpy
import numpy as np
import pytest
from characters_in_shots import (
    AFTER,
    BEFORE,
    EAR,
    SHOT_HOP,
    TAIL,
    character,
    hop,
    instance,
    new_file,
    open_shot,
    override,
    publish,
    republish,
    save_shot,
    spring_on,
    start_shot,
    swing,
)
from rigs import tails
from scenery import cube, empty, evaluated, key, path, play, snapshot

import motion_addon
from motion_addon import api
from motion_addon.batch.commands import from_blender
from motion_addon.blender.body import placing
from motion_addon.blender.transaction import Transaction
from motion_addon.framework.libraries import notices

STILL, SWINGS = 1e-4, 0.05


def tail(**settings):
    return lambda rig: api.add_spring(rig, bones=TAIL, **settings)


def tail_and_ear(rig):
    api.add_spring(rig, bones=EAR)
    api.add_spring(rig, bones=TAIL)


def baked_shot(folder, set_up, **options):
    publish(folder, set_up, **options)
    rig = start_shot(folder)["Rig"]
    api.bake_all()
    return rig


@pytest.mark.every_version
@pytest.mark.parametrize("outside", [(), ("Spring",)])
def test_a_shot_bakes_as_if_the_spring_had_been_added_there(tmp_path, outside):
    new_file(32)
    local = hop(character(), SHOT_HOP)
    api.add_spring(local, bones=TAIL, duration=0.3)
    expected = tails(local, TAIL, range(1, 33))
    publish(tmp_path, tail(duration=0.3, frame_end=10, loop=True), outside=outside)
    rig = start_shot(tmp_path)["Rig"]
    as_linked = tails(rig, TAIL, BEFORE)
    (effect,) = api.effects()
    assert (effect.owner, effect.library, effect.is_stale) == (rig, "character.blend", True)
    assert tails(rig, TAIL, BEFORE) == pytest.approx(as_linked, abs=1e-6)
    assert api.bake_all() == [effect]
    assert tails(rig, TAIL, range(1, 33)) == pytest.approx(expected, abs=1e-5)
    save_shot(tmp_path)
    rig = open_shot(tmp_path)
    before = snapshot()
    assert (api.effects(), api.bake_all(), effect.local_settings) == ([effect], [], [])
    assert snapshot() == before
    # The library's layers become absolute, and the shot is opened without the extension.
    republish(tmp_path, tail(stretch=0.5), outside=outside)
    motion_addon.unregister()
    try:
        assert tails(open_shot(tmp_path), TAIL, range(1, 33)) == pytest.approx(expected, abs=1e-5)
    finally:
        motion_addon.register()


def test_local_changes_stay_and_the_rest_follows_the_library(tmp_path):
    baked_shot(tmp_path, tail(duration=0.3, bounce=0.2))
    effect = spring_on("Tail.0").update(duration=0.8, frame_end=30)
    for duration in (0.8, 0.4):
        republish(tmp_path, tail(duration=duration, bounce=duration))
        assert api.bake_all() == [effect]
        settings = effect.settings
        assert (settings.duration, settings.bounce, settings.frame_end) == (0.8, duration, 30)
    assert effect.local_settings[0] == "duration"
    bpy.ops.motion.reset_to_library(effect_id=effect.id)
    assert api.bake_all() == [effect]
    assert (effect.settings.duration, effect.settings.frame_end) == (0.4, 32)
    assert effect.local_settings == []


def test_springs_and_bones_come_and_go_with_the_library(tmp_path):
    baked_shot(tmp_path, lambda rig: api.add_spring(rig, bones=TAIL[1:]))
    effect = spring_on("Tail.1").update(bounce=0.7)
    rig = republish(tmp_path, tail_and_ear)
    assert len(api.bake_all()) == 2
    assert (effect.settings.bones, effect.settings.bounce) == (tuple(TAIL), 0.7)
    assert max(swing(rig, TAIL, BEFORE), swing(rig, EAR, BEFORE)) < STILL
    assert min(swing(rig, TAIL, AFTER), swing(rig, EAR, AFTER)) > SWINGS
    renamed = ["Tail.0", 'Mid "1"', "Tail.2", "Tip"]
    rig = republish(tmp_path, lambda rig: api.add_spring(rig, bones=renamed), tail=renamed)
    assert api.bake_all() == api.effects() == [effect]
    assert (effect.settings.bones, effect.is_stale) == (tuple(renamed), False)
    assert swing(rig, renamed, BEFORE) < STILL < SWINGS < swing(rig, renamed, AFTER)
    assert swing(rig, EAR, AFTER) < STILL
    rig = republish(tmp_path, lambda rig: None)
    assert (api.effects(), api.clean_up()) == ([], [])
    assert not any(bone.constraints for bone in rig.pose.bones)


def test_a_spring_is_muted_removed_and_restored_in_the_shot(tmp_path):
    baked_shot(tmp_path, tail_and_ear)
    spring_on("Ear.0").muted = True
    spring_on("Tail.0").remove()
    rig = republish(tmp_path, tail_and_ear)
    assert api.bake_all() == []
    assert [effect.muted for effect in api.effects()] == [True]
    assert max(swing(rig, bones, range(1, 33)) for bones in (TAIL, EAR)) < STILL
    bpy.ops.motion.restore_library_effects(owner="Rig")
    assert api.bake_all() == [spring_on("Tail.0")]
    assert swing(rig, TAIL, BEFORE) < STILL < SWINGS < swing(rig, TAIL, AFTER)


def test_muting_follows_the_library(tmp_path):
    def muted(rig):
        api.add_spring(rig, bones=TAIL).muted = True

    rig = baked_shot(tmp_path, muted)
    assert swing(rig, TAIL, AFTER) < STILL
    rig = republish(tmp_path, tail())
    api.bake_all()
    assert swing(rig, TAIL, BEFORE) < STILL < SWINGS < swing(rig, TAIL, AFTER)


def test_what_an_older_shot_did_to_the_librarys_constraints_is_kept_or_named(tmp_path):
    publish(tmp_path, tail_and_ear)
    rig = start_shot(tmp_path)["Rig"]
    for name in EAR:
        rig.pose.bones[name].constraints[0].enabled = False
    key(rig.pose.bones["Tail.0"].constraints[0], "influence", {1: 0.5})
    api.bake_all()
    assert (spring_on("Ear.0").muted, spring_on("Tail.0").muted) == (True, False)
    assert swing(rig, EAR, AFTER) < STILL
    assert "spring's own Influence" in spring_on("Tail.0").notes[0]


def test_converted_keys_are_not_sprung_again(tmp_path):
    rig = baked_shot(tmp_path, tail())
    expected = tails(rig, TAIL, AFTER)
    api.to_keyframes(rig)
    rig = republish(tmp_path, tail())
    assert api.effects() == []
    assert tails(rig, TAIL, AFTER) == pytest.approx(expected, abs=2e-3)


def test_a_spring_of_the_shots_own_takes_the_bones_until_it_is_removed(tmp_path):
    rig = baked_shot(tmp_path, tail())
    before = snapshot()
    with pytest.raises(api.MotionError, match="no bone"):
        api.add_spring(rig, bones=["Tail.0", "Horn"])
    assert snapshot() == before
    own = api.add_spring(rig, bones=TAIL[1:])
    api.bake_all()
    assert spring_on("Tail.0").settings.bones == ("Tail.0",)
    own.update(bones=TAIL)
    assert api.effects() == [own]
    own.remove()
    assert api.bake_all()[0].settings.bones == tuple(TAIL)


@pytest.mark.parametrize("is_of_an_older_release", [False, True])
def test_the_library_comes_to_spring_what_the_shot_has_sprung(tmp_path, is_of_an_older_release):
    rig = baked_shot(tmp_path, lambda rig: None)
    own = api.add_spring(rig, bones=TAIL, bounce=0.8)
    expected = tails(rig, TAIL, range(1, 33))
    for name in TAIL if is_of_an_older_release else ():
        rig.pose.bones[name].constraints[0].name = "Motion Spring"
    rig = republish(tmp_path, tail_and_ear)
    api.bake_all()
    assert (spring_on("Tail.0"), own.is_stale, len(api.effects())) == (own, False, 2)
    save_shot(tmp_path)
    assert tails(open_shot(tmp_path), TAIL, range(1, 33)) == pytest.approx(expected, abs=1e-5)


def with_colliders(*names):
    def set_up(rig):
        boxes = [cube(name, location=(0, ord(name[1]), -3), parent=rig) for name in names]
        api.add_spring(rig, bones=TAIL, colliders=[*boxes, cube("Floor", location=(0, 0, -9))])

    return set_up


def test_two_overrides_each_get_their_own_spring_and_colliders(tmp_path):
    publish(tmp_path, with_colliders("Hip"), outside=["Floor"])
    first = start_shot(tmp_path)
    second = override(instance(tmp_path / "character.blend"))
    hop(second["Rig"], 8)
    baked = {effect.owner: effect for effect in api.bake_all()}
    for objects in (first, second):
        assert baked[objects["Rig"]].settings.colliders == (objects["Hip"],)
        assert 'without "Floor"' in baked[objects["Rig"]].notes[-1]
    assert swing(first["Rig"], TAIL, BEFORE) < STILL < SWINGS < swing(second["Rig"], TAIL, BEFORE)
    baked[first["Rig"]].remove()
    assert api.effects() == [baked[second["Rig"]]]


def test_the_shots_colliders_are_merged_with_the_librarys(tmp_path):
    baked_shot(tmp_path, with_colliders("Hip", "Knee", "Toe"), outside=["Floor"])
    effect = spring_on("Tail.0")
    hip, _, toe = effect.settings.colliders
    effect.update(colliders=[hip, toe, cube("Chair", location=(9, 0, 0))])
    republish(tmp_path, with_colliders("Hip", "Knee", "Heel"), outside=["Floor"])
    assert api.bake_all() == [effect]
    assert [obj.name for obj in effect.settings.colliders] == ["Hip", "Heel", "Chair"]
    assert not any(obj.library for obj in effect.settings.colliders)


def test_a_driver_on_influence_reads_the_override_and_test_keys_stay_behind(tmp_path):
    def set_up(rig):
        key(api.add_spring(rig, bones=EAR).created[0].motion_effect.spring, "influence", {1: 0})
        settings = api.add_spring(rig, bones=TAIL).created[0].motion_effect.spring
        driver = settings.driver_add("influence").driver
        driver.type, target = "SUM", driver.variables.new().targets[0]
        target.id, target.data_path = rig, "location[2]"

    rig = baked_shot(tmp_path, set_up)
    assert swing(rig, TAIL, AFTER) < STILL < SWINGS < swing(rig, EAR, AFTER)
    rig.location.z = 1
    assert spring_on("Tail.0") in api.bake_all()
    assert swing(rig, TAIL, AFTER) > SWINGS
    assert spring_on("Tail.0").local_settings == []


def test_sizes_follow_the_scale_that_the_shot_gives_the_character(tmp_path):
    rig = baked_shot(tmp_path, tail(radius=0.1, floor_height=-1))
    key(rig, "scale", {1: (0.5, 0.5, 0.5), 9: (3, 3, 3), 28: (3, 3, 3), 32: (5, 5, 5)})
    (effect,) = api.bake_all()
    assert (effect.settings.radius, effect.settings.floor_height) == (pytest.approx(0.3), -1)
    bpy.context.scene.frame_set(5)
    assert (api.bake_all(), effect.local_settings) == ([], [])


def test_fitted_colliders_hold_the_overrides_tail(tmp_path):
    def set_up(rig):
        with Transaction() as tx:
            ball = np.array([[0, 0.8, 0.5, 0.3]] * 2)
            collider = placing.new_collider(
                tx, bpy.context.scene, rig, rig.data.bones["Root"], ball
            )
        api.add_spring(rig, bones=TAIL, colliders=[collider], gravity=5, radius=0.05)

    rig = baked_shot(tmp_path, set_up)
    centre = tails(rig, ["Root"], BEFORE)[:, 0] + (0, 0.8, 0.2)
    nearest = np.linalg.norm(tails(rig, TAIL, BEFORE) - centre[:, None], axis=2).min(axis=1)
    assert nearest == pytest.approx(0.37, abs=0.03)


def test_a_prop_that_plays_its_own_cycle_keeps_its_loop(tmp_path):
    def set_up(rig):
        key(rig.pose.bones["Root"], "location", {12: (0, 0, 0)})
        api.add_spring(rig, bones=TAIL, loop=True)

    publish(tmp_path, set_up)
    new_file(32)
    rig = override(instance(tmp_path / "character.blend"))["Rig"]
    (effect,) = api.bake_all()
    assert (effect.settings.loop, effect.settings.frame_end) == (True, 12)
    hop(rig, SHOT_HOP)
    api.bake_all()
    assert (effect.settings.loop, effect.settings.frame_end) == (False, 32)


@pytest.mark.parametrize("outside", [(), ("Spring",)])
def test_a_spring_on_an_object_follows_the_overrides_bone(tmp_path, outside):
    def set_up(rig):
        api.add_spring(empty("Balloon"), follow=(rig, "Root"), bounce=0.8)

    rig = baked_shot(tmp_path, set_up, outside=outside)
    assert api.effects()[0].settings.follow == (rig, "Root")
    republish(tmp_path, set_up, outside=outside)
    assert api.bake_all() == []
    balloon = bpy.data.objects["Balloon", None]
    assert np.abs(path(balloon, BEFORE)).max() < STILL
    assert path(balloon, AFTER)[:, 0].max() > 0.5 + SWINGS
    api.effects()[0].remove()
    assert np.abs(path(balloon, range(1, 33))).max() < STILL


def with_number(rig):
    rig["puff"] = 0.0
    rig.property_overridable_library_set('["puff"]', True)
    key(rig, '["puff"]', {2: 0.0, 4: 1.0})
    api.add_spring(rig, data_path='["puff"]', bounce=0.8)


def puff(rig, frames):
    return play(lambda obj: evaluated(obj)["puff"], rig, frames)


@pytest.mark.every_version
@pytest.mark.parametrize("outside", [(), ("Spring",)])
def test_a_spring_on_a_number_waits_for_the_shots_keys(tmp_path, outside):
    rig = baked_shot(tmp_path, with_number, outside=outside)
    (effect,) = api.effects()
    assert (effect.is_stale, np.ptp(puff(rig, BEFORE))) == (False, 0)
    key(rig, '["puff"]', {SHOT_HOP: 0.0, SHOT_HOP + 2: 1.0})
    assert api.bake_all() == [effect]
    rig = republish(tmp_path, with_number, outside=outside)
    assert api.bake_all() == []
    assert np.abs(puff(rig, BEFORE)).max() < STILL
    assert puff(rig, AFTER).max() > 1.3
    effect.muted = True
    assert puff(rig, AFTER).max() == 1
    effect.muted = False
    assert puff(rig, AFTER).max() > 1.3
    own = api.add_spring(rig, data_path='["puff"]', bounce=0)
    assert api.effects() == [own]
    own.remove()
    api.effects()[0].remove()
    rig = republish(tmp_path, with_number, outside=outside)
    assert (api.effects(), api.clean_up(), puff(rig, AFTER).max()) == ([], [], 1)


def test_a_driver_that_takes_the_place_of_a_muted_springs_is_put_right(tmp_path):
    def with_another_driver(rig):
        rig.driver_add("location", 2).driver.expression = "frame"
        with_number(rig)

    baked_shot(tmp_path, with_number)
    rig = republish(tmp_path, with_another_driver)
    api.bake_all()
    assert [curve.mute for curve in rig.animation_data.drivers] == [False, True]
    assert path(rig, [7])[0, 2] == pytest.approx(7)


@pytest.mark.parametrize("outside", [(), ("Spring",)])
def test_a_spring_on_a_shape_key_bakes_or_says_what_to_override(tmp_path, outside):
    def set_up(rig):
        body = cube("Body", parent=rig)
        body.shape_key_add()
        key(body.shape_key_add(name="Puff"), "value", {2: 0, 4: 0.5})
        api.add_spring(body, data_path='data.shape_keys.key_blocks["Puff"].value', bounce=0.8)

    baked_shot(tmp_path, set_up, outside=outside)
    body = bpy.data.objects["Body", None]
    if outside:
        (notice,) = notices.not_inherited(bpy.context.scene)
        assert 'override of "Cube"' in notice
        body.override_library.is_system_override = False
        body.data = body.data.override_create()
    body.data.shape_keys.animation_data.action = None
    key(body.data.shape_keys.key_blocks["Puff"], "value", {SHOT_HOP: 0, SHOT_HOP + 2: 0.5})
    assert len(api.bake_all()) == 1
    republish(tmp_path, set_up, outside=outside)
    keys = bpy.data.objects["Body", None].data.shape_keys
    values = play(lambda data: evaluated(data).key_blocks["Puff"].value, keys, range(1, 33))
    assert values[: SHOT_HOP - 1].max() < STILL < 0.65 < values.max()


def test_nothing_is_lost_while_the_library_is_missing(tmp_path):
    rig = baked_shot(tmp_path, tail_and_ear)
    effect = spring_on("Tail.0").update(bounce=0.7)
    spring_on("Ear.0").remove()
    expected = tails(rig, TAIL + EAR, AFTER)
    save_shot(tmp_path)
    (tmp_path / "character.blend").rename(tmp_path / "moved.blend")
    open_shot(tmp_path)
    assert api.effects() == [effect]
    assert "Relocate" in effect.notes[-1]
    save_shot(tmp_path)
    (tmp_path / "moved.blend").rename(tmp_path / "character.blend")
    rig = open_shot(tmp_path)
    api.bake_all()
    assert (api.effects(), effect.local_settings) == ([effect], ["bounce"])
    assert tails(rig, TAIL + EAR, AFTER) == pytest.approx(expected, abs=1e-5)


def test_a_character_that_is_made_local_keeps_one_spring(tmp_path):
    baked_shot(tmp_path, tail())
    effect = spring_on("Tail.0").update(bounce=0.7)
    bpy.ops.object.make_local(type="ALL")
    api.bake_all()
    assert (api.effects(), effect.library, effect.settings.bounce) == ([effect], "", 0.7)
    assert swing(effect.owner, TAIL, BEFORE) < STILL < SWINGS < swing(effect.owner, TAIL, AFTER)


def test_a_deleted_character_takes_its_springs_along(tmp_path):
    baked_shot(tmp_path, tail())
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.override_library])
    assert (api.bake_all(), bpy.context.scene.objects[:]) == ([], [])
    assert "motion_inherited" not in bpy.context.scene


def test_the_springs_of_release_0_1_are_inherited(tmp_path):
    library = tmp_path / "old.blend"
    shutil.copy(Path(__file__).parents[2] / "data" / "format_1_springs.blend", library)
    motion_addon.unregister()
    try:
        bpy.ops.wm.open_mainfile(filepath=str(library))
        collection = bpy.data.collections.new("Character")
        for obj in bpy.context.scene.objects:
            collection.objects.link(obj)
        bpy.context.scene.collection.children.link(collection)
        bpy.ops.wm.save_mainfile()
    finally:
        motion_addon.register()
    stored = [effect.settings for effect in api.effects() if effect.kind == "SPRING"]
    expected = sorted((settings.obj.name, settings.duration) for settings in stored)
    new_file(12)
    override(instance(library))
    bpy.ops.motion.auto_update()
    assert not any(effect.is_stale for effect in api.effects())
    assert sorted((e.settings.obj.name, e.settings.duration) for e in api.effects()) == expected


def test_the_batch_command_bakes_a_shot_and_follows_its_library(tmp_path, capfd):
    publish(tmp_path, tail_and_ear)
    start_shot(tmp_path)
    instance(tmp_path / "character.blend")
    shot = str(save_shot(tmp_path))
    assert [from_blender([command, shot]) for command in ("check", "bake", "check")] == [1, 0, 0]
    assert "Library Override > Make" in capfd.readouterr().out
    rig = open_shot(tmp_path)
    assert swing(rig, EAR, BEFORE) < STILL < SWINGS < swing(rig, EAR, AFTER)
    publish(tmp_path, tail())
    assert [from_blender([command, shot]) for command in ("check", "bake", "check")] == [1, 0, 0]
    assert swing(open_shot(tmp_path), EAR, AFTER) < STILL
