import math

import bpy
import numpy as np
import pytest
from hoses import along, distance_to_box, lengths, moving, poly_curve, skin_of
from numpy.testing import assert_allclose
from scenery import assign, cube, empty, joints, key, path, play, select, vertices

from motion_addon import api

pytestmark = pytest.mark.solver

RADIUS = 0.02
FRAMES = np.arange(1, 25, 0.35)
# Between these the motion is interpolated, which shows in a hard impact.
SOLVED_FRAMES = np.arange(1, 25, 0.25)


@pytest.fixture(autouse=True)
def _one_second(scene):
    scene.frame_end = 25


def rope(anchor, target, **settings):
    return api.add_hose(anchor, target, mode="ROPE", **{"radius": RADIUS, **settings})


def box(**properties):
    return cube(**{"location": (0, 0, 0.5), "scale": (0.5, 0.5, 0.5), **properties})


def plane(**options):
    bpy.ops.mesh.primitive_plane_add(size=20, **options)
    return bpy.context.object


@pytest.mark.parametrize("segments", [8, 32, 128])
@pytest.mark.parametrize(("height", "length"), [(0, 4.5), (1.5, 5)])
def test_it_starts_draped_over_a_box_in_its_way(segments, height, length):
    ends = (-1.5, 0, height), (1.5, 0, height)
    effect = rope(*ends, length=length, segments=segments, colliders=[box()], use_floor=True)
    points = along(joints(effect.owner))
    assert 0.9 * RADIUS < distance_to_box(points, (0, 0, 0.5), 0.5).min() < 1.1 * RADIUS
    assert points[np.abs(points[:, 0]) < 0.4, 2].min() > 1
    assert points[np.abs(points[:, 0]) < 1, 2].min() < 0.8
    assert_allclose(lengths(joints(effect.owner)).sum(), length, rtol=1e-3)
    assert distance_to_box(vertices(skin_of(effect)), (0, 0, 0.5), 0.5).min() > -0.1 * RADIUS


def test_it_hangs_below_a_ceiling_and_inside_a_room():
    room = cube(scale=(5, 5, 2), location=(0, 0, 2))
    beam = box(location=(0, 0, 3.6), scale=(0.2, 2, 0.2))
    points = joints(rope((-1, 0, 3), (1, 0, 3), length=3, colliders=[room, beam]).owner)
    assert points[:, 2].min() == pytest.approx(3 - 1.005, abs=0.01)


@pytest.mark.parametrize("ground", ["floor", "plane", "slab"])
def test_dragged_over_the_ground_it_follows_and_never_sinks(ground):
    meshes = {"plane": plane, "slab": lambda: box(location=(0, 0, -1), scale=(9, 9, 1))}
    settings = {"use_floor": True} if ground == "floor" else {"colliders": [meshes[ground]()]}
    anchor = key(empty(), "location", {1: (0, 0, 0.5), 25: (4, 1, 0.3)})
    effect = rope(anchor, None, length=3, **settings)
    points = play(joints, effect.owner, FRAMES)
    assert points[..., 2].min() > 0.9 * RADIUS
    assert play(vertices, skin_of(effect), FRAMES[::6])[..., 2].min() > -0.1 * RADIUS
    assert np.count_nonzero(points[0, :, 2] < 1.1 * RADIUS) > 20
    assert points[-1, -1, 0] > 0.9
    assert_allclose(lengths(points), 3 / 32, rtol=1e-3)


def test_lying_on_the_floor_it_is_still_while_something_else_moves():
    far = key(box(), "location", {1: (0, 9, 0), 25: (3, 9, 0)})
    effect = rope((0, 0, 0), (2, 0, 0), length=4, use_floor=True, colliders=[far])
    points = play(joints, effect.owner, [1, 9.5, 25])
    assert np.abs(points - points[0]).max() < 1e-6
    assert_allclose(points[0, 2:-2, 2], RADIUS, atol=0.1 * RADIUS)


@pytest.mark.parametrize(("friction", "slides"), [(0.6, False), (0.2, True)])
def test_friction_holds_it_on_a_slope_up_to_the_angle_of_repose(friction, slides):
    # It lies across a slope of 0.4, so its loose end slides down unless friction is greater.
    slope = plane(rotation=(math.atan(0.4), 0, 0))
    height = RADIUS * math.hypot(1, 0.4)
    shape = poly_curve([(0, 0, height), (2, 0, height)])
    effect = rope(None, None, shape=shape, colliders=[slope], friction=friction)
    tip = joints(effect.owner)[-1]
    assert tip[1] < -0.5 if slides else abs(tip[1]) < 0.05


def test_a_moving_surface_carries_it_by_friction():
    belt = key(plane(), "location", {1: (0, 0, 0), 25: (0, 0.5, 0)})
    shape = poly_curve([(0, 0, RADIUS), (4, 0, RADIUS)])
    effect = rope(None, None, shape=shape, colliders=[belt], damping=0)
    assert play(joints, effect.owner, [25])[0, -1, 1] == pytest.approx(0.5, abs=0.03)
    assert abs(play(joints, effect.update(friction=0).owner, [25])[0, -1, 1]) < 0.01


@pytest.mark.parametrize("segments", [8, 48])
def test_a_rising_box_lifts_it(segments):
    lift = key(box(), "location", {1: (0, 0, -1.5), 14: (0, 0, 0.4)})
    effect = rope((-1.5, 0, 0.5), (1.5, 0, 0.5), length=4, segments=segments, colliders=[lift])
    for frames, clearance in ((FRAMES, 0.7), (SOLVED_FRAMES, 0.9)):
        points = along(play(joints, effect.owner, frames))
        assert distance_to_box(points, path(lift, frames)[:, None], 0.5).min() > clearance * RADIUS
    assert points[-1, points.shape[1] // 2, 2] > 0.9


def test_a_deforming_mesh_lifts_it():
    ground = plane()
    ground.shape_key_add()
    raised = ground.shape_key_add()
    for point in raised.data:
        point.co.z = 0.7
    key(raised, "value", {1: 0, 15: 1})
    points = play(joints, rope((0, 0, 1), (2, 0, 1), length=3.5, colliders=[ground]).owner, FRAMES)
    heights = play(vertices, ground, FRAMES)[:, 0, 2]
    # A deforming mesh is read at whole frames, and moves straight between them.
    assert (points[..., 2].min(axis=1) - heights).min() > 0.8 * RADIUS


def test_swung_fast_into_a_corner_of_thin_walls_it_stays_on_its_side():
    select(plane(), plane(rotation=(0, math.pi / 2, 0)))
    bpy.ops.object.join()
    anchor = key(empty(), "location", {1: (-2.5, 0, 1.6), 9: (-0.1, 0, 1.6)}, "LINEAR")
    effect = rope(anchor, None, length=1.9, radius=0.01, colliders=[bpy.context.object])
    assert play(joints, effect.owner, FRAMES)[..., 0].max() < -0.007
    points = play(joints, effect.owner, SOLVED_FRAMES)
    assert -0.011 < points[..., 0].max() < -0.009
    assert points[..., 2].min() > 0.009


def test_a_pole_thinner_than_a_link_catches_it():
    bpy.ops.mesh.primitive_cylinder_add(radius=0.02, depth=3, rotation=(math.pi / 2, 0, 0))
    pole = bpy.context.object
    ends = [moving(lambda f, x=x: (x, 0, 1.6 - f / 10), frames=(1, 25)) for x in (-1, 1.1)]
    points = along(
        play(joints, rope(*ends, length=3.6, segments=9, colliders=[pole]).owner, FRAMES), 99
    )
    assert np.hypot(points[..., 0], points[..., 2]).min() > 0.02 + 0.9 * RADIUS
    assert points[-1, :, 2].max() > 0.03


def test_pulled_taut_over_a_box_it_stretches_and_does_not_cut_through():
    target = key(empty(), "location", {1: (1.5, 0, 0.1), 20: (3, 0, 0.1)})
    effect = rope((-1.5, 0, 0.1), target, length=4.2, colliders=[box()])
    points = along(play(joints, effect.owner, FRAMES))
    assert distance_to_box(points, (0, 0, 0.5), 0.5).min() > 0.9 * RADIUS
    way = math.hypot(1, 0.92) + 1 + math.hypot(2.5, 0.92)
    assert effect.report["stretch"] == pytest.approx(way / 4.2 - 1, abs=0.015)


def test_from_an_anchor_inside_a_collider_it_climbs_out():
    target = key(empty(), "location", {1: (2, 0, 1), 25: (2, 0.5, 1.4)})
    effect = rope((0, 0, 0.6), target, length=3, colliders=[box()])
    points = play(joints, effect.owner, FRAMES)
    assert distance_to_box(points[:, 10:], (0, 0, 0.5), 0.5).min() > 0.9 * RADIUS
    assert_allclose(lengths(points), 3 / 32, rtol=1e-3)
    assert np.abs(np.diff(points, 2, axis=0)).max() < 0.01


def test_ends_below_the_floor_or_on_both_sides_of_a_wall_give_a_finite_rope():
    sunk = rope((0, 0, -0.3), (2, 0, -0.3), length=3.5, use_floor=True)
    assert joints(sunk.owner)[16, 2] > 0.9 * RADIUS
    target = key(empty(), "location", {1: (1, 0, 1), 25: (1, 0.3, 1)})
    wall = plane(rotation=(0, math.pi / 2, 0))
    effect = rope((-1, 0, 1), target, length=3, colliders=[wall])
    assert_allclose(lengths(play(joints, effect.owner, [1, 25])).sum(axis=1), 3, atol=4 * RADIUS)
    assert "starts through a collider" in effect.notes[0]


def test_editing_a_collider_makes_it_stale_and_its_own_skin_is_refused():
    solid = box()
    effect = rope((-1.5, 0, 1.5), (1.5, 0, 1.5), length=4, colliders=[solid])
    assign(solid, location=(0, 0, 0.8))
    assert api.bake_all() == [effect]
    assert joints(effect.owner)[16, 2] > 1.3
    with pytest.raises(api.MotionError, match="cycle"):
        effect.update(colliders=[skin_of(effect)])
