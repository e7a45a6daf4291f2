"""Moves of very many objects and frames have fewer keys, and the same motion."""

import math

import bpy
import numpy as np
import pytest
from hoses import poly_curve
from numpy.testing import assert_allclose
from scenery import curves_in, empty, key, matrix, path, play

from motion_addon import api

LAST = 15_000


def key_count():
    curves = [curve for action in bpy.data.actions for curve in curves_in(action)]
    return sum(len(curve.keyframe_points) for curve in curves)


def circle():
    angles = np.linspace(0, 2 * math.pi, 720, endpoint=False)
    curve = poly_curve(np.column_stack([2 * np.cos(angles), 2 * np.sin(angles), 0 * angles]))
    curve.data.splines[0].use_cyclic_u = True
    return curve


def crowd(count=18):
    bpy.context.scene.frame_end = LAST
    return [empty() for _ in range(count)]


def test_a_long_loop_is_keyed_once_and_stops_at_its_end():
    objects = crowd()
    timing = {"frame_start": 10, "frame_end": 14_990, "duration": 1.3, "stagger": 0.5}
    effect = api.follow_path(objects, circle(), repeat="LOOP", **timing)
    assert key_count() < LAST / 3 * len(objects)
    frames = np.array([1, 30, 34.5, 77.25, 96.4, 7000.5, 14_989, 14_990, 14_991, 20_000])
    angles = 2 * math.pi * (np.clip(frames, 34, 14_990) - 34) / (1.3 * 24)
    matrices = play(matrix, objects[2], frames)
    assert_allclose(matrices[:, :2, 3].T, [2 * np.cos(angles), 2 * np.sin(angles)], atol=3e-3)
    assert_allclose(matrices[:, :2, 1].T, [-np.sin(angles), np.cos(angles)], atol=6e-3)
    assert not effect.is_stale
    curves_in(objects[0].constraints[0].target.animation_data.action)[0].modifiers[1].max_x = 9
    assert effect.is_stale


@pytest.mark.parametrize("repeat", ["LOOP", "PING_PONG"])
def test_a_long_loop_on_an_open_path_waits_where_a_deal_left_the_object(repeat):
    objects = crowd()
    api.deal(objects[:1], layout="TARGETS", targets=[(0, 3, 0)])
    line = poly_curve([(0, 0, 0), (8, 0, 0)])
    api.follow_path(objects, line, repeat=repeat, frame_start=40, duration=1, stagger=0)
    frames = np.array([40, 46, 63, 64, 70.5, 88, 14_439, 14_440, 14_470])
    trips = (frames - 40) / 24
    fractions = trips % 1 if repeat == "LOOP" else 1 - np.abs(trips % 2 - 1)
    assert_allclose(path(objects[0], frames)[:, 0], 8 * fractions, atol=2e-3)
    assert_allclose(path(objects[0], [20, 39.9]), [(0, 3, 0)] * 2, atol=1e-5)


def test_a_long_trip_has_few_keys():
    objects = crowd()
    api.follow_path(objects, poly_curve([(0, 0, 0), (8, 0, 0)]), duration=600, ease="LINEAR")
    assert key_count() < LAST / 10 * len(objects)
    assert_allclose(path(objects[0], [1, 3601, 9000.5])[:, 0], [0, 2, 8999.5 / 1800], atol=1e-3)


def turning_parent(objects):
    table = key(empty(), "rotation_euler", {1: (0, 0, 0), 9: (0, 0, 1)})
    for obj in objects:
        obj.parent = table
    return objects


TOO_MUCH = {
    "moving curve": lambda objects: api.follow_path(
        objects, key(circle(), "location", {1: (0, 0, 0), 9: (1, 0, 0)}), repeat="LOOP"
    ),
    "long deal": lambda objects: api.deal(objects, duration=600),
    "turning parent": lambda objects: api.deal(turning_parent(objects)),
    "sway": lambda objects: api.flip(objects, sway=0.1, frame_start=14_000),
}


@pytest.mark.parametrize("case", TOO_MUCH)
def test_too_many_keyed_frames_are_refused(case):
    with pytest.raises(api.MotionError, match="limit is 10,000,000"):
        TOO_MUCH[case](crowd(800))
    assert not api.effects() and not any(obj.constraints for obj in bpy.data.objects)
