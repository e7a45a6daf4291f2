import math

import bpy
import numpy as np
import oracles
import pytest
from cards import corners, extent, poses
from numpy.testing import assert_allclose
from scenery import card, empty, matrix, play, select, vertices

from motion_addon import api

TURN = {"duration": 0.5, "ease": "LINEAR"}


def sides():
    return card("Back"), card("Front")


def shows(obj, frames):
    return play(extent, obj, frames) > 1e-3


def turned(obj, frames):
    linear = play(matrix, obj, frames)[:, :3, :3] / obj.scale
    return np.arctan2(linear[:, 0, 2], linear[:, 0, 0])


def test_a_swap_shows_one_side_at_a_time_and_the_reverse_undoes_it():
    back, front = sides()
    rest = vertices(back)
    api.flip([back], fronts=[front], frame_start=5, **TURN)
    api.flip([back], fronts=[front], frame_start=25, reverse=True, **TURN)
    frames = np.arange(1.05, 45, 0.1)
    is_open = (frames > 11) & (frames < 31)
    assert (shows(front, frames) == is_open).all()
    assert (shows(back, frames) != is_open).all()
    assert_allclose(turned(back, [5, 8, 10, 34, 37]), np.radians([0, 45, 75, 45, 0]), atol=1e-3)
    assert_allclose(turned(front, [12, 14, 17, 28]), np.radians([-75, -45, 0, -45]), atol=1e-3)
    assert_allclose(
        [*play(vertices, front, [20]), *play(vertices, back, [40])], [rest] * 2, atol=1e-5
    )
    assert min(play(vertices, side, frames)[..., 2].min() for side in (back, front)) > -1e-4


def test_a_card_that_starts_open_closes():
    back, front = sides()
    api.flip([back], fronts=[front], frame_start=5, reverse=True, **TURN)
    assert [shows(side, [1, 40]).tolist() for side in (back, front)] == [
        [False, True],
        [True, False],
    ]


@pytest.mark.parametrize("first", [0, 1])
def test_swaps_convert_to_keys(first):
    back, front = sides()
    flips = [
        api.flip([back], fronts=[front], frame_start=f, reverse=f > 5, **TURN) for f in (5, 25)
    ]
    frames = np.arange(1.25, 45, 0.5)
    before = [play(vertices, side, frames) for side in (back, front)]
    for flip in (flips[first], flips[1 - first]):
        flip.to_keyframes()
        assert_allclose([play(vertices, side, frames) for side in (back, front)], before, atol=1e-3)


def test_a_holder_is_dealt_and_its_two_children_swap():
    holder = empty()
    front, back = card("A front", parent=holder), card("B", parent=holder)
    api.deal([holder], targets=[(3, 0, 0)], duration=0.5)
    api.flip([holder], style="SWAP", **TURN)
    assert [shows(side, [13, 40]).tolist() for side in (back, front)] == [
        [True, False],
        [False, True],
    ]
    assert_allclose(play(matrix, front, [40])[0, :3, 3], (3, 0, 0.01), atol=1e-5)


def test_the_operator_pairs_what_lies_together():
    pairs = [
        [card(f"{side} {x}", location=(x, 0, 0)) for side in ("Back", "Front")] for x in (0, 2)
    ]
    select(*pairs[0], *pairs[1])
    bpy.ops.motion.flip(style="SWAP")
    settings = api.effects()[0].settings
    assert [list(pair) for pair in zip(settings.objects, settings.fronts, strict=True)] == pairs


def test_a_swap_needs_its_fronts():
    back, front = sides()
    cases = {
        "no front": {"style": "SWAP"},
        "twice": {"fronts": [back]},
        "2 fronts": {"fronts": [front, card()]},
    }
    for message, settings in cases.items():
        with pytest.raises(api.MotionError, match=message):
            api.flip([back], **settings)


def test_a_closed_card_sways_and_an_open_one_does_not(scene):
    scene.frame_end = 160
    obj, sway = card(), {"sway": 0.1, "sway_period": 1, **TURN}
    api.flip([obj], frame_start=61, **sway)
    api.flip([obj], frame_start=89, reverse=True, **sway)
    api.bake_all()
    steady = np.arange(13, 49, 0.5)
    for start in (0, 100):
        swing = 0.1 * np.sin(2 * math.pi * (steady[:-2] - 1) / 24)
        assert_allclose(np.abs(turned(obj, start + steady[:-2])), np.abs(swing), atol=1e-3)
    assert_allclose(np.abs(turned(obj, np.arange(73, 89))), math.pi, atol=1e-4)
    assert play(vertices, obj, np.arange(1, 160, 0.7))[..., 2].min() > -1e-4


def test_the_sway_waits_for_the_deal():
    obj = card()
    api.deal([obj], targets=[(3, 0, 0.01)], duration=0.5)
    api.flip([obj], frame_start=40, sway=0.2)
    assert_allclose(turned(obj, range(1, 14)), 0, atol=1e-6)
    assert np.abs(turned(obj, range(14, 40))).max() > 0.1


@pytest.mark.parametrize("mirror", [1, -1])
def test_a_packet_turns_as_one_body(mirror):
    cards = api.add_deck(4)
    cards[1].scale.x = mirror
    api.deal(cards, layout="FAN", duration=0.1, stagger=0)
    api.flip(cards, together=True, frame_start=5, **TURN)
    points = corners(poses(cards, np.arange(5, 17.1, 0.5))).reshape(25, -1, 3)
    spans = np.linalg.norm(points[:, :, None] - points[:, None], axis=-1)
    assert_allclose(spans, [spans[0]] * 25, atol=3e-5)
    assert points[..., 2].min() > -2e-5
    assert_allclose(points[-1, :, 2], points[0, :, 2].max() - points[0, :, 2], atol=1e-6)


def test_a_spring_overshoots_the_half_turn_without_dipping():
    obj = card()
    api.flip([obj], ease="SPRING", bounce=0.6, duration=1, lift=0)
    frames = np.arange(1, 25.01, 0.05)
    assert np.unwrap(turned(obj, frames)).max() == pytest.approx(1.254 * math.pi, abs=0.01)
    assert play(vertices, obj, frames)[..., 2].min() > -2e-3
    assert_allclose(
        play(matrix, obj, [25])[0, :3, :3],
        oracles.rotation((0, 1, 0), math.pi) * obj.scale,
        atol=1e-5,
    )
