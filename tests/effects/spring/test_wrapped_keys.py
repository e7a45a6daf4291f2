"""Keys on every frame that wrap at half a turn, against the same poses keyed continuously."""

import math

import bpy
import numpy as np
import oracles
import pytest
from mathutils import Euler, Matrix
from numpy.testing import assert_allclose
from rigs import tailed, tails
from scenery import assign, cube, curves_in, empty, joints, key, matrix, path, play

from motion_addon import api

FRAMES = np.arange(1, 25)
PATHS = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}


@pytest.fixture(autouse=True)
def short_scene(scene):
    scene.frame_end = 24


def turning(struct, wraps, mode="XYZ", axis="Z", interpolation="LINEAR", frames=FRAMES):
    """Through half a turn at frame 10.4. About Y, through the quarter turn where Eulers switch."""
    values = {}
    for frame in frames:
        angle = (math.pi / 2 if axis == "Y" else math.pi) + 0.1 * (frame - 10.4)
        folded = math.remainder(angle, math.tau) if wraps else angle
        if mode == "QUATERNION":
            value = math.cos(folded / 2), 0, 0, math.sin(folded / 2)
        elif mode == "AXIS_ANGLE":
            value = abs(folded), 0, 0, math.copysign(1, folded)
        elif axis == "Y" and wraps and angle > math.pi / 2:
            value = math.pi, math.pi - angle, math.pi
        else:
            value = [folded * (name == axis) for name in "XYZ"]
        values[float(frame)] = value
    struct.rotation_mode = mode
    return key(struct, PATHS.get(mode, "rotation_euler"), values, interpolation)


def sprung(obj, frames=FRAMES, **settings):
    api.add_spring(obj, **settings)
    return play(matrix, obj, frames)


def assert_same(build, atol=2e-3):
    assert_allclose(build(True), build(False), atol=atol)


@pytest.mark.parametrize("interpolation", ["LINEAR", "BEZIER"])
@pytest.mark.parametrize(
    ("mode", "axis"), [("XYZ", "Z"), ("XYZ", "Y"), ("QUATERNION", "Z"), ("AXIS_ANGLE", "Z")]
)
def test_an_object_springs_the_short_way(mode, axis, interpolation):
    assert_same(lambda wraps: sprung(turning(empty(), wraps, mode, axis, interpolation)))


def test_handles_that_overshoot_near_the_wrap_do_no_harm():
    def build(wraps):
        obj = turning(empty(), wraps, interpolation="BEZIER")
        for curve in curves_in(obj.animation_data.action):
            for point in curve.keyframe_points:
                point.handle_left_type = point.handle_right_type = "AUTO"
            curve.update()
        return sprung(obj)

    assert_same(build)


def test_keys_from_another_frame_rate():
    frames = np.arange(1, 26, 0.4) + 0.1
    assert_same(lambda wraps: sprung(turning(empty(), wraps, frames=frames)))


def test_keys_in_a_moved_nla_strip():
    def build(wraps):
        animation = turning(empty(), wraps).animation_data
        strip = animation.nla_tracks.new().strips.new("Take", 6, animation.action)
        animation.action, strip.scale = None, 0.5
        return sprung(animation.id_data)

    assert_same(build)


def test_a_cycle_wraps_in_every_repeat():
    def build(wraps):
        angles = {frame: math.pi + 0.3 * math.sin(math.tau * frame / 8 + 0.3) for frame in range(9)}
        values = {f: (0, 0, math.remainder(a, math.tau) if wraps else a) for f, a in angles.items()}
        obj = key(empty(), "rotation_euler", values, "LINEAR")
        for curve in curves_in(obj.animation_data.action):
            curve.modifiers.new("CYCLES")
        return sprung(obj)

    assert_same(build)


def test_a_child_and_a_follower_of_a_wrapping_object():
    def build(wraps):
        leader = turning(empty(), wraps)
        child = empty(location=(1, 0, 0), parent=leader)
        return sprung(child), sprung(empty(location=(0, 1, 0)), follow=leader)

    assert_same(build)


@pytest.mark.parametrize("bone", ["Root", "Tail.1"])
def test_bones_spring_the_short_way(bone):
    def build(wraps):
        rig, names = tailed(3)
        turning(rig.pose.bones[bone], wraps, "QUATERNION")
        api.add_spring(rig, bones=names)
        return tails(rig, names, FRAMES)

    assert_same(build)


def test_a_hoses_fitted_end_turns_the_short_way():
    def build(wraps):
        end = turning(empty(), wraps)
        effect = api.add_hose(end, None, mode="ROPE", length=1, segments=6, anchor_axis="X")
        return play(joints, effect.owner, FRAMES)

    assert_same(build)


def test_a_collider_does_not_sweep_round():
    paddle = turning(cube(scale=(2, 0.05, 1)), wraps=True)
    # The paddle turns from 126 to 258 degrees, and its other half is opposite.
    ball = empty(location=Matrix.Rotation(math.radians(102), 3, "Z").col[0] * 1.5)
    place = ball.location.copy()
    api.add_spring(ball, colliders=[paddle], radius=0.1)
    assert_allclose(path(ball, FRAMES) - place, 0, atol=1e-6)


@pytest.mark.parametrize(
    "angles",
    [{1: 0, 3: math.tau}, {frame: 3.5 * (frame - 1) for frame in range(1, 8)}],
    ids=["keys apart", "over half a turn on every frame"],
)
def test_a_real_spin_stays_a_spin(angles):
    obj = key(empty(), "rotation_euler", {f: (0, 0, a) for f, a in angles.items()}, "LINEAR")

    def goal(seconds):
        return np.interp(1 + 24 * seconds, list(angles), list(angles.values()))

    expected = oracles.integrate_spring(goal, (FRAMES - 1) / 24, 0.5, 0.5)
    assert_allclose(sprung(obj)[:, :2, 0].T, [np.cos(expected), np.sin(expected)], atol=0.01)


@pytest.mark.parametrize(
    ("mode", "axis", "data_path"),
    [
        ("XYZ", "Z", "rotation_euler[2]"),
        ("XYZ", "Y", "rotation_euler"),
        ("QUATERNION", "Z", "rotation_quaternion"),
    ],
)
def test_a_rotation_number_springs_the_short_way(mode, axis, data_path):
    frames = np.arange(1, 24, 0.25)
    assert_same(
        lambda wraps: sprung(turning(empty(), wraps, mode, axis), frames, data_path=data_path), 5e-3
    )


def test_a_rotation_number_stays_near_its_keys():
    obj = turning(empty(), wraps=True)
    keyed = play(lambda o: o.rotation_euler.z, obj, FRAMES)
    api.add_spring(obj, data_path="rotation_euler[2]")
    assert_allclose(play(lambda o: o.rotation_euler.z, obj, FRAMES), keyed, atol=0.3)


@pytest.mark.parametrize("in_own_scene", [False, True])
def test_the_users_keys_and_subframes_are_left_as_they_are(scene, in_own_scene):
    obj = turning(empty(), wraps=True)
    if in_own_scene:
        key(scene, "gravity", {1: (0, 0, -1), 5: (0, 0, 0)})
    child = assign(empty(), parent=obj)
    api.add_spring(child, gravity=1)
    # Halfway between the keys at 10 and 11, the long way round.
    expected = Euler((0, 0, 0.01)).to_matrix()
    assert_allclose(play(matrix, obj, [10.5])[0, :3, :3], expected, atol=1e-5)
    assert len(bpy.data.actions) == 2 + in_own_scene
