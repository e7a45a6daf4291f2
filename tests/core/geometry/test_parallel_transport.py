import numpy as np
from numpy.testing import assert_allclose

from motion_addon.core.geometry import quaternions
from motion_addon.core.geometry.frames import parallel_transport
from motion_addon.core.geometry.vectors import UP, unit

X, Y, _ = np.eye(3)


def test_on_a_helix_the_frame_lags_frenets_by_the_integral_of_the_torsion():
    radius, rise, errors = 1.0, 0.5, []
    speed = np.hypot(radius, rise)
    for count in (100, 200, 400):
        t = np.linspace(0.0, 4 * np.pi, count + 1)
        tangents = np.column_stack([-radius * np.sin(t), radius * np.cos(t), rise + 0 * t]) / speed
        normals = np.column_stack([-np.cos(t), -np.sin(t), 0 * t])
        binormals = np.cross(tangents, normals)
        first = quaternions.from_matrix(np.column_stack([normals[0], tangents[0], -binormals[0]]))
        frames = parallel_transport(first, tangents)
        assert_allclose(quaternions.rotate(frames, Y), tangents, atol=1e-12)
        lag = (rise / speed * t)[:, None]
        expected = np.cos(lag) * normals - np.sin(lag) * binormals
        errors.append(np.abs(quaternions.rotate(frames, X) - expected).max())
    assert_allclose(-np.diff(np.log2(errors)), 2, atol=0.05)


def test_a_reversal_turns_about_the_given_axis():
    frames = parallel_transport(quaternions.IDENTITY, np.array([Y, -Y]), half_turn_axis=UP + Y)
    assert_allclose(quaternions.to_matrix(frames[1]), np.diag([-1, -1, 1]), atol=1e-12)


def test_a_reversal_along_the_given_axis_still_follows_the_tangent():
    frames = parallel_transport(quaternions.IDENTITY, np.array([Y, -Y]), half_turn_axis=Y)
    assert_allclose(quaternions.rotate(frames, Y), [Y, -Y], atol=1e-12)


def test_curves_in_a_batch_are_transported_independently():
    tangents = unit(np.random.default_rng(0).normal(size=(9, 4, 3)))
    firsts = quaternions.between(Y, tangents[0])
    together = parallel_transport(firsts, tangents)
    for curve, first in enumerate(firsts):
        assert_allclose(together[:, curve], parallel_transport(first, tangents[:, curve]))
