import numpy as np
import pytest
from numpy.testing import assert_allclose

from motion_addon.core.animation import wraps


def euler_steps(angles):
    values = np.outer(angles, (0, 0, 1))
    sign, offset = wraps.rewrite_eulers(values, middle_axis=1)
    return (sign * values[1:] + offset - values[:-1])[:, 2]


def wrapped(angles):
    return (angles + np.pi) % (2 * np.pi) - np.pi


@pytest.mark.parametrize("speed", [0.01, -0.7, 2.0, -3.0])
def test_a_wrapped_spin_gets_its_steps_back(speed):
    assert_allclose(euler_steps(wrapped(3.1 + speed * np.arange(30))), speed)


@pytest.mark.parametrize("speed", [3.2, -5.0, 9.0])
def test_a_spin_of_over_half_a_turn_for_each_key_is_kept(speed):
    assert_allclose(euler_steps(speed * np.arange(30)), speed)


def test_jitter_about_half_a_turn_stays_small():
    angles = np.pi + np.random.default_rng(0).normal(0, 0.01, 200)
    assert_allclose(euler_steps(wrapped(angles)), np.diff(angles), atol=1e-12)


def test_a_wrap_on_the_first_or_last_of_few_keys():
    for angles in ([3.1, 3.2], [3.0, 3.1, 3.2], [3.1, 3.2, 3.3], [3.1, 3.2, 3.1]):
        assert_allclose(euler_steps(wrapped(np.array(angles))), np.diff(angles))


def test_the_short_way_through_sign_flips_has_the_slopes_of_the_true_motion():
    frames = np.arange(12.0)
    half_angles = 0.4 + 0.05 * frames
    signs = np.where(frames % 3 == 0, -1, 1)[:, None]
    values = signs * np.column_stack([np.cos(half_angles), np.sin(half_angles), np.zeros((12, 2))])
    slopes = 0.05 * values[:, [1, 0, 2, 3]] * (-1, 1, 0, 0)
    way = wraps.short_way(frames, values, wraps.rewrite_quaternions(values), np.ones(11, bool))
    assert_allclose(np.sum(way.starts * way.ends, axis=1), np.cos(0.05))
    assert_allclose(way.start_slopes[1:], slopes[1:-1], atol=2e-4)
    assert_allclose(way.end_slopes[:-1], (way.rewriting.sign * slopes[1:])[:-1], atol=2e-4)
