import numpy as np
from numpy.testing import assert_allclose

from motion_addon.core.animation.step_fitting import fit_coupled_steps, fit_steps

PER_FRAME = 5
FRAMES = np.arange(10 * PER_FRAME + 1) / PER_FRAME
TOLERANCE = np.array([1e-3])


def test_only_the_frame_of_a_jump_is_split_and_nothing_overshoots():
    rows = (FRAMES > 4.5).astype(float)[:, None]
    track = fit_steps(FRAMES, rows, TOLERANCE, PER_FRAME, loop=False)
    assert_allclose(track.frames, np.union1d(np.arange(11), 4 + np.arange(5) / 5))
    assert_allclose(track(FRAMES), rows, atol=1e-12)
    between = track(np.linspace(0, 10, 1001))
    assert_allclose([between.min(), between.max()], [0, 1], atol=1e-12)


def test_a_smooth_loop_takes_one_piece_a_frame_and_has_no_kink_at_its_seam():
    rows = np.sin(2 * np.pi * FRAMES / 10 + 1)[:, None]

    def excess(fitted, steps):
        return np.abs(fitted - rows[steps])[:, 0] / TOLERANCE

    track = fit_coupled_steps(FRAMES, rows, TOLERANCE, PER_FRAME, excess, loop=True)
    assert_allclose(track.frames, np.arange(11))
    assert_allclose(track(FRAMES), rows, atol=1e-3)
    first, last = track.controls[0], track.controls[-1]
    assert_allclose(first[1] - first[0], last[3] - last[2], atol=np.finfo(np.float32).eps)
