import numpy as np
import pytest
from numpy.testing import assert_allclose

from motion_addon.core.anatomy.bone_names import is_named_as_dangling
from motion_addon.core.anatomy.capsule_fit import fit_capsules, signed_distances

NOTHING = np.empty((0, 3))


def on_capsule(capsule, count=600):
    """Points on its surface: those of its spheres that no other sphere holds."""
    random = np.random.default_rng(1)
    spheres = np.linspace(capsule[:4], capsule[4:], 200)
    directions = random.normal(size=(8 * count, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    chosen = spheres[np.clip(random.integers(-30, 230, len(directions)), 0, 199)]
    points = chosen[:, :3] + chosen[:, 3:] * directions
    return points[brute_force(capsule, points) > -2e-3 * capsule[3]][:count]


def brute_force(capsule, points):
    spheres = np.linspace(capsule[:4], capsule[4:], 400)
    return (np.linalg.norm(points[:, None] - spheres[:, :3], axis=2) - spheres[:, 3]).min(axis=1)


@pytest.mark.parametrize("capsule", [(0, 0, 0, 0.6, 1, 1, 0, 0.1), (0, 0, 0, 0.2, 0, 0.1, 0, 0.9)])
def test_the_distance_is_that_to_the_nearest_of_its_spheres(capsule):
    points = np.random.default_rng(0).uniform(-2, 2, (300, 3))
    found = signed_distances(np.array([capsule]), points)
    assert_allclose(found, brute_force(np.array(capsule), points), atol=1e-4)


@pytest.mark.parametrize("scale", [1e-3, 1, 100])
def test_a_tapered_capsule_is_found_again(scale):
    capsule = scale * np.array([3, 1, 0, 0.3, 4, 2, 1, 0.15])
    (found,) = fit_capsules(on_capsule(capsule), NOTHING, 0.01 * scale)
    ends = sorted(found.reshape(2, 4).tolist())
    assert_allclose(np.ravel(ends), capsule, atol=0.02 * scale)


def test_a_ball_gives_a_sphere():
    ball = np.array([1, 2, 3, 0.5] * 2)
    (found,) = fit_capsules(on_capsule(ball), NOTHING, 0.01)
    assert (found[:4] == found[4:]).all()
    assert_allclose(found, ball, atol=0.02)


def test_a_flat_trunk_gets_two_capsules_that_are_no_thicker_than_it():
    pair = np.array([[x, 0, 0, 0.1, x, 0, 0.5, 0.1] for x in (-0.07, 0.07)])
    points = np.vstack([on_capsule(capsule) for capsule in pair])
    points = points[signed_distances(pair, points) > -1e-3]
    found = fit_capsules(points, NOTHING, 0.005)
    assert_allclose(found[:, 3::4], np.full((2, 2), 0.1), atol=0.01)


def test_names_are_read_word_by_word():
    dangling = ["b_Tail01_012", "J_Sec_Hair1_01", "skirtFront.L", "TwinTail_R", "DEF-ear.L", "前髪"]
    firm = ["DEF-forearm.L", "Detail", "Chair", "Heart", "mixamorig:LeftUpLeg"]
    assert [name for name in dangling + firm if is_named_as_dangling(name)] == dangling
