"""What users do to a curve after it is made, with Blender's own tools."""

import json

import bpy
import numpy as np
import pytest
from mathutils import Vector
from numpy.testing import assert_allclose
from scenery import assign, empty, go, key, matrix, select, snapshot, vertices

from motion_addon import api
from motion_addon.core.jobs import finish
from motion_addon.framework import lifecycle
from motion_addon.framework.storage import record

P = [(0, 0, 0), (1, 3, 0), (4, 2, 1), (5, -1, 2), (8, 0, 0), (3, -4, 1), (0, -2, 0)]
KINDS = ["SMOOTH", "QUADRATIC", "CUBIC", "HERMITE"]
each_kind = pytest.mark.parametrize("kind", KINDS)


def add(kind="SMOOTH", points=P):
    tangents = [(3, index, -1) for index in range(len(points))] if kind == "HERMITE" else None
    return api.add_curve(points, kind=kind, tangents=tangents)


def knots(effect, spline=0):
    return effect.owner.data.splines[spline].bezier_points


def edit(effect, operator, *selected):
    """Run an operator in Edit Mode, on the whole points of these indices."""
    select(effect.owner)
    for index, point in enumerate(knots(effect)):
        is_on = index in selected
        assign(
            point, select_control_point=is_on, select_left_handle=is_on, select_right_handle=is_on
        )
    bpy.ops.object.mode_set(mode="EDIT")
    operator()
    bpy.ops.object.mode_set(mode="OBJECT")


def auto_update(effect):
    finish(lifecycle.update(record.load(effect.owner, bpy.context.scene), {}, keeps_work=True))


@each_kind
@pytest.mark.parametrize("is_flat", [False, True])
def test_apply_transforms_and_set_origin_move_nothing(kind, is_flat):
    effect = add(kind, [(x, y, 0 if is_flat else z) for x, y, z in P])
    curve = effect.owner
    select(curve)
    for scale in ((1, 4, 0.5), (-2, 1, 1)):
        assign(curve, location=(1, 3, 0), rotation_euler=(np.pi / 2, 0, 1), scale=scale)
        before = vertices(curve)
        points = effect.settings.points
        bpy.ops.object.transform_apply()
        bpy.ops.object.origin_set(type="ORIGIN_GEOMETRY")
        assert effect.is_stale
        assert_allclose(effect.settings.points, points, atol=1e-4)
        auto_update(effect)
        assert not effect.is_stale
        assert_allclose(vertices(effect.bake().owner), before, atol=1e-4)


@each_kind
def test_apply_transforms_keeps_the_plain_points_beside_an_object(kind):
    effect = add(kind, [empty(location=P[0]), *P[1:]])
    curve = assign(effect.owner, location=(1, 3, 0), rotation_euler=(1, 0, 1), scale=(1, 2, 3))
    before = vertices(curve)
    select(curve)
    bpy.ops.object.transform_apply()
    assert effect.is_stale
    auto_update(effect)
    assert_allclose(vertices(curve), before, atol=1e-4)


@pytest.mark.parametrize(
    ("kind", "moved"), [("SMOOTH", [1]), ("QUADRATIC", [2]), ("CUBIC", [2, 3, 4]), ("HERMITE", [1])]
)
def test_a_point_moved_in_edit_mode_goes_into_the_settings(kind, moved):
    effect = add(kind)
    edit(effect, lambda: bpy.ops.transform.translate(value=(0, 0, 2)), 1)
    assert effect.is_stale
    auto_update(effect)
    expected = np.array(P, dtype=float)
    expected[moved, 2] += 2
    assert_allclose(effect.settings.points, expected, atol=1e-5)
    assert_allclose(vertices(effect.owner), vertices(add(kind, expected).owner), atol=1e-5)
    assert not effect.is_stale


def test_added_and_deleted_points_and_closing_go_into_the_settings():
    effect = add(points=P[:4])
    move = {"value": (0, 0, 2)}
    edit(effect, lambda: bpy.ops.curve.extrude_move(TRANSFORM_OT_translate=move), 3)
    assert effect.bake().settings.points == (*P[:4], (5, -1, 4))
    edit(effect, lambda: bpy.ops.curve.delete(type="VERT"), 0)
    edit(effect, bpy.ops.curve.cyclic_toggle, 0)
    assert effect.bake().settings.points == (*P[1:4], (5, -1, 4))
    assert effect.settings.cyclic


def test_edits_and_changed_settings_both_count_but_given_points_win():
    effect = add(points=P[:3])
    edit(effect, lambda: bpy.ops.transform.translate(value=(0, 0, 2)), 1)
    effect.owner.motion_effect.inputs[0].position = (-1, 0, 0)
    assert effect.update(cyclic=True).settings.points == ((-1, 0, 0), (1, 3, 2), P[2])
    edit(effect, lambda: bpy.ops.transform.translate(value=(0, 0, 2)), 2)
    assert_allclose(vertices(effect.update(points=P[:3], cyclic=False).owner)[::32], P[:3])


def test_a_dragged_handle_becomes_a_tangent_or_is_reported():
    hermite, smooth = add("HERMITE"), add()
    for effect in (hermite, smooth):
        knots(effect)[1].handle_right = Vector(P[1]) + Vector((0, 0, 1))
    auto_update(hermite)
    assert_allclose(hermite.settings.tangents[1], (0, 0, 3), atol=1e-5)
    before = snapshot()
    with pytest.raises(api.MotionError, match="would discard those of your edits"):
        auto_update(smooth)
    assert snapshot() == before
    assert "discarded" in smooth.bake().notes[0]


def test_edits_to_a_curve_from_format_1_are_kept():
    effect = add(points=P[:3])
    assign(effect.owner.motion_effect, state=json.dumps({}), seal="", version=1, fingerprint="old")
    edit(effect, lambda: bpy.ops.transform.translate(value=(0, 0, 2)), 1)
    assert effect.bake().settings.points[1] == (1, 3, 2)


def join_circle(effect):
    bpy.ops.curve.primitive_nurbs_circle_add(location=(0, 0, 9))
    circle = bpy.context.object
    circle.data.resolution_u = 5
    select(circle, effect.owner)
    bpy.ops.object.join()


@pytest.mark.parametrize("points", [P[:2], P[:5], [(x, y, 1) for x, y, _ in P[:3]]])
def test_further_splines_hooks_and_shape_keys_survive(points):
    effect = add(points=P[:3])
    curve = effect.owner
    join_circle(effect)
    hook = empty()
    modifier = curve.modifiers.new("Hook", "HOOK")
    modifier.object = hook
    modifier.vertex_indices_set([6, 7, 8, 9])
    hook.location.x = 1
    curve.shape_key_add(name="Basis")
    lift = assign(curve.shape_key_add(name="Lift"), slider_max=3)
    lift.data[0].co.z += 1
    lift.data[5].co.z += 1
    key(lift, "value", {1: 0, 11: 2}, "LINEAR")
    go(11)
    circle = vertices(curve)[65:]
    assert not effect.is_stale

    shown = vertices(effect.update(points=points).owner)
    count = 32 * (len(points) - 1) + 1
    assert_allclose(shown[count:], circle, atol=1e-5)
    assert_allclose(shown[0], np.add(points[0], (0, 0, 2)), atol=1e-5)
    hooked = min(2, len(points) - 1)
    assert_allclose(shown[32 * hooked], np.add(points[hooked], (1, 0, 0)), atol=1e-5)
    assert (effect.notes, len(bpy.data.shape_keys), len(bpy.data.actions)) == ([], 1, 1)


def test_the_users_keys_and_drivers_stay_on_the_tip():
    effect = add(points=[empty(), *P[1:3]])
    data = effect.owner.data
    knots(effect)[2].driver_add("radius").driver.expression = "frame"
    key(knots(effect)[2], "tilt", {1: 0, 11: 1}, "LINEAR")
    key(data, "extrude", {1: 0, 11: 1}, "LINEAR")
    reader = empty()
    variable = reader.driver_add("location", 0).driver.variables.new()
    assign(variable.targets[0], id_type="CURVE", id=data, data_path="extrude")
    reader.animation_data.drivers[0].driver.expression = variable.name
    assert not effect.is_stale
    effect.update(points=[effect.settings.points[0], *P[3:]])
    go(6)
    tip = (
        effect.owner.data.evaluated_get(bpy.context.evaluated_depsgraph_get())
        .splines[0]
        .bezier_points[4]
    )
    assert_allclose([tip.radius, tip.tilt, matrix(reader)[0, 3]], [6, 0.5, 0.5], atol=1e-6)
    assert not effect.is_stale


def test_a_keyed_point_is_no_edit():
    effect = add(points=P[:3])
    key(knots(effect)[1], "co", {1: P[1], 11: (1, 3, 5)})
    effect.bake()
    go(11)
    assert not effect.is_stale
    assert effect.bake().settings.points == tuple(P[:3])


def test_a_deleted_spline_comes_back_in_front_of_the_users():
    effect = add(points=P[:3])
    join_circle(effect)
    before = vertices(effect.owner)
    splines = effect.owner.data.splines
    splines.remove(splines[0])
    assert effect.is_stale
    with pytest.raises(api.MotionError, match="your removal"):
        auto_update(effect)
    assert_allclose(vertices(effect.bake().owner), before, atol=1e-5)


def test_separate_gives_two_curves_with_their_own_points():
    effect = add(points=P[:5])
    edit(effect, bpy.ops.curve.separate, 2, 3, 4)
    api.bake_all()
    assert [each.settings.points for each in api.effects()] == [tuple(P[:3]), tuple(P[2:5])]


def test_cleared_or_changed_drivers_are_restored():
    effect = api.add_curve(P[:3], controls=True)
    before = vertices(effect.owner)
    for damage in (
        lambda animation: animation.drivers.remove(animation.drivers[-1]),
        lambda animation: assign(animation.drivers[-1].driver, expression="7"),
        lambda animation: animation.id_data.animation_data_clear(),
    ):
        damage(effect.owner.data.animation_data)
        assert effect.is_stale
        assert_allclose(vertices(effect.bake().owner), before, atol=1e-5)


@pytest.mark.parametrize("controls", [False, True])
def test_a_curve_converted_to_a_mesh_is_the_users(controls):
    effect = api.add_curve(P[:3], controls=controls)
    mesh = effect.owner
    select(mesh)
    bpy.ops.object.convert(target="MESH")
    assert "no longer a curve" in effect.problem
    for action in (effect.bake, effect.to_keyframes, api.bake_all):
        with pytest.raises(api.MotionError, match="no longer a curve"):
            action()
    effect.remove()
    assert (bpy.data.objects[:], api.effects()) == ([mesh], [])
    assert_allclose(vertices(mesh)[::32], P[:3], atol=1e-5)


def test_a_converted_copy_is_no_effect():
    effect = api.add_curve(P[:3], controls=True)
    select(effect.owner)
    bpy.ops.object.convert(target="MESH", keep_original=True)
    (mesh,) = (obj for obj in bpy.data.objects if obj.type == "MESH")
    assert (api.bake_all(), api.effects()) == ([], [effect])
    effect.remove()
    assert bpy.data.objects[:] == [mesh]


def test_too_many_keys_are_refused_before_any_work(scene):
    scene.frame_end = 90_000
    moving = key(empty(), "location", {1: (0, 0, 0), 9: (1, 0, 0)})
    effect = add(points=[moving, *P[1:]])
    with pytest.raises(api.MotionError, match="points times frames"):
        effect.to_keyframes()
