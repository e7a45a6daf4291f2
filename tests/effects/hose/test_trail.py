import math

import numpy as np
import pytest
from hoses import degrees_between, distance_to_line, lengths, moving, poly_curve
from numpy.testing import assert_allclose
from scenery import bone_matrices, empty, joints, key, path, play

from motion_addon import api

pytestmark = pytest.mark.solver


def snake(head, anchor=None, **settings):
    return api.add_hose(anchor, head, mode="TRAIL", **{"length": 2, "segments": 20, **settings})


def course(frame):
    """An S, a pause, an upright loop, and a straight."""
    way = (frame - 1 - np.clip(frame - 40, 0, 15)) / 8
    if way < 6:
        return way, 0.6 * math.sin(way * math.pi / 3) * math.sin(way * math.pi / 6), 0
    angle = min((way - 6) / 0.8, 2 * math.pi)
    return 6 + 0.8 * math.sin(angle) + way - 6 - 0.8 * angle, 0, 0.8 * (1 - math.cos(angle))


def test_an_s_a_pause_and_an_upright_loop(scene):
    scene.frame_end = 130
    head = moving(course, frames=range(1, 132))
    hose, frames = snake(head).owner, np.arange(1, 130, 0.7)
    points, trail = play(joints, hose, frames), path(head, np.arange(1, 131, 0.125))
    assert_allclose(points[:, -1], path(head, frames), atol=5e-4)
    assert distance_to_line(points[frames > 20][::3], trail).max() < 1e-3
    assert_allclose(lengths(points), 0.1, rtol=1e-4)
    paused = points[(frames > 40.5) & (frames < 54.5)]
    assert np.abs(paused - paused[0]).max() < 1e-5
    axes = play(bone_matrices, hose, frames)[..., :3, :3]
    assert degrees_between(axes[1:, ..., 0], axes[:-1, ..., 0]).max() < 10
    assert axes[..., 2, 2].min() < -0.99, "It is upside down at the top of the loop"
    assert axes[-1, :, 2, 2].min() > 0.999


def test_it_starts_behind_the_head_or_toward_its_anchor():
    head = key(empty(), "location", {10: (1, 0, 0), 30: (1, 3, 0)})
    assert_allclose(joints(snake(head).owner), np.linspace((1, -2, 0), (1, 0, 0), 21), atol=1e-4)
    effect = api.add_hose((4, 0, 4), head, mode="TRAIL", segments=5)
    assert_allclose(joints(effect.owner), np.linspace((4, 0, 4), (1, 0, 0), 6), atol=1e-4)


def test_it_unwinds_from_a_drawn_curve():
    corner = np.array([(0, 0, 0), (0, 2, 0), (2, 2, 0.0)])
    head = key(empty(), "location", {1: (2, 2, 0), 41: (3, 2, 0)}, "LINEAR")
    effect = api.add_hose(None, head, mode="TRAIL", segments=20, shape=poly_curve(corner[::-1]))
    points = play(joints, effect.owner, [1, 41])
    assert_allclose(points[:, 0], [(0, 0, 0), (0, 1, 0)], atol=1e-3)
    assert_allclose(points[:, 10], [(0, 2, 0), (1, 2, 0)], atol=1e-3)


def test_the_slither_is_a_wave_that_stands_on_the_trail():
    head = key(empty(), "location", {1: (0, 0, 0), 37: (6, 0, 0)}, "LINEAR")
    effect = snake(head, slither=0.08, wavelength=0.5, segments=40)
    points = play(joints, effect.owner, [20, 23.5, 40, 48])
    body = points[:, :25]
    assert_allclose(
        np.abs(body[..., 1]), np.abs(0.08 * np.sin(2 * math.pi * body[..., 0])), atol=1e-3
    )
    assert_allclose(points[:, -1], path(head, [20, 23.5, 40, 48]), atol=5e-4)
    assert_allclose(lengths(points), 0.05, rtol=1e-4)
    assert_allclose(points[2], points[3], atol=1e-6)


@pytest.mark.parametrize("slither", [0, 0.1])
@pytest.mark.parametrize(
    "stops", [[(0, 0, 0)], [(0, 0, 0), (3, 0, 0), (0, 0, 0)], [(0, 0, 0), (0, 0, 4), (1, 0, 4)]]
)
def test_a_head_that_stands_turns_back_or_climbs_keeps_the_links_whole(stops, slither):
    head = key(empty(), "location", {1 + 20 * i: stop for i, stop in enumerate(stops)}, "LINEAR")
    points = play(joints, snake(head, slither=slither).owner, range(1, 49))
    assert_allclose(lengths(points), 0.1, rtol=1e-4)
    assert_allclose(points[:, -1], path(head, range(1, 49)), atol=1e-4)


def test_a_dragged_head_pulls_the_body_after_it():
    effect = snake((0, 0, 0), (-1, 0, 0))
    for y in (0.5, 1):
        effect.settings.target.location.y = y
        points = joints(effect.owner)
    assert_allclose(points[[0, 10, 20]], [(-1, 0, 0), (0, 0, 0), (0, 1, 0)], atol=1e-4)
