"""A move plans before it writes, shares work among equal objects, and rewrites keys in place."""

import math

import bpy
import numpy as np
import oracles
import pytest
from numpy.testing import assert_allclose
from scenery import (
    card,
    cube,
    curves_in,
    duplicate,
    empty,
    key,
    matrix,
    mover,
    play,
    snapshot,
    vertices,
)

from motion_addon import api
from motion_addon.core.jobs import can_pause

FRAMES = np.arange(1, 24, 0.37)


def tiles(count=4):
    return [card(location=(index, 0, 0.01)) for index in range(count)]


def actions_of(effect):
    return [helper.animation_data.action for helper in effect.created[1:]]


def test_equal_and_unequal_tiles_each_turn_at_their_own_time_and_place():
    objects = [*tiles(3), cube(scale=(0.1, 0.5, 0.2)), card(location=(7, 0, 0)), card()]
    objects[4].parent = empty(location=(0, 3, 0))
    key(objects[5], "location", {1: (0, 0, 0), 25: (0, 6, 0)}, "LINEAR")
    before = [play(matrix, obj, FRAMES) for obj in objects]
    flip = api.flip(objects, frame_start=2, duration=0.5, stagger=0.03, ease="LINEAR", axis="Y")
    flip.update(lift=0)
    for rank, (obj, rest) in enumerate(zip(objects, before, strict=True)):
        angles = math.pi * np.clip((FRAMES - 2 - rank * 0.72) / 12, 0, 1)
        expected = rest.copy()
        turns = np.array([oracles.rotation((0, 1, 0), angle) for angle in angles])
        expected[:, :3, :3] = turns @ rest[:, :3, :3]
        expected[:, 2, 3] += obj.scale.x * np.sin(angles)
        assert_allclose(play(matrix, obj, FRAMES), expected, atol=3e-4)
    landings = [event.position for event in flip.events[:3]]
    assert_allclose(landings, [(index, 0, 0.01) for index in range(3)], atol=1e-6)


@pytest.mark.parametrize("add", [api.flip, api.deal])
def test_a_retune_keeps_its_actions_and_equals_a_new_bake(add):
    objects = tiles()
    move = add(objects, duration=0.3)
    actions = actions_of(move)
    move.update(duration=0.6)
    assert actions_of(move) == actions and not move.is_stale
    retuned = play(vertices, objects[-1], FRAMES)
    move.remove()
    add(objects, duration=0.6)
    assert_allclose(play(vertices, objects[-1], FRAMES), retuned, atol=1e-6)


@pytest.mark.parametrize("changes", [{"duration": 0.9}, {"axis": "X"}])
def test_a_retune_that_is_stopped_anywhere_changes_nothing(changes):
    objects = tiles(3)
    flip = api.flip(objects, duration=0.4)
    edited = curves_in(actions_of(flip)[0])[0].keyframe_points[2]
    edited.type, edited.handle_left_type, edited.interpolation = "EXTREME", "VECTOR", "LINEAR"
    before, motion = snapshot(), play(matrix, objects[0], FRAMES)
    for stop in range(1, 100):
        job = flip.update_in_steps(**changes)
        if len(list(zip(range(stop), job, strict=False))) < stop:
            break
        job.close()
        assert snapshot() == before
        assert_allclose(play(matrix, objects[0], FRAMES[::8]), motion[::8], atol=0)
        point = curves_in(actions_of(flip)[0])[0].keyframe_points[2]
        assert (point.type, point.handle_left_type) == ("EXTREME", "VECTOR")
    assert stop > len(objects) and snapshot() != before


def test_new_channels_leave_no_old_actions_behind():
    flip = api.flip(tiles())
    names = sorted(bpy.data.actions.keys())
    flip.update(axis="X")
    assert sorted(bpy.data.actions.keys()) == names


def test_a_retune_leaves_a_duplicate_that_shares_its_keys_alone():
    [tile] = tiles(1)
    flip = api.flip([tile], duration=0.4)
    [copy] = duplicate(tile)
    before = play(matrix, copy, FRAMES)
    flip.update(duration=0.9)
    assert_allclose(play(matrix, copy, FRAMES), before, atol=0)


def follow(objects):
    return api.follow_path(objects, api.add_curve([(0, 0, 0), (2, 1, 0), (4, 0, 0)]), duration=0.5)


@pytest.mark.parametrize(
    ("add", "changes"),
    [(api.flip, {"lift": 1}), (api.deal, {"layout": "GRID"}), (follow, {"duration": 1})],
)
def test_a_retune_can_pause_until_it_has_solved_and_has_changed_nothing_by_then(add, changes):
    objects = tiles(3)
    key(objects[0], "location", {1: (0, 0, 0), 25: (0, 1, 0)})
    move = add(objects)
    watched = [*objects, *move.created]

    def state():
        switches = [constraint.enabled for obj in objects for constraint in obj.constraints]
        keys = [p.co[:] for a in actions_of(move) for c in curves_in(a) for p in c.keyframe_points]
        return switches, keys, [obj.location[:] for obj in watched]

    before, paused_at = state(), []
    for done in move.update_in_steps(**changes):
        if can_pause():
            assert state() == before
            paused_at.append(done)
    # Reading takes the first half of the progress, and solving follows.
    assert max(paused_at) > 0.5 and state() != before


def test_bake_all_evaluates_the_scene_once_for_effects_that_do_not_read_each_other():
    springs = [api.add_spring(mover(), frame_end=12) for _ in range(6)]
    for spring in springs:
        key(spring.owner, "location", {10: (1, 1, 1)})
    evaluations = []
    bpy.app.handlers.depsgraph_update_post.append(count := lambda *_: evaluations.append(None))
    try:
        assert len(api.bake_all()) == len(springs)
    finally:
        bpy.app.handlers.depsgraph_update_post.remove(count)
    assert len(evaluations) <= 2 and not any(spring.is_stale for spring in springs)
