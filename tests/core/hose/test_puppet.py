import numpy as np
import pytest
from numpy.testing import assert_allclose

from motion_addon.core.hose.puppet import Puppet

RIGHT = np.array([0.0, 1.0, 0.3])


@pytest.mark.parametrize("rate", [15, 120])
def test_keys_steer_over_the_ground_at_one_speed_whatever_the_viewports(rate):
    puppet = Puppet(2.0, 5, 100, 24)
    puppet.advance(3.0, RIGHT)
    for ways in (["FORWARD"], ["RIGHT", "UP"]):
        for way in ways:
            puppet.steer(way, True)
        for _ in range(rate):
            puppet.advance(1 / rate, RIGHT)
        for way in ways:
            puppet.steer(way, False)
    rows = puppet.performance
    assert_allclose(
        rows[[0, 12, 48]], [(5, 0, 0, 0), (17, -1, 0, 0), (53, -2, 2**0.5, 2**0.5)], atol=1e-9
    )


def test_a_drag_moves_it_as_far_as_the_mouse_and_the_take_ends_at_the_last_frame():
    puppet = Puppet(2.0, 1, 10, 24)
    puppet.drag(np.ones(3))
    puppet.grab(np.ones(3))
    puppet.drag(np.array([1.0, 4, 1]))
    puppet.advance(0.25, RIGHT)
    puppet.release()
    puppet.drag(np.zeros(3))
    puppet.advance(5, RIGHT)
    assert puppet.is_full
    assert puppet.performance[[3, -1]].tolist() == [[4, 0, 1.5, 0], [10, 0, 3, 0]]


def test_a_rehearsal_records_nothing():
    puppet = Puppet(2.0, 1, 10, 24)
    puppet.toggle_recording()
    puppet.steer("UP", True)
    puppet.advance(0.1, RIGHT)
    assert (len(puppet.performance), puppet.frame, puppet.offset[2]) == (0, 1, 0.2)
