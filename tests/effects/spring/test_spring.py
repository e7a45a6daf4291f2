import math

import bpy
import numpy as np
import oracles
import pytest
from numpy.testing import assert_allclose
from scenery import (
    assign,
    cube,
    curves_in,
    empty,
    go,
    key,
    matrix,
    mover,
    path,
    play,
    rig,
    snapshot,
    vertices,
)

from motion_addon import api

FRAMES = np.arange(1, 48.1, 0.25)


def stepper(frame=5, **properties):
    return key(cube(**properties), "location", {1: (0, 0, 0), frame: (1, 0, 0)}, "CONSTANT")


def ramp(seconds):
    return np.clip(seconds / 0.5, 0, 1)


@pytest.mark.parametrize("bounce", [-0.5, 0, 0.3, 0.6])
def test_a_step_gives_the_exact_response_on_subframes(bounce):
    obj = stepper()
    api.add_spring(obj, duration=0.5, bounce=bounce)
    expected = oracles.step_response((FRAMES - 5) / 24, 0.5, bounce)
    assert_allclose(path(obj, FRAMES)[:, 0], expected, atol=2e-4)


def test_a_spring_faster_than_the_frame_rate_is_right_between_frames():
    obj = stepper()
    api.add_spring(obj, duration=0.05, bounce=0.9)
    frames = np.arange(5, 12, 0.07)
    expected = oracles.step_response((frames - 5) / 24, 0.05, 0.9)
    assert_allclose(path(obj, frames)[:, 0], expected, atol=5e-4)


def test_classic_settings_give_the_reference_values(scene):
    scene.render.fps = 60
    obj = stepper()
    effect = api.add_spring(obj, k=0.2, damping=0.92, mass=1)
    assert effect.settings.model == "CLASSIC"
    assert_allclose(path(obj, range(4, 12))[:, 0], [0, *oracles.CLASSIC_STEP], atol=1e-5)


def test_classic_ticks_at_60_a_second_whatever_the_frame_rate():
    obj = stepper()
    api.add_spring(obj, k=0.2)
    assert_allclose(path(obj, 5 + 0.4 * np.arange(7))[:, 0], oracles.CLASSIC_STEP, atol=1e-4)


@pytest.mark.parametrize(("fps", "base"), [(24, 1), (30, 1), (60, 1), (24, 1.001), (240, 10)])
def test_the_same_motion_at_any_frame_rate(scene, fps, base):
    assign(scene.render, fps=fps, fps_base=base)
    rate, seconds = fps / base, np.linspace(0, 1.9, 39)
    scene.frame_end = math.ceil(2 * rate)
    obj = key(cube(), "location", {1: (0, 0, 0), 1 + rate / 2: (1, 0, 0)}, "LINEAR")
    api.add_spring(obj, duration=0.4, bounce=0.6)
    expected = oracles.integrate_spring(ramp, seconds, 0.4, 0.6)
    assert_allclose(path(obj, 1 + seconds * rate)[:, 0], expected, atol=1e-3)


@pytest.mark.parametrize("scale", [(1, 1, 1), (0.01, 0.01, 0.01), (-1, 1, 1), (3, 0.2, 1)])
def test_the_same_world_motion_under_any_parent(scale):
    parent = empty(scale=scale, rotation_euler=(math.pi / 2, 0, 0))
    obj = stepper(parent=parent, rotation_euler=(0.3, 0.4, 0.5))
    shape = vertices(obj)
    api.add_spring(obj, duration=0.5, bounce=0.6)
    travel = oracles.step_response((FRAMES - 5) / 24, 0.5, 0.6)[:, None, None] * [scale[0], 0, 0]
    assert_allclose(play(vertices, obj, FRAMES), shape + travel, atol=2e-4 * abs(scale[0]))


def spinner(mode):
    """Two turns about Z in half a second, with an unapplied scale."""
    obj = cube(rotation_mode=mode, scale=(1, 2, 0.5), location=(2, 0, 0))
    if mode == "QUATERNION":
        angles = {1 + f: ramp(f / 24) * 4 * math.pi for f in np.arange(0, 12.1, 0.25)}
        turns = {f: (math.cos(a / 2), 0, 0, math.sin(a / 2)) for f, a in angles.items()}
        return key(obj, "rotation_quaternion", turns, "LINEAR")
    if mode == "AXIS_ANGLE":
        return key(
            obj, "rotation_axis_angle", {1: (0, 0, 0, 1), 13: (4 * math.pi, 0, 0, 1)}, "LINEAR"
        )
    return key(obj, "rotation_euler", {1: (0, 0, 0), 13: (0, 0, 4 * math.pi)}, "LINEAR")


@pytest.mark.parametrize("mode", ["XYZ", "ZXY", "QUATERNION", "AXIS_ANGLE"])
@pytest.mark.parametrize("convert", [False, True])
def test_a_720_degree_spin_keeps_both_turns(mode, convert):
    obj = spinner(mode)
    effect = api.add_spring(obj, duration=0.8, bounce=0.4)
    if convert:
        effect.to_keyframes()
    matrices = play(matrix, obj, FRAMES)
    angles = np.unwrap(np.arctan2(matrices[:, 1, 0], matrices[:, 0, 0]))
    expected = 4 * math.pi * oracles.integrate_spring(ramp, (FRAMES - 1) / 24, 0.8, 0.4)
    assert obj.rotation_mode == mode
    assert_allclose(angles, expected, atol=2e-3)
    assert_allclose(
        np.linalg.norm(matrices[:, :3, :3], axis=1), [[1, 2, 0.5]] * len(FRAMES), atol=1e-4
    )


@pytest.mark.parametrize("convert", [False, True])
def test_scale_from_zero_overshoots_in_place(convert):
    obj = cube(location=(4, 5, 6), rotation_euler=(0, 0, 1))
    key(obj, "scale", {1: (0, 0, 0), 5: (1, 1, 1), 30: (0, 0, 0)}, "CONSTANT")
    effect = api.add_spring(obj, duration=0.5, bounce=0.6)
    if convert:
        effect.to_keyframes()
    matrices = play(matrix, obj, FRAMES)
    up, down = (oracles.step_response((FRAMES - frame) / 24, 0.5, 0.6) for frame in (5, 30))
    expected = np.maximum(up - down, 0)[:, None, None] * oracles.rotation((0, 0, 1), 1)
    assert_allclose(matrices[:, :3, :3], expected, atol=2e-3)
    assert_allclose(matrices[:, :3, 3], [[4, 5, 6]] * len(FRAMES), atol=1e-5)


def test_scale_springs_as_an_offset():
    obj = key(cube(), "scale", {1: (1, 1, 1), 5: (2, 1, 1)}, "CONSTANT")
    api.add_spring(obj, duration=0.5, bounce=0.6)
    expected = 1 + oracles.step_response((FRAMES - 5) / 24, 0.5, 0.6)
    assert_allclose(play(matrix, obj, FRAMES)[:, 0, 0], expected, atol=5e-4)


def test_a_part_that_is_switched_off_follows_its_keys():
    obj = key(mover(), "rotation_euler", {1: (0, 0, 0), 10: (0, 0, 1)})
    plain = play(matrix, obj, FRAMES)
    api.add_spring(obj, use_location=False)
    sprung = play(matrix, obj, FRAMES)
    assert_allclose(sprung[:, :, 3], plain[:, :, 3], atol=1e-6)
    assert np.abs(sprung - plain).max() > 0.1


def test_the_users_keys_stay_live_underneath():
    obj = mover()
    action = obj.animation_data.action
    effect = api.add_spring(obj)
    before = path(obj, FRAMES)
    for point in curves_in(action)[2].keyframe_points:
        point.co_ui.y += 2
    assert obj.animation_data.action == action
    assert_allclose(path(obj, FRAMES), before + np.array([0, 0, 2]), atol=1e-5)
    assert effect.is_stale


@pytest.mark.parametrize("from_zero", [False, True])
def test_outside_its_range_the_spring_does_nothing(from_zero):
    obj = key(cube(), "location", {1: (0, 0, 0), 48: (9, 0, 0)}, "LINEAR")
    if from_zero:
        key(obj, "scale", {15: (0, 0, 0), 40: (1, 1, 1)})
    outside = [1, 9.5, 10, 21, 40]
    plain = play(matrix, obj, outside)
    api.add_spring(obj, frame_start=10, frame_end=20)
    assert_allclose(play(matrix, obj, outside), plain, atol=1e-5)
    assert path(obj, [15])[0, 0] < 9 * 14 / 47 - 0.1


def test_a_stretched_nla_strip_is_followed_and_a_shared_action_untouched():
    obj = key(cube(), "location", {1: (0, 0, 0), 7: (1, 0, 0)}, "LINEAR")
    other = obj.copy()
    bpy.context.scene.collection.objects.link(other)
    strip = obj.animation_data.nla_tracks.new().strips.new("Move", 1, obj.animation_data.action)
    obj.animation_data.action, strip.scale = None, 2
    effect = api.add_spring(obj, duration=0.4, bounce=0.6)
    expected = oracles.integrate_spring(ramp, (FRAMES - 1) / 24, 0.4, 0.6)
    assert_allclose(path(obj, FRAMES)[:, 0], expected, atol=1e-3)
    assert_allclose(path(other, FRAMES)[:, 0], np.minimum((FRAMES - 1) / 6, 1), atol=1e-6)
    assert not effect.is_stale
    strip.scale = 3
    assert effect.is_stale


def test_an_object_that_is_disabled_in_viewports_still_springs():
    obj = stepper()
    obj.hide_viewport = True
    api.add_spring(obj, duration=0.5, bounce=0.6)
    obj.hide_viewport = False
    expected = oracles.step_response((FRAMES - 5) / 24, 0.5, 0.6)
    assert_allclose(path(obj, FRAMES)[:, 0], expected, atol=2e-4)


def drive_from_scene(obj, scene):
    driver = obj.driver_add("location", 0).driver
    assign(driver.variables.new().targets[0], id_type="SCENE", id=scene, data_path="frame_current")
    driver.expression = "var >= 5"


@pytest.mark.parametrize("reads_scene", [False, True])
def test_unkeyed_poses_survive_a_bake(scene, reads_scene):
    armature = rig()
    bone = key(armature.pose.bones["Tip"], "location", {1: (0, 0, 0), 10: (1, 0, 0)})
    obj = key(cube(parent=armature, parent_type="BONE", parent_bone="Tip"), "scale", {1: (1, 1, 1)})
    if reads_scene:
        drive_from_scene(obj, scene)
    go(4)
    bone.location, obj.scale = (0, 7, 0), (2, 2, 2)
    before = snapshot()
    api.add_spring(obj).remove()
    assert snapshot() == before


def test_a_driver_that_reads_the_scene_is_followed(scene):
    obj = cube()
    drive_from_scene(obj, scene)
    api.add_spring(obj, duration=0.5, bounce=0.6)
    expected = oracles.step_response((FRAMES - 5) / 24, 0.5, 0.6)
    assert_allclose(path(obj, FRAMES)[:, 0], expected, atol=2e-4)


def test_a_child_of_a_falling_rigid_body_lags_behind_it():
    body = cube("Body")
    bpy.ops.rigidbody.object_add()
    child = empty(parent=body)
    with pytest.raises(api.MotionError, match="rigid body"):
        api.add_spring(body)
    effect = api.add_spring(child, duration=0.5, bounce=0)
    frames = np.arange(1, 49)
    fall = path(body, frames)[:, 2]
    assert fall[-1] < -10
    expected = oracles.integrate_spring(
        lambda t: np.interp(1 + 24 * t, frames, fall), (frames - 1) / 24, 0.5, 0
    )
    assert_allclose(path(child, frames)[:, 2], expected, atol=5e-3)
    assert not effect.is_stale


def test_a_second_spring_on_one_object_is_refused():
    obj = mover()
    api.add_spring(obj)
    with pytest.raises(api.MotionError, match="already has a spring"):
        api.add_spring(obj)
