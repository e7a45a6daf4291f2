import math

import bpy
import numpy as np
import oracles
import pytest
from numpy.testing import assert_allclose
from scenery import assign, card, cube, empty, key, matrix, path, play, vertices

from motion_addon import api

FRAMES = np.arange(1, 30, 0.25)


def distances(points):
    return np.linalg.norm(points[..., :, None, :] - points[..., None, :, :], axis=-1)


def half_turned(points, axis):
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    return (points - middle) @ oracles.rotation(axis, math.pi).T + middle


@pytest.mark.parametrize("mode", ["XYZ", "QUATERNION", "AXIS_ANGLE"])
@pytest.mark.parametrize("mirror", [1, -1])
def test_a_scaled_cube_turns_rigidly_and_clears_the_table(mode, mirror):
    obj = card(scale=(0.3 * mirror, 0.45, 0.01), rotation_euler=(0, 0, 0.7))
    obj.rotation_mode = mode
    start = vertices(obj)
    api.flip([obj], frame_start=5, duration=0.5, lift=0)
    shapes = play(vertices, obj, FRAMES)
    assert_allclose(distances(shapes), [distances(start)] * len(FRAMES), atol=1e-5)
    assert shapes[..., 2].min() > -1e-4
    assert_allclose(shapes[FRAMES <= 5], [start] * 17, atol=1e-6)
    long_edge = (-math.sin(0.7), math.cos(0.7), 0)
    assert_allclose(shapes[FRAMES >= 17][[0, -1]], [half_turned(start, long_edge)] * 2, atol=1e-5)


@pytest.mark.parametrize("axis", "XYZ")
@pytest.mark.parametrize("reverse", [False, True])
def test_a_linear_turn_about_a_chosen_axis(axis, reverse):
    obj = cube()
    api.flip([obj], frame_start=1, duration=1, axis=axis, reverse=reverse, ease="LINEAR")
    angles = np.minimum((FRAMES - 1) / 24, 1) * (-math.pi if reverse else math.pi)
    expected = [oracles.rotation(np.eye(3)["XYZ".index(axis)], angle) for angle in angles]
    assert_allclose(play(matrix, obj, FRAMES)[:, :3, :3], expected, atol=3e-4)


def test_an_origin_at_a_corner_still_lands_in_place():
    obj = card()
    for vertex in obj.data.vertices:
        vertex.co = np.array(vertex.co) + 1
    start = vertices(obj)
    api.flip([obj], duration=0.5)
    shapes = play(vertices, obj, FRAMES)
    assert shapes[..., 2].min() > start[:, 2].min() - 1e-4
    assert_allclose(shapes[-1], half_turned(start, (0, 1, 0)), atol=1e-5)


def test_a_sheared_card_stays_rigid():
    obj = card(parent=empty(scale=(3, 1, 1)), rotation_euler=(0, 0, 0.6))
    start = vertices(obj)
    api.flip([obj], duration=0.5)
    shapes = play(vertices, obj, FRAMES)
    assert_allclose(distances(shapes), [distances(start)] * len(FRAMES), atol=1e-4)
    assert shapes[..., 2].min() > -1e-4
    assert_allclose(shapes[-1, :, 2], 0.02 - start[:, 2], atol=1e-5)


def test_an_empty_is_lifted_by_what_it_carries():
    holder = empty()
    face = card(parent=holder)
    api.flip([holder], duration=0.5)
    assert play(vertices, face, FRAMES)[..., 2].min() > -1e-4


def test_an_instance_is_lifted_by_its_collection(scene):
    collection, face = bpy.data.collections.new("Card"), card()
    collection.objects.link(face)
    scene.collection.objects.unlink(face)
    instance = empty(instance_type="COLLECTION", instance_collection=collection)
    api.flip([instance], frame_start=1, duration=1, lift=0)
    assert path(instance, [13])[0, 2] == pytest.approx(0.31, abs=1e-4)


@pytest.mark.parametrize("fps", [24, 30, 60])
def test_stagger_and_duration_are_seconds(scene, fps):
    scene.render.fps = fps
    cards = [card(location=(i, 0, 0)) for i in range(3)]
    api.flip(cards, frame_start=3, duration=0.4, stagger=0.15)
    for index, obj in enumerate(cards):
        frames = 3 + (0.15 * index + np.array([0, 0.2, 0.4])) * fps
        assert_allclose(play(matrix, obj, frames)[:, 2, 2] / 0.01, [1, 0, -1], atol=1e-3)


def test_a_reverse_flip_retraces_the_first():
    obj = card()
    api.flip([obj], frame_start=1, duration=0.5)
    api.flip([obj], frame_start=13, duration=0.5, reverse=True)
    steps = np.arange(0, 12.1, 0.5)
    assert_allclose(play(vertices, obj, 25 - steps), play(vertices, obj, 1 + steps), atol=1e-4)


def test_flips_apply_by_start_frame_with_the_spring_last():
    def build(order):
        obj = key(card(), "location", {1: (0, 0, 0), 48: (5, 0, 0)})
        makers = {
            "first": lambda: api.flip([obj], frame_start=2, duration=0.4, axis="X"),
            "second": lambda: api.flip([obj], frame_start=15, duration=0.4, axis="Y"),
            "spring": lambda: api.add_spring(obj),
        }
        for name in order:
            makers[name]()
        api.bake_all()
        return play(vertices, obj, FRAMES)

    in_order = build(["first", "second", "spring"])
    assert_allclose(build(["spring", "second", "first"]), in_order, atol=1e-5)
    assert not any(effect.is_stale for effect in api.effects())


def test_the_users_keys_play_underneath():
    obj = key(card(), "location", {1: (0, 0, 0), 29: (7, 0, 0)}, "LINEAR")
    api.flip([obj], frame_start=5, duration=0.5)
    assert_allclose(path(obj, FRAMES)[:, 0], np.minimum((FRAMES - 1) / 4, 7), atol=1e-4)


def test_overlapping_flips_are_refused():
    obj = card()
    api.flip([obj], frame_start=1, duration=0.5)
    later = api.flip([obj], frame_start=20)
    for attempt in (lambda: api.flip([obj], frame_start=10), lambda: later.update(frame_start=10)):
        with pytest.raises(api.MotionError, match="overlap"):
            attempt()
    assert later.settings.frame_start == 20


def test_the_objects_can_be_changed():
    first, second = card("First"), card("Second")
    effect = api.flip([first], duration=0.5)
    effect.update(objects=[second])
    assert not first.constraints
    assert len(bpy.data.objects) == 4
    assert [np.sign(play(matrix, obj, [30])[0, 2, 2]) for obj in (first, second)] == [1, -1]


def test_resizing_a_card_makes_the_flip_stale():
    obj = card()
    effect = api.flip([obj])
    assign(obj.data.vertices[0], co=(-3, -1, -1))
    assert effect.is_stale
