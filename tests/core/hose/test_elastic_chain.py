import numpy as np
import pytest
from numpy.testing import assert_allclose

from motion_addon.core.geometry.polyline import link_lengths
from motion_addon.core.geometry.vectors import dot, norm, unit
from motion_addon.core.hose.arc_chain import REACH_TOLERANCE, Chain
from motion_addon.core.hose.elastic_chain import ElasticChain
from motion_addon.core.jobs import finish
from motion_addon.core.physics.collision import Floor
from motion_addon.core.physics.contacts import Obstacles

LINKS, LENGTH, RADIUS = 24, 3.0, 0.05
LINK = LENGTH / LINKS


def started(pins, *, bend_limit=np.pi, fittings=(False, False), obstacles=None, roll=0.0):
    chain = ElasticChain(Chain(LINKS, LENGTH, roll), RADIUS, bend_limit, fittings, obstacles)
    finish(chain.start(np.array(pins, dtype=float), 0.0, None))
    return chain


def joint_angles(joints):
    directions = unit(np.diff(joints, axis=0))
    return np.arccos(np.clip(dot(directions[1:], directions[:-1])[:, 0], -1, 1))


def upright_fittings(distance):
    return np.array([[0, 0, 0], [0, 0, LINK], [distance, 0, LINK], [distance, 0, 0]])


def test_fittings_that_lie_on_a_circle_bend_it_into_that_circle():
    # Equal moments at the two ends, and no force, give an elastic rod a constant curvature.
    angles = np.linspace(-np.pi / 2, np.pi / 2, LINKS + 1)
    radius = LINK / (2 * np.sin(np.pi / LINKS / 2))
    circle = radius * np.column_stack([np.sin(angles), 0 * angles, np.cos(angles)])
    chain = started(circle[[0, 1, -2, -1]], fittings=(True, True))
    assert_allclose(chain.joints, circle, atol=1e-3 * LENGTH)


def test_the_bend_limit_stops_the_tip_at_the_chord_of_the_tightest_arc():
    limit = 0.15
    joints = started([[0, 0, 0], [0.2, 0, 0]], bend_limit=limit).joints
    assert_allclose(joint_angles(joints), limit, rtol=2e-3)
    chord = LINK * np.sin(LINKS * limit / 2) / np.sin(limit / 2)
    assert_allclose(joints[-1], [chord, 0, 0], atol=1e-3 * LENGTH)


def test_a_moving_chain_keeps_its_lengths_its_fittings_and_its_bend_limit():
    free = started(upright_fittings(2.3), fittings=(True, True))
    limit = 0.9 * joint_angles(free.joints).max()
    chain = started(upright_fittings(1.8), bend_limit=limit, fittings=(True, True))
    for distance in np.linspace(1.8, 2.3, 60):
        pins = upright_fittings(distance)
        chain.step(pins, (0.0, 0.0), 1 / 120)
        assert_allclose(link_lengths(chain.joints), LINK, rtol=1e-3)
        assert joint_angles(chain.joints).max() < 1.005 * limit
        assert norm(chain.joints[[0, 1, -2, -1]] - pins).max() < REACH_TOLERANCE * LENGTH
    assert joint_angles(chain.joints).max() > 0.995 * limit


def test_an_arc_that_would_dip_through_a_floor_rests_on_it_and_still_reaches():
    pins = [[0, 0, 0.3], [2, 0, 0.3]]
    assert started(pins, roll=np.pi).joints[:, 2].min() < -0.5
    joints = started(pins, roll=np.pi, obstacles=Obstacles([Floor(0.0)], RADIUS, 0.0)).joints
    assert joints[:, 2].min() == pytest.approx(RADIUS, rel=0.04)
    assert_allclose(joints[[0, -1]], pins, atol=REACH_TOLERANCE * LENGTH)
    assert_allclose(link_lengths(joints), LINK, rtol=1e-3)
