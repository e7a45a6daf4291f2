import itertools
import math

import bpy
import numpy as np
import oracles
import pytest
from numpy.testing import assert_allclose
from rigs import chain, ends, lengths, overridden, rigify_tail, skeleton, tailed, tails
from scenery import (
    assign,
    bone_matrices,
    curves_in,
    empty,
    evaluated,
    go,
    key,
    play,
    reload,
    select,
    snapshot,
)

from motion_addon import api

FRAMES = np.arange(1, 48.1, 0.5)
SWING = {3: 0, 9: 0.4, 20: -0.2}


def sprung_tails(count=5, **settings):
    rig, names = tailed(count, SWING)
    effect = api.add_spring(rig, bones=names, **settings)
    result = tails(rig, names, FRAMES)
    effect.remove()
    bpy.data.objects.remove(rig)
    return result


def joint_angles(rig, names, frames):
    spans = np.diff(ends(rig, names, frames), axis=2)[:, :, 0]
    spans /= np.linalg.norm(spans, axis=2, keepdims=True)
    return np.arccos(np.clip(np.sum(spans[:, 1:] * spans[:, :-1], axis=2), -1, 1))


@pytest.mark.parametrize("bounce", [0, 0.3, 0.6])
def test_one_bone_answers_a_step_as_the_reference_spring(bounce):
    rig, names = tailed(1, {1: 0, 5: 0.01}, "CONSTANT")
    api.add_spring(rig, bones=names, duration=0.5, bounce=bounce)
    # A jump is taken to be in the middle of the 1/120 s step in which it is seen.
    expected = oracles.step_response((FRAMES - 5) / 24 + 1 / 240, 0.5, bounce)
    assert_allclose(tails(rig, names, FRAMES)[:, 0, 0] / 0.01, expected, atol=0.01)


def test_one_bone_with_full_drag_obeys_the_objects_equation():
    rig, names = tailed(1, {5: 0, 17: 0.1}, "LINEAR")
    api.add_spring(rig, bones=names, duration=0.5, bounce=0.6, drag=1)
    ramp = lambda t: 0.1 * np.clip((t - 4 / 24) / 0.5, 0, 1)  # noqa: E731
    expected = oracles.integrate_spring(ramp, (FRAMES - 1) / 24, 0.5, 0.6)
    assert_allclose(tails(rig, names, FRAMES)[:, 0, 0], expected, atol=5e-4)


@pytest.mark.parametrize("count", [1, 2, 10, 60])
@pytest.mark.parametrize("falloff", [0, 0.7])
def test_a_chain_of_any_length_rings_with_the_period_and_the_bounce(scene, count, falloff):
    scene.frame_end = 120
    rig, names = tailed(count, {2: 0, 6: 0.05})
    api.add_spring(rig, bones=names, duration=0.75, bounce=0.9, falloff=falloff)
    swing = tails(rig, names[-1:], np.arange(30, 102, 0.25))[:, 0, 0] - 0.05
    upward = np.flatnonzero((swing[:-1] < 0) & (swing[1:] >= 0))
    assert_allclose(np.diff(upward) / 4 / 24, 0.75 / math.sqrt(1 - 0.1**2), rtol=0.03)
    peaks = [swing[a:b].max() for a, b in itertools.pairwise(upward)]
    assert peaks[1] / peaks[0] == pytest.approx(math.exp(-2 * math.pi * 0.1), rel=0.05)


@pytest.mark.parametrize("count", [1, 2, 10])
@pytest.mark.parametrize("interpolation", ["BEZIER", "CONSTANT"])
@pytest.mark.parametrize("distance", [0.3, 30])
def test_unkeyed_chains_react_to_a_nudge_and_come_to_rest(scene, count, interpolation, distance):
    scene.frame_end = 96
    rig, names = tailed(count, {4: 0, 8: distance}, interpolation)
    frames = np.arange(1, 96.1, 0.5)
    plain = tails(rig, names, frames)
    api.add_spring(rig, bones=names, teleport_distance=50)
    lag = np.linalg.norm(tails(rig, names, frames) - plain, axis=2)
    assert lag[frames <= 3].max() < 1e-5
    assert np.all(lag.max(axis=0) > 0.02 * np.arange(1, count + 1) / count)
    assert lag[frames > 80].max() < 1e-3
    assert_allclose(lengths(rig, names, frames), 1 / count, atol=2e-5)


def test_the_same_motion_at_any_frame_rate(scene):
    seconds, results = np.linspace(0, 1.9, 58), []
    for fps, base in [(24, 1), (30, 1), (60, 1), (24, 1.001), (240, 10), (25, 1)]:
        assign(scene.render, fps=fps, fps_base=base)
        rate = fps / base
        scene.frame_end = math.ceil(2 * rate)
        rig, names = tailed(6, {1: 0, 1 + rate / 3: 0.6}, "LINEAR")
        api.add_spring(rig, bones=names, bounce=0.7, gravity=0.5)
        results.append(tails(rig, names, 1 + seconds * rate))
    assert np.ptp(results, axis=0).max() < 0.01 * 0.6


@pytest.mark.parametrize("stretch", [0, 0.5])
@pytest.mark.parametrize("case", ["small and turned", "mirrored", "mirrored bone", "far"])
def test_the_same_world_motion_on_a_scaled_or_mirrored_rig(case, stretch):
    expected = sprung_tails(gravity=1, stretch=stretch)
    if case == "small and turned":
        bones = chain(5, (0, 100, 0), (0, 100, -100))
        rig = skeleton(bones, scale=(0.01,) * 3, rotation_euler=(math.pi / 2, 0, 0))
        key(rig.pose.bones["Root"], "location", {f: (100 * x, 0, 0) for f, x in SWING.items()})
        names = list(bones)
    else:
        rig, names = tailed(5, SWING)
    if case == "mirrored":
        rig.scale.x, expected = -1, expected * (-1, 1, 1)
    elif case == "mirrored bone":
        rig.pose.bones["Root"].scale.x = -1
    elif case == "far":
        rig.location, expected = (300, 0, 0), expected + np.array([300, 0, 0])
    api.add_spring(rig, bones=names, gravity=1, stretch=stretch)
    assert_allclose(tails(rig, names, FRAMES), expected, atol=1e-3)


def test_moving_the_object_is_the_same_as_moving_its_root():
    rig, names = tailed(5)
    key(rig, "location", {frame: (x, 0, 0) for frame, x in SWING.items()})
    api.add_spring(rig, bones=names)
    assert_allclose(tails(rig, names, FRAMES), sprung_tails(), atol=1e-3)


def test_a_level_bone_already_hangs_at_the_first_frame(scene):
    assign(scene, frame_end=1100, frame_start=1001)
    rig, names = tailed(1)
    api.add_spring(rig, bones=names, duration=2, gravity=1)
    angle = math.atan(9.81 / math.pi**2)
    hanging = [[[0, math.cos(angle), 1 - math.sin(angle)]]] * 4
    assert_allclose(tails(rig, names, [1000.75, 1001, 1010, 1100]), hanging, atol=1e-4)


@pytest.mark.parametrize("duration", [1, 30])
def test_a_level_chain_already_hangs_at_the_first_frame(scene, duration):
    assign(scene, frame_end=1100, frame_start=1001)
    rig, names = tailed(10)
    api.add_spring(rig, bones=names, duration=duration, bounce=0.9, gravity=1)
    tips = tails(rig, names, range(1001, 1101))[:, -1]
    assert tips[0, 2] < (0.7 if duration == 1 else 0.01)
    assert np.ptp(tips, axis=0).max() < 2e-4


def wind_field(**field):
    bpy.ops.object.effector_add(type="WIND", rotation=(0, math.pi / 2, 0), location=(-2, 0, 0))
    assign(bpy.context.object.field, **field)
    return bpy.context.object


@pytest.mark.parametrize(
    ("field", "share"),
    [
        ({}, 1),
        ({"falloff_power": 1}, 1 / 3),
        ({"falloff_power": 2, "use_min_distance": True, "distance_min": 1}, 1 / 4),
        ({"use_max_distance": True, "distance_max": 1}, 0),
        ({"z_direction": "NEGATIVE"}, 0),
    ],
)
def test_a_wind_field_bends_a_bone(field, share):
    rig, names = tailed(1)
    wind_field(strength=5, **field)
    api.add_spring(rig, bones=names, duration=2)
    angle = math.atan(5 * share / math.pi**2)
    assert_allclose(tails(rig, names, [1, 30])[:, 0, 0], math.sin(angle), atol=1e-4)


def test_wind_can_be_keyed_and_gusty_and_makes_a_bake_stale(capfd):
    rig, names = tailed(3)
    effect = api.add_spring(rig, bones=names, wind=20)
    field = key(wind_field().field, "strength", {10: 0, 12: 1})
    assert effect.is_stale
    effect.bake()
    steady = tails(rig, names, FRAMES)[:, -1, 0]
    assert np.abs(steady[FRAMES < 10]).max() < 1e-5
    assert steady[-1] > 0.1
    field.noise = 1
    assert effect.is_stale
    effect.bake()
    assert np.abs(tails(rig, names, FRAMES)[:, -1, 0] - steady).max() > 0.02
    # Blender complains of any keyed field in a scene without rigid bodies.
    capfd.readouterr()


def test_the_angle_limit_holds_at_every_joint():
    rig, names = tailed(6, {3: 0, 6: 1.5, 12: -1})
    effect = api.add_spring(rig, bones=names, duration=1.5, gravity=1)
    assert joint_angles(rig, names, FRAMES).max() > 0.4
    effect.update(angle_limit=0.2)
    assert joint_angles(rig, names, FRAMES).max() == pytest.approx(0.2, abs=5e-3)
    effect.update(angle_limit=0)
    assert joint_angles(rig, names, FRAMES).max() < 2e-3


def test_a_chain_rests_on_its_angle_limit():
    rig, names = tailed(3)
    api.add_spring(rig, bones=names, duration=20, gravity=1, angle_limit=0.2)
    drop = sum(math.sin(0.2 * joint) for joint in (1, 2, 3)) / 3
    assert_allclose(tails(rig, names, FRAMES)[:, -1, 2], 1 - drop, atol=1e-3)


def test_stretch_lets_a_hanging_bone_lengthen():
    bones = chain(1, end=(0, 0, 0))
    rig = skeleton(bones)
    api.add_spring(rig, bones=list(bones), duration=1, gravity=1, stretch=1)
    assert_allclose(lengths(rig, bones, [1, 20]), 1 + 9.81 / (2 * math.pi) ** 2, atol=1e-3)


def test_falloff_moves_the_bend_toward_the_tip():
    rig, names = tailed(8)
    effect = api.add_spring(rig, bones=names, gravity=1, falloff=0)
    even = joint_angles(rig, names, [1])[0]
    effect.update(falloff=1)
    tapered = joint_angles(rig, names, [1])[0]
    assert even[0] > 4 * even[-2]
    assert tapered[-2] > 2 * tapered[0]


@pytest.mark.parametrize("stretch", [0, 0.01])
def test_influence_is_keyable(stretch):
    rig, names = tailed(1)
    effect = api.add_spring(rig, bones=names, duration=2, gravity=1, stretch=stretch)
    key(effect.created[0].motion_effect.spring, "influence", {10: 1, 30: 0}, "LINEAR")
    assert effect.is_stale
    effect.bake()
    spans = np.diff(ends(rig, names, FRAMES), axis=2)[:, 0, 0]
    expected = math.atan(9.81 / math.pi**2) * np.clip((30 - FRAMES) / 20, 0, 1)
    assert_allclose(np.arctan2(-spans[:, 2], spans[:, 1]), expected, atol=5e-3)
    go(17)
    assert not effect.is_stale


@pytest.mark.parametrize("size", [3, 70])
def test_a_branching_tree_sways_evenly_and_stays_whole(size):
    bones = chain(4, prefix="Trunk")
    for side, x in (("Left", -0.5), ("Right", 0.5)):
        bones |= chain(size, (0, 1, 1), (x, 1.5, 1), side, "Trunk.3")
    rig = skeleton(bones)
    key(rig, "location", {3: (0, 0, 0), 9: (0, 0, 0.4)})
    plain, rest = tails(rig, bones, FRAMES), lengths(rig, bones, FRAMES)
    api.add_spring(rig, bones=list(bones))
    sprung = tails(rig, bones, FRAMES)
    assert_allclose(sprung[:, 4 : 4 + size] * (-1, 1, 1), sprung[:, 4 + size :], atol=2e-3)
    assert np.abs(sprung - plain)[:, [3, -1]].max(axis=(0, 2)).min() > 0.01
    assert_allclose(lengths(rig, bones, FRAMES), rest, atol=1e-5)


def test_keyed_bones_follow_their_keys_late():
    rig, names = tailed(4)
    for name in names:
        bone = assign(rig.pose.bones[name], rotation_mode="YXZ")
        key(bone, "rotation_euler", {3: (0, 0, 0), 7: (0.3, 0, 0.2)})
    plain = tails(rig, names, [5, 48])
    api.add_spring(rig, bones=names)
    lag = np.abs(tails(rig, names, [5, 48]) - plain).max(axis=(1, 2))
    assert lag[0] > 0.05
    assert lag[1] < 1e-3


@pytest.mark.parametrize("mode", ["XYZ", "ZXY", "QUATERNION", "AXIS_ANGLE"])
@pytest.mark.parametrize("convert", [False, True])
def test_a_bone_that_spins_720_degrees_keeps_both_turns(mode, convert):
    bones = chain(1)
    rig = skeleton(bones)
    bone = assign(rig.pose.bones["Tail.0"], rotation_mode=mode)
    angles = {frame: 4 * math.pi * (frame - 1) / 36 for frame in np.arange(1, 37.1, 0.5)}
    if mode == "QUATERNION":
        turns = {f: (math.cos(a / 2), 0, 0, math.sin(a / 2)) for f, a in angles.items()}
        key(bone, "rotation_quaternion", turns, "LINEAR")
    elif mode == "AXIS_ANGLE":
        key(bone, "rotation_axis_angle", {f: (a, 0, 0, 1) for f, a in angles.items()}, "LINEAR")
    else:
        key(bone, "rotation_euler", {f: (0, 0, a) for f, a in angles.items()}, "LINEAR")
    effect = api.add_spring(rig, bones=list(bones), duration=0.25, bounce=0.2)
    if convert:
        effect.to_keyframes()
    local = (
        np.diff(ends(rig, bones, FRAMES), axis=2)[:, 0, 0]
        @ np.array(bone.bone.matrix_local)[:3, :3]
    )
    turned = np.unwrap(np.arctan2(-local[:, 0], local[:, 1]))
    assert bone.rotation_mode == mode
    assert turned[-1] == pytest.approx(4 * math.pi, abs=1e-3)
    assert np.abs(np.diff(turned)).max() < 1.3 * 4 * math.pi / 72


def test_a_stretched_nla_strip_is_followed_and_a_shared_action_untouched():
    rig, names = tailed(5, {frame / 2 + 0.5: x for frame, x in SWING.items()})
    other = rig.copy()
    bpy.context.scene.collection.objects.link(other)
    strip = rig.animation_data.nla_tracks.new().strips.new("Wag", 3, rig.animation_data.action)
    rig.animation_data.action, strip.scale = None, 2
    plain = tails(other, names, FRAMES)
    api.add_spring(rig, bones=names)
    assert_allclose(tails(rig, names, FRAMES), sprung_tails(), atol=1e-3)
    assert_allclose(tails(other, names, FRAMES), plain)


def copying_the_world(rig, names):
    for name in names:
        copy = rig.pose.bones[name].constraints.new("COPY_TRANSFORMS")
        assign(copy, target=rig, subtarget=name.replace("Tail", "Guide"))


def copying_the_bend_before(rig, names):
    for before, name in itertools.pairwise(names):
        copy = assign(rig.pose.bones[name].constraints.new("COPY_ROTATION"), target=rig)
        assign(copy, subtarget=before, mix_mode="AFTER", target_space="LOCAL", owner_space="LOCAL")


def not_inheriting(rig, names):
    for name in names[1:]:
        rig.data.bones[name].use_inherit_rotation = False


@pytest.mark.parametrize("tie", [copying_the_world, copying_the_bend_before, not_inheriting])
def test_constrained_bones_sway_as_free_ones_do(tie):
    names = list(chain(5))
    rig = skeleton(chain(5) | chain(5, prefix="Guide"))
    key(rig.pose.bones["Root"], "location", {frame: (x, 0, 0) for frame, x in SWING.items()})
    tie(rig, names)
    effect = api.add_spring(rig, bones=names)
    sprung = tails(rig, names, FRAMES)
    assert_allclose(sprung, sprung_tails(), atol=1e-3)
    for point in curves_in(rig.animation_data.action)[0].keyframe_points:
        point.co_ui.y += 2
    assert_allclose(tails(rig, names, FRAMES), sprung + np.array([2, 0, 0]), atol=1e-5)
    effect.bake().to_keyframes()
    assert_allclose(tails(rig, names, FRAMES), sprung + np.array([2, 0, 0]), atol=2e-3)


@pytest.mark.parametrize("tie", [None, copying_the_bend_before])
def test_after_its_range_the_spring_does_nothing(tie):
    rig, names = tailed(3, SWING)
    key(rig.pose.bones[names[1]], "location", {1: (0, 0, 0)})
    key(rig.pose.bones[names[1]], "rotation_quaternion", {1: (1, 0, 0, 0), 40: (1, 1, 0, 0)})
    if tie:
        tie(rig, names)
    plain = tails(rig, names, [2, 5, 13, 30])
    api.add_spring(rig, bones=names, frame_start=5, frame_end=12)
    assert_allclose(tails(rig, names, [2, 5, 13, 30]), plain, atol=1e-3)


def test_a_constraint_that_keys_switch_on_later_is_followed():
    rig, names = tailed(1)
    track = assign(rig.pose.bones[names[0]].constraints.new("DAMPED_TRACK"), target=empty())
    track.target.location = 5, 0, 1
    key(track, "enabled", {1: False, 10: True}, "CONSTANT")
    api.add_spring(rig, bones=names)
    early, late = tails(rig, names, [10.5, 48])[:, 0]
    assert early[1] > 0.9
    assert_allclose(late, (1, 0, 1), atol=1e-3)


def character():
    rig = skeleton(chain(4, prefix="Pony") | chain(2, (0, 0, 1), (0.1, 0, 0), "Leg"))
    key(rig.pose.bones["Root"], "location", {frame: (x, 0, 0) for frame, x in SWING.items()})
    solver = rig.pose.bones["Leg.1"].constraints.new("IK")
    assign(solver, target=empty("Foot", (0.3, 0.2, 0.4)), chain_count=2)
    return rig


@pytest.mark.parametrize("mode", ["OBJECT", "POSE"])
def test_only_the_ponytail_changes_and_remove_restores_all(mode):
    rig, others = character(), ["Root", "Leg.0", "Leg.1"]
    plain = ends(rig, others, FRAMES)
    select(rig)
    bpy.ops.object.mode_set(mode=mode)
    go(6)
    rig.pose.bones["Root"].location.z = 0.7
    rig.pose.bones["Pony.1"].rotation_quaternion = (0.9, 0.3, 0, 0)
    before = snapshot()
    effect = api.add_spring(rig, bones=[f"Pony.{index}" for index in range(4)])
    during = snapshot()
    for name in ("action RigAction", "context", "selection"):
        assert during[name] == before[name]
    assert during["object Rig"]["pose"] == before["object Rig"]["pose"]
    effect.update(bounce=0.2).remove()
    assert snapshot() == before
    api.add_spring(rig, bones=["Pony.0"])
    assert_allclose(ends(rig, others, FRAMES), plain, atol=1e-6)


def test_only_what_the_chain_hangs_from_makes_it_stale():
    rig = character()
    effect = api.add_spring(rig, bones=["Pony.2", "Pony.3"])
    bpy.data.objects["Foot"].location.x = 1
    key(rig.pose.bones["Leg.0"], "scale", {1: (1, 1, 1), 9: (1, 2, 1)})
    assert not effect.is_stale
    rig.pose.bones["Pony.0"].scale.y = 2
    assert effect.is_stale


def test_two_springs_share_a_rig_and_bake_in_order():
    rig, names = tailed(6, SWING)
    tip = api.add_spring(rig, bones=names[3:], duration=0.3)
    base = api.add_spring(rig, bones=names[:3])
    assert (tip.is_stale, base.is_stale) == (True, False)
    assert api.bake_all() == [tip]
    assert api.bake_all() == []
    with pytest.raises(api.MotionError, match="already has a spring"):
        api.add_spring(rig, bones=names[2:4])


def test_bones_can_be_renamed_changed_and_deleted():
    rig, names = tailed(4, SWING)
    effect = api.add_spring(rig, bones=names)
    before = tails(rig, names, FRAMES)
    rig.data.bones["Tail.1"].name = names[1] = '尾 "\\1"]'
    assert (effect.settings.bones, effect.is_stale) == (tuple(names), False)
    assert_allclose(tails(effect.bake().owner, names, FRAMES), before, atol=1e-6)
    effect.update(bones=names[:1:-1])
    assert [len(rig.pose.bones[name].constraints) for name in names] == [0, 0, 1, 1]
    select(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    rig.data.edit_bones.remove(rig.data.edit_bones[names[3]])
    bpy.ops.object.mode_set(mode="OBJECT")
    assert effect.missing_inputs == ["Rig: Tail.3"]
    bpy.ops.motion.forget_missing(effect_id=effect.id)
    assert (effect.settings.bones, effect.is_stale) == (("Tail.2",), False)


def test_a_rig_that_is_disabled_in_viewports_still_springs():
    rig, names = tailed(5, SWING, hide_viewport=True)
    api.add_spring(rig, bones=names)
    rig.hide_viewport = False
    assert_allclose(tails(rig, names, FRAMES), sprung_tails(), atol=1e-5)


def test_a_rig_that_grows_from_nothing_stays_finite():
    rig, names = tailed(4, SWING)
    key(rig, "scale", {1: (0, 0, 0), 10: (1, 1, 1)})
    plain = lengths(rig, names, FRAMES)
    api.add_spring(rig, bones=names, gravity=1)
    assert_allclose(lengths(rig, names, FRAMES), plain, atol=1e-5)


@pytest.mark.parametrize("stretch", [0, 0.3])
def test_two_overrides_of_a_rig_with_drivers_keep_their_own_springs(tmp_path, stretch):
    def build():
        rig, _ = tailed(5)
        rig.pose.bones["Root"].driver_add("location", 0).driver.expression = "sin(frame/4)/3"
        return rig

    names = list(chain(5))
    rigs = overridden(build, tmp_path, times=2)
    effects = [
        api.add_spring(rig, bones=names, duration=duration, stretch=stretch)
        for rig, duration in zip(rigs, (0.3, 0.9), strict=True)
    ]
    before = [tails(rig, names, FRAMES) for rig in rigs]
    assert np.abs(before[0] - before[1]).max() > 0.1
    reload(tmp_path)
    assert [(e.settings.duration, e.is_stale) for e in effects] == [(0.3, False), (0.9, False)]
    assert_allclose([tails(e.owner, names, FRAMES) for e in effects], before, atol=1e-6)
    effects[0].update(duration=0.9)
    assert_allclose(tails(effects[0].owner, names, FRAMES), before[1], atol=1e-6)
    rig = effects[0].owner
    effects[0].remove()
    assert not any(bone.constraints for bone in rig.pose.bones)


@pytest.mark.parametrize("layer", ["", "DEF-"])
def test_a_generated_rigify_tail_sways_and_keeps_its_lengths(layer):
    rig = rigify_tail(5)
    key(rig.pose.bones["root"], "location", {frame: (x, 0, 0) for frame, x in SWING.items()})
    deforming = [f"DEF-{name}" for name in chain(5)]
    effect = api.add_spring(rig, bones=[layer + name for name in chain(5)])
    assert not effect.is_stale
    assert_allclose(tails(rig, deforming, FRAMES), sprung_tails(), atol=3e-3)


@pytest.mark.parametrize("mode", ["XYZ", "ZXY", "QUATERNION", "AXIS_ANGLE"])
def test_converting_keys_the_bones_in_their_own_mode(mode):
    rig, names = tailed(3, SWING)
    for name in names:
        rig.pose.bones[name].rotation_mode = mode
    keys = snapshot()["action RigAction"]
    effect = api.add_spring(rig, bones=names, gravity=1)
    before = play(bone_matrices, rig, FRAMES)
    effect.to_keyframes()
    assert_allclose(play(bone_matrices, rig, FRAMES), before, atol=2e-3)
    assert (list(bpy.data.objects), snapshot()["action RigAction"]) == ([rig], keys)
    assert not any(bone.constraints for bone in rig.pose.bones)
    assert {evaluated(rig).pose.bones[name].rotation_mode for name in names} == {mode}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"bones": []}, "empty"),
        ({"bones": ["Nose"]}, "no bone 'Nose'"),
        ({"bones": [3]}, "list of names"),
        ({"bones": ["Leg.0"]}, "IK moves"),
        ({"bones": ["Pony.0"], "data_path": "location"}, "not both"),
        ({"bones": ["Pony.0"], "pull": [(1, 0, 0, 0)]}, "whole object"),
        ({"bones": ["Pony.0"], "preset": "EAR"}, "preset must be"),
        ({"bones": ["Pony.0"], "loop": True, "frame_end": 1}, "two frames"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(arguments, message):
    rig = character()
    before = snapshot()
    with pytest.raises(api.MotionError, match=message):
        api.add_spring(rig, **arguments)
    assert snapshot() == before


@pytest.mark.parametrize("stretch", [0, 0.5])
def test_past_the_budget_of_keys_bones_stay_exact_on_whole_frames(monkeypatch, stretch):
    rig, names = tailed(12, {frame: frame % 4 / 4 for frame in range(1, 48, 2)}, "LINEAR")
    effect = api.add_spring(rig, bones=names, duration=0.15, bounce=0.8, stretch=stretch)

    def key_count():
        action = effect.created[0].animation_data.action
        return sum(len(curve.keyframe_points) for curve in curves_in(action))

    exact, unlimited = tails(rig, names, FRAMES[::2]), key_count()
    monkeypatch.setattr("motion_addon.core.spring.bone_tracks.MAX_KEYS", unlimited)
    effect.bake()
    assert (key_count(), effect.notes) == (unlimited, [])
    monkeypatch.setattr("motion_addon.core.spring.bone_tracks.MAX_KEYS", unlimited // 2)
    effect.bake()
    # Each of a bone's curves has one key more than it has pieces.
    assert key_count() <= unlimited // 2 + 10 * len(names)
    assert "too much fast motion" in " ".join(effect.notes)
    assert_allclose(tails(rig, names, FRAMES[::2]), exact, atol=1e-5)


def test_sizes_beyond_the_limits_are_refused():
    rig, names = tailed(513)
    with pytest.raises(api.MotionError, match="at most 512"):
        api.add_spring(rig, bones=names)
    with pytest.raises(api.MotionError, match="Bones times frames"):
        api.add_spring(rig, bones=names[:100], frame_end=30_000)
    with pytest.raises(api.MotionError, match="no armature"):
        api.add_spring(empty(), bones=names)


def test_a_constraint_that_was_put_after_the_spring_applies_once():
    rig, names = tailed(2, {1: 0, 9: 1})
    spring, frames = api.add_spring(rig, bones=names), [5, 12]
    plain = tails(rig, names, frames)
    turn = rig.pose.bones[names[0]].constraints.new("COPY_ROTATION")
    turn.target, turn.mix_mode = empty(rotation_euler=(0, 0.5, 0.7)), "AFTER"
    stack = rig.pose.bones[names[0]].constraints
    # A bake puts a new constraint before the spring, from where the user drags it back.
    spring.bake()
    stack.move(stack.find(turn.name), len(stack) - 1)
    spring.bake()
    assert stack[-1] == turn
    turn.enabled = False
    assert_allclose(tails(rig, names, frames), plain, atol=1e-4)
