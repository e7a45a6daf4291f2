import numpy as np
import pytest
from numpy.testing import assert_allclose

from motion_addon.core.geometry.polyline import link_lengths
from motion_addon.core.hose.trail import Slither, TrailBody
from motion_addon.core.jobs import finish

LINKS, LENGTH = 16, 2.0
LINK = LENGTH / LINKS


def follow(path, width=0.0, wavelength=1.0):
    """Yields the body after its head has moved to each point of the path."""
    body = TrailBody(LINKS, LENGTH, path[1] - path[0], Slither(width, wavelength))
    finish(body.start(path[:1], 0.0, None))
    for point in path[1:]:
        body.step(point[None], (0.0, 0.0), 1 / 120)
        yield body


def circle(angles):
    return np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])


def test_the_joints_converge_at_second_order_to_equal_chords_of_a_circular_path():
    expected = circle(3.0 - 2 * np.arcsin(LINK / 2) * np.arange(LINKS, -1, -1))
    for steps in (50, 200, 800):
        *_, body = follow(circle(np.linspace(0.0, 3.0, steps + 1)))
        sagitta = (3.0 / steps) ** 2 / 8
        assert np.abs(body.joints - expected).max() < 2 * sagitta


@pytest.mark.parametrize("width", [0.0, 0.15])
def test_links_keep_their_length_along_a_jagged_path_that_turns_straight_back(width):
    path = np.cumsum(np.random.default_rng(0).normal(0, 0.1, (60, 3)), axis=0)
    path = np.vstack([path, path[-2::-1]])
    for head, body in zip(path[1:], follow(path, width), strict=True):
        assert_allclose(link_lengths(body.joints), LINK, rtol=1e-9)
        assert_allclose(body.joints[-1], head, atol=1e-12)


def test_a_slither_is_a_sine_wave_that_stands_still_on_the_ground():
    width, wavelength = 0.1, 0.8
    for body in follow(np.linspace([0.0, 0.0, 0.0], [0.0, 3.0, 0.0], 40), width, wavelength):
        x, y, _ = body.joints.T
        behind_head = y < y[-1] - wavelength / 2
        wave = width * np.sin(2 * np.pi * y / wavelength)
        assert_allclose(x[behind_head], wave[behind_head], atol=width / 200)


def test_a_vertical_loop_does_not_roll_the_body():
    angles = np.linspace(0.0, 2 * np.pi, 100)
    for body in follow(np.column_stack([0 * angles, np.sin(angles), 1 - np.cos(angles)])):
        assert_allclose(body.sides(), np.tile([1.0, 0.0, 0.0], (LINKS, 1)), atol=1e-9)
