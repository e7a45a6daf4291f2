import numpy as np
import pytest
from numpy.testing import assert_allclose

from motion_addon.core.geometry import quaternions
from motion_addon.core.physics.strands.banded import DIAGONAL, Banded


@pytest.mark.parametrize("points", [3, 4, 20, 21, 26, 65, 83, 91, 257, 340])
def test_it_solves_what_a_dense_solve_does(points):
    random, system = np.random.default_rng(points), Banded(points)
    dense, forces = np.eye(3 * points), np.zeros(3 * points)
    system.rows[:, DIAGONAL] = np.eye(3).ravel()
    for width in (2, 3):
        firsts = random.integers(0, points - width + 1, 4 * points)
        gradients = random.normal(size=(len(firsts), 3 * width))
        stiffnesses, loads = random.uniform(0, 100, (2, len(firsts)))
        system.add_springs(firsts, gradients, stiffnesses, loads)
        for first, gradient, stiffness, load in zip(
            firsts, gradients, stiffnesses, loads, strict=True
        ):
            span = slice(3 * first, 3 * (first + width))
            dense[span, span] += stiffness * np.outer(gradient, gradient)
            forces[span] += load * gradient
    assert_allclose(system.solve().ravel(), np.linalg.solve(dense, forces), atol=1e-9)


def test_a_singular_system_has_no_answer():
    assert Banded(5).solve() is None


@pytest.mark.parametrize("count", [1, 2, 3, 8, 13])
def test_accumulated_quaternions_are_products_of_matrices(count):
    turns = quaternions.from_vector(np.random.default_rng(count).normal(size=(count, 3)))
    product = np.eye(3)
    for turn, total in zip(turns, quaternions.accumulate(turns), strict=True):
        product = product @ quaternions.to_matrix(turn)
        assert_allclose(quaternions.to_matrix(total), product, atol=1e-12)
