"""Where layers go among the user's own constraints."""

import math

import bpy
import numpy as np
import pytest
from hoses import poly_curve
from levels import floor
from numpy.testing import assert_allclose
from scenery import assign, card, empty, key, matrix, mover, path, play, reload, rig, snapshot

from motion_addon import api

FRAMES = [1, 7.5, 20, 31, 48]
TARGET = np.array([3.0, 9.0, 4.0])
TRAVELS = {
    "path": lambda obj: api.follow_path([obj], poly_curve([(0, 0, 1.6), (8, 0, 1.6)])),
    "deal": lambda obj: api.deal([obj], layout="TARGETS", targets=[(8, 0, 1.6)], duration=1.5),
    "walk": lambda obj: api.walk(obj, inputs=[{"forward": 1}]),
}


def add(obj, kind, **settings):
    return assign(obj.constraints.new(kind), **settings)


def aim(obj, kind="TRACK_TO"):
    return add(obj, kind, target=empty("Target", TARGET), track_axis="TRACK_NEGATIVE_Z")


def stack(obj):
    return [constraint.name.removeprefix("Motion ") for constraint in obj.constraints]


def assert_aimed(obj, frames=FRAMES):
    matrices = play(matrix, obj, frames)
    away = matrices[:, :3, 3] - TARGET
    assert_allclose(matrices[:, :3, 2], away / np.linalg.norm(away, axis=1)[:, None], atol=1e-3)


@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize("kind", ["TRACK_TO", "DAMPED_TRACK"])
@pytest.mark.parametrize("travel", TRAVELS)
def test_an_object_stays_aimed_as_it_travels(travel, kind, is_first):
    floor()
    obj = empty(location=(0, 0, 1.6))
    if is_first:
        aim(obj, kind)
    effect = TRAVELS[travel](obj)
    route = path(obj, FRAMES)
    if not is_first:
        aim(obj, kind)
    assert not effect.is_stale
    effect.update()
    assert_aimed(obj)
    assert_allclose(path(obj, FRAMES), route, atol=1e-6)
    assert np.linalg.norm(route[-1] - route[0]) > 7


def test_a_walk_sets_out_the_way_that_an_aimed_eye_looks():
    floor()
    eye = empty(location=(0, 0, 1.6))
    aim(eye)
    TRAVELS["walk"](eye)
    x, y, _ = path(eye, [24])[0]
    assert y > 2 and x / y == pytest.approx(TARGET[0] / TARGET[1], abs=1e-3)


def grounded_car():
    bpy.ops.mesh.primitive_plane_add(size=60, rotation=(0, -math.atan(0.25), 0))
    car = card("Car", location=(-4, 2, 5))
    slope = bpy.data.objects["Plane"]
    wrap = add(car, "SHRINKWRAP", target=slope, shrinkwrap_type="PROJECT", project_axis="NEG_Z")
    wrap.project_axis_space = "WORLD"
    return car


def test_a_car_stays_on_the_ground_through_a_path_a_deal_and_a_spring():
    car = grounded_car()
    add(car, "LIMIT_SCALE")
    api.follow_path([car], poly_curve([(0, 0, 5), (8, 0, 5)]), duration=1)
    api.deal([car], layout="TARGETS", targets=[(4, 4, 5)], frame_start=25, duration=0.5, height=0)
    wanted = [(0, 0, 0), (4, 0, 1), (8, 0, 2), (6, 2, 1.5), (4, 4, 1)]
    assert_allclose(path(car, [1, 13, 25, 31, 37]), wanted, atol=2e-3)
    api.add_spring(car, duration=0.1, bounce=0)
    assert stack(car) == ["Follow", "Deal", "Shrinkwrap", "Limit Scale", "Spring"]
    assert_allclose(path(car, [1, 48]), [(0, 0, 0), (4, 4, 1)], atol=2e-3)
    assert api.bake_all() == []


def test_what_places_an_object_goes_first_whenever_it_is_added():
    obj = empty()
    add(obj, "CHILD_OF", target=empty(location=(0, 5, 0)))
    effect = TRAVELS["path"](obj)
    add(obj, "COPY_LOCATION", target=empty(location=(1, 1, 1)))
    aim(obj)
    assert api.bake_all() == [effect]
    assert stack(obj) == ["Child Of", "Copy Location", "Follow", "Track To"]
    assert_allclose(path(obj, [1, 48]), [(0, 0, 1.6), (8, 0, 1.6)], atol=1e-3)


@pytest.mark.parametrize("travel", [*TRAVELS, "flip", "spring"])
def test_an_order_set_by_hand_is_kept(travel, tmp_path):
    floor()
    obj = card(location=(0, 0, 1.6))
    aim(obj)
    (TRAVELS | {"flip": lambda obj: api.flip([obj]), "spring": api.add_spring})[travel](obj)
    obj.constraints.move(0, 1)
    chosen = stack(obj)
    reload(tmp_path)
    api.bake_all()
    (effect,) = api.effects()
    assert not effect.is_stale
    effect.update()
    assert stack(bpy.data.objects["Card"]) == chosen


def test_a_new_move_joins_the_one_that_the_user_has_placed():
    obj = empty()
    aim(obj)
    TRAVELS["deal"](obj)
    obj.constraints.move(0, 1)
    TRAVELS["path"](obj)
    assert stack(obj) == ["Track To", "Deal", "Follow"]


def test_a_spring_goes_after_a_new_constraint_and_then_stays_where_it_is_put():
    armature = rig()
    for holder, settings in ((mover(), {}), (armature.pose.bones["Tip"], {"bones": ["Tip"]})):
        effect = api.add_spring(holder.id_data, **settings)
        add(holder, "LIMIT_ROTATION")
        assert api.bake_all() == [effect] and stack(holder) == ["Limit Rotation", "Spring"]
        holder.constraints.move(0, 1)
        effect.update()
        assert not effect.is_stale and stack(holder) == ["Spring", "Limit Rotation"]


def test_an_aimed_card_flips_and_is_still_aimed_when_it_travels_on():
    obj = card()
    aim(obj)
    api.flip([obj], frame_start=1, duration=0.25)
    api.deal([obj], layout="TARGETS", targets=[(8, 0, 0)], frame_start=10)
    api.bake_all()
    last = play(matrix, obj, [48])[0]
    toward = TARGET - (8, 0, 0)
    assert_allclose(last[:3, 3], (8, 0, 0), atol=1e-3)
    assert_allclose(last[:3, 2] / 0.01, toward / np.linalg.norm(toward), atol=1e-3)


def test_a_card_that_turns_about_its_corner_lands_on_its_target_past_a_floor():
    obj = card()
    obj.data.transform(type(obj.matrix_world).Translation((1, 1, 0)))
    add(obj, "FLOOR", target=empty(location=(0, 0, -1)))
    api.flip([obj], frame_start=1, duration=0.25)
    target = empty(location=(8, 0, 0), rotation_euler=(0, 0, 1))
    api.deal([obj], layout="TARGETS", targets=[target], frame_start=10)
    assert stack(obj) == ["Deal", "Floor", "Flip"]
    assert_allclose(path(obj, [48])[0], (8, 0, 0), atol=1e-3)


def test_a_later_constraint_that_keys_switch_on_is_not_sampled():
    car = grounded_car()
    key(car.constraints[0], "enabled", {1: True, 30: False}, "CONSTANT")
    api.follow_path([car], poly_curve([(0, 0, 5), (8, 0, 5)]), duration=1)
    assert_allclose(path(car, [25, 40]), [(8, 0, 2), (8, 0, 5)], atol=1e-3)


def test_a_layer_of_the_first_format_keeps_its_place_until_it_is_baked():
    obj = empty()
    aim(obj)
    effect = TRAVELS["path"](obj)
    helper = obj.constraints[0].target
    del helper["motion_travels"], helper["motion_constraints"]
    obj.constraints.move(0, 1)
    before = snapshot()
    assert effect.is_stale and snapshot() == before
    api.bake_all()
    assert_aimed(obj)


def test_a_cancelled_bake_leaves_the_order_alone():
    obj = empty()
    effect = TRAVELS["path"](obj)
    add(obj, "COPY_LOCATION", target=empty())
    aim(obj)
    before = snapshot()
    steps = effect.update_in_steps()
    while stack(obj)[0] == "Follow":
        next(steps)
    steps.close()
    assert snapshot() == before


@pytest.mark.parametrize("travel", TRAVELS)
def test_converting_a_move_leaves_the_aim_to_the_constraint(travel):
    floor()
    obj = empty(location=(0, 0, 1.6))
    track = aim(obj)
    effect = TRAVELS[travel](obj)
    shown = play(matrix, obj, FRAMES)
    effect.to_keyframes()
    assert list(obj.constraints) == [track] and track.enabled
    assert_allclose(play(matrix, obj, FRAMES), shown, atol=2e-3)
