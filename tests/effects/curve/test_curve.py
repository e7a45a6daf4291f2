import bpy
import numpy as np
import oracles
import pytest
from numpy.testing import assert_allclose
from scenery import assign, empty, go, key, rig, vertices

from motion_addon import api

P = np.array([(0, 0, 0), (1, 3, 0), (4, 2, 1), (5, -1, 2), (8, 0, 0), (3, -4, 1)], dtype=float)
M = np.array([(3, 0, 0), (0, 5, 1), (1, 1, -4)], dtype=float)
T = np.arange(32) / 32

CASES = {
    "quadratic": (
        "QUADRATIC",
        5,
        False,
        lambda p: [oracles.quadratic(*p[i : i + 3], T) for i in (0, 2)],
    ),
    "cyclic quadratic": (
        *("QUADRATIC", 4, True),
        lambda p: [oracles.quadratic(*p[:3], T), oracles.quadratic(*p[2:], p[0], T)],
    ),
    "cubic": ("CUBIC", 4, False, lambda p: [oracles.cubic(*p, T)]),
    "cyclic cubic": (
        *("CUBIC", 6, True),
        lambda p: [oracles.cubic(*p[:4], T), oracles.cubic(*p[3:], p[0], T)],
    ),
    "hermite": (
        *("HERMITE", 3, False),
        lambda p: [oracles.hermite(p[i], M[i], p[i + 1], M[i + 1], T) for i in (0, 1)],
    ),
    "cyclic hermite": (
        *("HERMITE", 3, True),
        lambda p: [oracles.hermite(p[i - 1], M[i - 1], p[i], M[i], T) for i in (1, 2, 0)],
    ),
    "cyclic smooth": (
        *("SMOOTH", 5, True),
        lambda p: [oracles.centripetal(np.roll(p, 1 - i, axis=0)[:4], T) for i in range(5)],
    ),
    "smooth line": ("SMOOTH", 2, False, lambda p: [p[0] + T[:, None] * (p[1] - p[0])]),
}


def expected_vertices(case, points):
    _, _, cyclic, segments = CASES[case]
    return np.concatenate([*segments(points), *([] if cyclic else [points[-1:]])])


def add(case, points):
    kind, _, cyclic, _ = CASES[case]
    return api.add_curve(
        points, kind=kind, cyclic=cyclic, tangents=M if kind == "HERMITE" else None
    )


def assert_same_loop(actual, expected):
    """Blender starts a closed curve's vertices at a segment of its own choosing."""
    shift = np.argmin(np.linalg.norm(actual - expected[0], axis=1))
    assert_allclose(np.roll(actual, -shift, axis=0), expected, atol=1e-4)


@pytest.mark.parametrize("case", CASES)
def test_plain_points_convert_exactly(case):
    points = P[: CASES[case][1]]
    curve = add(case, points).owner
    assert curve.data.splines[0].type == "BEZIER"
    assert_same_loop(vertices(curve), expected_vertices(case, points))


@pytest.mark.parametrize("case", CASES)
def test_only_the_world_position_of_objects_matters(case):
    points = P[: CASES[case][1]].copy()
    controls = [empty(location=point) for point in points]
    effect = add(case, controls)
    parent = empty(location=(1, 1, 1), rotation_euler=(0, 0, np.pi / 2), scale=(2, 3, -1))
    assign(
        controls[1], parent=parent, location=(1, 1, 1), rotation_euler=(1, 2, 3), scale=(0, 5, 1)
    )
    points[1] = (-2, 3, 0)
    assign(
        effect.owner, parent=parent, location=(3, 1, 4), rotation_euler=(1, 0, 2), scale=(1, 2, 3)
    )
    assert_same_loop(vertices(effect.owner), expected_vertices(case, points))
    assert not effect.is_stale
    assert all(
        curve.driver.is_simple_expression for curve in effect.owner.data.animation_data.drivers
    )
    effect.bake()
    assert_same_loop(vertices(effect.owner), expected_vertices(case, points))


@pytest.mark.parametrize("count", [3, 4, 6])
def test_an_open_smooth_curve_is_the_same_from_objects_as_from_points(count):
    plain = vertices(api.add_curve(P[:count]).owner)
    assert_allclose(plain[::32], P[:count], atol=1e-5)
    mixed = [empty(location=point) if index % 2 else point for index, point in enumerate(P[:count])]
    assert_allclose(vertices(api.add_curve(mixed).owner), plain, atol=1e-4)


def test_animated_objects_and_bones_are_followed_without_lag():
    armature = rig()
    key(armature.pose.bones["Tip"], "location", {1: (0, 0, 0), 11: (10, 0, 0)}, "LINEAR")
    end = key(empty(), "location", {1: (0, 5, 0), 11: (0, 15, 0)}, "LINEAR")
    curve = api.add_curve([(armature, "Tip"), (1, 1, 1), end]).owner
    for frame in (7, 2.5, 11):
        go(frame)
        expected = [(frame - 1, 0, 1), (1, 1, 1), (0, 4 + frame, 0)]
        assert_allclose(vertices(curve)[::32], expected, atol=1e-4)


def test_no_driver_loses_its_result_to_another_thread():
    """Without the gate, about one in thirty of these goes wrong on two cores."""
    for _ in range(400):
        end = empty(location=P[1])
        curve = api.add_curve([empty(), end]).owner
        parent = empty(location=(1, 1, 1), rotation_euler=(0, 0, np.pi / 2), scale=(2, 3, -1))
        assign(end, parent=parent, location=(1, 1, 1))
        assign(curve, parent=parent, location=(3, 1, 4), rotation_euler=(1, 0, 2), scale=(1, 2, 3))
        assert_allclose(vertices(curve)[[0, -1]], [(0, 0, 0), (-2, 3, 0)], atol=1e-4)
        bpy.data.batch_remove([*bpy.data.objects, *bpy.data.curves])


def test_the_drivers_outlive_a_scale_of_zero_and_coincident_points():
    controls = [empty(location=point) for point in P[:3]]
    curve = api.add_curve(controls).owner
    curve.scale, controls[1].location = (0, 0, 0), P[0]
    assert np.isfinite(vertices(curve)).all()
    curve.scale, controls[1].location = (1, 1, 1), P[1]
    assert_allclose(vertices(curve)[::32], P[:3], atol=1e-4)


def test_plain_points_move_with_the_curve_and_are_given_in_world_space():
    effect = api.add_curve(P[:3])
    effect.owner.location = (0, 0, 5)
    assert_allclose(effect.settings.points, P[:3] + np.array([0, 0, 5]))
    effect.update(points=P[:4])
    assert_allclose(vertices(effect.owner)[::32], P[:4], atol=1e-5)


def test_a_bake_keeps_the_users_bevel_material_and_radius():
    effect = api.add_curve(P[:3])
    data = assign(effect.owner.data, bevel_depth=0.25)
    data.materials.append(bpy.data.materials.new("Paint"))
    data.splines[0].bezier_points[2].radius = 3
    data = effect.update(points=P[:5]).owner.data
    assert (data.name, data.bevel_depth, data.materials[0].name) == ("Curve", 0.25, "Paint")
    assert [point.radius for point in data.splines[0].bezier_points] == [1, 1, 1, 2, 3]
    assert len(bpy.data.curves) == 1


def test_control_empties_are_made_followed_and_removed():
    effect = api.add_curve(P[:3], kind="QUADRATIC", controls=True)
    effect.settings.points[1].location = P[3]
    assert_allclose(vertices(effect.owner)[:32], oracles.quadratic(P[0], P[3], P[2], T), atol=1e-4)
    assert len(effect.created) == 4
    effect.remove()
    assert not bpy.data.objects
