import math

import numpy as np
import pytest
from box_level import FLOOR, HEIGHT, RADIUS, box, ramp, run, walker_in
from numpy.testing import assert_allclose

from motion_addon.core.jobs import finish
from motion_addon.core.walk import controller
from motion_addon.core.walk.controller import STEP, ControllerParams
from motion_addon.core.walk.inputs import InputPilot
from motion_addon.core.walk.take import solve

GRAVITY = 9.81
STILL = (0.0, 0.0)


def distance_from_rest(speed, drag, seconds):
    return speed * (seconds - (1 - np.exp(-drag * seconds)) / drag)


@pytest.mark.parametrize("drag", [0.5, 5, 500])
@pytest.mark.parametrize("rate", [15, 120, 240])
def test_drag_is_integrated_exactly_at_any_time_step(monkeypatch, drag, rate):
    monkeypatch.setattr(controller, "STEP", 1 / rate)
    walker = walker_in(FLOOR, drag=drag)
    seconds = np.arange(1, rate // 3 + 1) / rate
    positions = run(walker, (3, 4), len(seconds))
    expected = np.outer(distance_from_rest(1, drag, seconds), (3, 4, 0))
    assert_allclose(positions, expected, atol=1e-12)
    assert_allclose(walker.velocity, (1 - math.exp(-drag / 3)) * np.array([3, 4, 0]), atol=1e-12)


@pytest.mark.parametrize("rate", [15, 120, 240])
def test_a_jump_is_an_exact_parabola_at_any_time_step(monkeypatch, rate):
    monkeypatch.setattr(controller, "STEP", 1 / rate)
    walker = walker_in(FLOOR, gravity=10, jump_height=0.8, cushion=0)
    heights = run(walker, STILL, rate, jumps=[0])[:, 2]
    seconds = np.arange(1, rate + 1) / rate
    assert_allclose(heights, np.maximum(4 * seconds - 5 * seconds**2, 0), atol=1e-12)
    assert heights.max() == pytest.approx(0.8)
    assert walker.ground


def test_it_reaches_the_wish_speed_and_coasts_to_a_stop():
    walker = walker_in(FLOOR, drag=20)
    released = run(walker, (0, 5), 120)[-1, 1]
    assert walker.velocity[1] == pytest.approx(5)
    stopped = run(walker, STILL, 120)[-1, 1]
    assert stopped - released == pytest.approx(5 / 20, abs=1e-4)
    assert walker.velocity == (0, 0, 0)


@pytest.mark.parametrize(
    ("forward", "right", "is_running", "expected"),
    [
        (1, 0, False, (-5, 0)),
        (0.5, 0, True, (-5, 0)),
        (-1, 0, True, (3, 0)),
        (0, 1, False, (0, 4)),
        (1, 1, False, (-math.sqrt(8), math.sqrt(8))),
    ],
)
def test_keys_ask_for_their_speed_along_the_heading(forward, right, is_running, expected):
    wish = ControllerParams().wish_velocity(forward, right, math.pi / 2, run=is_running)
    assert_allclose(wish, expected, atol=1e-12)


@pytest.mark.parametrize(("degrees", "factor"), [(30, 2 / 3), (45, 1 / 2), (-30, 1)])
def test_the_speed_along_a_slope_follows_the_slope_curve(degrees, factor):
    walker = walker_in(ramp(degrees), at=(0, 0, 0.2), drag=50)
    run(walker, STILL, 30)
    positions = run(walker, (0, 5), 60)
    assert math.dist(positions[-1], positions[-21]) / (20 * STEP) == pytest.approx(5 * factor, 1e-3)


def test_a_wall_takes_only_the_velocity_into_it():
    positions = run(walker_in(FLOOR, box(y=(1, 2))), (3, 4), 120)
    assert positions[-1] == pytest.approx((distance_from_rest(3, 5, 1), 1 - RADIUS, 0), abs=3e-4)


@pytest.mark.parametrize("air_jumps", [0, 1, 2])
def test_each_air_jump_adds_a_jump_height_until_they_run_out(air_jumps):
    walker = walker_in(FLOOR, gravity=10, jump_height=0.2, air_jumps=air_jumps)
    # It rises for 0.2 s, which is 24 steps.
    jumps = [0, 24, 48, 72][: air_jumps + 2]
    assert run(walker, STILL, 100, jumps)[:, 2].max() == pytest.approx(0.2 * (1 + air_jumps))


@pytest.mark.parametrize("air_control", [0, 0.4])
def test_air_control_is_a_fraction_of_the_drag(air_control):
    walker = walker_in(FLOOR, at=(0, 0, 9), air_control=air_control)
    run(walker, (0, 5), 60)
    assert walker.velocity[1] == pytest.approx(5 * (1 - math.exp(-5 * air_control * 0.5)))


def test_a_ceiling_ends_a_jump():
    heights = run(walker_in(FLOOR, box(z=(HEIGHT + 0.4, 5))), STILL, 30, jumps=[0])[:, 2]
    assert heights.max() == pytest.approx(0.4)
    assert heights[-1] < 0.35


@pytest.mark.parametrize("cushion", [0, 0.5, 0.8])
def test_the_cushion_brakes_its_fraction_of_the_landing_speed(cushion):
    heights = run(walker_in(FLOOR, at=(0, 0, 3), cushion=cushion), STILL, 150)[:, 2]
    seconds = np.arange(1, 151) * STEP
    is_high = heights > 1
    assert_allclose(heights[is_high], 3 - GRAVITY * seconds[is_high] ** 2 / 2)
    last = np.flatnonzero(heights > 1e-3)[-1]
    speed = (heights[last - 1] - heights[last]) / STEP
    assert speed == pytest.approx((1 - cushion) * GRAVITY * seconds[last], rel=0.05)


def test_a_fall_off_the_level_respawns_at_the_start():
    walker = walker_in(box(y=(-1, 1), z=(-1, 0)))
    take = finish(solve(walker, InputPilot([{"forward": 1}], 0.0, 200), 200, 0.8))
    (respawn,) = take.named("RESPAWN")
    assert respawn.point[2] == pytest.approx(-1 - 3, abs=0.1)
    assert_allclose(take.feet[take.continuous_ranges[1].start], 0)


def test_footfalls_alternate_a_stride_apart_until_a_wall_blocks():
    walker = walker_in(FLOOR, box(y=(3.5, 5)))
    take = finish(solve(walker, InputPilot([{"forward": 1}], 0.0, 180), 180, 0.8))
    x, y, _ = np.transpose([event.point for event in take.named("FOOTFALL")])
    assert_allclose(x, np.array([-1, 1, -1, 1]) * RADIUS / 3)
    assert_allclose(y, [0.4, 1.2, 2.0, 2.8], atol=5 * STEP)
    (blocked,) = take.named("BLOCKED")
    assert distance_from_rest(5, 5, blocked.seconds) == pytest.approx(3.5 - RADIUS, abs=5 * STEP)
