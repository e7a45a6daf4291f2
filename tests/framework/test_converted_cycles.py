"""After Convert to Keyframes, motion goes on outside the scene's range as it did."""

import math

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scenery import (
    card,
    cube,
    curves_in,
    empty,
    joints,
    key,
    matrix,
    mover,
    path,
    play,
    rig,
    vertices,
)

from motion_addon import api
from motion_addon.core.jobs import finish

NEAR = np.arange(-240, 290, 3.3)
EVERYWHERE = np.concatenate([NEAR, np.arange(-2030, -2000, 1.7), np.arange(3000, 3030, 1.7)])
LOOP = {"loop": True, "frame_start": 1, "frame_end": 25}


def repeat(owner, mode="REPEAT"):
    for curve in curves_in(owner.animation_data.action):
        cycles = curve.modifiers.new("CYCLES")
        cycles.mode_before = cycles.mode_after = mode
    return owner


def convert(effect, obj, frames, read=matrix, tolerance=2e-3):
    """Check that the motion stays, and return the notes."""
    before = play(read, obj, frames)
    notes = finish(effect.to_keyframes_in_steps())
    assert_allclose(play(read, obj, frames), before, atol=tolerance, rtol=1e-5)
    return notes


def key_ranges(obj):
    return {curve.range()[:] for curve in curves_in(obj.animation_data.action) if curve.modifiers}


@pytest.mark.parametrize(("mode", "back"), [("REPEAT", 0), ("REPEAT_OFFSET", 0.5)])
def test_a_looped_spring_becomes_one_cycle_of_keys(mode, back):
    obj = repeat(key(empty(), "location", {1: (0, 0, 0), 13: (1, 0, 1), 25: (back, 0, 0)}), mode)
    assert not convert(api.add_spring(obj, **LOOP), obj, EVERYWHERE)
    assert key_ranges(obj) == {(1, 25)}
    first, later = path(obj, [7, 7 + 24 * 100])
    assert_allclose(later - first, (100 * back, 0, 0), atol=1e-3)


def test_a_looped_chain_of_bones_goes_on_swinging():
    armature = rig(bones=("Root", "A", "B"))
    key(armature.pose.bones["Root"], "location", {1: (0, 0, 0), 13: (0.5, 0, 0), 25: (0, 0, 0)})
    effect = api.add_spring(repeat(armature), bones=["A", "B"], **LOOP)
    assert not convert(effect, armature, EVERYWHERE, joints)
    assert key_ranges(armature) == {(1, 25)}


def test_the_slight_swings_of_a_long_chain_repeat_too():
    bones = [f"Link {index}" for index in range(30)]
    armature = rig(bones=["Root", *bones])
    key(armature.pose.bones["Root"], "location", {1: (0, 0, 0), 13: (0.3, 0, 0), 25: (0, 0, 0)})
    effect = api.add_spring(repeat(armature), bones=bones, **LOOP)
    convert(effect, armature, np.arange(100, 124, 2), joints, tolerance=2e-4 * len(bones))


def test_a_mirrored_cycle_has_twice_the_period():
    obj = repeat(key(empty(), "location", {1: (0, 0, 0), 13: (1, 0, 0)}), "MIRROR")
    assert not convert(api.add_spring(obj, **LOOP), obj, EVERYWHERE)


@pytest.mark.parametrize("rotation_mode", ["XYZ", "QUATERNION"])
def test_a_constraint_to_a_spinning_object_goes_on_spinning(rotation_mode):
    turns = {1: (0, 0, 0), 25: (0, 0, 2 * math.pi)}
    obj = empty(rotation_mode=rotation_mode)
    target = repeat(key(empty(), "rotation_euler", turns, "LINEAR"), "REPEAT_OFFSET")
    obj.constraints.new("COPY_ROTATION").target = target
    assert not convert(api.add_spring(obj, use_rotation=False), obj, EVERYWHERE)


@pytest.mark.parametrize("by_modifier", [False, True])
def test_steady_travel_goes_on_after_a_spring_has_ended(by_modifier):
    obj = key(empty(), "location", {1: (0, 0, 0), 13: (1, 0, 0)}, "LINEAR")
    if by_modifier:
        repeat(obj, "REPEAT_OFFSET")
    for curve in () if by_modifier else curves_in(obj.animation_data.action):
        curve.extrapolation = "LINEAR"
    assert not convert(api.add_spring(obj), obj, EVERYWHERE)
    assert_allclose(path(obj, [-1199])[0], (-100, 0, 0), atol=2e-3)


def test_a_cycle_under_a_spring_that_ends_is_covered_and_noted():
    obj = repeat(key(empty(), "location", {1: (0, 0, 0), 13: (1, 0, 0), 25: (0, 0, 0)}))
    (note,) = convert(api.add_spring(obj), obj, NEAR)
    assert f"from frame -249 to {bpy.context.scene.frame_end + 250}" in note


def test_noise_under_a_spring_is_covered_and_noted():
    obj = mover()
    curves_in(obj.animation_data.action)[0].modifiers.new("NOISE").scale = 20
    (note,) = convert(api.add_spring(obj), obj, NEAR)
    assert "only from frame" in note


def test_noise_on_a_channel_that_the_effect_leaves_alone_stays_noise():
    obj = key(card(), "location", {1: (0, 0, 0.01)})
    curves_in(obj.animation_data.action)[0].modifiers.new("NOISE").scale = 20
    assert not convert(api.flip([obj], axis="X"), obj, EVERYWHERE)


def test_a_counted_cycle_stops_where_it_did():
    obj = repeat(mover(), "REPEAT_OFFSET")
    for curve in curves_in(obj.animation_data.action):
        curve.modifiers[0].cycles_before, curve.modifiers[0].cycles_after = 2, 9
    assert not convert(api.add_spring(obj), obj, EVERYWHERE, tolerance=5e-3)


def test_a_target_that_is_keyed_beyond_the_scene_is_followed_there():
    obj = empty()
    target = key(empty(), "location", {1: (0, 0, 0), 120: (2, 0, 0)})
    obj.constraints.new("COPY_LOCATION").target = target
    assert not convert(api.add_spring(obj), obj, NEAR)


def test_a_looping_hose_and_a_looping_path_play_as_before():
    end = repeat(key(empty(), "location", {1: (1, 0, 1), 13: (1, 1, 1), 25: (1, 0, 1)}))
    hose = api.add_hose((0, 0, 1), end, segments=4, **LOOP)
    convert(hose, hose.owner, EVERYWHERE, joints)
    bpy.ops.curve.primitive_bezier_circle_add()
    circle, car = bpy.context.object, empty()
    following = api.follow_path([car], circle, repeat="LOOP", duration=1, frame_end=90)
    assert not convert(following, car, EVERYWHERE)


def test_a_looped_spring_on_a_shape_key_goes_on_cycling():
    obj = cube()
    block = [obj.shape_key_add(name=name) for name in ("Basis", "A")][1]
    key(block, "value", {1: 0.3, 13: 0.6, 25: 0.3})
    repeat(obj.data.shape_keys)
    effect = api.add_spring(obj, data_path='data.shape_keys.key_blocks["A"].value', **LOOP)
    assert not convert(effect, block, EVERYWHERE, lambda shape: shape.value)
    assert key_ranges(obj.data.shape_keys) == {(1, 25)}


def test_a_curve_goes_on_following_a_cycle():
    end = repeat(key(empty(), "location", {1: (1, 0, 1), 13: (1, 1, 1), 25: (1, 0, 1)}))
    effect = api.add_curve([empty(), end])
    assert not convert(effect, effect.owner, EVERYWHERE, vertices)


def test_an_explosion_whose_progress_cycles_goes_on_pulsing():
    effect = api.explode(cube(), frame_start=1, frame_end=13, thickness=0.1)
    repeat(effect.owner, "MIRROR")
    piece = next(obj for obj in effect.created if obj.type == "MESH")
    assert not convert(effect, piece, EVERYWHERE, vertices)
