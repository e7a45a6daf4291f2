import math

import numpy as np
import pytest
from box_level import FLOOR, HEIGHT, RADIUS, box, capsule_in, penetrations, ramp, run, walker_in
from numpy.testing import assert_allclose

from motion_addon.core.errors import MotionError
from motion_addon.core.walk.capsule import clip_velocity
from motion_addon.core.walk.spawn import starting_place

SLOP = 1e-3 * RADIUS
# The ground is found with a sphere of 0.95 radii, so on a slope or an edge the body sinks in a bit.
FOOT = 0.95 * RADIUS


def direction(degrees):
    """Counterclockwise from +Y."""
    return np.array([-math.sin(math.radians(degrees)), math.cos(math.radians(degrees)), 0.0])


@pytest.mark.parametrize("turn", [0, 30, 135])
def test_a_wall_pushes_the_capsule_out_along_its_normal(turn):
    capsule = capsule_in(FLOOR, box(y=(1, 2), turn=turn))
    toward, along = direction(turn), direction(turn + 90)
    slide = capsule.slide(tuple(0.8 * toward + 2 * along), 0.0)
    assert_allclose(slide.position, (1 - RADIUS) * toward + 2 * along, atol=1e-12)
    assert_allclose(slide.walls, [-toward], atol=1e-12)


@pytest.mark.parametrize("height", np.linspace(0.4, 1.45, 8))
def test_a_thin_rail_stops_the_capsule_at_any_height(height):
    capsule = capsule_in(FLOOR, box(y=(1, 1.01), z=(height, height + 0.001)))
    assert_allclose(capsule.slide((0, 0.71, 0), 0.0).position, (0, 1 - RADIUS, 0), atol=1e-12)


@pytest.mark.parametrize("half_angle", [15, 30, 45])
def test_in_a_corner_the_capsule_touches_both_walls(half_angle):
    walls = [box(y=(0, 1), turn=side * (90 - half_angle)) for side in (-1, 1)]
    resting = -RADIUS / math.sin(math.radians(half_angle))
    slide = capsule_in(FLOOR, *walls).slide((0.01, resting + 0.1, 0), 0.0)
    assert_allclose(slide.position, (0, resting, 0), atol=SLOP)


@pytest.mark.parametrize("half_angle", [20, 70])
def test_a_walker_comes_to_rest_in_a_corner(half_angle):
    walls = [box(y=(0, 1), turn=side * (90 - half_angle)) for side in (-1, 1)]
    positions = run(walker_in(FLOOR, *walls, at=(0.1, -1.5, 0)), (0, 5), 120)
    resting = (0, -RADIUS / math.sin(math.radians(half_angle)), 0)
    assert_allclose(positions[-10:], np.tile(resting, (10, 1)), atol=RADIUS / 100)


def test_a_gap_that_is_narrower_than_the_capsule_has_no_room():
    capsule = capsule_in(FLOOR, box(x=(0.25, 1)), box(x=(-1, -0.25)))
    assert capsule.slide((0, 0, 0), 0.0) is None
    assert not capsule.is_free((0, 0, 0))


def test_clipping_keeps_the_velocity_along_a_wall_or_a_crease():
    assert clip_velocity((1, 2, 3), [(0, -1, 0)]) == (1, 0, 3)
    assert clip_velocity((1, 2, 3), [(0, 1, 0)]) == (1, 2, 3)
    crease = [tuple(direction(110)), tuple(direction(-110))]
    assert_allclose(clip_velocity((0.2, 2, -3), crease), (0, 0, -3), atol=1e-12)


@pytest.mark.parametrize("degrees", [0, 10, 30, 45])
def test_the_foot_sphere_rests_tangent_to_a_slope(degrees):
    angle = math.radians(degrees)
    ground = capsule_in(ramp(degrees)).ground((0, 1, 2), 3)
    expected = math.tan(angle) + FOOT * (1 / math.cos(angle) - 1)
    assert ground.feet_height == pytest.approx(expected, abs=SLOP)
    assert_allclose(ground.normal, (0, -math.sin(angle), math.cos(angle)), atol=1e-12)


def test_a_steep_slope_or_a_distant_floor_is_no_ground():
    assert capsule_in(ramp(47)).ground((0, 0, 1), 3) is None
    assert capsule_in(FLOOR).ground((0, 0, 1), 0.99) is None


@pytest.mark.parametrize(
    ("step_height", "rise", "climbs"),
    [(0.3, 0.1, True), (0.3, 0.3, True), (0.3, 0.32, False), (0.5, 0.45, True), (0.15, 0.2, False)],
)
def test_steps_are_climbed_up_to_the_step_height(step_height, rise, climbs):
    walker = walker_in(FLOOR, box(y=(1, 9), z=(-1, rise)), step_height=step_height)
    _, y, z = run(walker, (0, 3), 100)[-1]
    if climbs:
        assert y > 1 + RADIUS and z == pytest.approx(rise)
    else:
        reach = math.sqrt(RADIUS**2 - max(RADIUS - rise, 0) ** 2)
        assert (y, z) == pytest.approx((1 - reach, 0), abs=5 * SLOP)


def test_a_step_without_headroom_is_a_wall():
    ceiling = box(z=(HEIGHT + 0.05, 3))
    positions = run(walker_in(FLOOR, box(y=(1, 9), z=(-1, 0.25)), ceiling), (0, 3), 100)
    assert positions[:, 1].max() < 1
    assert positions[:, 2].max() <= 0.05 + SLOP


def test_the_walker_stays_on_the_ground_down_stairs():
    stairs = [box(y=(-9, 0.4 * index), z=(-2, -0.2 * (index - 1))) for index in range(1, 5)]
    walker = walker_in(box(z=(-2, -0.8)), *stairs)
    for _ in range(100):
        walker.step((0, 4), jump=False)
        assert walker.ground
    assert walker.position[2] == pytest.approx(-0.8)


@pytest.mark.parametrize(("drop", "falls"), [(0.55, False), (1.5, True)])
def test_the_walker_steps_down_within_the_step_height_and_falls_from_higher(drop, falls):
    walker = walker_in(box(z=(-2, -drop)), box(y=(-9, 0.3), z=(-2, 0)), step_height=0.6)
    steps_in_air = 0
    for _ in range(120):
        walker.step((0, 2), jump=False)
        steps_in_air += walker.ground is None
    assert (steps_in_air > 0) == falls
    assert falls or walker.position[2] == pytest.approx(-drop)


def test_a_slope_beyond_the_limit_stops_a_run():
    positions = run(walker_in(FLOOR, ramp(55), at=(0, -1, 0)), (0, 10), 80)
    assert_allclose(positions[:, 2], 0, atol=SLOP)
    assert positions[-1, 1] == pytest.approx(-RADIUS * math.tan(math.radians(55 / 2)), abs=SLOP)


def test_a_fast_walker_does_not_tunnel_through_a_thin_wall():
    positions = run(walker_in(FLOOR, box(y=(3, 3.001)), drag=1000), (0, 250), 5)
    assert positions[:, 1].max() == pytest.approx(3 - RADIUS)


@pytest.mark.parametrize("seed", range(4))
def test_random_input_never_takes_the_capsule_into_the_level(seed):
    random = np.random.default_rng(seed)
    walls = [box(y=(2.5, 3), z=(-1, 9), turn=turn) for turn in (0, 120, 240)]
    clutter = []
    for turn in range(0, 360, 45):
        x, y, top = random.uniform([-1, 1.2, 0.1], [0, 2, 1.5])
        tilt = random.choice([0, 0, 20, -20])
        clutter.append(box((x, x + 1), (y, y + 0.8), (-1, top), tilt=tilt, turn=turn))
    walker = walker_in(FLOOR, box(z=(3.5, 4)), *walls, *clutter, air_control=0.5)
    legs = []
    for _ in range(20):
        wish = tuple(random.uniform(-9, 9, 2).tolist())
        legs.append(run(walker, wish, 40, jumps=[0] if random.random() < 0.3 else []))
    depths = penetrations(walker.capsule.level, np.concatenate(legs))
    assert depths.max() <= RADIUS - FOOT + SLOP
    assert np.ptp(np.concatenate(legs), axis=0).min() > 1


def test_the_start_is_on_the_floor_and_clear_of_a_wall():
    capsule = capsule_in(FLOOR, box(y=(0.1, 5)))
    assert_allclose(starting_place(capsule, (0, -1, 1.6), 1.6, "Eye"), (0, -1, 0), atol=1e-12)
    assert_allclose(starting_place(capsule, (0, -1, 4.0), 1.6, "Eye"), (0, -1, 2.4), atol=1e-12)
    moved = starting_place(capsule, (0, 0, 1.6), 1.6, "Eye")
    assert capsule.is_free(moved) and math.dist(moved, (0, 0, 0)) == pytest.approx(RADIUS)
    with pytest.raises(MotionError, match="no floor"):
        starting_place(capsule, (500, 0, 1.6), 1.6, "Eye")
