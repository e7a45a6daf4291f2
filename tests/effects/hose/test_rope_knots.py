"""Ropes against themselves and each other."""

import itertools
import math

import bpy
import numpy as np
import pytest
from clips import comes_back
from hoses import distance_to_line, knot_determinant, lengths, nearest_approach, poly_curve, skin_of
from numpy.testing import assert_allclose
from scenery import cube, empty, joints, key, play, reload, select, snapshot

from motion_addon import api
from motion_addon.demo.ropes import overhand_knot

RADIUS = 0.03
# They overlap by less than a fifth of the diameter.
NEAREST = 0.8 * 2 * RADIUS
FRAMES = np.arange(1, 24, 1.3)


@pytest.fixture(autouse=True)
def _one_second(scene):
    scene.frame_end = 24


def rope(anchor, target, **settings):
    return api.add_hose(anchor, target, mode="ROPE", **{"radius": RADIUS, **settings})


def knot(pulls, **settings):
    """`pulls` says by frame how far each end has moved out."""
    line = overhand_knot(0.08, 0.4)
    ends = [
        key(empty(), "location", {f: point + np.array([side * d, 0, 0]) for f, d in pulls.items()})
        for point, side in zip(line[[0, -1]], (-1, 1), strict=True)
    ]
    return rope(*ends, shape=poly_curve(line), **{"segments": 56, **settings})


def crossing(**settings):
    under = rope((-1, 0, 1), (1, 0, 1), length=2.2, segments=16)
    over = rope((0, -1, 1.2), (0, 1, 1.2), length=3.4, segments=20, colliders=[under], **settings)
    return under, over


def middle_height(effect):
    points = joints(effect.owner)
    return points[len(points) // 2, 2]


@pytest.mark.solver
def test_a_drawn_knot_survives_and_holds_when_it_is_pulled_past_tight():
    effect = knot({1: 0, 18: 0.6}, self_collision=True)
    points = play(joints, effect.owner, FRAMES)
    assert effect.report["stretch"] > 0.02
    assert "crossed" not in effect.report
    assert {knot_determinant(line) for line in points} == {3}
    assert min(nearest_approach(line, RADIUS) for line in points) > NEAREST
    off_axis = distance_to_line(points[-1], points[-1, [0, -1]])
    assert off_axis.max() < 5 * RADIUS
    assert knot_determinant(joints(effect.update(self_collision=False).owner)) == 1


def test_a_knot_loops_is_retuned_and_exports(scene, tmp_path):
    scene.frame_end = 13
    effect = knot({1: 0.3, 7: 0.36, 13: 0.3}, self_collision=True, segments=32, damping=8)
    tag = cube(
        scale=(0.02,) * 3, parent=effect.owner, parent_type="BONE", parent_bone="Segment.032"
    )
    effect.update(loop=True, segments=36)
    points = play(joints, effect.owner, [1, 5.5, 13, 17.5])
    assert_allclose(points[:2], points[2:], atol=1e-4)
    assert {knot_determinant(line) for line in points} == {3}
    assert tag.parent_bone == "Segment.036"
    comes_back(tmp_path / "Shot.glb", [1, 4, 13])


@pytest.mark.solver
def test_a_curve_that_crosses_itself_flat_has_its_later_part_on_top():
    t = np.linspace(-1.6, 1.6, 80)
    shape = poly_curve(np.column_stack([0.5 * (t**3 - t), 0.5 * t**2, RADIUS + 0 * t]))
    points = joints(rope(None, None, shape=shape, use_floor=True, self_collision=True).owner)
    assert nearest_approach(points, RADIUS) > NEAREST
    assert points[:16, 2].max() < 1.2 * RADIUS < 2.5 * RADIUS < points[16:, 2].max()


@pytest.mark.solver
def test_lowered_to_the_floor_it_piles_up_in_coils(scene):
    scene.frame_end = 48
    hand = key(empty(), "location", {1: (0, 0, 3.1), 40: (0, 0, 0.35)})
    effect = rope(hand, None, length=3, radius=0.02, use_floor=True, self_collision=True)
    points = play(joints, effect.owner, range(10, 49, 2))
    assert min(nearest_approach(line, 0.02) for line in points) > 0.8 * 2 * 0.02
    assert_allclose(lengths(points).sum(axis=1), 3, rtol=1e-3)
    pile = points[-1, 8:]
    assert np.count_nonzero(pile[:, 2] > 2.5 * 0.02) > 4
    assert np.linalg.svd(pile[:, :2] - pile[:, :2].mean(axis=0))[1][1] > 0.1


def test_a_rope_lies_on_one_that_it_names_and_does_not_move_it():
    under, over = crossing()
    assert middle_height(under) == pytest.approx(1 - 0.4, abs=0.01)
    assert middle_height(over) - middle_height(under) == pytest.approx(2 * RADIUS, abs=RADIUS)
    under.update(length=2.1)
    assert api.bake_all() == [over]


def test_ropes_that_name_each_other_are_solved_together(tmp_path):
    under, over = crossing()
    alone = middle_height(under)
    under.update(colliders=[skin_of(over)])
    # Its load pulls the lower rope toward a V, which is 0.458 deep.
    assert 1 - math.sqrt(1.1**2 - 1) - 0.002 < middle_height(under) < alone - 0.02
    assert nearest_approach(joints(under.owner), RADIUS, joints(over.owner)) > NEAREST
    assert middle_height(over) > middle_height(under)
    assert (under.is_stale, over.is_stale, api.bake_all()) == (False, False, [])

    under.owner.name, over.owner.name = "Z", "A"
    over.update(taper=0.1, caps="ROUND")
    reload(tmp_path)
    assert not (under.is_stale or over.is_stale)
    key(over.settings.target, "location", {1: (0, 1, 1.2), 20: (0.5, 0.8, 1)})
    assert set(api.bake_all()) == {under, over}
    both = zip(*(play(joints, effect.owner, FRAMES) for effect in (under, over)), strict=True)
    assert min(nearest_approach(a, RADIUS, b) for a, b in both) > NEAREST


def test_unlike_ranges_are_noted_and_a_lost_partner_is_named():
    under, over = crossing(frame_start=5)
    under.update(colliders=[over.owner])
    assert "frame range or Loop differs" in under.notes[0]
    name = over.owner.name
    over.remove()
    assert under.missing_inputs == [name]
    assert under.update(colliders=[]).notes == []


def test_a_rope_that_became_keyframes_still_carries_the_other():
    under, over = crossing()
    before = middle_height(over)
    under.to_keyframes()
    assert middle_height(over.bake()) == pytest.approx(before, abs=1e-4)


def test_a_rope_that_is_tied_to_its_partner_is_refused():
    under, over = crossing()
    over.update(anchor=(under.owner, "Segment.004"))
    before = snapshot()
    with pytest.raises(api.MotionError, match="cycle"):
        under.update(colliders=[over])
    assert snapshot() == before


def test_one_click_makes_ropes_through_the_same_clips_a_bundle():
    ends = empty(location=(-1.5, 0, 1)), empty(location=(1.5, 0, 1))
    clip = empty(location=(0, 0, 1))
    ropes = [rope(*ends, clips=[clip], length=3.3, segments=24) for _ in range(3)]
    select(ropes[0].owner)
    with pytest.raises(RuntimeError, match="two or more"):
        bpy.ops.motion.collide_ropes()
    select(ropes[0].owner, ropes[1].owner, skin_of(ropes[2]))
    bpy.ops.motion.collide_ropes()
    assert [(effect.is_stale, effect.notes) for effect in ropes] == [(False, [])] * 3
    lines = [joints(effect.owner) for effect in ropes]
    for a, b in itertools.combinations(lines, 2):
        assert nearest_approach(a[2:-2], RADIUS, b) > NEAREST
        assert_allclose(a[[0, -1]], b[[0, -1]], atol=1e-3)
    # Three circles that touch have their centres 2 / √3 radii from the middle.
    from_clip = [math.dist(line[12], clip.location) for line in lines]
    assert_allclose(from_clip, 2 / math.sqrt(3) * RADIUS, rtol=0.05)


def test_one_click_lays_a_coil_on_a_desk():
    desk = cube(scale=(1, 0.6, 0.03), location=(3, 0, 0.7))
    bpy.ops.motion.add_coil(segments=64)
    (effect,) = api.effects()
    points, radius = joints(effect.owner), effect.settings.radius
    assert (effect.settings.colliders, effect.notes) == ((desk,), [])
    assert points[:, 2].min() == pytest.approx(0.73 + radius, abs=radius / 10)
    assert 0.73 + 2.5 * radius < points[:, 2].max() < 0.73 + 10 * radius
    assert nearest_approach(points, radius) > 0.8 * 2 * radius
    turns = np.ptp(np.unwrap(np.arctan2(points[:, 1], points[:, 0] - 3))) / math.tau
    assert turns == pytest.approx(5, abs=0.5)
