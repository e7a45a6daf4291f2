"""Cues, and a path walker that waits for doors, lifts and ferries."""

import math

import bpy
import numpy as np
import pytest
from hoses import poly_curve
from levels import EYE, box, camera, floor
from numpy.testing import assert_allclose
from scenery import cube, key, matrix, path, play, reload, select, snapshot

from motion_addon import api


def stroll(*cues, points=((0, 0, 0), (0, 8, 0)), seconds=12, **settings):
    line = settings.pop("path", None) or poly_curve(list(points))
    return api.walk(camera(), path=line, preset="STROLL", duration=seconds, cues=cues, **settings)


def cue(action, distance, **values):
    return {"action": action, "distance": distance, **values}


def began(effect):
    return [found["frame"] for found in effect.report["cues"]]


def test_it_pauses_changes_speed_and_holds_until_a_frame():
    floor()
    effect = stroll(
        cue("HOLD", 7, frame=200), cue("PAUSE", 2, seconds=1.5), cue("SPEED", 2, speed=2.5)
    )
    _, paused, sped = began(effect)
    assert sped - paused == pytest.approx(36, abs=0.25)
    y = path(effect.owner, [paused + 18, sped, sped + 24, sped + 30, 180, 200, 206, 289])[:, 1]
    assert_allclose(y[[0, 1, 4, 5, 7]], [2, 2, 7, 7, 8], atol=0.02)
    assert 4 * (y[3] - y[2]) == pytest.approx(2.5, abs=0.02)
    assert y[6] > 7.1 and effect.report["arrived"] and not effect.report["blocked"]
    assert "does not get to cue 1" in effect.update(duration=5).notes[0]


def misses(effect, target, frames):
    """The angles between the view and the direction to the middle of the target."""
    eyes = play(matrix, effect.owner, frames)
    ways = np.add(path(target, frames), (0, 0, 1)) - eyes[:, :3, 3]
    cosines = (-eyes[:, :3, 2] * ways).sum(axis=1) / np.linalg.norm(ways, axis=1)
    return np.arccos(np.minimum(cosines, 1))


def statue():
    return box((-0.2, 0.2), (-0.2, 0.2), (0.5, 1.5), name='Statue "A"')


@pytest.mark.parametrize("is_recorded", [False, True])
def test_the_view_turns_smoothly_to_a_moving_object_and_back(is_recorded):
    floor()
    target = key(statue(), "location", {1: (3, 2, 0), 150: (2, 5, 2)})
    effect = stroll(smoothing=0.4)
    if is_recorded:
        effect.update(inputs=[{"forward": 1}])
    frames = np.arange(1, 150.0)
    route = path(effect.owner, frames)
    effect.update(cues=[cue("LOOK", 1, target=target, seconds=2, turn=1)])
    (start,) = began(effect)
    assert start == pytest.approx(1 + 24 * (1 / 1.4 + 0.2), abs=1)
    assert misses(effect, target, start + np.arange(24, 73, 6)).max() < 3e-3
    eyes = play(matrix, effect.owner, frames)
    assert_allclose(eyes[:, :3, 3], route, atol=2e-3)
    views = -eyes[:, :3, 2]
    assert_allclose(views[(frames < start) | (frames > start + 96)] - (0, 1, 0), 0, atol=1e-3)
    # A smootherstep's second derivative is at most 5.8, and the turn is under half a circle.
    assert np.linalg.norm(np.diff(views, 2, axis=0), axis=1).max() * 24**2 < math.pi * 5.8


def test_a_look_follows_its_target_through_edits_and_says_when_that_is_gone(tmp_path):
    floor()
    target = statue()
    target.location = -3, 9, 0
    effect = stroll(cue("LOOK", 99, target=target))
    (start,) = began(effect)
    assert effect.report["last_frame"] == pytest.approx(start + 24 * 4.4, abs=0.5)
    target.name = "Renamed"
    reload(tmp_path)
    assert not effect.is_stale
    target = bpy.data.objects["Renamed"]
    target.location.x = 3
    assert api.bake_all() == [effect] and misses(effect, target, [start + 48]) < 3e-3
    target.location.z = 20
    assert "Pitch Limit" in " ".join(effect.bake().notes)
    effect.created[0].motion_effect.walk.cues[0].seconds = 1
    assert effect.is_stale
    bpy.context.scene.collection.objects.unlink(target)
    assert "nothing to look at" in " ".join(effect.bake().notes)
    effect.remove()
    assert target.users == 0


def test_it_waits_short_of_a_door_for_as_long_as_that_takes():
    floor()
    door = box((-1, 1), (4, 4.05), (0, 2.5))
    key(door, "location", {130: (0, 0, 0), 150: (2, 0, 0)})
    effect = stroll(moving_level=True)
    assert_allclose(path(effect.owner, [100, 130])[:, 1], 3, atol=0.2)
    assert effect.report["arrived"] and not effect.report["blocked"]
    assert np.abs(path(effect.owner, np.arange(130, 250))[:, 0]).max() < 1e-3
    assert path(effect.update(wait_distance=2).owner, [130])[0, 1] == pytest.approx(2, abs=0.2)
    assert "still waiting" in effect.update(duration=5.5).notes[0]
    key(door, "location", {1: (2, 0, 0), 9: (0, 0, 0), 150: (0, 0, 0)})
    report = effect.update(duration=9).report
    assert report["is_stuck"] and report["blocked"][0]["position"][1] == pytest.approx(
        3.7, abs=0.01
    )


def test_it_waits_for_a_lift_rides_it_and_leaves_the_way_that_it_came():
    floor((-9, 3)), box((-2, 2), (-9, 3), (2.9, 3))
    lift = box((-1, 1), (3.03, 5), (-0.2, 0))
    key(lift, "location", {60: (0, 0, -3), 90: (0, 0, 0), 150: (0, 0, 0), 190: (0, 0, 3)})
    points = (0, 0, 0), (0, 4.2, 0), (0, 4.2, 3), (0, 1, 3)
    effect = stroll(cue("RIDE", 4), points=points, moving_level=True, smoothing=0.3)
    frames = np.arange(150, 191)
    assert 2.2 < path(effect.owner, [75])[0, 1] < 2.8
    assert_allclose(path(effect.owner, frames)[:, 2] - path(lift, frames)[:, 2], EYE, atol=2e-3)
    assert_allclose(path(effect.owner, [289])[0], (0, 1, 3 + EYE), atol=0.01)
    assert effect.report["arrived"] and not effect.report["blocked"] + effect.report["crushed"]
    assert "nothing to ride" in " ".join(effect.update(cues=[cue("RIDE", 1)]).notes)


def test_it_takes_a_ferry_by_itself():
    floor((-9, 1)), floor((7, 12))
    ferry = box((-1, 1), (1, 3), (-0.2, 0))
    key(ferry, "location", {70: (0, 0, 0), 130: (0, 4, 0)})
    effect = stroll(moving_level=True)
    points = path(effect.owner, np.arange(1, 200))
    assert_allclose(points[:, 2], EYE, atol=2e-3)
    assert effect.report["arrived"] and points[-1, 1] == pytest.approx(8, abs=0.01)


def test_after_it_has_arrived_a_lift_still_carries_it():
    floor()
    key(box((-1, 1), (1, 3), (-0.2, 0)), "location", {100: (0, 0, 0), 124: (0, 0, 2)})
    effect = stroll(points=((0, 0, 0), (0, 2, 0)), moving_level=True)
    assert_allclose(path(effect.owner, [200])[0], (0, 2, 2 + EYE), atol=0.01)
    assert effect.report["last_frame"] == pytest.approx(124, abs=1)


def test_a_path_that_rides_on_a_ship_is_walked_on_deck():
    ship = box((-5, 5), (-5, 5), (-1, 0))
    key(ship, "location", {1: (0, 0, 0), 145: (40, 0, 0)})
    key(ship, "rotation_euler", {1: (0, 0, 0), 145: (0, 0, 4)})
    line = poly_curve([(0, 0, 0), (0, 4, 0)])
    line.parent = ship
    effect = stroll(path=line, seconds=6, moving_level=True)
    frames = np.arange(1, 146, 4)
    on_deck = np.linalg.inv(play(matrix, ship, frames)) @ play(matrix, effect.owner, frames)
    assert_allclose(on_deck[:, 0, 3], 0, atol=0.01)
    assert_allclose(on_deck[:, 1, 2], -1, atol=1e-3)
    assert on_deck[-1, 1, 3] == pytest.approx(4, abs=0.01)


def test_a_click_strolls_through_a_moving_level_and_cues_are_added_at_the_current_frame(scene):
    floor()
    scene.frame_end = 200
    select(line := poly_curve([(0, 0, 0), (0, 5, 0)]), eye := camera())
    bpy.ops.motion.walk_path()
    (effect,) = api.effects()
    assert (effect.settings.forward_speed, effect.settings.moving_level) == (5, False)
    effect.remove()
    select(line, eye)
    bpy.ops.motion.walk_path(is_clicked=True)
    (effect,) = api.effects()
    assert (effect.settings.forward_speed, effect.settings.moving_level) == (1.4, True)
    select(target := cube(location=(4, 4, 1)), eye)
    scene.frame_set(49)
    bpy.ops.motion.add_walk_cue(effect_id=effect.id, action="LOOK")
    bpy.ops.motion.add_walk_cue(effect_id=effect.id, action="PAUSE")
    look, pause = effect.settings.cues
    assert look["target"] == target and pause["distance"] == pytest.approx(1.4 * 1.8, abs=0.03)
    bpy.ops.motion.remove_walk_cue(effect_id=effect.id, index=0)
    assert effect.settings.cues == (pause,)


@pytest.mark.parametrize(
    ("cues", "message"),
    [
        (["PAUSE"], "must be a dict"),
        ([{"distance": 1}], "PAUSE, HOLD"),
        ([cue("PAUSE", -1)], "distance"),
        ([cue("PAUSE", 1, seconds=math.nan)], "seconds"),
        ([cue("PAUSE", 1, speed=1)], "has the key 'speed'"),
        ([cue("LOOK", 1)], "needs a target"),
        ([cue("LOOK", 1, target="Cube")], "must be an object"),
        ([cue("SPEED", 1, speed=1e6)], "too much"),
    ],
    ids=str,
)
def test_bad_cues_are_refused(cues, message):
    floor()
    eye = camera()
    before = snapshot()
    with pytest.raises(api.MotionError, match=message):
        api.walk(eye, cues=cues)
    assert snapshot() == before
