import numpy as np
import oracles
import pytest
from hypothesis import assume, given
from numpy.testing import assert_allclose
from strategies import points

from motion_addon.core import bezier
from motion_addon.core.errors import MotionError

T = np.linspace(0, 1, 21)


@given(points(5))
def test_quadratics_convert_exactly(p):
    spline = bezier.quadratic(p)
    assert_allclose(spline.position(T / 2), oracles.quadratic(*p[:3], T), atol=1e-12)
    assert_allclose(spline.position(0.5 + T / 2), oracles.quadratic(*p[2:], T), atol=1e-12)


@given(points(6))
def test_a_cyclic_cubic_returns_through_its_last_controls(p):
    closing = bezier.cubic(p, cyclic=True).position(0.5 + T / 2)
    assert_allclose(closing, oracles.cubic(*p[3:], p[0], T), atol=1e-12)


@given(points(2), points(2))
def test_hermite_keeps_its_formula_and_its_tangents(p, m):
    spline = bezier.hermite(p, m)
    assert_allclose(spline.position(T), oracles.hermite(p[0], m[0], p[1], m[1], T), atol=1e-12)
    assert_allclose(spline.tangent([0, 1]), m, atol=1e-12)


@given(points(4))
def test_smooth_is_centripetal_catmull_rom(p):
    assume(np.linalg.norm(np.diff(p, axis=0), axis=1).min() > 0.01)
    assert_allclose(bezier.smooth(p).position((1 + T) / 3), oracles.centripetal(p, T), atol=1e-9)


@given(points(5))
def test_smooth_passes_through_every_point_even_repeated_ones(p):
    for cyclic, count in ((False, 4), (True, 5)):
        spline = bezier.smooth(p, cyclic=cyclic)
        assert_allclose(spline.position(np.arange(5) / count), p, atol=1e-9)
        assert np.isfinite(spline.position(T)).all()


@given(points(7))
def test_arc_length_matches_a_fine_polyline(p):
    spline = bezier.cubic(p)
    fine = np.linspace(0, 1, 20001)
    chords = np.linalg.norm(np.diff(spline.position(fine), axis=0), axis=1)
    assert_allclose(spline.arc_length(T), np.append(0, np.cumsum(chords))[::1000], atol=1e-3)


def test_arc_length_of_a_parabola():
    spline = bezier.quadratic([(0, 0, 0), (0.5, 0, 0), (1, 1, 0)])
    assert spline.arc_length() == pytest.approx(np.sqrt(5) / 2 + np.arcsinh(2) / 4, abs=1e-12)


@pytest.mark.parametrize(
    ("make", "count", "cyclic"),
    [
        (bezier.quadratic, 4, False),
        (bezier.quadratic, 5, True),
        (bezier.cubic, 5, False),
        (bezier.cubic, 4, True),
        (bezier.smooth, 1, False),
    ],
)
def test_a_wrong_number_of_points_is_refused(make, count, cyclic):
    with pytest.raises(MotionError, match="points"):
        make(np.zeros((count, 3)), cyclic=cyclic)
