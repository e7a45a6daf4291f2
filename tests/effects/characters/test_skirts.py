"""Cloth between chains, over running legs."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose
from rigs import tailed
from skirts import CYCLE, Skirted

from motion_addon import api
from motion_addon.core.spring.constraints.cloth import neighbours

FRAMES = np.arange(1, 2 * CYCLE + 1.1, 0.5)


@pytest.fixture(autouse=True)
def two_strides():
    bpy.context.scene.frame_end = 2 * CYCLE + 1


def dressed(figure, **settings):
    colliders = api.fit_colliders(figure.rig)
    return api.add_spring(
        figure.rig, bones=figure.bones, preset="SKIRT", colliders=colliders, **settings
    )


@pytest.mark.parametrize(("chains", "bones", "speed"), [(10, 4, 0), (8, 3, 4)])
def test_no_leg_shows_through_a_skirt_over_a_run(chains, bones, speed):
    figure = Skirted(chains, bones).run(speed=speed)
    at_rest = figure.hem_lengths([1])
    assert (figure.leg_gaps(FRAMES) < 0).mean() > 0.3
    dressed(figure)
    assert figure.leg_gaps(FRAMES).min() > 0
    assert figure.hem_lengths(FRAMES).max() < 1.3 * at_rest


def test_a_looped_skirt_closes_and_covers_the_legs():
    figure = Skirted(8, 3).run()
    spring = dressed(figure, loop=True, frame_end=CYCLE + 1)
    assert_allclose(*figure.joints([1, CYCLE + 1]), atol=1e-4)
    assert figure.leg_gaps(FRAMES).min() > 0
    # A larger blend could move the cloth into a leg.
    assert spring.report["seam"] < spring.settings.radius / 2


def test_a_skirt_does_not_flare_at_rest():
    figure = Skirted()
    at_rest = figure.hem_lengths([1])
    dressed(figure, frame_end=8)
    hems = figure.hem_lengths([1, 4, 8])
    assert 0.7 * at_rest < hems.min() and hems.max() <= at_rest
    assert np.ptp(figure.joints([1, 4, 8]), axis=0).max() < 2e-3


def test_a_lone_chain_has_nothing_to_link_to():
    rig, names = tailed()
    (note,) = api.add_spring(rig, bones=names, preset="SKIRT").notes
    assert "two or more chains" in note


@pytest.mark.parametrize(
    ("degrees", "is_closed", "gaps"),
    [
        (range(0, 360, 45), None, []),
        ([0, 30, 60, 105, 150, 200, 250, 300, 330], None, []),
        (range(0, 181, 30), None, [6]),
        (range(40, 321, 35), None, [8]),
        ([30, 60, 90, 120, 150, 210, 240, 270, 300, 330], None, [4, 9]),
        (range(0, 181, 30), True, []),
        (range(0, 360, 45), False, None),
    ],
)
def test_chains_in_any_order_are_linked_to_those_beside_them(degrees, is_closed, gaps):
    count = len(degrees)
    order = np.random.default_rng(0).permutation(count)
    places = np.exp(1j * np.radians(degrees))[order]
    found = neighbours(np.abs(places[:, None] - places), is_closed)
    linked = {frozenset(order[list(pair)].tolist()) for pair in found}
    ring = [frozenset({index, (index + 1) % count}) for index in range(count)]
    if gaps is None:
        assert linked < set(ring) and len(linked) == count - 1
    else:
        assert linked == {pair for index, pair in enumerate(ring) if index not in gaps}
