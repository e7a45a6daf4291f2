import numpy as np
import oracles
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from strategies import directions, numbers, vectors

from motion_addon.core.pieces import centres_and_normals, fly


@given(st.lists(st.integers(3, 9), min_size=1, max_size=5), directions, numbers(-3, 3), vectors())
def test_centres_and_normals_of_regular_polygons(sizes, axis, angle, shift):
    turn = oracles.rotation(axis, angle)
    angles = np.concatenate([2 * np.pi * np.arange(size) / size for size in sizes])
    corners = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles]) @ turn.T + shift
    centres, normals = centres_and_normals(corners, np.array(sizes))
    assert_allclose(centres, [shift] * len(sizes), atol=1e-9)
    assert_allclose(normals, [turn[:, 2]] * len(sizes), atol=1e-9)


@given(directions, numbers(0, 1), st.integers(0, 2**31 - 2))
def test_flights_keep_their_direction_and_bounds_and_follow_the_seed(direction, randomness, seed):
    def flight(seed):
        return fly(
            np.tile(direction, (20, 1)), distance=3, spin=2, randomness=randomness, seed=seed
        )

    reach = flight(seed).travel @ direction
    assert_allclose(flight(seed).travel, reach[:, None] * direction, atol=1e-12)
    assert np.all((reach > 3 * (1 - randomness) - 1e-9) & (reach < 3 + 1e-9))
    assert_allclose(np.linalg.norm(flight(seed).axis, axis=1), 1)
    assert np.array_equal(flight(seed).axis, flight(seed).axis)
    assert not np.allclose(flight(seed).axis, flight(seed + 1).axis)
