"""Capsules and pairs of links, against distances found by brute force."""

import numpy as np
import pytest

from motion_addon.core.physics.capsules import Capsule
from motion_addon.core.physics.collision import Floor
from motion_addon.core.physics.contacts import Links, Obstacles, between_links, nearest_between

ALONG = np.linspace(0, 1, 2001)


def row(start, end, radii, side=(1, 0, 0)):
    return np.array([*start, *end, *radii, *side], dtype=float)


@pytest.mark.parametrize(
    "shape",
    [
        row((0, 0, 0), (0, 1, 1), (0.3, 0.3)),
        row((1, 0, 0), (0, 1, 0), (0.5, 0.1)),
        row((0, 0, 0), (0, 0, 0.1), (0.1, 0.6)),
        row((1, 1, 1), (1, 1, 1), (0.4, 0.4)),
    ],
    ids=["capsule", "tapered", "one end inside the other", "sphere"],
)
def test_the_height_above_a_capsule_is_the_distance_to_its_nearest_sphere(shape):
    points = np.random.default_rng(0).uniform(-1, 2, (300, 3))
    centres = shape[:3] + ALONG[:, None] * (shape[3:6] - shape[:3])
    radii = shape[6] + ALONG * (shape[7] - shape[6])
    distances = (np.linalg.norm(points[:, None] - centres, axis=2) - radii).min(axis=1)
    found = Obstacles([Capsule.still(shape)], 0, 0).closest(points, np.full(300, 0.8), 1, 1)
    assert set(np.flatnonzero(distances < 0.8)) <= set(found.sphere)
    assert found.heights(points[found.sphere]) == pytest.approx(distances[found.sphere], abs=1e-4)


def test_a_capsule_that_spins_and_travels_carries_its_surface():
    def rows(frames):
        return np.array(
            [row((f, 0, 0), (f, 0, 1), (0.5, 0.5), (np.cos(f), np.sin(f), 0)) for f in frames]
        )

    obstacles = Obstacles([Floor(-9), Capsule(rows)], 0, 0)
    found = obstacles.closest(np.array([[0.6, 0, 0.5]]), np.array([0.2]), 0, 0.25)
    normal = np.array([np.cos(0.25), np.sin(0.25), 0])
    assert found.collider.tolist() == [1]
    assert found.normal[0] == pytest.approx(normal)
    assert found.surface_motion[0] == pytest.approx(0.5 * normal + (0.25 - 0.5, 0, 0))


def test_pairs_of_links_meet_at_their_nearest_points():
    links = Links(*np.random.default_rng(1).normal(size=(2, 12, 3)))
    a, b = np.triu_indices(12, 1)
    points = links.start[:, None] + ALONG[::10, None] * (links.end - links.start)[:, None]
    distances = np.linalg.norm(points[a, :, None] - points[b, None], axis=3).min(axis=(1, 2))
    found = nearest_between(links, a, b)
    assert np.all(found.distance <= distances + 1e-9)
    assert found.separations(links) == pytest.approx(found.normal * found.distance[:, None])
    near = between_links(links, links, np.full(12, 0.3), np.triu(np.ones((12, 12), bool), 1))
    assert sorted(near.distance) == pytest.approx(sorted(found.distance[found.distance < 0.6]))


def test_parallel_links_meet_amid_their_overlap_and_fast_ones_are_found_ahead():
    old = Links(np.array([[0.0, 0, 1], [1, 0, 0]]), np.array([[2.0, 0, 1], [3, 0, 0]]))
    fall = np.array([[0, 0, -2.0], [0, 0, 0]])
    pair, reach = np.array([[False, True], [False, False]]), np.full(2, 0.1)
    found = between_links(old, Links(old.start + fall, old.end + fall), reach, pair)
    assert (*found.fraction_a, *found.fraction_b) == pytest.approx((0.75, 0.25))
    assert found.normal[0] == pytest.approx((0, 0, 1))
    assert not len(between_links(old, Links(old.start + 5, old.end + 5), reach, pair).link_a)
