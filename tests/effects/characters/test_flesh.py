import bpy
import numpy as np
import oracles
import pytest
from numpy.testing import assert_allclose
from rigs import ends, skeleton
from scenery import bone_matrices, key, play

from motion_addon import api

FRAMES = np.arange(1, 36.1, 0.25)
BELLY = {
    "Belly": ((0, -0.1, 1), (0, -0.3, 1), "Root"),
    "Navel": ((0, -0.3, 1), (0, -0.4, 1), "Belly"),
}


def jolted(distance, **properties):
    rig = skeleton(BELLY, **properties)
    return key(rig, "location", {5: (0, 0, 0), 9: (distance, 0, distance), 13: (0, 0, 0)})


def head_lags(rig, names, **settings):
    animated = ends(rig, names, FRAMES)[:, :, 0]
    api.add_spring(rig, bones=names, preset="FLESH", frame_end=36, **settings)
    return ends(rig, names, FRAMES)[:, :, 0] - animated


def test_within_its_limit_a_head_obeys_the_springs_equation():
    rig = key(skeleton(BELLY), "location", {5: (0, 0, 0), 17: (0.1, 0, 0)}, "LINEAR")
    lags = head_lags(rig, ["Belly"], duration=0.5, bounce=0.6, drag=1, max_offset=1)
    ramp = lambda t: 0.1 * np.clip((t - 4 / 24) / 0.5, 0, 1)  # noqa: E731
    seconds = (FRAMES - 1) / 24
    expected = oracles.integrate_spring(ramp, seconds, 0.5, 0.6) - ramp(seconds)
    assert_allclose(lags[:, 0, 0], expected, atol=5e-4)


@pytest.mark.parametrize("scale", [1, 0.01, -3])
def test_heads_reach_the_limit_in_the_world_and_never_pass_it(scale):
    size = abs(scale)
    rig = jolted(size, scale=[scale] * 3)
    lags = np.linalg.norm(head_lags(rig, list(BELLY), max_offset=0.04 * size), axis=2) / size
    assert 0.038 < lags[:, 0].max() <= 0.04
    assert lags[:, 1].max() < 0.042


def test_squash_lengthens_flesh_along_its_lag_and_keeps_its_volume():
    rig = skeleton({"Belly": BELLY["Belly"]})
    key(rig, "location", {5: (0, 0, 0), 9: (0, 1, 0), 13: (0, 0, 0)})
    api.add_spring(rig, bones=["Belly"], preset="FLESH", max_offset=0.03, squash=1, frame_end=36)
    axes = play(bone_matrices, rig, FRAMES)[:, 1, :3, :3]
    assert_allclose(np.linalg.det(axes), 1, atol=5e-3)
    assert np.linalg.norm(axes[:, :, 1], axis=1).max() == pytest.approx(1.42, abs=0.02)


def test_a_connected_head_stays_and_a_note_says_so():
    rig = jolted(1)
    before = ends(rig, ["Navel"], FRAMES)[:, :, 0]
    (note,) = api.add_spring(rig, bones=["Navel"], preset="FLESH", frame_end=36).notes
    assert "Navel" in note and "Connected" in note
    assert_allclose(ends(rig, ["Navel"], FRAMES)[:, :, 0], before, atol=1e-5)


def test_flesh_loops_and_converts_to_keys():
    bpy.context.scene.frame_end = 13
    rig = key(skeleton(BELLY), "location", {1: (0, 0, 0), 7: (0, 0, 0.2), 13: (0, 0, 0)})
    spring = api.add_spring(rig, bones=["Belly"], preset="FLESH", squash=0.5, loop=True)
    cycle = np.arange(1, 13.1, 0.5)
    sprung = ends(rig, list(BELLY), cycle)
    assert abs(sprung[0, 0, 0, 2] - 1) > 0.005
    assert_allclose(sprung[0], sprung[-1], atol=1e-5)
    spring.to_keyframes()
    assert_allclose(ends(rig, list(BELLY), cycle), sprung, atol=2e-3)
