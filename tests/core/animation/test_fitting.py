import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose
from strategies import numbers

from motion_addon.core.animation.fitting import fit, whole_frames
from motion_addon.core.errors import MotionError
from motion_addon.core.jobs import finish

FINE = np.linspace(1, 20, 1901)


def fitted(function, tolerance=1e-4):
    job = fit(lambda f: function(f)[:, None], whole_frames(1, 20), lambda _: np.array([tolerance]))
    return finish(job)


@given(numbers(0.01, 6), numbers(0, 6))
def test_a_wave_is_right_between_frames(rate, phase):
    track = fitted(lambda f: np.sin(rate * f + phase))
    assert_allclose(track(FINE)[:, 0], np.sin(rate * FINE + phase), atol=1e-4)


def test_a_step_stays_a_step_and_needs_few_keys():
    track = fitted(lambda f: (f >= 10).astype(float))
    assert_allclose(track(FINE)[:, 0], FINE >= 10)
    keys = track.keys(0)
    assert keys.points[:, 1].tolist() == [0, 1]
    assert keys.points[1, 0] == 10
    assert keys.held.tolist() == [True, False]


def test_a_constant_needs_one_key():
    assert fitted(lambda f: np.full(len(f), 3.0)).keys(0).points.tolist() == [[1, 3]]


def test_noise_costs_a_bounded_number_of_keys():
    track = fitted(lambda f: np.sin(f * 1e5))
    assert len(track.frames) < 19 * 17 + 256


def test_progress_only_grows():
    job = fit(
        lambda f: abs(f - 7.3)[:, None], whole_frames(1, 20), lambda _: np.array([1e-6]), batch=8
    )
    progress = list(job)
    assert progress == sorted(progress)
    assert 0 < progress[0] < progress[-1] <= 1


def test_nan_names_its_frame():
    with pytest.raises(MotionError, match="frame 5"):
        fitted(lambda f: np.where(f >= 5, np.nan, 0))
