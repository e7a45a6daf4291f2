import numpy as np
import oracles
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from strategies import directions, numbers, vectors

from motion_addon.core.animation.transforms import Decomposer
from motion_addon.core.geometry import quaternions, rotation_modes

ORDERS = st.sampled_from(["XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"])


def euler_matrix(order, angles):
    matrix = np.eye(3)
    for axis in map("XYZ".index, order):
        matrix = oracles.rotation(np.eye(3)[axis], angles[axis]) @ matrix
    return matrix


@given(directions, numbers(-7, 7))
def test_quaternions_agree_with_rodrigues(axis, angle):
    expected = oracles.rotation(axis, angle)
    assert_allclose(
        quaternions.to_matrix(quaternions.from_vector(axis * angle)), expected, atol=1e-12
    )
    assert_allclose(quaternions.to_matrix(quaternions.from_matrix(expected)), expected, atol=1e-12)


@given(ORDERS, vectors(9))
def test_eulers_come_back_with_their_whole_turns(order, angles):
    found = rotation_modes.encode(order, euler_matrix(order, angles)[None], angles[None])
    assert_allclose(found[0], angles, atol=1e-7)


@given(ORDERS, st.integers(0, 2), vectors(1))
def test_two_turns_pass_through_gimbal_lock_without_a_jump(order, axis, start):
    start[axis] = 0
    path = start + np.linspace(0, 4 * np.pi, 97)[:, None] * np.eye(3)[axis]
    matrices = np.array([euler_matrix(order, angles) for angles in path])
    assert_allclose(rotation_modes.encode_path(order, matrices, start), path, atol=1e-7)


@given(directions)
def test_axis_angle_keeps_two_turns(axis):
    angles = np.linspace(0, 4 * np.pi, 49)
    matrices = np.array([oracles.rotation(axis, angle) for angle in angles])
    found = rotation_modes.encode_path("AXIS_ANGLE", matrices, np.append(0, axis))
    assert_allclose(found, np.column_stack([angles, np.tile(axis, (49, 1))]), atol=1e-7)


@given(directions, st.integers(0, 2))
def test_a_scale_through_zero_is_no_half_turn(axis, column):
    grid = np.linspace(0, 1, 41)
    scales = np.tile([1.0, 2.0, 3.0], (41, 1))
    scales[:, column] *= 1 - 2 * grid
    rotations = np.array([oracles.rotation(axis, angle) for angle in grid])
    matrices = np.tile(np.eye(4), (41, 1, 1))
    matrices[:, :3, :3] = rotations * scales[:, None]
    parts = Decomposer(grid, matrices).split(grid, matrices)
    assert_allclose(parts.scale, scales, atol=1e-9)
    assert_allclose(parts.rotation, rotations, atol=1e-5)
