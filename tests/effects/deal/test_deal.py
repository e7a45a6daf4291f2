import math

import bpy
import numpy as np
import oracles
import pytest
from cards import LENGTH, THICKNESS, WIDTH, assert_apart, corners, poses
from numpy.testing import assert_allclose
from scenery import card, cube, duplicate, empty, key, matrix, path, play, select, vertices

from motion_addon import api

LAYOUTS = ["ROW", "GRID", "CIRCLE", "FAN", "STACK", "HANDS"]
FLIGHT = np.linspace(5, 17, 49)
TIMING = {"frame_start": 5, "duration": 0.5}


def landed(cards, **settings):
    api.deal(cards, **settings)
    return poses(cards, [1000])[0]


@pytest.mark.parametrize("trip", [(4, 0, 0), (0, -0.02, 0), (3, 2, 5), (-1, 1, -2), (0, 0, 3)])
def test_the_arc_is_the_half_circle_on_its_trip(trip):
    obj, start, length = cube(location=(1, 2, 3)), np.array([1, 2, 3]), np.linalg.norm(trip)
    api.deal([obj], targets=[start + trip], ease="LINEAR", **TIMING)
    points = path(obj, FLIGHT) - start
    assert_allclose(np.linalg.norm(points - np.divide(trip, 2), axis=1), length / 2, rtol=5e-4)
    assert_allclose(
        points @ trip / length**2, (1 - np.cos(np.linspace(0, np.pi, 49))) / 2, atol=3e-4
    )
    assert points[24, 2] == pytest.approx((trip[2] + math.hypot(*trip[:2])) / 2, abs=1e-5)
    assert_allclose(path(obj, [1, 5, 17, 40]) - start, np.outer([0, 0, 1, 1], trip), atol=1e-6)


@pytest.mark.parametrize(
    ("height", "side", "apex"),
    [(0, 0, (2, 0, 0)), (0.25, 0, (2, 0, 0.5)), (3, 0, (2, 0, 6)), (1, math.pi / 2, (2, 2, 0))],
)
def test_height_and_side(height, side, apex):
    obj = cube()
    api.deal([obj], targets=[(4, 0, 0)], height=height, side=side, **TIMING)
    assert_allclose(path(obj, [11]), [apex], atol=1e-5)


def test_a_spin_makes_whole_turns():
    obj = cube()
    api.deal([obj], targets=[(4, 0, 0)], spin=2, ease="LINEAR", **TIMING)
    expected = [oracles.rotation((0, 0, 1), angle) for angle in np.linspace(0, 4 * np.pi, 49)]
    assert_allclose(play(matrix, obj, FLIGHT)[:, :3, :3], expected, atol=3e-4)


def test_the_spring_overshoots_over_the_table():
    obj = card(location=(0, 0, 0.5))
    api.deal([obj], targets=[(4, 0, 0.01)], ease="SPRING", bounce=0.6, **TIMING)
    points = path(obj, np.linspace(5, 17, 200))
    assert points[:, 0].max() == pytest.approx(4 * 1.254, abs=0.02)
    assert points[:, 2].min() > 0.01 - 5e-4
    assert_allclose(points[-1], (4, 0, 0.01), atol=1e-6)


def test_a_trip_of_no_length_stays_put():
    obj = cube(location=(1, 2, 3))
    api.deal([obj], targets=[(1, 2, 3)], **TIMING)
    assert_allclose(path(obj, FLIGHT), [(1, 2, 3)] * 49, atol=1e-6)


@pytest.mark.parametrize(("fps", "base"), [(24, 1), (30, 1), (24, 1.001), (240, 10)])
@pytest.mark.parametrize("timing", [{"stagger": 0.15}, {"total": 0.7}])
def test_each_lands_exactly_and_on_time(scene, fps, base, timing):
    scene.render.fps, scene.render.fps_base = fps, base
    cards = [cube(location=(i, 0, 0)) for i in range(3)]
    targets = [(i, 4, 0) for i in range(3)]
    effect = api.deal(cards, targets=targets, frame_start=3, duration=0.4, **timing)
    for index, obj in enumerate(cards):
        frames = 3 + (0.15 * index + np.array([0, 0.2, 0.4])) * fps / base
        assert_allclose(path(obj, frames)[:, 1:], [(0, 0), (2, 2), (4, 0)], atol=1e-3)
        event = effect.events[index]
        assert (event.subject, event.frame) == (obj, pytest.approx(frames[-1], abs=1e-4))
        assert_allclose(event.position, (index, 4, 1), atol=1e-5)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, [0, 1, 2, 3]),
        ({"order": "NAME"}, [2, 1, 0, 3]),
        ({"order": "POSITION"}, [1, 3, 0, 2]),
        ({"order": "POSITION", "reverse_order": True}, [2, 0, 3, 1]),
        ({"order": "DISTANCE"}, [0, 3, 1, 2]),
    ],
)
def test_orders(settings, expected):
    places = {"Card.10": 1, "Card.2": -4, "Card.1": 9, "Card.100": 0}
    cards = [card(name, location=(x, 0, 0)) for name, x in places.items()]
    effect = api.deal(cards, **settings)
    assert [cards.index(event.subject) for event in effect.events] == expected
    assert np.argsort(poses(cards, [100])[0, :, 0, 3]).tolist() == expected
    assert not effect.is_stale


def test_a_random_order_follows_its_seed():
    effect = api.deal(api.add_deck(8), order="RANDOM", seed=1)
    first, other, again = ([e.subject for e in effect.update(seed=s).events] for s in (1, 2, 1))
    assert first == again != other
    assert set(first) == set(other)


def test_renaming_reorders_a_deal_by_name():
    cards = [card("A"), card("B")]
    effect = api.deal(cards, order="NAME")
    cards[0].name = "C"
    assert effect.is_stale


@pytest.mark.parametrize("layout", LAYOUTS)
def test_52_cards_never_dip_and_never_share_a_plane(layout):
    cards = api.add_deck(52, location=(0.3, 0.2, 0.75))
    timing = {"duration": 0.25, "total": 0.75}
    api.deal(cards, layout=layout, spacing=0.6, untidiness=0.3, spin=1, **timing)
    api.flip(cards, **timing)
    api.deal(cards, layout="STACK", reverse_order=True, **timing)
    assert corners(poses(cards, np.arange(1, 56, 0.37)))[..., 2].min() > 0.75 - 2e-5
    for resting in poses(cards, [1, 19, 37, 55]):
        assert_apart(resting)
        assert corners(resting)[..., 2].min() == pytest.approx(0.75, abs=1e-6)
    assert_allclose(resting[:, :2, 3], [resting[0, :2, 3]] * 52, atol=1e-6)


def test_a_row_and_a_grid():
    row = landed(api.add_deck(3), centre=(1, 2, 3), spacing=1.5)
    expected = [(1 + 1.5 * WIDTH * i, 2, 3 + THICKNESS / 2) for i in (-1, 0, 1)]
    assert_allclose(row[:, :3, 3], expected, atol=1e-6)
    grid = landed(api.add_deck(5), layout="GRID", columns=3, centre=(0, 0, 0), spacing=2)
    cells = np.array([(-2, 1), (0, 1), (2, 1), (-2, -1), (0, -1)]) * (WIDTH, LENGTH)
    assert_allclose(grid[:, :2, 3], cells, atol=1e-6)


def test_a_circle_faces_its_middle_and_a_fan_its_pivot():
    ring = landed(api.add_deck(4), layout="CIRCLE", radius=2)
    assert_allclose(ring[:, :2, 3], [(0, -2), (-2, 0), (0, 2), (2, 0)], atol=1e-6)
    assert_allclose(ring[:, :2, 1], -ring[:, :2, 3] / 2, atol=1e-5)
    fan = landed(api.add_deck(3), layout="FAN", radius=0.1, angle=math.pi, centre=(0, 0.1, 0))
    assert_allclose(fan[:, :2, 3], [(-0.1, 0), (0, 0.1), (0.1, 0)], atol=1e-6)
    assert_allclose(fan[:, :2, 1], 10 * fan[:, :2, 3], atol=1e-5)


def test_hands_are_dealt_in_turn_and_stay_face_down():
    hands = landed(api.add_deck(6), layout="HANDS", hands=2, radius=1, hand_spacing=0.5)
    expected = [(side * WIDTH / 2 * turn, -side) for turn in (-1, 0, 1) for side in (1, -1)]
    assert_allclose(hands[:, :2, 3], expected, atol=1e-6)
    assert_allclose(hands[:, 2, 2], -1, atol=1e-6)
    assert (np.diff(hands[::2, 2, 3]) > THICKNESS).all()


def test_a_default_layout_keeps_clear_of_the_deck():
    cards = api.add_deck(5)
    api.deal(cards, stagger=1)
    assert corners(poses(cards, [200]))[..., 1].max() < -LENGTH / 2


def test_upright_letters_take_their_own_widths_and_stay_upright():
    widths = [1, 3, 2]
    letters = [
        cube(scale=(w / 2, 1, 0.1), rotation_euler=(math.pi / 2, 0, 0.4 * w), location=(0, w, 1))
        for w in widths
    ]
    row = landed(letters, spacing=1, centre=(0, 0, 0))
    assert_allclose(row[:, :3, 3], [(-2.5, 0, 1), (-0.5, 0, 1), (2, 0, 1)], atol=1e-5)
    assert_allclose(row[:, :3, 1], [(0, 0, 1)] * 3, atol=1e-5)


def test_the_owner_or_a_table_places_the_layout():
    tiles = [card(location=(i, 0, 0)) for i in range(2)]
    effect = api.deal(tiles, spacing=1)
    effect.owner.location, effect.owner.rotation_euler = (0, 5, 2), (math.pi / 2, 0, 0)
    assert effect.is_stale
    effect.bake()
    assert_allclose(poses(tiles, [99])[0, :, :3, 3], [(-0.3, 4.99, 2), (0.3, 4.99, 2)], atol=1e-5)
    effect.update(centre=empty(location=(7, 0, 0), rotation_euler=(0, 0, math.pi / 2)))
    assert_allclose(poses(tiles, [99])[0, :, :3, 3], [(7, -0.3, 0.01), (7, 0.3, 0.01)], atol=1e-5)


@pytest.mark.parametrize("mirror", [1, -1])
def test_a_tilted_card_is_levelled_rigidly_without_dipping(mirror):
    obj = card(scale=(0.3 * mirror, 0.45, 0.01), rotation_euler=(0.6, 0.2, 2), location=(0, 0, 1))
    obj.location.z -= play(vertices, obj, [1])[..., 2].min()
    api.deal([obj], height=0, centre=(0.1, 0, 0), **TIMING)
    shapes = play(vertices, obj, FLIGHT)
    assert shapes[..., 2].min() > -1e-4
    assert_allclose(np.ptp(shapes[-1], axis=0), (0.6, 0.9, 0.02), atol=1e-5)
    spans = np.linalg.norm(shapes - shapes[:, :1], axis=2)
    assert_allclose(spans, [spans[0]] * 49, atol=1e-5)


def test_a_target_is_met_where_it_is_at_the_landing():
    up, down = card(), card(rotation_euler=(0, math.pi, 0))
    seat = key(empty(rotation_euler=(0, 0, 1)), "location", {1: (0, 0, 0), 33: (8, 0, 0)}, "LINEAR")
    effect = api.deal([up, down], targets=[seat, seat], stagger=0, **TIMING)
    first, second = poses([up, down], [17])[0]
    assert_allclose([first[:3, 3], second[:3, 3]], [(4, 0, 0)] * 2, atol=1e-5)
    assert_allclose(first[:3, :3], oracles.rotation((0, 0, 1), 1) * up.scale, atol=1e-5)
    assert_allclose(second[:3, :3], first[:3, :3] * (-1, 1, -1), atol=1e-5)
    seat.rotation_euler.z = 2
    assert effect.is_stale


def test_the_users_keys_play_underneath_even_from_a_scale_of_0():
    obj = key(cube(), "location", {1: (0, 0, 0), 33: (0, 0, 8)}, "LINEAR")
    key(obj, "scale", {20: (0, 0, 0), 30: (1, 1, 1)})
    api.deal([obj], targets=[empty(location=(5, 0, 0), rotation_euler=(0, 0, 1))], **TIMING)
    assert_allclose(path(obj, [5, 17, 33]), [(0, 0, 1), (5, 0, 0), (5, 0, 4)], atol=1e-5)
    assert_allclose(play(matrix, obj, [33])[0, :3, :3], oracles.rotation((0, 0, 1), 1), atol=1e-5)


def test_a_dealt_card_rides_a_turntable():
    table = key(empty(), "rotation_euler", {17: (0, 0, 0), 41: (0, 0, 2 * math.pi)}, "LINEAR")
    obj = card(parent=table, location=(1, 0, 0))
    api.deal([obj], targets=[(0, 3, 0)], **TIMING)
    angles = np.linspace(0, 2 * math.pi, 17)
    expected = 3 * np.column_stack([-np.sin(angles), np.cos(angles), 0 * angles])
    assert_allclose(path(obj, np.linspace(17, 41, 17)), expected, atol=2e-3)
    api.deal([obj], targets=[(0, 0, 0)], frame_start=20)


def test_a_spring_sits_on_a_dealt_card_and_both_convert():
    obj = card()
    spring = api.add_spring(obj, duration=0.3)
    deal = api.deal([obj], targets=[(4, 0, 0.01)], height=0, duration=0.2)
    assert api.bake_all() == [spring]
    before = play(vertices, obj, FLIGHT)
    assert before[..., 0].max() > 4.5
    deal.to_keyframes()
    spring.to_keyframes()
    assert not obj.constraints
    assert_allclose(play(vertices, obj, FLIGHT), before, atol=2e-3)


def test_a_duplicated_card_keeps_its_landing():
    cards = api.add_deck(3)
    api.deal(cards)
    (copy,) = duplicate(cards[2])
    api.bake_all()
    assert_allclose(*poses([cards[2], copy], [99])[0], atol=1e-6)


def test_a_deleted_card_takes_its_target_with_it():
    cards = [card(), card(), card()]
    effect = api.deal(cards, targets=[(1, 0, 0), (2, 0, 0), empty(location=(3, 0, 0))])
    bpy.data.objects.remove(cards.pop(0))
    bpy.ops.motion.forget_missing(effect_id=effect.id)
    assert_allclose(poses(cards, [99])[0, :, 0, 3], [2, 3], atol=1e-6)


def test_the_operator_takes_selected_empties_as_targets():
    cards, seats = [card("A"), card("B")], [empty("1", (1, 0, 0)), empty("2", (2, 0, 0))]
    select(*cards, *seats)
    bpy.ops.motion.deal(layout="TARGETS")
    assert_allclose(poses(cards, [99])[0, :, 0, 3], [1, 2], atol=1e-6)
    select(empty("3", (3, 0, 0)), seats[1], bpy.context.object)
    bpy.ops.motion.deal_to_selected()
    assert_allclose(poses(cards, [99])[0, :, 0, 3], [2, 3], atol=1e-6)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"objects": []}, "nothing to deal"),
        ({"layout": "TARGETS"}, "only 0 targets"),
        ({"targets": [(0, 0, 0)]}, "2 objects, but only 1 targets"),
        ({"targets": [(0, 0), (0, 0)]}, "vector of 3"),
        ({"layout": "HEAP"}, "must be one of"),
        ({"hand": 2}, "None of the objects is in hand 2"),
        ({"spin": 0.5}, "whole number"),
    ],
)
def test_bad_input(settings, message):
    with pytest.raises(api.MotionError, match=message):
        api.deal(**{"objects": [card(), card()], **settings})
    assert len(bpy.data.objects) == 2
