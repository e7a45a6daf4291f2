import math

import numpy as np
import pytest
from box_level import FLOOR, RADIUS, box, walker_in

from motion_addon.core.errors import MotionError
from motion_addon.core.jobs import finish
from motion_addon.core.walk.controller import STEP
from motion_addon.core.walk.path_pilot import PathPilot
from motion_addon.core.walk.take import solve


def follow(points, *boxes, **params):
    walker = walker_in(FLOOR, *boxes, **params)
    pilot = PathPilot(np.array(points, dtype=float), walker, 0.0)
    return finish(solve(walker, pilot, 1500, 0.8)), pilot


def test_it_keeps_to_a_straight_path_and_stops_at_its_end_without_overshoot():
    take, pilot = follow([(0, 0, 0), (-3, 4, 7), (-3, 4, 7), (-6, 8, 0)])
    along, aside = take.feet @ (-0.6, 0.8, 0), take.feet @ (0.8, 0.6, 0)
    assert pilot.has_arrived and not pilot.is_blocked
    assert np.abs(aside).max() < 1e-9
    assert 10 - RADIUS / 100 < along[-1] <= along.max() <= 10
    assert 4.99 < np.diff(along).max() / STEP <= 5
    assert take.look[-1, 0] == pytest.approx(math.atan2(3, 4), abs=1e-3)


def test_it_walks_the_whole_of_a_closed_path_and_turns_its_head_with_it():
    angles = np.linspace(0, math.tau, 100)
    take, pilot = follow(3 * np.column_stack([np.cos(angles) - 1, np.sin(angles), 0 * angles]))
    around = take.feet[:, 0] + 3 + 1j * take.feet[:, 1]
    walked = np.unwrap(np.angle(around))
    assert pilot.has_arrived
    assert walked[-1] == pytest.approx(math.tau, abs=0.01)
    assert np.abs(np.abs(around) - 3).max() < RADIUS / 2
    # On a circle, the head turns as fast as the walker goes round, and past a half turn too.
    early, late = np.interp([2.5, 4.5], walked, take.look[:, 0])
    assert late - early == pytest.approx(2, abs=0.01)


@pytest.mark.parametrize("speed", [1, 5])
def test_it_follows_a_path_that_doubles_back(speed):
    take, pilot = follow([(0, 0, 0), (0, 2, 0), (0, 1, 0)], forward_speed=speed)
    assert pilot.has_arrived
    assert take.feet[:, 1].max() == pytest.approx(2, abs=2 * RADIUS)
    assert take.feet[-1, 1] == pytest.approx(1, abs=RADIUS / 100)


def test_from_far_off_it_walks_to_the_start_first():
    take, pilot = follow([(3, 0, 0), (3, 3, 0)])
    assert pilot.has_arrived
    assert np.linalg.norm(take.feet - (3, 0, 0), axis=1).min() < 1.5 * RADIUS


@pytest.mark.parametrize(("wall", "is_blocked"), [(1.0, True), (2.1, False)])
def test_a_wall_blocks_it_unless_the_end_is_within_its_radius(wall, is_blocked):
    take, pilot = follow([(0, 0, 0), (0, 2, 0)], box(y=(wall, 5)))
    assert (pilot.is_blocked, pilot.has_arrived) == (is_blocked, not is_blocked)
    assert take.feet[-1, 1] == pytest.approx(wall - RADIUS, abs=1e-3)
    assert take.seconds < 2


def test_a_vertical_path_is_refused():
    with pytest.raises(MotionError, match="no length"):
        follow([(0, 0, 0), (0, 0, 5)])
