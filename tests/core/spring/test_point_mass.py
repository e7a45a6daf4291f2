from dataclasses import dataclass

import numpy as np
import oracles
import pytest
from numpy.testing import assert_allclose

from motion_addon.core.jobs import finish
from motion_addon.core.physics.collision import Floor
from motion_addon.core.physics.contacts import Obstacles
from motion_addon.core.physics.environment import Environment, Wind
from motion_addon.core.physics.timesteps import Steps
from motion_addon.core.spring.oscillator import DampedSpring
from motion_addon.core.spring.point_mass import PointMass

X, Y, Z = np.eye(3)
G, RADIUS = 9.81, 0.1
SPRING = DampedSpring(0.5, 0.6)
NO_SPRING = DampedSpring(1e4, 1.0)


def wind(strength, direction=X):
    """A uniform acceleration of `strength(t)`."""
    return Wind(lambda t: np.array([[0, 0, 0, *direction, strength(now), 0] for now in t]))


def floor(friction, collider=Floor):
    """It just touches a mass at the origin."""
    return Obstacles([collider(-RADIUS)], RADIUS, friction)


def simulate(spring, environment, *, rate=120, loop=False, path=lambda t: 0 * t[:, None] * Z):
    """The times and positions over one second, which is one frame."""
    steps = Steps(0, 0, 1, 1, per_frame=rate, fps=1, loop=loop)
    offset = finish(PointMass(spring, environment, steps).simulate(path))
    return steps.frames, path(steps.frames) + offset(steps.frames)


def acceleration(times, positions):
    late = times > 0.2
    return 2 * np.polyfit(times[late], positions[late], 2)[0]


def test_it_starts_sagged_by_its_weight():
    _, positions = simulate(SPRING, Environment(-G * Z))
    assert_allclose(positions + G / (2 * np.pi / 0.5) ** 2 * Z, 0, atol=2e-6)


@pytest.mark.parametrize("friction", [0.0, 0.5])
def test_it_starts_at_rest_on_the_floor(friction):
    _, positions = simulate(SPRING, Environment(-G * Z, obstacles=floor(friction)))
    assert_allclose(positions, 0, atol=2e-6)


def test_the_response_to_wind_converges_at_second_order():
    def goal(t):
        return np.sin(5 * t)

    environment = Environment(0 * Z, [wind(lambda t: (2 * np.pi / 0.5) ** 2 * goal(t))])
    expected = oracles.integrate_spring(goal, np.linspace(0, 1, 21), 0.5, 0.6)
    errors = []
    for rate in (100, 200, 400):
        _, positions = simulate(SPRING, environment, rate=rate)
        errors.append(np.abs(positions[:: rate // 20, 0] - expected).max())
    assert_allclose(-np.diff(np.log2(errors)), 2, atol=0.1)


def on_slope(angle, friction):
    """In the slope's own axes. The start settles without friction, so the tilt comes after it."""
    downhill = 0.6 * X + 0.8 * Y
    tilt = wind(lambda t: G * np.sin(angle) * (t > 0), downhill)
    environment = Environment(-G * np.cos(angle) * Z, [tilt], floor(friction))
    return *simulate(NO_SPRING, environment), downhill


@pytest.mark.parametrize("friction", [0.2, 1.0])
def test_it_sticks_just_below_the_critical_slope(friction):
    _, positions, _ = on_slope(0.97 * np.arctan(friction), friction)
    assert np.abs(positions).max() < 1e-4


@pytest.mark.parametrize(("friction", "angle"), [(0, 0.4), (0.2, 0.21), (0.2, 0.7), (1.0, 0.82)])
def test_it_slides_above_the_critical_slope_with_coulombs_acceleration(friction, angle):
    times, positions, downhill = on_slope(angle, friction)
    expected = G * (np.sin(angle) - friction * np.cos(angle))
    assert_allclose(acceleration(times, positions), expected * downhill, atol=0.01 * expected)


@dataclass(frozen=True)
class Conveyor(Floor):
    def closest(self, points, reach, before, frame):
        contacts = super().closest(points, reach, before, frame)
        return contacts._replace(surface_motion=contacts.surface_motion + 2 * (frame - before) * X)


def test_a_moving_surface_brings_it_up_to_its_own_speed():
    times, positions = simulate(NO_SPRING, Environment(-G * Z, obstacles=floor(0.4, Conveyor)))
    speeds = np.diff(positions[:, 0]) / np.diff(times)
    assert speeds[40] - speeds[10] == pytest.approx(0.4 * G * 30 / 120, rel=0.01)
    assert_allclose(speeds[80:], 2, atol=1e-3)


def test_the_floor_stops_a_fast_path_and_never_pulls():
    def dive(t):
        return (1 - 8 * np.sin(np.pi * np.minimum(2 * t, 1)) ** 2)[:, None] * Z

    times, positions = simulate(SPRING, Environment(0 * Z, obstacles=floor(0.0)), path=dive)
    heights = positions[:, 2]
    assert heights.min() == pytest.approx(0, abs=1e-5)
    before_impact = times < np.arcsin(np.sqrt(1 / 8)) / (2 * np.pi)
    assert_allclose(positions[before_impact], dive(times[before_impact]), atol=1e-9)
    assert heights[-1] == pytest.approx(1, abs=0.5)


def test_a_loop_is_the_steady_state():
    omega, frequency = 2 * np.pi / 0.5, 2 * np.pi
    environment = Environment(0 * Z, [wind(lambda t: 30 * np.cos(frequency * t))])
    times, positions = simulate(DampedSpring(0.5, 0.98), environment, rate=240, loop=True)
    amplitude = 30 / (omega**2 - frequency**2 + 2j * 0.02 * omega * frequency)
    assert_allclose(positions[:, 0], (amplitude * np.exp(1j * frequency * times)).real, atol=1e-4)
