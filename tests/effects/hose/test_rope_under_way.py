"""A rope whose ends are moving at its first frame, and the difference between speed and a cut."""

import math

import numpy as np
import pytest
from hoses import lengths
from numpy.testing import assert_allclose
from scenery import cube, empty, joints, key, play

from motion_addon import api

pytestmark = pytest.mark.solver

G, DAMPING = 9.81, 1.5
FRAMES = np.arange(1, 13)


@pytest.fixture(autouse=True)
def _half_a_second(scene):
    scene.frame_end = FRAMES[-1]


def driving(position, first=-8):
    places = {frame: position((frame - 1) / 24) for frame in range(first, 20)}
    return key(empty(), "location", places, "LINEAR")


def from_hook(hook, **settings):
    settings = {"length": 0.4, "segments": 12, **settings}
    effect = api.add_hose(hook, None, mode="ROPE", **settings)
    assert effect.notes == []
    points = play(joints, effect.owner, FRAMES)
    return points - points[:, :1]


def leans(points):
    return np.degrees(np.arctan2(-points[:, -1, 0], -points[:, -1, 2]))


@pytest.mark.parametrize("speed", [4.5, 40])
@pytest.mark.parametrize("loop", [False, True])
def test_at_a_steady_speed_it_trails_at_the_angle_of_its_drag(speed, loop):
    points = from_hook(driving(lambda t: (speed * t, 0, 0)), loop=loop)
    assert_allclose(leans(points), math.degrees(math.atan(DAMPING * speed / G)), atol=0.5)


def test_a_steady_acceleration_leans_it_from_the_start():
    points = from_hook(driving(lambda t: (3 * t + 2 * t * t, 0, 0)), damping=0)
    assert_allclose(leans(points), math.degrees(math.atan(4 / G)), atol=3)


def test_ends_that_set_off_on_the_first_frame_start_at_rest_and_are_simulated_at_any_speed():
    points = from_hook(driving(lambda t: (20 * t, 0, 0), first=1))
    assert abs(leans(points)[0]) < 0.1
    assert leans(points)[1] > 45
    assert_allclose(lengths(points).sum(axis=1), 0.4, rtol=0.01)


def test_after_a_cut_between_two_drives_it_is_under_way_again():
    points = from_hook(driving(lambda t: (10 * t, 50 * (t > 0.23), 0)))
    assert_allclose(leans(points), math.degrees(math.atan(DAMPING * 10 / G)), atol=0.5)


def test_a_cut_onto_the_first_frame_is_no_speed():
    assert np.abs(leans(from_hook(driving(lambda t: (50 * (t >= 0), 0, 0))))).max() < 0.1


def test_dragged_over_the_floor_it_starts_laid_out_behind():
    points = from_hook(driving(lambda t: (0, 3 * t, 0.3)), length=2, use_floor=True)
    assert np.abs(points - points[0]).max() < 0.03
    assert points[0, -1, 1] < -1.9


def test_on_the_bed_of_a_truck_it_stays_where_it_lies():
    truck = driving(lambda t: (8 * t, 0, 0))
    bed = cube(parent=truck, location=(0, 0, -0.6), scale=(3, 3, 0.5))
    points = from_hook(truck, length=1, damping=0, colliders=[bed])
    assert np.abs(points - points[0]).max() < 0.005
