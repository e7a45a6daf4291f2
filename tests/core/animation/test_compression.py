import numpy as np
import pytest
from numpy.testing import assert_allclose

from motion_addon.core.animation.compression import KeyBudget, thinned
from motion_addon.core.animation.fitting import fit, whole_frames
from motion_addon.core.errors import MotionError
from motion_addon.core.jobs import finish
from motion_addon.core.remarks import collecting

FRAMES = np.arange(0, 1000, 0.37)


def track_of(motion, tolerance=1e-4):
    return finish(fit(motion, whole_frames(0, 1000), lambda rows: np.full(3, tolerance)))


def wave(period):
    return lambda at: np.column_stack([np.sin(2 * np.pi * at / period), at >= 501, 0 * at + 7])


def test_thinning_keeps_the_motion_its_jumps_and_its_still_channels():
    track = track_of(wave(200))
    merged = thinned(track, track.tolerance)
    assert len(merged.controls) < len(track.controls) / 8
    assert_allclose(merged(FRAMES), wave(200)(FRAMES), atol=1.2e-4)
    assert merged(np.array([500.95, 501.0]))[:, 1].tolist() == [0, 1]
    assert len(merged.keys(2).points) == 1


def test_a_track_that_is_over_its_budget_is_loosened_with_a_note_or_refused():
    def fitting(period):
        yield 0.0
        return KeyBudget(10_000_000).fitted_track(track_of(wave(period)))

    merged, notes = finish(collecting(fitting(40)))
    assert len(merged.controls) <= 180 and "less exact" in notes[0]
    assert_allclose(merged(FRAMES), wave(40)(FRAMES), atol=64e-4)
    with pytest.raises(MotionError, match="irregular"):
        finish(fitting(5))
