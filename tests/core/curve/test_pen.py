import numpy as np
from numpy.testing import assert_allclose

from motion_addon.core.burst.playhead import Playhead
from motion_addon.core.curve.pen import Pen


def clicked(*points):
    pen = Pen()
    for point in points:
        pen.press(np.array(point, dtype=float))
        pen.release()
    return pen


def test_a_drag_is_the_handle_and_other_points_stay_smooth():
    pen = clicked((0, 0, 0), (1, 0, 0))
    pen.press(np.array([2.0, 0, 0]))
    pen.drag(np.array([2.0, 0.5, 0]))
    assert_allclose(pen.tangents(), [(1, 0, 0), (1, 0, 0), (0, 1.5, 0)])


def test_the_preview_reaches_the_mouse_and_a_point_can_be_taken_back():
    pen = clicked((0, 0, 0), (0, 0, 0), (5, 5, 5))
    pen.take_back()
    assert len(pen.preview()) == 0
    pen.hover(np.array([0.0, 3, 0]))
    assert_allclose(pen.preview()[[0, -1]], [(0, 0, 0), (0, 3, 0)])
    for _ in range(3):
        pen.take_back()
    assert pen.points == []


def test_the_playhead_keeps_real_time_and_goes_round():
    playhead = Playhead(40, 1, 48, 24)
    playhead.advance(0.5)
    assert playhead.shown == 4
    playhead.is_playing = False
    playhead.advance(1)
    playhead.skip(-4)
    assert playhead.shown == 48
