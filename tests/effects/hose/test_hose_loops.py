import math

import numpy as np
import pytest
from hoses import degrees_between, lengths
from numpy.testing import assert_allclose
from scenery import bone_matrices, empty, joints, key, play

from motion_addon import api

pytestmark = pytest.mark.solver

RANGE = {"frame_start": 1, "frame_end": 25, "loop": True}


def driven(*expressions):
    obj = empty()
    for index, expression in enumerate(expressions):
        obj.driver_add("location", index).driver.expression = expression.replace(
            "T", "(frame - 1) * pi / 12"
        )
    return obj


def circling(travel=0, size=0.3):
    anchor = driven(f"{travel} * (frame - 1) / 24", "0", "1")
    return anchor, driven(
        f"2 + {travel} * (frame - 1) / 24 + {size} * cos(T)", f"{size} * sin(T)", "1"
    )


@pytest.mark.parametrize("travel", [0, 4])
@pytest.mark.parametrize(
    "settings",
    [{"mode": "ROPE"}, {"mode": "CHAIN"}, {"mode": "TRAIL"}, {"mode": "TRAIL", "slither": 0.05}],
    ids=lambda settings: " ".join(map(str, settings.values())),
)
def test_position_speed_and_roll_match_at_the_seam(settings, travel):
    effect = api.add_hose(*circling(travel), length=3, segments=16, **settings, **RANGE)
    frames = np.array([1, 1.05, 24.95, 25, 7.5, 31.5, -16.5])
    first, second, before, last, inside, later, earlier = play(joints, effect.owner, frames)
    shift = np.array([travel, 0, 0])
    assert_allclose(last - shift, first, atol=1e-4)
    assert_allclose(last - before, second - first, atol=0.1 * np.abs(second - first).max())
    assert_allclose([later - shift, earlier + shift], [inside] * 2, atol=1e-4)
    sides = play(bone_matrices, effect.owner, [1, 24.999])[..., :3, 0]
    assert degrees_between(*sides).max() < 0.1
    assert effect.report["seam"] < 1e-3


def test_what_remains_of_a_seam_is_reported_and_blended_away():
    effect = api.add_hose(
        *circling(size=0.1), mode="ROPE", length=3, segments=8, damping=0, **RANGE
    )
    assert effect.report["seam"] > 0.003
    assert "blended away" in effect.notes[0]
    points = play(joints, effect.owner, [1, 13, 24.999])
    assert_allclose(points[0], points[2], atol=5e-4)
    assert_allclose(lengths(points), 3 / 8, rtol=1e-4)
    assert_allclose(points[1, -1], (1.9, 0, 1), atol=3e-4)


def test_ends_that_do_not_come_back_are_reported_and_followed():
    target = key(empty(), "location", {1: (2, 0, 0), 25: (2, 0.5, 0)})
    effect = api.add_hose((0, 0, 0), target, mode="ROPE", length=3, **RANGE)
    assert effect.report["seam"] == pytest.approx(0.5, abs=0.1)
    assert "do not come back" in effect.notes[0]
    assert_allclose(play(joints, effect.owner, [24.999])[0, -1], (2, 0.5, 0), atol=5e-4)


def test_a_looping_snake_lies_on_its_circle_from_the_first_frame():
    effect = api.add_hose(
        None, driven("cos(T)", "sin(T)", "0"), mode="TRAIL", length=math.pi, **RANGE
    )
    assert_allclose(np.linalg.norm(joints(effect.owner), axis=1), 1, atol=1e-3)
