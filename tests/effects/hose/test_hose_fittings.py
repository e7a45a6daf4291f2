import math

import numpy as np
import pytest
from hoses import (
    along,
    degrees_between,
    directions,
    distance_to_box,
    distance_to_line,
    lengths,
    moving,
    poly_curve,
)
from numpy.testing import assert_allclose
from scenery import bone_matrices, cube, empty, joints, key, matrix, path, play

from motion_addon import api

pytestmark = pytest.mark.solver

FRAMES = np.arange(1, 48, 0.45)


def bends(points):
    return degrees_between(directions(points)[..., 1:, :], directions(points)[..., :-1, :])


def twists(axes):
    """At each joint, the roll that is left after the shortest turn from one bone to the next."""
    side, start, end = axes[..., :-1, :, 0], axes[..., :-1, :, 1], axes[..., 1:, :, 1]
    lean = np.sum(side * end, axis=-1) / (1 + np.sum(start * end, axis=-1))
    carried, actual = side - lean[..., None] * (start + end), axes[..., 1:, :, 0]
    sine = np.sum(np.cross(carried, actual) * end, axis=-1)
    return np.degrees(np.arctan2(sine, np.sum(carried * actual, axis=-1)))


@pytest.mark.parametrize("mode", ["CHAIN", "ROPE"])
def test_a_fitting_turns_a_quarter_and_then_rolls_once_around(mode):
    turns = {1: (0, 0, 0), 13: (0, 0, math.pi / 2), 18: (0, 0, math.pi / 2)}
    anchor = key(empty("Tap"), "rotation_euler", turns | {40: (2 * math.pi, 0, math.pi / 2)})
    target = empty("Nozzle", (2, 0, 0))
    settings = {"anchor_axis": "X", "target_axis": "NEG_X", "segments": 24, "length": 2.8}
    hose = api.add_hose(anchor, target, mode=mode, damping=8, **settings).owner
    points, fitting = play(joints, hose, FRAMES), play(matrix, anchor, FRAMES)[:, :3, :3]
    assert degrees_between(directions(points)[:, 0], fitting[..., 0]).max() < 0.2
    assert degrees_between(directions(points)[:, -1], np.array([1.0, 0, 0])).max() < 0.2
    assert_allclose(points[:, -1], [(2, 0, 0)] * len(FRAMES), atol=1e-3)
    axes = play(bone_matrices, hose, FRAMES)[..., :3, :3]
    assert np.ptp(np.einsum("fi,fij->fj", axes[:, 0, :, 0], fitting), axis=0).max() < 0.01
    assert np.ptp(axes[:, -1, :, 0], axis=0).max() < 0.01
    assert degrees_between(axes[1:, ..., 0], axes[:-1, ..., 0]).max() < 15, "No stripe snaps"
    gained = twists(axes[-1]) - twists(axes[np.searchsorted(FRAMES, 17.5)])
    assert_allclose(gained, -360 / 23, atol=0.5)


@pytest.mark.parametrize("mode", ["CHAIN", "ROPE"])
@pytest.mark.parametrize("axis", ["X", "Y", "Z", "NEG_X", "NEG_Y", "NEG_Z"])
def test_a_target_may_be_fitted_along_any_axis(mode, axis):
    target = empty(location=(2, 0, 0), rotation_euler=(0.3, 0.5, 0.7), scale=(1, 2, 3))
    points = joints(api.add_hose((0, 0, 0), target, mode=mode, length=3, target_axis=axis).owner)
    wanted = matrix(target)[:3, "XYZ".index(axis[-1])] * (-1 if "NEG" in axis else 1)
    assert degrees_between(points[-2] - points[-1], wanted) < 0.1
    assert_allclose(points[[0, -1]], [(0, 0, 0), (2, 0, 0)], atol=3e-4)


def test_fittings_at_the_ends_of_a_half_circle_give_that_circle():
    settings = {"anchor_axis": "NEG_Z", "target_axis": "NEG_Z", "segments": 64}
    points = joints(api.add_hose((-1, 0, 0), (1, 0, 0), length=math.pi, **settings).owner)
    assert_allclose(np.linalg.norm(points, axis=1), 1, atol=0.03)
    assert points[32, 2] < 0


def test_the_bend_limit_wins_over_the_target():
    target = key(empty(), "location", {1: (3.9, 0, 0), 40: (0.5, 0, 0)})
    effect = api.add_hose((0, 0, 0), target, segments=8, length=4, bend_limit=math.radians(20))
    points, wanted = play(joints, effect.owner, FRAMES), path(target, FRAMES)
    nearest = 0.5 * math.sin(math.radians(80)) / math.sin(math.radians(10))
    assert bends(points).max() < 20.1
    assert_allclose(points[:, -1, 0], np.maximum(wanted[:, 0], nearest), atol=5e-3)
    first = int(np.argmax(path(target, range(1, 49))[:, 0] < nearest)) + 1
    assert effect.report["short"] == [[first, 48]]


@pytest.mark.parametrize(("degrees", "arrives"), [(25, True), (6, False)])
def test_the_bend_limit_holds_beside_fittings(degrees, arrives):
    target = moving(lambda f: (1.9 + 0.3 * math.sin(f / 6), f / 100, 0))
    settings = {"anchor_axis": "Z", "target_axis": "NEG_Z", "bend_limit": math.radians(degrees)}
    hose = api.add_hose((0, 0, 0), target, segments=32, length=3, **settings).owner
    points = play(joints, hose, range(1, 49))
    assert bends(points).max() < 1.01 * degrees
    assert_allclose(lengths(points), 3 / 32, rtol=1e-3)
    assert np.allclose(points[:, -1], path(target, range(1, 49)), atol=5e-4) == arrives


def test_a_chain_that_falls_short_is_up_to_date_and_follows_a_drag():
    effect = api.add_hose((0, 0, 0), (5, 0, 0), length=3, anchor_axis="X")
    assert (effect.is_stale, effect.report["short"]) == (False, [[1, 48]])
    effect.settings.target.location = (4, 3, 0)
    assert joints(effect.owner)[-1, 1] > 1.5
    assert not effect.bake().is_stale


def test_a_sagging_chain_lies_on_the_floor_and_still_arrives():
    target = moving(lambda f: (1.8 + 0.8 * math.sin(f / 8), 0, 0.3))
    settings = {"roll": math.pi, "use_floor": True, "floor_height": 0.1, "radius": 0.03}
    points = play(joints, api.add_hose((0, 0, 0.3), target, length=3, **settings).owner, FRAMES)
    assert_allclose(points[..., 2].min(axis=1), 0.13, atol=0.003)
    assert_allclose(points[:, -1], path(target, FRAMES), atol=5e-4)
    assert np.abs(np.diff(points, 2, axis=0)).max() < 0.03


def test_a_floor_that_is_not_touched_leaves_the_arc_as_it_is():
    target = moving(lambda f: (1.8 + 0.8 * math.sin(f / 8), f / 50, 0.3))
    effect = api.add_hose((0, 0, 0.3), target, length=3)
    plain = play(joints, effect.owner, FRAMES)
    assert_allclose(play(joints, effect.update(use_floor=True).owner, FRAMES), plain, atol=3e-3)


def test_a_chain_keeps_out_of_a_collider():
    press = key(cube(scale=(0.4, 2, 0.4)), "location", {1: (1, 0, 2), 30: (1, 0, 1)})
    hose = api.add_hose((0, 0, 0), (2, 0, 0), length=3, radius=0.04, colliders=[press]).owner
    points = play(joints, hose, FRAMES)
    gaps = distance_to_box(along(points), path(press, FRAMES)[:, None], (0.4, 2, 0.4))
    assert 0.9 * 0.04 < gaps.min() < 0.05
    assert_allclose(points[-1, -1], (2, 0, 0), atol=5e-4)


def test_a_drawn_curve_gives_a_chain_its_ends_its_length_and_its_shape():
    x = np.linspace(0, 3, 200)
    wave = np.column_stack([x, 0.4 * np.sin(2 * math.pi * x / 3), 0 * x])
    effect = api.add_hose(None, None, shape=poly_curve(wave), segments=32)
    assert distance_to_line(joints(effect.owner), wave).max() < 0.005
    effect.settings.target.location = (0, 3, 0)
    assert_allclose(joints(effect.owner)[-1], (0, 3, 0), atol=1e-3)
    turned = wave[:, [1, 0, 2]] * (-1, 1, 1)
    assert distance_to_line(joints(effect.bake().owner), turned).max() < 0.005


@pytest.mark.parametrize("mode", ["CHAIN", "ROPE"])
def test_turning_a_fitting_by_hand_turns_the_hose_at_once(mode):
    effect = api.add_hose((0, 0, 0), (2, 0, 0), mode=mode, length=3, anchor_axis="X")
    for angle in (0.3, 0.6, 0.9):
        effect.settings.anchor.rotation_euler.z = angle
        points = joints(effect.owner)
        assert_allclose(directions(points)[0], (math.cos(angle), math.sin(angle), 0), atol=1e-3)
    assert_allclose(joints(effect.bake().owner), points, atol=0.08)
