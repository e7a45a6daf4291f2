import numpy as np
from numpy.testing import assert_allclose

from motion_addon.core.geometry import quaternions
from motion_addon.core.geometry.kabsch import kabsch

POINTS = np.random.default_rng(0).normal(size=(12, 3))


def test_a_batch_of_rigid_motions_is_recovered():
    vectors, shifts = np.random.default_rng(1).normal(size=(2, 5, 3))
    rotations = quaternions.to_matrix(quaternions.from_vector(vectors))
    fit = kabsch(POINTS, POINTS @ rotations.swapaxes(1, 2) + shifts[:, None])
    assert_allclose(fit.rotation, rotations, atol=1e-12)
    assert_allclose(fit.moved_centre - fit.rotation @ fit.rest_centre, shifts, atol=1e-12)


def test_a_mirror_image_gives_a_rotation():
    assert_allclose(np.linalg.det(kabsch(POINTS, POINTS * [1, 1, -1]).rotation), 1)


def test_the_bias_leaves_points_on_a_line_unrolled():
    line = np.arange(4.0)[:, None] * [1, 2, 3]
    assert_allclose(kabsch(line, line + 1, identity_bias=1e-9).rotation, np.eye(3), atol=1e-6)
