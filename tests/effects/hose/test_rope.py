import math

import bpy
import numpy as np
import pytest
from hoses import (
    catenary,
    degrees_between,
    directions,
    distance_to_line,
    lengths,
    moving,
    poly_curve,
)
from numpy.testing import assert_allclose
from scenery import assign, bone_matrices, empty, go, joints, key, path, play, rig, select

from motion_addon import api

pytestmark = pytest.mark.solver

SUBFRAMES = np.arange(1, 48, 0.35)


def rope(anchor=(0, 0, 0), target=(2, 0, 0), **settings):
    return api.add_hose(anchor, target, mode="ROPE", **settings)


def swaying(frame):
    return 2 + 0.5 * math.sin((frame - 1) / 5), 0.6 * (1 - math.cos((frame - 1) / 4)), 0


@pytest.mark.parametrize(
    ("span", "rise", "segments"),
    [(2, 0, 8), (2, 0, 32), (2, 0, 128), (2, 0, 1024), (0.6, 0, 64), (2, 1.5, 32), (2.95, 0, 32)],
)
def test_a_limp_rope_hangs_as_a_catenary(span, rise, segments):
    points = joints(rope(target=(span, 0, rise), length=3, segments=segments).owner)
    assert distance_to_line(points, catenary(span, rise, 3)).max() < 0.005 * 3
    assert_allclose(points[[0, -1]], [(0, 0, 0), (span, 0, rise)], atol=1e-4)
    assert_allclose(lengths(points).sum(), 3, rtol=1e-4)


def test_the_reference_rope_sags_as_stated_and_is_still_until_an_end_moves():
    target = key(empty(), "location", {20: (2, 0, 0), 30: (2, 1, 0)})
    points = play(joints, rope(target=target, length=3).owner, [1, 7.5, 19, 26])
    assert points[0, :, 2].min() == pytest.approx(-1.005, abs=0.002)
    assert np.abs(points[:3] - points[0]).max() < 1e-5
    assert np.abs(points[3] - points[0]).max() > 0.3


def test_slack_follows_the_widest_span():
    effect = rope(target=key(empty(), "location", {1: (2, 0, 0), 20: (4, 0, 0)}), slack=0.5)
    assert lengths(joints(effect.owner)).sum() == pytest.approx(6, rel=1e-5)
    effect.settings.anchor.location.x = -2
    effect.bake()
    assert (effect.settings.length, effect.is_stale) == (pytest.approx(9), False)
    assert effect.update(length=7).settings.length_from == "LENGTH"
    assert lengths(joints(effect.owner)).sum() == pytest.approx(7, rel=1e-5)


@pytest.mark.parametrize("segments", [8, 128])
def test_in_motion_the_ends_hold_and_nothing_stretches(segments):
    target = moving(swaying)
    effect = rope(target=target, length=3, segments=segments)
    points = play(joints, effect.owner, SUBFRAMES)
    assert_allclose(points[:, -1], path(target, SUBFRAMES), atol=0.001 * 3)
    halves = np.arange(1, 48, 1.5)
    assert_allclose(play(joints, effect.owner, halves)[:, -1], path(target, halves), atol=3e-4)
    assert_allclose(points[:, 0], 0, atol=1e-6)
    assert_allclose(lengths(points), 3 / segments, rtol=1e-4)
    assert (effect.report["taut"], effect.notes) == ([], [])
    axes = play(bone_matrices, effect.owner, SUBFRAMES)[..., :3, :2].swapaxes(-1, -2)
    side_turns, own_turns = np.moveaxis(degrees_between(axes[1:], axes[:-1]), -1, 0)
    assert (side_turns - own_turns).max() < 10, "No link spins"


def test_the_segment_count_hardly_changes_the_motion():
    target = moving(swaying)
    coarse, *others = (
        play(joints, rope(target=target, length=3, segments=n).owner, [1, 6, 12])[:, :: n // 8]
        for n in (8, 32, 128)
    )
    assert np.abs(coarse - others[1]).max() < 0.03 * 3
    assert np.abs(others[0] - others[1]).max() < 0.005 * 3


def test_the_frame_rate_does_not_change_the_motion(scene):
    shapes = []
    for fps, base in ((24, 1), (30, 1), (60, 1), (24, 1.001), (240, 10)):
        rate = fps / base
        assign(scene.render, fps=fps, fps_base=base)
        target = key(empty(), "location", {1: (2, 0, 0), 1 + rate / 2: (1.5, 1, 0)})
        hose = rope(target=target, length=3, frame_end=round(2 * rate)).owner
        shapes.append(play(joints, hose, 1 + rate * np.array([0.4, 0.9, 1.7])))
    assert np.abs(np.array(shapes) - shapes[0]).max() < 0.01 * math.hypot(0.5, 1)


def test_between_two_moving_bones_and_pulled_past_its_length():
    armature = rig()
    key(armature.pose.bones["Root"], "location", {1: (0, 0, 0), 48: (0, 0.5, 0)})
    key(armature.pose.bones["Tip"], "location", {1: (1, 0, 0), 18: (4, 0, 0), 28: (4, 0, 0)})
    key(armature.pose.bones["Tip"], "location", {44: (1, 0, 0)})
    effect = rope((armature, "Root"), (armature, "Tip"), length=3)
    frames = np.arange(1, 48.1, 0.5)
    points, heads = (play(joints, obj, frames) for obj in (effect.owner, armature))
    assert_allclose(points[:, [0, -1]], heads[:, :2], atol=2e-3)
    spans = lengths(heads[:, :2])[:, 0]
    for line in points[spans > 3.03]:
        assert distance_to_line(line, line[[0, -1]]).max() < 2e-3
    assert_allclose(lengths(points[spans < 2.9]), 3 / 32, rtol=1e-3)
    over = frames[::2][spans[::2] > 3]
    assert effect.report["taut"] == [[over[0], over[-1]]]
    assert effect.report["stretch"] == pytest.approx(math.hypot(4, 1) / 3 - 1, abs=1e-3)
    assert f"frames {over[0]:g} to {over[-1]:g}" in effect.notes[0]
    effect.update(length=5)
    assert_allclose(lengths(play(joints, effect.owner, [20])), 5 / 32, rtol=1e-4)


def test_a_loose_rope_hangs_straight_and_swings_at_a_chains_period(scene):
    scene.frame_end = 240
    anchor = key(empty(), "location", {1: (0, 0, 0), 25: (0.1, 0, 0)})
    points = play(joints, rope(anchor, None, length=2, damping=0).owner, range(1, 241))
    assert_allclose(points[0], np.linspace((0, 0, 0), (0, 0, -2), 33), atol=1e-4)
    swing = points[30:, :, 0].mean(axis=1) - 0.1
    crossings = np.flatnonzero(swing[1:] * swing[:-1] < 0)
    # 2.405 is the first zero of the Bessel function J0.
    period = 4 * math.pi / 2.405 * math.sqrt(2 / 9.81)
    assert 2 * np.diff(crossings).mean() / 24 == pytest.approx(period, rel=0.02)
    assert np.abs(swing[-60:]).max() > 0.9 * np.abs(swing[:60]).max()


def test_damping_is_a_rate_of_air_drag(scene):
    scene.frame_end = 160
    anchor = key(empty(), "location", {1: (0, 0, 0), 25: (0.1, 0, 0)})
    points = play(joints, rope(anchor, None, length=2, damping=0.5).owner, range(30, 160))
    swing = np.abs(points[..., 0].mean(axis=1) - 0.1)
    period = 57
    kept = swing[period : 2 * period].mean() / swing[:period].mean()
    assert kept == pytest.approx(math.exp(-0.25 * period / 24), rel=0.05)


@pytest.mark.parametrize("segments", [16, 128])
def test_a_stiff_rope_droops_as_a_cantilever(segments):
    effect = rope(
        target=None, length=2, stiffness=2, anchor_axis="X", segments=segments, radius=1e-3
    )
    free = 2 * (1 - 0.5 / segments)
    assert joints(effect.owner)[-1, 2] == pytest.approx(-(free**4) / (8 * 4**3), rel=0.02)


def test_wind_and_the_scenes_gravity_set_the_way_it_hangs(scene):
    scene.gravity = (0, 0, -4)
    bpy.ops.object.effector_add(type="WIND", rotation=(0, math.pi / 2, 0))
    field = assign(bpy.context.object.field, strength=3, noise=0, seed=1)
    effect = rope(target=None, length=5)
    assert_allclose(joints(effect.owner)[-1], (3, 0, -4), atol=2e-3)
    assert not effect.owner.animation_data
    field.noise = 1
    assert effect.is_stale
    assert np.ptp(play(joints, effect.bake().owner, range(1, 49))[:, -1, 0]) > 0.05
    assert_allclose(joints(effect.update(wind=0).owner)[-1], (0, 0, -5), atol=1e-3)


def test_clips_hold_it_and_share_the_slack():
    clip = key(empty("Clip"), "location", {1: (2, 0, 0), 20: (2, 0, 0), 40: (2, 0.5, 0)})
    effect = rope(target=(8, 0, 0), clips=[clip, (6, 0, 0)], length=12, segments=48)
    points = play(joints, effect.owner, [1, 33.5])
    assert_allclose(points[:, 12], path(clip, [1, 33.5]), atol=2e-3)
    assert_allclose(points[:, 36], [(6, 0, 0)] * 2, atol=2e-3)
    assert distance_to_line(points[0, 12:37] - (2, 0, 0), catenary(4, 0, 6)).max() < 0.03
    bpy.data.objects.remove(clip)
    assert effect.missing_inputs == ["Clip"]
    effect.update(clips=effect.settings.clips[1:], target=None)
    assert_allclose(joints(effect.owner)[-1, :2], (6, 0), atol=0.02)


def test_going_on_without_a_collider_keeps_the_clips():
    bpy.ops.mesh.primitive_plane_add(location=(0, 0, -5))
    effect = rope(clips=[(0.7, 0, 0), (1.4, 0, 0)], colliders=[bpy.context.object])
    bpy.data.objects.remove(bpy.context.object)
    bpy.ops.motion.forget_missing(effect_id=effect.id)
    assert (len(effect.settings.clips), effect.settings.colliders) == (2, ())


def test_a_drawn_coil_stays_on_the_floor_as_drawn():
    turn = np.linspace(0, 4 * math.pi, 200)
    coil = np.column_stack([(0.5 + turn / 20) * np.cos(turn), (0.5 + turn / 20) * np.sin(turn)])
    coil = np.column_stack([coil, np.full(200, 0.02)])
    shape = poly_curve(coil[::-1] / 2, scale=(2, 2, 2))
    shape.data.bevel_depth = 0.1
    effect = rope(coil[0], None, shape=shape, segments=96, radius=0.02, use_floor=True)
    points = joints(effect.owner)
    assert distance_to_line(points, coil).max() < 0.01
    assert_allclose(points[[0, -1]], coil[[0, -1]], atol=0.01)
    shape.scale = (2.2, 2.2, 2)
    assert effect.is_stale
    assert effect.bake().settings.length == pytest.approx(1.1 * lengths(coil).sum(), rel=2e-3)


def test_the_armature_may_be_moved_turned_and_scaled():
    target = moving(swaying)
    effect = rope(target=target, length=3)
    before = play(joints, effect.owner, [9, 30.5])
    assign(effect.owner, location=(5, 5, 5), rotation_euler=(1, 2, 3), scale=(-2, 2, 2))
    effect.update(length=1.5, radius=0.015)
    assert_allclose(play(joints, effect.owner, [9, 30.5]), before, atol=3e-3)


def test_coincident_ends_hang_as_a_fold():
    points = joints(rope(target=(0, 0, 0), length=3).owner)
    assert points[:, 2].min() == pytest.approx(-1.5, abs=0.05)
    assert_allclose(points[-1], 0, atol=1e-4)


def test_ends_that_teleport_are_a_cut():
    anchor = key(empty("A"), "location", {1: (0, 0, 0), 10: (100, 0, 0)}, "CONSTANT")
    target = key(empty("B"), "location", {1: (2, 0, 0), 10: (102, 0, 0)}, "CONSTANT")
    points = play(joints, rope(anchor, target, length=3).owner, [9, 10, 11, 30])
    assert_allclose(points[1:] - (100, 0, 0), [points[0]] * 3, atol=1e-3)


@pytest.mark.parametrize("mode", ["ROPE", "CHAIN", "TRAIL"])
@pytest.mark.parametrize("interpolation", ["CONSTANT", "LINEAR"])
def test_a_target_that_teleports_leaves_it_finite_and_whole(mode, interpolation):
    places = {1: (2, 0, 1), 9: (2, 0, 1), 10: (-300, 40, 9), 14: (-300, 40, 9), 15: (0, 2, 1)}
    target = key(empty(), "location", places, interpolation)
    effect = api.add_hose((0, 0, 1), target, mode=mode, length=3, use_floor=True)
    points = play(joints, effect.owner, np.arange(1, 48.1, 0.5))
    assert np.isfinite(points).all()
    assert_allclose(points[-1, -1], (0, 2, 1), atol=2e-3)
    assert_allclose(lengths(points[30:]).sum(axis=1), 3, rtol=2e-3)


@pytest.mark.parametrize("size", [1e-3, 1e3])
def test_tiny_and_huge_ropes_hang_alike(size):
    target = key(empty(), "location", {1: (2 * size, 0, 0), 48: (2 * size, size / 10, 0)})
    points = play(joints, rope(target=target, length=3 * size).owner, [1, 48]) / size
    assert points[0, :, 2].min() == pytest.approx(-1.005, abs=0.005)
    assert_allclose(points[1, -1], (2, 0.1, 0), atol=1e-3)


def test_without_gravity_it_keeps_its_length_and_its_ends(scene):
    scene.use_gravity = False
    target = moving(swaying)
    points = play(joints, rope(target=target, length=3).owner, [1, 48])
    assert_allclose(points[:, -1], path(target, [1, 48]), atol=5e-4)
    assert degrees_between(directions(points[0])[1:], directions(points[0])[:-1]).max() < 15


def test_a_drag_shows_the_rest_shape_at_once_and_the_bake_does_not_jump():
    effect = rope(length=3)
    target = effect.settings.target
    for share in np.linspace(0, 1, 6):
        target.location = 2 - share / 2, 0, share
        assert_allclose(joints(effect.owner)[-1], target.location, atol=1e-3)
    dragged = joints(effect.owner)
    assert distance_to_line(dragged, catenary(1.5, 1, 3)).max() < 0.015
    assert_allclose(joints(effect.bake().owner), dragged, atol=0.01)


def test_a_drag_that_comes_back_is_baked_again():
    effect = rope((0, 0, 0.3), (2, 0, 0.3), length=4, use_floor=True)
    baked = joints(effect.owner)
    for y in (1, 0):
        effect.settings.target.location.y = y
        assert joints(effect.owner)[:, 2].min() > 0.9 * effect.settings.radius
    assert api.bake_all() == [effect]
    assert_allclose(joints(effect.owner), baked, atol=1e-6)


def test_playing_and_selecting_leave_a_baked_rope_alone():
    target = moving(swaying)
    effect = rope(target=target, length=3)
    baked = play(joints, effect.owner, [17])[0]
    go(17)
    select(target)
    target.update_tag()
    assert_allclose(joints(effect.owner), baked, atol=1e-6)
    assert not effect.is_stale


def test_beyond_its_range_a_rope_is_left_as_it_was_baked():
    target = key(empty("Target"), "location", {1: (1, 0, 0), 10: (1, 1, 0), 30: (9, 0, 0)})
    go(30)
    rope = api.add_hose((0, 0, 0), target, mode="ROPE", segments=6, length=2, frame_end=10)
    assert not rope.bake().is_stale
    assert_allclose(joints(rope.owner)[-1], path(target, [11])[0], atol=0.01)
