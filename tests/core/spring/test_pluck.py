import numpy as np
import oracles
from numpy.testing import assert_allclose

from motion_addon.core.spring.oscillator import DampedSpring
from motion_addon.core.spring.pluck import Pluck
from motion_addon.core.spring.pull import pull_track, recorded_over

HAND = np.array([5.0, 5.0, 5.0])


def pulled(rate, last_frame=100):
    """Held 2 along X for half a second, and then let go for as long."""
    pluck, offsets = Pluck(DampedSpring(0.5, 0.6), 10, last_frame, 24), []
    pluck.advance(3.0)
    pluck.press(HAND)
    pluck.drag(HAND + np.array([2, 0, 0]))
    for tick in range(rate):
        if tick == rate // 2:
            pluck.release()
        pluck.advance(1 / rate)
        offsets.append(pluck.offset[0])
    return pluck, offsets


def test_the_live_spring_and_the_record_do_not_depend_on_the_viewports_speed():
    for rate in (16, 120):
        pluck, offsets = pulled(rate)
        seconds = np.arange(1, rate + 1) / rate
        held, let_go = (oracles.step_response(seconds - t, 0.5, 0.6) for t in (0, 0.5))
        assert_allclose(offsets, 2 * (held - let_go), atol=1e-9)
        rest = pull_track(pluck.performance)(np.array([9.9, 10, 21.9, 22, 50]))
        assert_allclose(rest[:, 0], [0, 2, 2, 0, 0])


def test_the_record_stops_at_the_last_frame_and_a_rehearsal_leaves_none():
    pluck, _ = pulled(60, last_frame=15)
    assert (pluck.frame, pluck.performance[-1, 0] < 15) == (15, True)
    pluck.toggle_recording()
    pluck.press(HAND)
    pluck.drag(2 * HAND)
    pluck.advance(0.2)
    assert (pluck.frame, len(pluck.performance), pluck.offset.all()) == (10, 0, True)


def test_a_new_take_replaces_only_its_own_frames():
    old, new = np.array([[0, 0, 0, 0], [40, 4, 0, 0]]), np.array([[10, 9, 0, 0], [20, 9, 0, 0]])
    rest = pull_track(recorded_over(old, new))(np.array([5.0, 10, 19, 20, 30]))
    assert_allclose(rest[:, 0], [0.5, 9, 9, 2, 3])
