"""The rope's time steps, rest shape and contacts, against mechanics."""

from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose

from motion_addon.core.geometry.polyline import link_lengths, resample
from motion_addon.core.geometry.vectors import norm, unit
from motion_addon.core.hose.rope import Drive, Rope, Simulation
from motion_addon.core.hose.rope_group import RopeGroup
from motion_addon.core.hose.rope_settling import Hold, settle
from motion_addon.core.jobs import finish
from motion_addon.core.physics.collision import Contacts, Floor
from motion_addon.core.physics.contacts import Obstacles
from motion_addon.core.physics.strands.obstacles import MAX_PENETRATION

G = 9.81
GRAVITY = np.array([0.0, 0.0, -G])
RADIUS = 0.02
ORIGIN = np.zeros((1, 3))


def at_rest(rope, pins, obstacles=None, shape=None):
    simulation = Simulation(rope, obstacles, np.zeros((rope.segments + 1, 3)))
    hold = Hold(np.array(pins), lambda _: GRAVITY[None])
    finish(settle(RopeGroup([simulation]), [hold], [shape], 0.0))
    return simulation


def simulate(simulation, pins_at, acceleration_at, seconds, rate):
    """The joints after each step. A frame is one second here."""
    group, history = RopeGroup([simulation]), []
    for step in range(round(seconds * rate)):
        before, now = step / rate, (step + 1) / rate
        group.step([Drive(pins_at(now), acceleration_at(now))], (before, now), 1 / rate)
        history.append(simulation.joints.copy())
    return np.array(history)


def orders(errors):
    """The orders of convergence shown by errors at resolutions that double."""
    return -np.diff(np.log2(errors))


@dataclass
class Bar:
    """An endless cylinder along Y, which may rise at a steady speed."""

    height: float
    radius: float
    speed: float = 0.0
    bounds = None

    def offsets(self, points, frame):
        return (points - [0.0, 0.0, self.height + self.speed * frame]) * [1.0, 0.0, 1.0]

    def distances(self, points, frame):
        return norm(self.offsets(points, frame))[:, 0] - self.radius

    def closest(self, points, reach, before, frame):
        travel = abs(self.speed * (frame - before))
        near = np.flatnonzero(self.distances(points, before) < reach + travel)
        return self._contacts(near, points[near], before, frame)

    def sweep(self, old, new, min_move, before, frame):
        start = self.offsets(old, before)
        move = self.offsets(new, frame) - start
        along = -(start * move).sum(axis=1) / ((move * move).sum(axis=1) + 1e-30)
        nearest = start + np.clip(along, 0, 1)[:, None] * move
        enters = (norm(start) > self.radius) & (norm(nearest) < self.radius)
        hit = np.flatnonzero(enters & (norm(move) > min_move))
        return self._contacts(hit, old[hit], before, frame)

    def _contacts(self, indices, points, before, frame):
        normals = unit(self.offsets(points, before))
        travel = np.tile([0.0, 0.0, self.speed * (frame - before)], (len(points), 1))
        surface = points - self.distances(points, before)[:, None] * normals
        return Contacts(indices, surface + travel, normals, travel)


def test_a_driven_pendulum_converges_at_second_order_in_time():
    def sideways(time):
        return 4.0 * np.sin(3 * time)

    def rates(time, state):
        # Masses of 1/2 at 1/2 and of 1/4 at 1: their first moment over their second is 4/3.
        angle, speed = state
        return np.array([speed, 4 / 3 * (sideways(time) * np.cos(angle) - G * np.sin(angle))])

    state, h, angles = np.zeros(2), 1 / 400, []
    for time in h * np.arange(400):
        k1 = rates(time, state)
        k2 = rates(time + h / 2, state + h / 2 * k1)
        k3 = rates(time + h / 2, state + h / 2 * k2)
        k4 = rates(time + h, state + h * k3)
        state = state + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
        angles.append(state[0])

    errors = []
    for rate in (50, 100, 200):
        rod = at_rest(Rope(2, 1.0, RADIUS, (0,), stiffness=10.0), ORIGIN)
        tip = simulate(rod, lambda _: ORIGIN, lambda t: np.array([sideways(t), 0, -G]), 1.0, rate)
        stride = 400 // rate
        swing = np.arctan2(tip[:, -1, 0], -tip[:, -1, 2])
        errors.append(np.abs(swing - angles[stride - 1 :: stride]).max())
    assert_allclose(orders(errors), 2, atol=0.15)


def test_a_hanging_chain_swings_at_the_frequency_of_its_first_bessel_mode():
    links, first_zero, rate = 24, 2.404826, 120
    depth = np.linspace(0.0, 1.0, links + 1)
    angles = (np.arange(32) + 0.5) * np.pi / 32
    bessel_j0 = np.cos(first_zero * np.sqrt(1 - depth)[:, None] * np.sin(angles)).mean(axis=1)
    joints = np.column_stack([0.01 * bessel_j0, 0 * depth, -depth])
    chain = Simulation(Rope(links, 1.0, 1e-3, (0,)), None, joints)
    # A new rope sleeps until its load changes, so gravity is switched on after the first step.
    history = simulate(chain, lambda _: ORIGIN, lambda t: GRAVITY * (t > 1.5 / rate), 2.3, rate)
    tip = history[:, -1, 0]
    before = np.flatnonzero(tip[:-1] * tip[1:] < 0)
    crossings = (before + tip[before] / (tip[before] - tip[before + 1])) / rate
    frequency = 2 * np.pi / (crossings[2] - crossings[0])
    assert frequency == pytest.approx(first_zero / 2 * np.sqrt(G), rel=3e-3)


def test_the_rest_shape_converges_to_the_catenary_at_second_order_in_space():
    parameter, length, errors = 0.6, 2.0, []
    for links in (8, 16, 32):
        arc = np.linspace(-length / 2, length / 2, links + 1)
        x, z = parameter * np.arcsinh(arc / parameter), np.hypot(parameter, arc)
        catenary = np.column_stack([x, 0 * x, z])
        rope = at_rest(Rope(links, length, 1e-3, (0, links)), catenary[[0, -1]])
        errors.append(norm(rope.joints - catenary).max())
    assert_allclose(orders(errors), 2, atol=0.15)
    middles = (arc[1:] + arc[:-1]) / 2
    assert_allclose(rope.tension, G * np.hypot(parameter, middles), rtol=2e-3)


@pytest.mark.parametrize("links", [8, 64])
def test_a_whirled_rope_keeps_its_length(links):
    def pins_at(time):
        return 0.3 * np.array([[np.cos(8 * time) - 1, np.sin(8 * time), 0.0]]) * min(4 * time, 1)

    rope = at_rest(Rope(links, 2.0, RADIUS, (0,)), ORIGIN)
    history = simulate(rope, pins_at, lambda _: GRAVITY, 1.5, 120)
    assert norm(history[:, -1] - history[0, -1]).max() > 0.5
    assert_allclose(link_lengths(history).sum(axis=1), 2.0, rtol=2e-4)


def slide_on_a_slope(friction, slope, seconds, rate=120):
    """The downhill travel, by step, of the free end of a rope that lies across a slope."""
    line = np.linspace([0.0, 0.0, RADIUS], [4.0, 0.0, RADIUS], 17)
    obstacles = Obstacles([Floor(0.0)], RADIUS, friction)
    rope = at_rest(Rope(16, 4.0, RADIUS, (0,)), line[:1], obstacles, line)
    tilted = G * unit(np.array([0.0, slope, -1.0]))
    start = rope.joints[-1, 1]
    history = simulate(
        rope, lambda _: line[:1], lambda t: tilted if t > 0.01 else GRAVITY, seconds, rate
    )
    return history[:, -1, 1] - start


@pytest.mark.parametrize("friction", [0.2, 0.8])
def test_a_rope_sticks_below_the_critical_slope(friction):
    travel = slide_on_a_slope(friction, 0.9 * friction, 1.0)
    assert np.abs(travel).max() < RADIUS / 20
    assert abs(travel[-1] - travel[-30]) < 1e-6


def error_in_sliding_acceleration(friction, slope, rate):
    """Relative to Coulomb's law, half a second after the start."""
    travel = slide_on_a_slope(friction, slope, 0.6, rate)[-rate // 5 :]
    acceleration = 2 * np.polyfit(np.arange(len(travel)) / rate, travel, 2)[0]
    return abs(acceleration / (G * (slope - friction) / np.hypot(1, slope)) - 1)


@pytest.mark.parametrize(("friction", "slope"), [(0.0, 0.2), (0.2, 0.4), (0.5, 1.0)])
def test_a_rope_slides_with_coulombs_acceleration_on_a_steep_slope(friction, slope):
    assert error_in_sliding_acceleration(friction, slope, 120) < 0.03


@pytest.mark.parametrize("friction", [0.2, 0.8])
def test_just_above_the_critical_slope_it_converges_to_coulombs_acceleration(friction):
    # Friction is linearised at the last step's speed, which slows a slide that is starting.
    errors = [error_in_sliding_acceleration(friction, 1.1 * friction, rate) for rate in (120, 480)]
    assert errors[1] < min(errors[0] / 3, 0.06)


def test_a_dropped_rope_lands_on_the_floor_without_bouncing():
    line = np.linspace([0.0, 0.0, 0.3], [3.0, 0.0, 0.3], 25)
    rope = Simulation(Rope(24, 3.0, RADIUS, (0,)), Obstacles([Floor(0.0)], RADIUS, 0.5), line)
    history = simulate(rope, lambda _: line[:1], lambda t: GRAVITY * (t > 0.01), 1.0, 120)
    assert history[:, :, 2].min() > RADIUS * (1 - 3 * MAX_PENETRATION)
    middle = history[:, 14, 2]
    landing = np.argmax(middle < 1.01 * RADIUS)
    assert landing / 120 == pytest.approx(np.sqrt(2 * (0.3 - RADIUS) / G), abs=0.02)
    assert middle[landing:].max() < 1.1 * RADIUS


@pytest.mark.parametrize("links", [7, 40])
def test_a_rope_drapes_over_a_bar_at_its_radius_even_between_joints(links):
    bar = Bar(height=-0.05, radius=0.1)
    obstacles = Obstacles([bar], RADIUS, 0.3)
    rope = at_rest(Rope(links, 2.4, RADIUS, (0, links)), [[-1.0, 0, 0], [1.0, 0, 0]], obstacles)
    points = resample(rope.joints, 2000)
    assert points[np.abs(points[:, 0]).argmin(), 2] > bar.height
    assert bar.distances(points, 0).min() == pytest.approx(RADIUS, rel=0.1)
    assert_allclose(link_lengths(rope.joints), 2.4 / links, rtol=1e-3)


def test_a_thin_fast_bar_lifts_a_rope_and_does_not_tunnel():
    # In each step the bar moves by more than its own thickness and the rope's together.
    bar, pins = Bar(height=-1.2, radius=0.005, speed=8.0), np.array([[-1.0, 0, 0], [1.0, 0, 0]])
    rope = at_rest(Rope(24, 3.0, RADIUS, (0, 24)), pins, Obstacles([bar], RADIUS, 0.3))
    assert rope.joints[:, 2].min() > bar.height + 0.1
    points = resample(simulate(rope, lambda _: pins, lambda _: GRAVITY, 0.1, 120)[-1], 2000)
    assert points[np.abs(points[:, 0]).argmin(), 2] > bar.height + 0.1 * bar.speed
