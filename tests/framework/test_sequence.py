"""Moves that follow each other on the same cards."""

import bpy
import numpy as np
import pytest
from bursts import alive
from cards import assert_apart, corners, poses
from numpy.testing import assert_allclose
from scenery import card, reload, select, snapshot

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


def starts(moves):
    return [move.settings.frame_start for move in moves]


def chained(cards, **settings):
    """At 24 fps each move of three cards takes 12 + 2 * 6 frames: 1 to 25, 31 to 55, 55 to 79."""
    timing = {"duration": 0.5, "stagger": 0.25, **settings}
    return (
        api.deal(cards, layout="HANDS", hands=1, **timing),
        api.flip(cards, hand=1, together=False, gap=0.25, **timing),
        api.deal(cards, layout="STACK", after_previous=True, **timing),
    )


@pytest.mark.parametrize("frames", [40, -10.25])
def test_shifting_the_sequence_plays_it_later(frames):
    cards, other = api.add_deck(3), api.flip([card()], frame_start=30)
    moves = deal_flip_gather(cards)
    before = poses(cards, FRAMES)
    assert moves[1].shift(frames) == list(moves)
    assert starts(moves) == [1 + frames, 25 + frames, 55 + frames]
    assert_allclose(poses(cards, FRAMES + frames), before, atol=5e-4)
    assert (other.settings.frame_start, api.bake_all()) == (30, [])
    unchanged = snapshot()
    for bad in ("later", float("nan"), 1_048_570):
        with pytest.raises(api.MotionError):
            moves[0].shift(bad)
        assert snapshot() == unchanged


def test_the_dialog_changes_the_speed_and_then_shifts():
    moves = chained(api.add_deck(3))
    bpy.ops.motion.retime(effect_id=moves[2].id, speed=2, shift=10)
    assert starts(moves) == [11, 26, 38]
    assert ([move.settings.gap for move in moves], api.bake_all()) == ([0, 0.125, 0], [])


@pytest.mark.parametrize(
    ("change", "expected"),
    [({"duration": 3}, [1, 91, 115]), ({"frame_start": 200.5}, [200.5, 230.5, 254.5])],
)
def test_moves_follow_the_previous_one_over_their_own_old_frames(change, expected):
    cards = api.add_deck(3)
    moves = chained(cards)
    assert starts(moves) == [1, 31, 55]
    tail = np.arange(0, 50, 1.5)
    before = poses(cards, 31 + tail)
    moves[0].update(**change)
    assert moves[1].is_stale and moves[2].is_stale
    api.bake_all()
    assert starts(moves) == expected
    assert_allclose(poses(cards, expected[1] + tail), before, atol=5e-4)
    assert not any(move.is_stale for move in moves)


def test_the_start_and_the_gap_of_a_follower_set_each_other():
    deal, flip, gather = chained(api.add_deck(3))
    assert flip.update(gap=-0.5).settings.frame_start == 13
    assert flip.update(frame_start=37).settings.gap == 0.5
    bpy.context.scene.render.fps = 48
    api.bake_all()
    assert starts([flip, gather]) == [1 + 48 + 24, 1 + 48 + 24 + 48]
    assert flip.update(gap=-100).settings.frame_start == deal.settings.frame_start
    gather.update(frame_start=-100)
    assert (gather.settings.after_previous, gather.settings.frame_start) == (False, -100)
    assert any("follows it no more" in note for note in gather.notes)


def test_a_follower_may_not_overlap_a_move_that_stays():
    cards = api.add_deck(1)
    first = api.deal(cards, duration=1)
    second = api.deal(cards, duration=1, after_previous=True)
    api.deal(cards, duration=1, frame_start=60)
    first.update(duration=2)
    with pytest.raises(api.MotionError, match="overlap"):
        api.bake_all()
    assert second.is_stale and second.settings.frame_start == 25
    with pytest.raises(api.MotionError, match="overlap"):
        first.update(duration=3)


@pytest.mark.parametrize("ending", ["remove", "to_keyframes"])
def test_a_follower_stays_when_the_previous_move_ends(ending, tmp_path):
    deal, flip, gather = chained(api.add_deck(3))
    getattr(flip, ending)()
    api.bake_all()
    assert (gather.settings.frame_start, gather.settings.gap) == (55, 1.25)
    reload(tmp_path)
    deal.update(frame_start=3)
    api.bake_all()
    assert gather.settings.frame_start == 57
    deal.remove()
    api.bake_all()
    assert gather.settings.frame_start == 57 and not gather.is_stale
    assert any("No earlier move" in note for note in gather.notes)


def test_extend_scene_reaches_the_end_of_the_sequence_and_never_shortens():
    scene = bpy.context.scene
    deal, _, gather = chained(api.add_deck(3))
    gather.update(gap=0.1)
    for before, stretch, after in ((20, 100, 82), (100, 100, 100), (100, 200, 163)):
        scene.frame_end, scene.render.frame_map_new = before, stretch
        bpy.ops.motion.extend_scene(effect_id=deal.id)
        assert scene.frame_end == after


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
