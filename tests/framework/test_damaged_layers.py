"""Damage to a layer is found and repaired, and what the user adds to it stays."""

import bpy
import pytest
from hoses import poly_curve
from levels import floor
from numpy.testing import assert_allclose
from scenery import assign, card, curves_in, empty, go, key, matrix, mover, play, select

from motion_addon import api

FRAMES = [1, 4.5, 9, 20, 48]
EFFECTS = {
    "flip": lambda obj: api.flip([obj]),
    "deal": lambda obj: api.deal([obj], layout="HANDS", centre=(4, 4, 0)),
    "path": lambda obj: api.follow_path([obj], poly_curve([(0, 0, 0), (8, 0, 0)])),
    "walk": lambda obj: api.walk(obj, inputs=[{"forward": 1}]),
    "spring": lambda obj: api.add_spring(key(obj, "location", {1: (0, 0, 1), 9: (3, 0, 1)})),
}


def run(obj, operator, **options):
    obj.hide_viewport = obj.hide_select = False
    select(obj)
    assert operator(**options) == {"FINISHED"}


def first_curve(helper):
    return curves_in(helper.animation_data.action)[0]


def unkeyed_scale(obj, layer, helper):
    helper.scale.x = 2


ops = bpy.ops
DAMAGE = {
    "mix mode": lambda obj, layer, helper: assign(layer, mix_mode="REPLACE"),
    "space": lambda obj, layer, helper: assign(layer, owner_space="LOCAL"),
    "copied layer": lambda obj, layer, helper: obj.constraints.copy(layer),
    "cleared constraints": lambda obj, layer, helper: run(obj, ops.object.constraints_clear),
    "cleared keys": lambda obj, layer, helper: helper.animation_data_clear(),
    "muted curve": lambda obj, layer, helper: assign(first_curve(helper), mute=True),
    "noise": lambda obj, layer, helper: first_curve(helper).modifiers.new("NOISE"),
    "unkeyed scale": unkeyed_scale,
    "rotation mode": lambda obj, layer, helper: assign(helper, rotation_mode="XYZ"),
    "deltas": lambda obj, layer, helper: run(helper, ops.object.transforms_to_deltas, mode="ALL"),
    "parent": lambda obj, layer, helper: assign(helper, parent=empty(location=(1, 2, 3))),
    "order mark": lambda obj, layer, helper: helper.__setitem__("motion_end", -5.0),
}


def layered(name):
    floor()
    obj = card(location=(0, 0, 1.6))
    effect = EFFECTS[name](obj)
    go(6)
    return effect, obj, obj.constraints[0], obj.constraints[0].target


@pytest.mark.parametrize("name", EFFECTS)
def test_a_bake_repairs_any_damage(name):
    effect, obj, _, _ = layered(name)
    wanted = play(matrix, obj, FRAMES)
    for label, damage in DAMAGE.items():
        (layer,) = obj.constraints
        damage(obj, layer, layer.target)
        assert api.bake_all() == [effect], label
        assert_allclose(play(matrix, obj, FRAMES), wanted, atol=1e-6, err_msg=label)
        assert not effect.is_stale, label


@pytest.mark.parametrize("name", EFFECTS)
def test_what_the_user_adds_is_no_damage_and_survives_a_bake(name):
    effect, obj, layer, helper = layered(name)
    layer.name, helper.name, helper["note"] = "Mine", "My Helper", 3
    key(layer, "influence", {30: 1.0, 40: 0.0})
    key(helper, "empty_display_size", {1: 1.0, 9: 2.0})
    child = empty(parent=helper)
    wanted = play(matrix, obj, FRAMES)
    assert not effect.is_stale
    effect.update()
    assert_allclose(play(matrix, obj, FRAMES), wanted, atol=1e-6)
    assert (layer.name, helper.name, helper["note"], child.parent) == (
        "Mine",
        "My Helper",
        3,
        helper,
    )
    assert play(lambda obj: obj.empty_display_size, helper, [9]).tolist() == [2]


@pytest.mark.parametrize("repairs", [True, False])
def test_a_deleted_helper_leaves_no_dead_constraint(repairs):
    effect, obj, layer, helper = layered("deal")
    wanted = play(matrix, obj, FRAMES)
    bpy.data.objects.remove(helper)
    if repairs:
        assert api.bake_all() == [effect] and list(obj.constraints) == [layer]
        assert_allclose(play(matrix, obj, FRAMES), wanted, atol=1e-6)
    effect.remove()
    assert not obj.constraints


def test_the_gate_of_an_absolute_layer_is_repaired_and_removed():
    obj = key(mover(), "scale", {1: (0, 0, 0), 10: (1, 1, 1)})
    effect = api.add_spring(obj, use_scale=True, frame_start=1, frame_end=30)
    wanted = play(matrix, obj, FRAMES)
    obj.animation_data.drivers[0].driver.expression = "0"
    assert api.bake_all() == [effect]
    assert_allclose(play(matrix, obj, FRAMES), wanted, atol=1e-6)
    run(obj, ops.object.constraints_clear)
    effect.remove()
    assert not obj.animation_data.drivers


def join(obj):
    other = card("Other")
    select(obj, other)
    ops.object.join()


OPERATORS = {
    "apply transforms": lambda obj: run(obj, ops.object.transform_apply),
    "visual transform": lambda obj: run(obj, ops.object.visual_transform_apply),
    "apply layer": lambda obj: run(obj, ops.constraint.apply, constraint=obj.constraints[0].name),
    "convert": lambda obj: run(obj, ops.object.convert, target="MESH"),
    "join": join,
    "delete": lambda obj: run(obj, ops.object.delete),
}


@pytest.mark.parametrize("operator", OPERATORS)
@pytest.mark.parametrize("name", EFFECTS)
def test_blenders_operators_on_the_moved_object(name, operator):
    effect, obj, _, _ = layered(name)
    OPERATORS[operator](obj)
    if operator in {"join", "delete"}:
        with pytest.raises(api.MotionError, match="missing"):
            effect.update()
    else:
        try:
            api.bake_all()
        except api.MotionError as error:
            # Applying the location puts the eye on the floor or beneath it.
            assert name == "walk" and "floor" in str(error)
        else:
            baked = play(matrix, obj, FRAMES)
            assert not effect.is_stale
            effect.update()
            assert_allclose(play(matrix, obj, FRAMES), baked, atol=1e-6)
    effect.remove()
    assert not any(other.constraints or "motion_order" in other for other in bpy.data.objects)
