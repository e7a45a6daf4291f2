import math

import bpy
import numpy as np
import oracles
import pytest
from hoses import poly_curve
from numpy.testing import assert_allclose
from scenery import card, cube, empty, key, matrix, path, play, select, vertices

from motion_addon import api

TRIP = {"frame_start": 1, "duration": 2}
FRAMES = np.linspace(1, 49, 193)
ANGLES = np.linspace(0, 2 * math.pi, 720, endpoint=False)


def closed(points):
    curve = poly_curve(points)
    curve.data.splines[0].use_cyclic_u = True
    return curve


def circle(radius=2):
    return closed(radius * np.column_stack([np.cos(ANGLES), np.sin(ANGLES), 0 * ANGLES]))


def line():
    return poly_curve([(0, 0, 0), (8, 0, 0)])


def primitive(name, **options):
    getattr(bpy.ops.curve, f"primitive_{name}_add")(**options)
    return bpy.context.object


def turn_per_step(matrices):
    steps = np.swapaxes(matrices[:-1, :3, :3], 1, 2) @ matrices[1:, :3, :3]
    return np.arccos(np.clip((np.trace(steps, axis1=1, axis2=2) - 1) / 2, -1, 1))


@pytest.mark.parametrize(
    "name", ["bezier_curve", "bezier_circle", "nurbs_curve", "nurbs_circle", "nurbs_path"]
)
def test_constant_speed_on_any_scaled_curve(name):
    curve, obj = primitive(name, location=(1, 2, 3), rotation=(0.3, 0, 1)), empty()
    curve.scale, curve.data.resolution_u = (4, 1.5, 1), 2
    api.follow_path([obj], curve, ease="LINEAR", **TRIP)
    matrices = play(matrix, obj, FRAMES)
    steps = np.diff(matrices[:, :3, 3], axis=0)
    speeds = np.linalg.norm(steps, axis=1)
    assert_allclose(speeds, speeds.mean(), rtol=0.01)
    assert np.sum(steps / speeds[:, None] * matrices[1:, :3, 1], axis=1).min() > 0.99
    assert_allclose(matrices[:, 2, 0], 0, atol=2e-3)
    curve.data.resolution_u = 1024
    drawn = play(vertices, curve, [1])[0]
    assert np.linalg.norm(matrices[::8, None, :3, 3] - drawn, axis=2).min(axis=1).max() < 0.01
    assert_allclose(matrices[0, :3, 3], drawn[0], atol=1e-5)


def test_it_follows_an_effects_curve_to_its_end():
    points, obj = np.array([(0, 0, 0), (0.1, 0, 0), (3, 5, 2), (4, 0, 0)]), empty()
    effect = api.follow_path([obj], api.add_curve(points, kind="CUBIC"), **TRIP)
    dense = oracles.cubic(*points, np.linspace(0, 1, 20001))
    along = np.append(0, np.cumsum(np.linalg.norm(np.diff(dense, axis=0), axis=1)))
    expected = dense[np.searchsorted(along, np.linspace(0, 1, 193) * along[-1] - 1e-9)]
    assert_allclose(path(obj, FRAMES), expected, atol=2e-3)
    assert effect.report["length"] == pytest.approx(along[-1], rel=1e-4)
    assert_allclose(effect.events[0].position, points[-1], atol=1e-5)


@pytest.mark.parametrize(
    ("ease", "curve"),
    [
        ("IN", lambda t: t**2),
        ("OUT", lambda t: 1 - (1 - t) ** 2),
        ("IN_OUT", lambda t: 3 * t**2 - 2 * t**3),
    ],
)
def test_easing(ease, curve):
    obj = empty(location=(5, 5, 5))
    api.follow_path([obj], line(), ease=ease, **TRIP)
    assert_allclose(path(obj, FRAMES)[:, 0], 8 * curve((FRAMES - 1) / 48), atol=1e-3)
    assert_allclose(path(obj, [-10, 99]), [(0, 0, 0), (8, 0, 0)], atol=1e-5)


def test_a_spring_overshoots_the_end():
    obj = empty()
    api.follow_path([obj], line(), ease="SPRING", bounce=0.6, **TRIP)
    assert path(obj, FRAMES)[:, 0].max() == pytest.approx(8 * 1.254, abs=0.03)


@pytest.mark.parametrize(("forward", "up"), [("X", "Z"), ("-Y", "Z"), ("-Z", "Y"), ("Z", "-X")])
@pytest.mark.parametrize("scale", [(1, 2, 3), (-1, 2, 3)])
def test_forward_and_up(forward, up, scale):
    obj = cube(scale=scale, rotation_euler=(1, 2, 3))
    api.follow_path([obj], line(), forward=forward, up=up, **TRIP)
    linear = play(matrix, obj, [20])[0, :3, :3] / np.abs(scale)
    for name, expected in ((forward, (1, 0, 0)), (up, (0, 0, 1))):
        assert_allclose(
            linear[:, "XYZ".index(name[-1])] * (-1 if "-" in name else 1), expected, atol=1e-5
        )


def test_a_camera_looks_ahead_and_align_can_be_off():
    bpy.ops.object.camera_add()
    camera = bpy.context.object
    effect = api.follow_path([camera], line())
    assert_allclose(play(matrix, camera, [9])[0, :3, 1:3].T, [(0, 0, 1), (-1, 0, 0)], atol=1e-5)
    effect.update(align=False)
    assert_allclose(play(matrix, camera, [9])[0, :3, :3], np.eye(3), atol=1e-6)


@pytest.mark.parametrize("drift", [0, 0.15])
def test_no_roll_flip_through_a_vertical_loop(drift):
    loop = np.column_stack([np.sin(ANGLES), drift * ANGLES, 1 - np.cos(ANGLES)])
    lead = np.array([3, 3 * drift, 0])
    obj = empty()
    api.follow_path([obj], poly_curve([-lead, *loop, loop[-1] * (1, 1, 0) + lead]), **TRIP)
    matrices = play(matrix, obj, FRAMES)
    assert turn_per_step(matrices).max() < 1.2 * (6 + 2 * math.pi) / 192
    assert_allclose(matrices[[0, 96, -1], 2, 2], [1, -1, 1], atol=2e-3)


def test_a_helix_stays_upright_and_a_vertical_line_works():
    turns, obj = 3 * ANGLES, empty()
    effect = api.follow_path(
        [obj], poly_curve(np.c_[np.cos(turns), np.sin(turns), turns / 2]), **TRIP
    )
    assert_allclose(play(matrix, obj, FRAMES)[:, 2, 0], 0, atol=5e-3)
    effect.update(curve=poly_curve([(0, 0, 0), (0, 0, 5)]))
    assert_allclose(play(matrix, obj, FRAMES)[:, :3, 1], [(0, 0, 1)] * 193, atol=1e-5)


def test_banking_leans_as_a_cyclist_does():
    obj = empty()
    api.follow_path([obj], circle(), banking=1, **TRIP)
    matrices = play(matrix, obj, FRAMES)
    lean = math.atan((2 * math.pi) ** 2 / 2 / 9.81)
    inward = -np.sum(matrices[:, :3, 2] * matrices[:, :3, 3], axis=1) / 2
    assert_allclose(inward, math.sin(lean), atol=0.02)


def test_the_curves_tilt_rolls_it():
    curve, obj = line(), empty()
    curve.data.splines[0].points[1].tilt = 1
    api.follow_path([obj], curve, **TRIP)
    expected = [oracles.rotation((1, 0, 0), tilt)[:, 2] for tilt in (0, 0.5, 1)]
    assert_allclose(play(matrix, obj, [1, 25, 49])[:, :3, 2], expected, atol=1e-4)


def test_a_corner_is_met_and_smoothing_spreads_its_turn():
    obj = empty()
    effect = api.follow_path([obj], poly_curve([(0, 0, 0), (4, 0, 0), (4, 4, 0)]), **TRIP)
    assert_allclose(path(obj, [13, 25, 37]), [(2, 0, 0), (4, 0, 0), (4, 2, 0)], atol=1e-4)
    assert_allclose(play(matrix, obj, [24, 26])[:, :3, 1], [(1, 0, 0), (0, 1, 0)], atol=1e-3)
    effect.update(smoothing=0.4)
    assert turn_per_step(play(matrix, obj, FRAMES)).max() < 0.08


def test_a_loop_goes_round_without_a_seam(scene):
    scene.frame_end, obj = 100, empty()
    effect = api.follow_path([obj], circle(), repeat="LOOP", frame_start=1, duration=1)
    frames = np.arange(1, 100, 0.3)
    angles = 2 * math.pi * (frames - 1) / 24
    matrices = play(matrix, obj, frames)
    assert_allclose(matrices[:, :2, 3], 2 * np.c_[np.cos(angles), np.sin(angles)], atol=1e-3)
    assert_allclose(matrices[:, :2, 1], np.c_[-np.sin(angles), np.cos(angles)], atol=5e-3)
    scene.frame_end = 120
    assert effect.is_stale


@pytest.mark.parametrize(
    ("repeat", "expected"), [("LOOP", [2, 7.9, 0, 2, 4, 4]), ("PING_PONG", [2, 7.9, 8, 6, 4, 4])]
)
def test_repeating_on_an_open_curve(repeat, expected):
    obj = empty()
    api.follow_path([obj], line(), repeat=repeat, frame_start=1, duration=1, frame_end=61)
    assert_allclose(path(obj, [7, 24.7, 25, 31, 61, 90])[:, 0], expected, atol=1e-3)


def test_staggered_and_spaced():
    train = [empty() for _ in range(3)]

    def places(frame):
        return np.array([path(obj, [frame])[0] for obj in train])

    effect = api.follow_path(train, line(), stagger=0.5, **TRIP)
    assert_allclose(places(31)[:, 0], [5, 3, 1], atol=1e-4)
    effect.update(stagger=0, spacing=1.5)
    assert_allclose([places(f)[:, 0] for f in (1, 49)], [(3, 1.5, 0), (8, 6.5, 5)], atol=1e-4)
    with pytest.raises(api.MotionError, match="do not fit"):
        effect.update(spacing=5)
    effect.update(spread="EVEN", curve=circle())
    assert_allclose(places(17).sum(axis=0), 0, atol=1e-3)
    assert_allclose(places(17)[1], (2, 0, 0), atol=1e-3)


def test_a_curve_that_moves_and_turns_carries_it_even_under_one_parent():
    ship = key(empty(), "rotation_euler", {1: (0, 0, 0), 49: (0, 2 * math.pi, 0)}, "LINEAR")
    curve, loose, aboard = line(), empty(), empty(parent=ship, location=(1, 2, 3))
    curve.parent = ship
    api.follow_path([loose, aboard], curve, frame_start=13, duration=1, stagger=0)
    frames = np.arange(1, 49, 0.7)
    turns = np.array([oracles.rotation((0, 1, 0), 2 * math.pi * (f - 1) / 48) for f in frames])
    for obj in (loose, aboard):
        matrices = play(matrix, obj, frames)
        assert_allclose(
            matrices[:, :3, 3],
            turns[:, :, 0] * np.clip((frames[:, None] - 13) / 3, 0, 8),
            atol=3e-3,
        )
        assert_allclose(matrices[:, :3, 1], turns[:, :, 0], atol=1e-3)


@pytest.mark.parametrize("how", ["drivers", "hook", "shape key", "uneven scale"])
def test_a_curve_that_changes_its_shape(how):
    end = key(empty(), "location", {1: (8, 0, 0), 49: (16, 0, 0)}, "LINEAR")
    curve, obj = api.add_curve([(0, 0, 0), end]).owner if how == "drivers" else line(), empty()
    if how == "hook":
        hook = curve.modifiers.new("Hook", "HOOK")
        hook.object, hook.use_apply_on_spline = end, True
        hook.vertex_indices_set([1])
    elif how == "shape key":
        curve.shape_key_add()
        longer = curve.shape_key_add()
        longer.data[1].co.x = 16
        key(longer, "value", {1: 0, 49: 1}, "LINEAR")
    elif how == "uneven scale":
        key(curve, "scale", {1: (1, 1, 1), 49: (2, 1, 1)}, "LINEAR")
    api.follow_path([obj], curve, frame_start=1, duration=1)
    frames = np.arange(1, 48, 0.7)
    expected = np.minimum((frames - 1) / 24, 1) * (8 + (frames - 1) / 6)
    assert_allclose(path(obj, frames)[:, 0], expected, atol=3e-3)
    assert [data.name for data in (*bpy.data.curves, *bpy.data.shape_keys) if not data.users] == []


def test_own_keys_are_added_and_an_earlier_deal_is_left_alone():
    obj = key(card(), "location", {20: (0, 0, 0), 44: (0, 0, 2)}, "LINEAR")
    api.deal([obj], targets=[(0, 5, 0)], duration=0.5)
    effect = api.follow_path([obj], line(), frame_start=20, duration=1)
    frames, expected = (
        [1, 19.9, 20, 32, 44],
        [(0, 0, 0), (0, 5, 0), (0, 0, 0), (4, 0, 1), (8, 0, 2)],
    )
    assert_allclose(path(obj, frames), expected, atol=1e-4)
    effect.to_keyframes()
    assert_allclose(path(obj, frames), expected, atol=2e-3)


def test_the_operator_takes_the_selected_curve():
    obj = cube()
    select(line(), obj)
    bpy.ops.motion.follow_path()
    assert_allclose(path(obj, [1, 48]), [(0, 0, 0), (8, 0, 0)], atol=1e-4)
    select(obj)
    with pytest.raises(RuntimeError, match="No curve"):
        bpy.ops.motion.follow_path()


def test_bad_input():
    obj, curve = cube(), line()
    blank = line()
    blank.data.splines.clear()
    cases = [
        ("no length", [obj], poly_curve([(1, 1, 1), (1, 1, 1)]), {}),
        ("no length", [obj], blank, {}),
        ("not a curve", [obj], cube(), {}),
        ("nothing to send", [], curve, {}),
        ("take the curve along", [curve], curve, {}),
        ("same axis", [obj], curve, {"forward": "Z", "up": "-Z"}),
        ("not after the start", [obj], curve, {"repeat": "LOOP", "frame_end": -5}),
    ]
    for message, objects, along, settings in cases:
        with pytest.raises(api.MotionError, match=message):
            api.follow_path(objects, along, **settings)
    assert api.effects() == []
