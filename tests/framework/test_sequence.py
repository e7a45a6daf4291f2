"""Moves that follow each other on the same cards."""

import bpy
import numpy as np
import pytest
from bursts import alive
from cards import assert_apart, corners, poses
from numpy.testing import assert_allclose
from scenery import card, select, snapshot

from motion_addon import api
from motion_addon.demo.card_advert import apply_client_changes, build_advert

FRAMES = np.arange(1, 80, 0.75)


def deal_flip_gather(cards):
    timing = {"duration": 0.5, "stagger": 0.1}
    return (
        api.deal(cards, layout="CIRCLE", frame_start=1, **timing),
        api.flip(cards, frame_start=25, **timing),
        api.deal(cards, layout="STACK", frame_start=55, **timing),
    )


def test_retiming_the_flip_leaves_the_others_alone():
    cards = api.add_deck(3)
    _, flip, _ = deal_flip_gather(cards)
    before = poses(cards, FRAMES)
    flip.update(frame_start=32, duration=0.25)
    outside = (FRAMES < 25) | (FRAMES > 43)
    for _ in ("as it is", "baked again"):
        after = poses(cards, FRAMES)
        assert_allclose(after[outside], before[outside], atol=1e-5)
        assert_allclose(after[FRAMES < 32][-1], before[FRAMES < 25][-1], atol=1e-5)
        api.bake_all()
    assert np.linalg.norm(np.diff(after[..., :3, 3], axis=0), axis=2).max() < 0.04
    assert_allclose(after[-1, :, :2, 3], 0, atol=1e-6)
    assert_allclose(after[-1, :, :3, :3], [np.eye(3)] * 3, atol=1e-5)


def test_each_move_starts_after_the_last_unless_told():
    cards = api.add_deck(2)
    moves = [add(cards, duration=0.5, stagger=0.25) for add in (api.deal, api.flip, api.deal)]
    assert [move.settings.frame_start for move in moves] == [1, 19, 37]
    with pytest.raises(api.MotionError, match="overlap"):
        moves[2].update(frame_start=10)


@pytest.mark.parametrize("speed", [1.2, 0.4])
def test_retiming_the_sequence_plays_it_at_another_speed(speed):
    cards, other = api.add_deck(3), api.flip([card()], frame_start=30)
    moves = deal_flip_gather(cards)
    before = poses(cards, FRAMES)
    assert moves[1].retime(speed) == list(moves)
    assert_allclose(poses(cards, 1 + (FRAMES - 1) / speed), before, atol=5e-4)
    assert (other.settings.frame_start, api.bake_all()) == (30, [])


def test_a_refused_retiming_changes_nothing():
    deal, _, gather = deal_flip_gather(api.add_deck(2))
    gather.update(duration=500)
    before = snapshot()
    for speed in (0.5, 0, "fast"):
        with pytest.raises(api.MotionError, match="must be a number"):
            deal.retime(speed)
        assert snapshot() == before
    assert (deal.settings.duration, api.bake_all()) == (0.5, [])
    with pytest.raises(api.MotionError, match="sequence"):
        api.add_spring(card()).retime(2)


def test_moves_that_interleave_settle_in_one_bake():
    cards = api.add_deck(4)
    deal = api.deal(cards, frame_start=1, stagger=1, duration=0.2, centre=(0, 1, 0))
    api.flip(cards, frame_start=30, stagger=0, duration=0.2)
    deal.update(spacing=2)
    api.bake_all()
    assert not any(effect.is_stale for effect in api.effects())
    assert_allclose(np.diff(poses(cards, [99])[0, :, 0, 3]), 0.128, atol=1e-5)


def test_the_buttons_keep_to_a_hand_when_the_players_change():
    bpy.ops.motion.add_deck(count=12)
    cards = sorted(bpy.context.selected_objects, key=lambda obj: obj.name)
    bpy.ops.motion.deal(layout="HANDS")
    select(*cards[1::4])
    bpy.ops.motion.flip()
    bpy.ops.motion.deal()
    select(*cards)
    bpy.ops.motion.gather()
    bpy.ops.motion.retime(speed=2)
    deal, _, fan, gather = api.effects()
    assert (fan.settings.layout, deal.settings.duration) == ("FAN", 0.3)
    for hands in (4, 6, 3):
        deal.update(hands=hands)
        api.bake_all()
        assert not any(effect.is_stale for effect in api.effects())
        dealt, shown, stacked = poses(
            cards, [fan.settings.frame_start, gather.settings.frame_start, 999]
        )
        assert np.flatnonzero(shown[:, 2, 2] > 0).tolist() == list(range(1, 12, hands))
        assert_allclose(
            shown[1::hands, :2, 3].mean(axis=0), dealt[1::hands, :2, 3].mean(axis=0), atol=0.01
        )
        assert_apart(shown)
        assert_apart(stacked)
        assert_allclose(stacked[:, :2, 3], 0, atol=1e-6)
        assert corners(poses(cards, FRAMES))[..., 2].min() > -2e-5


def test_the_card_advert_and_its_two_edits():
    advert = build_advert()
    cards, fan, gather = advert.cards, advert.fan, advert.gather
    assert len({card.data.materials[0] for card in cards}) == 20
    end = gather.events[-1].frame
    for players, speed in ((4, 1), (6, 1.2)):
        assert not any(effect.is_stale for effect in api.effects())
        assert gather.events[-1].frame == pytest.approx(1 + (end - 1) / speed, abs=1e-3)
        dealt, fanned, stacked = poses(
            cards, [move.events[-1].frame for move in (advert.deal, fan, gather)]
        )
        seats = np.arctan2(dealt[:, 0, 1], dealt[:, 1, 1]) * players / (2 * np.pi)
        assert_allclose(np.round(seats) % players, np.arange(20) % players)
        assert np.flatnonzero(fanned[:, 2, 2] > 0).tolist() == list(range(0, 20, players))
        sparks = alive(advert.sparks, fan.events[0].frame + 1e-3)
        assert_allclose(sparks[:, :3, 3], [fanned[0, :3, 3]] * 40, atol=1e-3)
        assert_allclose(stacked[:, :2, 3], 0, atol=1e-6)
        assert_apart(fanned)
        if players == 4:
            apply_client_changes(advert)
