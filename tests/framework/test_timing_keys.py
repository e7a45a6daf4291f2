"""A move's start and end as keys on its owner. At 24 fps, the usual move takes frames 1 to 25."""

import json

import bpy
import numpy as np
import pytest
from cards import poses
from hoses import poly_curve
from numpy.testing import assert_allclose
from scenery import cube, curves_in, duplicate, key, path, reload, snapshot

from motion_addon import api

START, END = '["Move Start"]', '["Move End"]'
TIMING = {"duration": 0.5, "stagger": 0.25, "use_timing_keys": True}


def curves(move):
    return {curve.data_path: curve for curve in curves_in(move.owner.animation_data.action)}


def keyed(move):
    return [point.co.x for name in (START, END) for point in curves(move)[name].keyframe_points]


def drag(move, start, end):
    for name, frame in ((START, start), (END, end)):
        points = curves(move)[name].keyframe_points
        if frame is None:
            points.clear()
        else:
            points[0].co.x = frame


def timing(move):
    return pytest.approx([move.settings[name] for name in ("frame_start", "duration", "stagger")])


def dealt(**settings):
    return api.deal(api.add_deck(3), **TIMING | settings)


def test_a_script_gets_no_keys_unless_it_asks_and_the_same_motion_if_it_does():
    cards, frames = api.add_deck(3), np.arange(0, 30, 1.5)
    deal = api.deal(cards, duration=0.5, stagger=0.25)
    before, actions = poses(cards, frames), len(bpy.data.actions)
    assert deal.owner.animation_data is None
    assert keyed(deal.update(use_timing_keys=True)) == [1, 25]
    assert {curve.group.name for curve in curves(deal).values()} == {"Timing"}
    assert_allclose(poses(cards, frames), before, atol=1e-7)
    assert not deal.is_stale
    deal.update(use_timing_keys=False)
    assert deal.owner.animation_data is None and "Move Start" not in deal.owner
    assert len(bpy.data.actions) == actions


@pytest.mark.parametrize("add", [api.deal, api.flip])
@pytest.mark.parametrize("spread", [{"stagger": 0.25}, {"total": 1}])
def test_dragged_keys_retime_the_motion(add, spread, tmp_path):
    cards, times = api.add_deck(3), np.linspace(0, 1, 17)
    move = add(cards, duration=0.5, use_timing_keys=True, **spread)
    before = poses(cards, 1 + 24 * times)
    drag(move, 10.5, 46.5)
    reload(tmp_path)
    assert move.is_stale
    assert api.bake_all() == [move] and not move.is_stale
    assert (move.settings.frame_start, move.settings.duration) == (10.5, 0.75)
    assert [event.frame for event in move.events] == pytest.approx([28.5, 37.5, 46.5])
    assert_allclose(poses(move.settings.objects, 10.5 + 36 * times), before, atol=5e-4)
    assert (keyed(move), move.notes) == ([10.5, 46.5], [])


def test_settings_move_the_keys_and_win_over_them():
    deal = dealt()
    assert keyed(deal.update(frame_start=5, stagger=0.5)) == [5, 41]
    bpy.context.scene.render.fps = 12
    assert keyed(deal.bake()) == [5, 23]
    drag(deal, 15, 51)
    assert keyed(deal.update(frame_start=5)) == [5, 41] and timing(deal) == [5, 1, 1]
    drag(deal, 15, 99)
    deal.owner.motion_effect.deal.duration = 2
    assert keyed(deal.bake()) == [15, 63]


@pytest.mark.parametrize(
    ("dragged", "expected", "note"),
    [
        ((73, 25), (25, 73), ""),
        ((25, 25), (25, 49), "one frame"),
        ((1, 1), (1, 25), "one frame"),
        ((11, None), (11, 35), "put back"),
        ((None, 49), (1, 49), "put back"),
        ((None, None), (1, 25), "put back"),
        ((1, 1.01), (1, 1 + 24 * 0.02), "cannot be as short"),
    ],
)
def test_swapped_coincident_and_deleted_keys(dragged, expected, note):
    deal = dealt()
    drag(deal, *dragged)
    assert deal.is_stale and not deal.bake().is_stale
    start, end = expected
    assert keyed(deal) == pytest.approx(expected)
    assert timing(deal) == [start, (end - start) / 48, (end - start) / 96]
    assert note in " ".join(deal.notes) and bool(deal.notes) == bool(note)


def test_extra_keys_retime_nothing():
    deal = dealt()
    curves(deal)[END].keyframe_points.insert(60, 0, keyframe_type="EXTREME")
    assert deal.is_stale and keyed(deal.bake()) == [1, 25]
    drag(deal, 41, 65)
    for name in (START, END):
        deal.owner.keyframe_insert(name, frame=20)
    assert keyed(deal.bake()) == [41, 65] and timing(deal) == [41, 0.5, 0.25]


def push_down(owner):
    animation = owner.animation_data
    animation.nla_tracks.new().strips.new("Strip", 1, animation.action)
    animation.action = None


@pytest.mark.parametrize(
    "damage", [push_down, lambda owner: owner.animation_data_clear(), lambda o: o.pop("Move End")]
)
def test_lost_keys_come_back_and_the_owner_still_counts_as_unkeyed(damage):
    cards = api.add_deck(3)
    plain = api.deal(cards).update(layout="STACK")
    spot = plain.owner.location[:]
    plain.remove()
    deal = api.deal(cards, layout="CIRCLE", **TIMING)
    assert deal.owner.location[:] != spot
    damage(deal.owner)
    assert deal.is_stale
    assert keyed(deal.update(layout="STACK")) == [1, 25] and not deal.is_stale
    assert deal.owner.location[:] == spot
    assert deal.remove() == [] and set(bpy.data.objects) == set(cards)
    assert not [action for action in bpy.data.actions if action.users]
    assert not bpy.data.actions or damage is not push_down


@pytest.mark.parametrize("keyed_first", [False, True])
def test_the_keys_of_a_moving_table_are_the_users(keyed_first):
    deal = dealt(layout="STACK", use_timing_keys=not keyed_first)
    owner, cards = deal.owner, deal.settings.objects
    for frame in (1, 101):
        owner.location = (frame - 1) / 100, 0, 0
        owner.keyframe_insert("location", frame=frame)
    for curve in curves_in(owner.animation_data.action):
        curve.keyframe_points[0].interpolation = "LINEAR"
    drag(deal.update(use_timing_keys=True), 11, 59)
    deal.bake()
    assert_allclose(poses(cards, [99])[0, :, 0, 3], [0.34, 0.46, 0.58], atol=1e-5)
    assert deal.remove() == ['Kept what you keyed: "Gather".']
    assert {curve.data_path for curve in curves_in(owner.animation_data.action)} == {"location"}
    assert "Move Start" not in owner
    assert_allclose(path(owner, [51]), [(0.5, 0, 0)], atol=1e-6)


def test_an_action_that_others_play_is_not_written_to():
    deal, other = dealt(), cube()
    key(other, "location", {1: (0, 0, 0), 9: (1, 0, 0)})
    action = deal.owner.animation_data.action = other.animation_data.action
    assert keyed(deal.bake()) == [1, 25]
    assert {curve.data_path for curve in curves_in(action)} == {"location"}


def test_the_keys_are_no_input_and_reach_no_export_or_conversion(tmp_path):
    deal = dealt(use_timing_keys=False)
    rider = cube(parent=deal.owner)
    spring = api.add_spring(rider)
    plain, with_keys = (tmp_path / name for name in ("plain.glb", "keys.glb"))
    api.export_clip(plain, clip="Clip", frame_end=30)
    deal.update(use_timing_keys=True)
    assert not spring.is_stale
    api.export_clip(with_keys, clip="Clip", frame_end=30)
    assert plain.read_bytes() == with_keys.read_bytes()
    drag(deal, 11, 35)
    cards = deal.settings.objects
    deal.to_keyframes()
    assert not {c.data_path for a in bpy.data.actions for c in curves_in(a)} & {START, END}
    moved = np.abs(np.diff(path(cards[0], [1, 11, 23, 35]), axis=0)).max(axis=1) > 1e-5
    assert moved.tolist() == [False, True, False]


def test_a_repeating_path_scales_its_laps_and_its_end():
    car, road = cube(), poly_curve([(0, 0, 0), (8, 0, 0)])
    bpy.context.scene.frame_end = 97
    follow = api.follow_path([car], road, repeat="PING_PONG", duration=1, use_timing_keys=True)
    assert keyed(follow) == [1, 97]
    drag(follow, 49, 97)
    assert follow.bake().settings.use_scene_range and follow.settings.duration == 0.5
    bpy.context.scene.frame_end = 121
    assert keyed(follow.bake()) == [49, 121]
    drag(follow, 10, 46)
    settings = follow.bake().settings
    assert (settings.use_scene_range, settings.frame_end, settings.duration) == (False, 46, 0.25)
    assert_allclose(path(car, [10, 13, 16, 22, 40])[:, 0], [0, 4, 8, 0, 8], atol=1e-3)
    follow.shift(5)
    assert keyed(follow) == [15, 51] and not follow.is_stale


@pytest.mark.parametrize("follows", [False, True])
@pytest.mark.parametrize(("scale", "offset"), [(3, 0), (1, 55), (0.5, 100), (1, -55)])
def test_scaling_a_whole_sequence_passes_over_its_old_frames(follows, scale, offset):
    cards, frames = api.add_deck(3), np.arange(1, 86, 2.5)
    moves = [
        api.deal(cards, layout="HANDS", hands=1, **TIMING),
        api.flip(cards, hand=1, together=False, frame_start=31, **TIMING),
        api.deal(cards, layout="STACK", frame_start=61, **TIMING),
    ]
    for move in moves[1:] * follows:
        move.update(gap=0.25)
    before = poses(cards, frames)
    spans = [np.array(keyed(move)) * scale + offset for move in moves]
    for move, span in zip(moves, spans, strict=True):
        drag(move, *span)
    api.bake_all()
    assert_allclose([keyed(move) for move in moves], spans)
    assert_allclose(poses(cards, frames * scale + offset), before, atol=5e-4)
    assert moves[2].settings.gap == pytest.approx(0.25 * scale * follows)
    assert not any(move.is_stale for move in moves)


def test_a_followers_keys_follow_and_a_real_overlap_changes_nothing():
    deal = dealt()
    gather = api.deal(deal.settings.objects, layout="STACK", after_previous=True, **TIMING)
    drag(deal, 1, 49)
    api.bake_all()
    assert keyed(gather) == [49, 73]
    drag(gather, 20, 44)
    before = snapshot()
    with pytest.raises(api.MotionError, match="overlap"):
        api.bake_all()
    assert snapshot() == before and gather.is_stale
    assert keyed(gather.update(gap=0.5)) == [61, 85]


def test_a_failed_retiming_puts_the_keys_back():
    deal = dealt()
    api.flip(deal.settings.objects, duration=25)
    with pytest.raises(api.MotionError, match="duration"):
        deal.retime(0.04)
    assert keyed(deal) == [1, 25] and not deal.is_stale
    drag(deal, 5, 17)
    deal.retime(2)
    assert keyed(deal) == [5, 11]


def test_a_duplicated_card_has_keys_of_its_own():
    deal = dealt()
    duplicate(deal.settings.objects[2])
    api.bake_all()
    _, copy = api.effects()
    assert (keyed(deal), keyed(copy)) == ([1, 25], [13, 25])


def test_tweak_mode_leaves_the_keys_until_it_ends():
    deal = dealt()
    push_down(deal.owner)
    deal.bake()
    animation = deal.owner.animation_data
    track = animation.nla_tracks.active = animation.nla_tracks[0]
    track.strips[0].select = True
    animation.use_tweak_mode = True
    assert animation.action == track.strips[0].action
    assert not deal.update(frame_start=11).is_stale
    animation.use_tweak_mode = False
    assert deal.is_stale and keyed(deal.bake()) == [11, 35]
    animation.use_tweak_mode = True
    assert not deal.update(use_timing_keys=False).is_stale
    animation.use_tweak_mode = False
    assert deal.is_stale and deal.bake().owner.animation_data is None


def test_converting_a_spring_on_the_owner_leaves_the_keys_to_the_move():
    deal = dealt()
    key(deal.owner, "location", {1: (0, 0, 0), 9: (1, 0, 0)})
    bpy.context.scene.frame_end = 30
    api.add_spring(deal.owner).to_keyframes()
    drag(deal, 11, 35)
    assert timing(deal.bake()) == [11, 0.5, 0.25]
    api.add_spring(deal.owner)
    api.to_keyframes(deal.owner)
    # The actions that a conversion replaces are kept as they were.
    played = [action for action in bpy.data.actions if not action.use_fake_user]
    assert played and not {c.data_path for a in played for c in curves_in(a)} & {START, END}


def test_a_corrupt_timing_breaks_no_move():
    deal = dealt()
    flip = api.flip(deal.settings.objects, gap=0.5, **TIMING)
    stored = deal.owner.motion_effect
    stored.state = json.dumps(json.loads(stored.state) | {"timing": 7})
    drag(deal, 11, 35)
    api.bake_all()
    assert (keyed(deal), keyed(flip)) == ([1, 25], [37, 61])


def test_swaps_that_are_dragged_past_each_others_old_frames():
    back, front = api.add_deck(2)
    swap = {"style": "SWAP", "fronts": [front], **TIMING}
    moves = [api.flip([back], **swap), api.flip([back], reverse=True, gap=0.5, **swap)]
    frames = np.arange(0.25, 40, 2)
    before = poses([back, front], frames)
    drag(moves[0], 101, 113)
    api.bake_all()
    assert keyed(moves[1]) == [125, 137]
    assert_allclose(poses([back, front], frames + 100), before, atol=5e-4)
