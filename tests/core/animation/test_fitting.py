import re

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose
from strategies import numbers

from motion_addon.core.animation.fitting import fit, whole_frames
from motion_addon.core.errors import MotionError
from motion_addon.core.jobs import finish
from motion_addon.core.remarks import collecting

FINE = np.linspace(1, 20, 1901)


def fitted_with_remarks(function):
    job = fit(lambda f: function(f)[:, None], whole_frames(1, 20), lambda _: np.array([1e-4]))
    return finish(collecting(job))


def fitted(function):
    return fitted_with_remarks(function)[0]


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


@given(numbers(12, 45))
def test_a_wave_that_uses_up_the_splits_gets_a_remark_that_bounds_its_error(rate):
    """At 24 frames a second, these are 45 to 170 Hz."""
    track, remarks = fitted_with_remarks(lambda f: np.sin(rate * f))
    frames = np.linspace(1, 20, 20_001)
    excess = np.abs(track(frames)[:, 0] - np.sin(rate * frames)).max() / 1e-4
    if remarks or excess > 1:
        (remark,) = remarks
        claimed = int(re.search(r"up to ([\d,]+) times", remark)[1].replace(",", ""))
        assert excess <= claimed <= 4 * excess + 1


def test_a_wave_that_fits_gets_no_remark():
    assert fitted_with_remarks(np.sin)[1] == []


def test_the_remark_names_the_noisy_frames():
    _, (remark,) = fitted_with_remarks(lambda f: np.sin(1e4 * f) * ((f > 5) & (f < 18)))
    assert "from frame 5 to 18" in remark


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
