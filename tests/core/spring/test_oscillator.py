import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from strategies import numbers

from motion_addon.core.animation.fitting import fit, whole_frames
from motion_addon.core.errors import MotionError
from motion_addon.core.jobs import finish
from motion_addon.core.spring.oscillator import ClassicSpring, DampedSpring


def goal(function, frames):
    job = fit(lambda f: function(f)[:, None], whole_frames(0, frames), lambda _: np.array([1e-7]))
    return finish(job)


STEP = goal(lambda f: (f >= 1).astype(float), 120)


@given(numbers(0.02, 20), numbers(-1, 1), st.sampled_from([23.976, 24, 60, 240]))
def test_a_step_is_answered_exactly(duration, bounce, fps):
    frames = np.linspace(0, 120, 500)
    response = DampedSpring(duration, bounce).follow(STEP, fps)(frames)[:, 0]
    assert_allclose(
        response, oracles.step_response((frames - 1) / fps, duration, bounce), atol=1e-8
    )


@pytest.mark.parametrize(("bounce", "overshoot"), [(0, 0), (0.3, 0.046), (0.6, 0.254)])
def test_reference_overshoots(bounce, overshoot):
    response = DampedSpring(0.5, bounce).follow(STEP, 24)(np.linspace(0, 120, 5000))
    assert response.max() - 1 == pytest.approx(overshoot, abs=5e-4)


@pytest.mark.parametrize(("duration", "bounce"), [(0.2, 0.8), (0.7, 0), (60, -1)])
def test_a_moving_goal_matches_numerical_integration(duration, bounce):
    def wave(seconds):
        return np.sin(5 * seconds) + abs(seconds - 0.71)

    seconds = np.linspace(0, 2, 41)
    response = DampedSpring(duration, bounce).follow(goal(lambda f: wave(f / 24), 48), 24)
    expected = oracles.integrate_spring(wave, seconds, duration, bounce)
    assert_allclose(response(seconds * 24)[:, 0], expected, atol=1e-4)


def test_classic_reference_values():
    response = ClassicSpring(0.2, 0.92, 1).follow(STEP, 60)(np.arange(8.0))
    assert_allclose(response[:, 0], [0, *oracles.CLASSIC_STEP], atol=1e-6)


@given(numbers(0.1, 0.99), numbers(0.1, 10))
def test_classic_is_refused_exactly_where_it_diverges(damping, mass):
    limit = 2 * (1 + damping) / damping * mass
    with pytest.raises(MotionError, match="diverge"):
        ClassicSpring(limit * 1.001, damping, mass)
    response = ClassicSpring(limit * 0.9, damping, mass).follow(STEP, 6)
    assert response(np.array([120.0]))[0, 0] == pytest.approx(1, abs=0.05)
