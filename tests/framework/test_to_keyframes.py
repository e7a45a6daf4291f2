import math

import bpy
import numpy as np
import pytest
from clips import played, worst_gap
from examples import EXAMPLES
from numpy.testing import assert_allclose
from scenery import (
    card,
    cube,
    curves_in,
    empty,
    go,
    joints,
    key,
    mover,
    path,
    play,
    rig,
    snapshot,
    vertices,
)

from motion_addon import api
from motion_addon.blender.animation import flatten
from motion_addon.blender.transaction import Transaction
from motion_addon.core.jobs import finish
from motion_addon.framework import conversion

FRAMES = np.arange(1, 49, 0.25)


def assert_converts(effect, obj, tolerance=1e-3):
    before = play(vertices, obj, FRAMES)
    effect.to_keyframes()
    assert_allclose(play(vertices, obj, FRAMES), before, atol=tolerance)


def test_a_spring_leaves_plain_keys_in_a_copy_of_the_action():
    obj = key(mover(), "color", {1: (1, 0, 0, 1), 9: (0, 1, 0, 1)})
    original, keys = obj.animation_data.action, snapshot()["action MoverAction"]
    effect = api.add_spring(obj)
    assert_converts(effect, obj)
    assert (list(bpy.data.objects), len(obj.constraints), api.effects()) == ([obj], 0, [])
    assert len(bpy.data.actions) == 2
    assert snapshot()["action MoverAction"] == keys
    assert original.use_fake_user
    assert {c.data_path for c in curves_in(obj.animation_data.action)} == {"location", "color"}
    with pytest.raises(api.MotionError, match="removed"):
        effect.bake()


@pytest.mark.parametrize("mode", ["XYZ", "YXZ", "ZXY", "QUATERNION", "AXIS_ANGLE"])
@pytest.mark.parametrize("rotation", [(0, 0, 0), (0, 0, 0.7), (0.01, 0.02, 2), (1, 2, 3)])
def test_a_flip_converts_in_every_rotation_mode(mode, rotation):
    obj = card(rotation_euler=rotation)
    obj.rotation_mode = mode
    assert_converts(api.flip([obj], frame_start=3, duration=0.5), obj, 3e-4)
    assert obj.rotation_mode == mode


def test_parents_deltas_and_mirrors_are_kept():
    armature = rig()
    key(armature.pose.bones["Tip"], "rotation_quaternion", {1: (1, 0, 0, 0), 20: (0.7, 0.7, 0, 0)})
    obj = mover(parent=armature, parent_type="BONE", parent_bone="Tip", scale=(1, -2, 0.5))
    obj.delta_location, obj.delta_rotation_euler, obj.delta_scale = (1, 2, 3), (1, 0, 1), (2, 1, 1)
    assert_converts(api.add_spring(obj), obj, 2e-3)
    assert_allclose(obj.scale, (1, -2, 0.5))


def test_constraints_and_drivers_are_folded_in_and_switched_off():
    obj = cube()
    track = obj.constraints.new("DAMPED_TRACK")
    track.target = key(empty(), "location", {1: (1, 4, 2), 10: (-2, 3, 2)})
    driver = obj.driver_add("location", 2)
    driver.driver.expression = "sin(frame/5)"
    assert_converts(api.add_spring(obj), obj)
    assert (track.enabled, driver.mute) == (False, True)
    assert (driver.data_path, driver.driver.expression) == (
        '["Old driver of location 2"]',
        "sin(frame/5)",
    )


def test_a_switched_off_driver_never_holds_back_the_new_keys():
    obj = empty()
    obj.driver_add("location", 2).driver.expression = "sin(frame/5)"
    api.add_spring(obj).to_keyframes()
    # Left on its channel, the driver would spoil about one evaluation in a thousand.
    heights = path(obj, [10, 20] * 10_000)[:, 2].reshape(-1, 2)
    assert np.ptp(heights, axis=0).tolist() == [0, 0]


@pytest.mark.parametrize("converted", range(3))
def test_the_other_effects_on_the_object_go_on_working(converted):
    obj = key(card(), "location", {1: (0, 0, 0), 30: (2, 0, 0)})
    effects = [
        api.flip([obj], frame_start=2, duration=0.4, axis="X"),
        api.flip([obj], frame_start=15, duration=0.4),
        api.add_spring(obj),
    ]
    assert_converts(effects.pop(converted), obj)
    assert set(api.effects()) == set(effects)
    assert not any(effect.is_stale for effect in effects)


def test_keys_beyond_the_scenes_range_are_kept():
    obj = key(card(), "location", {1: (0, 0, 0), 90: (9, 0, 0)})
    effect = api.flip([obj])
    before = play(vertices, obj, [70, 90, 200])
    effect.to_keyframes()
    assert_allclose(play(vertices, obj, [70, 90, 200]), before, atol=1e-3)


def test_motion_in_the_nla_converts():
    obj = mover()
    obj.animation_data.nla_tracks.new().strips.new("Move", 5, obj.animation_data.action)
    obj.animation_data.action = None
    assert_converts(api.add_spring(obj), obj)


def test_motion_that_keys_cannot_hold_is_refused():
    obj = card(parent=empty(scale=(3, 1, 1)), rotation_euler=(0, 0, math.pi / 4))
    effect = api.flip([obj])
    go(1)
    before = snapshot()
    with pytest.raises(api.MotionError, match="shears"):
        effect.to_keyframes()
    assert snapshot() == before


def test_a_hose_hands_over_its_keys():
    effect = api.add_hose(empty(location=(0, 0, 2)), mover())
    hose = effect.owner
    before = play(joints, hose, FRAMES)
    effect.to_keyframes()
    assert api.effects() == []
    assert_allclose(play(joints, hose, FRAMES), before)


def test_converting_leaves_no_generated_action_behind():
    explosion = api.explode(card())
    owner = explosion.owner
    before = len(bpy.data.actions)
    api.flip([owner]).to_keyframes()
    assert len(bpy.data.actions) == before


@pytest.mark.parametrize("example", EXAMPLES, ids=str)
def test_every_effect_becomes_plain_keys_with_the_same_motion(example):
    effect = example.add(example.inputs())
    if example.kind == "CURVE":
        effect.owner.data.bevel_depth = 0.1
    frames = [1, 2.5, 4, 8.5, 13, 30]
    before, state = played(frames), snapshot()
    job = effect.to_keyframes_in_steps()
    if [next(job, None) for _ in range(3)][-1] is not None:
        job.close()
        assert snapshot() == state
        effect.to_keyframes()
    assert api.effects() == []
    if any(map(len, before)):
        assert worst_gap(before, played(frames)) < 2e-4
    everything = [*bpy.data.objects, *bpy.data.curves, *bpy.data.shape_keys]
    assert not any(data.animation_data and data.animation_data.drivers for data in everything)
    assert not any(obj.constraints for obj in bpy.data.objects) and not bpy.data.node_groups
    assert all(data.users for data in [*bpy.data.meshes, *bpy.data.curves, *bpy.data.actions])


def test_an_explosion_with_a_sweep_a_landing_and_keyed_sliders_becomes_keys():
    style = {"sweep": "AXIS", "ease": "SPRING", "shrink": 0.3, "gravity": 6, "use_floor": True}
    effect = api.explode(card(location=(0, 0, 2)), thickness=0.01, frame_start=5, **style)
    key(effect.owner, "location", {1: (0, 0, 0), 20: (1, 0, 0)})
    for frame, effect.owner["distance"] in ((1, 1.0), (30, 3.0)):
        effect.owner.keyframe_insert('["distance"]', frame=frame)
    before = played(FRAMES)
    effect.to_keyframes()
    assert worst_gap(before, played(FRAMES)) < 2e-4


def test_too_many_particles_for_keys_are_refused():
    effect = api.add_burst([(1, (0, 0, 0))], count=20_000)
    with pytest.raises(api.MotionError, match="limit is 10,000"):
        effect.to_keyframes()


def test_a_burst_keeps_its_events_when_their_deal_becomes_keys():
    deal = api.deal([card("A"), card("B")])
    burst = api.add_burst(deal, count=2)
    events = burst.events
    deal.to_keyframes()
    assert not burst.is_stale
    assert_allclose([e.position for e in burst.events], [e.position for e in events], atol=1e-6)


def aimed(obj, position):
    """With a Track To constraint at this place in its stack."""
    track = obj.constraints.new("TRACK_TO")
    track.name, track.target = "Aim", key(empty(), "location", {1: (1, 4, 2), 30: (-2, 3, 2)})
    obj.constraints.move(len(obj.constraints) - 1, position)
    return track


def converted_layer(obj, helper):
    """The layer is converted as it stands, without the bake that might reorder the stack."""
    plan = finish(flatten.plan_keys(bpy.context.scene, obj, helper))
    with Transaction() as tx:
        flatten.write_keys(tx, obj, {obj: plan})


@pytest.mark.parametrize("position", range(3))
@pytest.mark.parametrize("converted", range(2))
def test_any_order_of_constraints_converts_or_is_refused_by_name(position, converted):
    obj = key(card(), "location", {1: (0, 0, 0), 30: (2, 0, 0)})
    api.flip([obj], frame_start=2, duration=0.4)
    api.add_spring(obj)
    helper = obj.constraints[converted].target
    track = aimed(obj, position)
    before = play(vertices, obj, FRAMES)
    if (position, converted) == (1, 1):
        with pytest.raises(api.MotionError, match='"Aim"'):
            converted_layer(obj, helper)
    else:
        converted_layer(obj, helper)
        assert track.enabled == (position > converted)
    assert_allclose(play(vertices, obj, FRAMES), before, atol=1e-3)


def test_a_constraint_that_keys_would_switch_back_on_is_refused_by_name():
    obj = mover()
    key(aimed(obj, 0), "enabled", {1: True, 9: False}, "CONSTANT")
    with pytest.raises(api.MotionError, match='"Aim"'):
        api.add_spring(obj).to_keyframes()


def convert_all(obj):
    return finish(conversion.all_to_keyframes(bpy.context.scene, obj))


def busy_rig():
    armature = key(rig(bones=("Root", "A", "B")), "location", {1: (0, 0, 0), 20: (2, 0, 1)})
    armature["mood"] = 0.0
    for frame, armature["mood"] in ((1, 0.0), (9, 1.0)):
        armature.keyframe_insert('["mood"]', frame=frame)
    api.add_spring(armature)
    api.flip([armature], frame_start=20, duration=0.4)
    api.flip([armature], frame_start=2, duration=0.4, axis="X")
    for data_path in ("location[2]", '["mood"]'):
        api.add_spring(armature, data_path=data_path)
    for bone in "AB":
        api.add_spring(armature, bones=[bone])
    return armature


def test_all_of_an_objects_effects_become_one_action():
    armature = busy_rig()
    api.bake_all()

    def read(obj):
        return [*joints(obj).ravel(), obj["mood"]]

    before = play(read, armature, FRAMES)
    assert convert_all(armature) == []
    assert_allclose(play(read, armature, FRAMES), before, atol=2e-3)
    assert (api.effects(), list(bpy.data.objects)) == ([], [armature])
    assert [action.name for action in bpy.data.actions] == ["RigAction", "RigAction Baked"]
    assert not (armature.animation_data.drivers or armature.constraints)
    assert list(armature.keys()) == ["mood"]


@pytest.mark.parametrize("reached", [0.1, 0.55, 0.95])
def test_cancelling_the_conversion_of_all_changes_nothing(reached):
    armature = busy_rig()
    go(1)
    before = snapshot()
    job = conversion.all_to_keyframes(bpy.context.scene, armature)
    assert any(fraction > reached for fraction in job)
    job.close()
    go(1)
    assert snapshot() == before


def test_converting_all_notes_muted_effects_and_the_other_objects_of_a_move():
    first, second = card("First"), card("Second", location=(1, 0, 0))
    api.deal([first, second])
    muted, other = api.add_spring(first), api.add_spring(second)
    muted.muted = True
    before = [play(vertices, obj, FRAMES) for obj in (first, second)]
    about_muted, about_move = convert_all(first)
    assert "muted" in about_muted and '"Second"' in about_move
    assert set(api.effects()) == {muted, other} and not other.is_stale
    assert_allclose([play(vertices, obj, FRAMES) for obj in (first, second)], before, atol=1e-3)
    with pytest.raises(api.MotionError, match="all muted"):
        convert_all(first)
    for wrong in (empty(), None):
        with pytest.raises(api.MotionError, match="object"):
            convert_all(wrong)


def test_converting_all_includes_the_effect_that_made_the_object():
    hose = api.add_hose((0, 0, 2), mover(), segments=4).owner
    api.add_spring(hose, bones=[hose.pose.bones[-1].name])
    before = play(joints, hose, FRAMES)
    convert_all(hose)
    assert api.effects() == []
    assert_allclose(play(joints, hose, FRAMES), before, atol=2e-3)


def test_keys_never_take_a_number_from_under_its_own_spring():
    obj = mover()
    api.add_spring(obj, data_path="location")
    effect = api.add_spring(obj)
    with pytest.raises(api.MotionError, match="Another effect drives location"):
        effect.to_keyframes()
