import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from strategies import directions, numbers, vectors

from motion_addon.core.explode import partition
from motion_addon.core.explode.trajectories import draw_random_values, fly
from motion_addon.core.geometry.polygons import Polygons


@given(st.lists(st.integers(3, 9), min_size=1, max_size=5), directions, numbers(-3, 3), vectors())
def test_centres_and_normals_of_regular_polygons(sizes, axis, angle, shift):
    turn = oracles.rotation(axis, angle)
    angles = np.concatenate([2 * np.pi * np.arange(size) / size for size in sizes])
    corners = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles]) @ turn.T + shift
    centres, areas = Polygons(corners, np.array(sizes), np.arange(len(corners))).centres_and_areas
    assert_allclose(centres, [shift] * len(sizes), atol=1e-9)
    assert_allclose(areas, [n / 2 * np.sin(2 * np.pi / n) * turn[:, 2] for n in sizes], atol=1e-9)


@given(directions, numbers(0, 1), st.integers(0, 2**31 - 2))
def test_flights_keep_their_direction_and_bounds_and_follow_the_seed(direction, randomness, seed):
    def flight(seed):
        ways = np.tile(direction, (20, 1))
        return fly(0 * ways, ways, draw_random_values(20, seed), randomness, np.zeros(20))

    reach = flight(seed).course @ direction
    assert_allclose(flight(seed).course, reach[:, None] * direction, atol=1e-12)
    assert np.all((reach > 1 - randomness - 1e-9) & (reach < 1 + 1e-9))
    assert_allclose(np.linalg.norm(flight(seed).axis, axis=1), 1)
    assert np.array_equal(flight(seed).axis, flight(seed).axis)
    assert not np.allclose(flight(seed).axis, flight(seed + 1).axis)


def quads(cells):
    """Unit squares that share the vertices that they have in common."""
    points = (np.array(cells)[:, None] + [(0, 0), (1, 0), (1, 1), (0, 1)]).reshape(-1, 2)
    unique, corners = np.unique(points, axis=0, return_inverse=True)
    return Polygons(
        np.pad(unique, ((0, 0), (0, 1))).astype(float), np.full(len(cells), 4), corners.ravel()
    )


def patches(cells):
    """The number of groups of cells that touch along their sides."""
    left, count = set(cells), 0
    while left:
        count, front = count + 1, [left.pop()]
        for x, y in front:
            near = left & {(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)}
            left -= near
            front += near
    return count


COMB = [(x, y) for x in range(30) for y in range(20) if y < 2 or x % 3]


@pytest.mark.parametrize("count", [1, 2, 7, 60, len(COMB)])
@pytest.mark.parametrize("seed", range(3))
def test_there_are_just_so_many_clusters_and_each_hangs_together(count, seed):
    labels = partition.clusters(quads(COMB), count, seed)
    groups = [
        [cell for cell, label in zip(COMB, labels, strict=True) if label == i] for i in range(count)
    ]
    assert [patches(group) for group in groups] == [1] * count
    assert np.array_equal(labels, partition.clusters(quads(COMB), count, seed))
    assert (count in {1, len(COMB)}) == np.array_equal(
        labels, partition.clusters(quads(COMB), count, 9)
    )


def test_islands_are_loose_parts_and_the_smallest_join_the_nearest_cluster():
    cells = [(0, 0), (20, 0), (1, 0), (21, 0), (17, 0)]
    assert partition.loose_parts(quads(cells)).tolist() == [0, 1, 0, 1, 2]
    assert partition.clusters(quads(cells), 2, 0).tolist() == [0, 1, 0, 1, 1]
