import math

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose
from rigs import chain, ends, lengths, skeleton, tailed, tails
from scenery import assign, cube, empty, key, path, snapshot

from motion_addon import api

pytestmark = pytest.mark.solver

FRAMES = np.arange(1, 48.1, 0.5)
LIMP = {"duration": 10, "bounce": 0, "gravity": 1, "radius": 0.05}


def along_bones(rig, names, frames):
    """Points by frame, close together along all the bones."""
    heads, tips = np.moveaxis(ends(rig, names, frames), 2, 0)
    return np.hstack([heads + share * (tips - heads) for share in np.linspace(0, 1, 9)])


def outside_box(points, centre, half):
    """The signed distance to a box."""
    beyond = np.abs(points - centre) - half
    return np.linalg.norm(np.maximum(beyond, 0), axis=-1) + np.minimum(beyond.max(axis=-1), 0)


def plane(height, **properties):
    bpy.ops.mesh.primitive_plane_add(size=20, location=(0, 0, height))
    return assign(bpy.context.object, **properties)


def grounds(kind, height):
    if kind == "floor":
        return {"use_floor": True, "floor_height": height}
    if kind == "box":
        return {"colliders": [cube(scale=(9, -9, 1), location=(0, 0, height - 1))]}
    return {"colliders": [plane(height, scale=(1, 1, 1 if kind == "plane" else -1))]}


@pytest.mark.parametrize("kind", ["floor", "box", "plane", "upside-down plane"])
def test_a_chain_starts_lying_on_the_ground_and_stays_still(kind):
    rig, names = tailed(8)
    api.add_spring(rig, bones=names, **LIMP, **grounds(kind, 0.7))
    points = tails(rig, names, FRAMES)
    assert_allclose(points[:, -3:, 2], 0.75, atol=2e-3)
    assert points[..., 2].min() > 0.748
    assert np.ptp(points, axis=0).max() < 1e-3


@pytest.mark.parametrize("kind", ["floor", "box"])
def test_a_chain_that_is_posed_through_the_ground_is_lifted_out(kind):
    bones = chain(6, end=(0, 0.8, 0.2))
    rig = skeleton(bones)
    api.add_spring(rig, bones=list(bones), radius=0.05, **grounds(kind, 0.6))
    assert tails(rig, bones, FRAMES)[..., 2].min() == pytest.approx(0.65, abs=2e-3)


@pytest.mark.parametrize("kind", ["floor", "box", "plane"])
def test_a_chain_that_is_slammed_down_does_not_sink(kind):
    rig, names = tailed(8)
    key(rig, "location", {1: (0, 0, 2), 5: (0.5, 0, -0.8)}, "LINEAR")
    api.add_spring(rig, bones=names, duration=1, gravity=1, radius=0.05, **grounds(kind, 0))
    assert along_bones(rig, names, FRAMES)[..., 2].min() == pytest.approx(0.05, abs=5e-3)
    assert_allclose(lengths(rig, names, FRAMES), 1 / 8, atol=1e-5)


def test_a_bone_rests_on_a_bar_between_its_joints():
    rig, names = tailed(1)
    bar = cube(scale=(1, 0.01, 0.01), location=(0, 0.6, 0.8))
    api.add_spring(rig, bones=names, **LIMP | {"radius": 0.1}, colliders=[bar])
    gaps = outside_box(along_bones(rig, names, [1, 40]), (0, 0.6, 0.8), (1, 0.01, 0.01))
    assert gaps.min() == pytest.approx(0.1, abs=0.01)


@pytest.mark.parametrize("how", ["keys", "scale", "shape key", "hidden"])
def test_a_moving_collider_lifts_a_chain(how):
    rig, names = tailed(6)
    box = cube(location=(0, 0.9, 0))
    for vertex in box.data.vertices:
        vertex.co *= 0.3
    if how == "scale":
        key(box, "scale", {5: (1, 1, 2), 15: (1, 1, 4)}, "LINEAR")
    elif how == "shape key":
        box.location.z = 0.3
        box.shape_key_add()
        raised = box.shape_key_add()
        for point in raised.data:
            point.co.z += 0.6
        key(raised, "value", {5: 0, 15: 1}, "LINEAR")
    else:
        key(box, "location", {5: (0, 0.9, 0.3), 15: (0, 0.9, 0.9)}, "LINEAR")
    box.hide_viewport = how == "hidden"
    api.add_spring(rig, bones=names, radius=0.05, colliders=[box])
    tops = np.interp(FRAMES, [5, 15], [0.6, 1.2])
    centres = np.column_stack([0 * tops, 0.9 + 0 * tops, tops - 0.3])[:, None]
    gaps = outside_box(along_bones(rig, names, FRAMES), centres, 0.3).min(axis=1)
    assert gaps.min() > 0.042
    assert gaps[-1] < 0.052


def test_a_fast_thin_blade_does_not_pass_through():
    bones = chain(6, (0, 0, 1), (0, 0, 0))
    rig = skeleton(bones)
    blade = cube(scale=(0.002, 1, 0.45))
    key(blade, "location", {5: (-1.6, 0, 0), 9: (0.3, 0, 0)}, "LINEAR")
    api.add_spring(rig, bones=list(bones), radius=0.03, colliders=[blade], friction=0)
    assert tails(rig, bones, [9])[0, -1, 0] > 0.33


def test_a_chain_inside_a_room_is_left_alone():
    rig, names = tailed(4, {3: 0, 9: 0.4})
    effect = api.add_spring(rig, bones=names)
    free = tails(rig, names, FRAMES)
    effect.update(colliders=[cube(scale=(2, 2, 2))])
    assert_allclose(tails(rig, names, FRAMES), free, atol=1e-4)


def test_an_object_in_a_room_stays_there_and_one_sunk_in_the_ground_rises():
    solid = cube(scale=(5, 5, 5))
    inside, sunk = empty(location=(1, 0, 0)), empty(location=(0, 0, 4.95))
    for obj in (inside, sunk):
        api.add_spring(obj, colliders=[solid], radius=0.1)
    assert_allclose([path(inside, [9]), path(sunk, [9])], [[(1, 0, 0)], [(0, 0, 5.1)]], atol=1e-3)


def test_a_root_that_is_buried_in_a_body_causes_no_jitter():
    rig, names = tailed(6)
    body = cube(scale=(0.5, 0.4, 0.5), location=(0, -0.1, 1))
    api.add_spring(rig, bones=names, colliders=[body], gravity=1)
    points = tails(rig, names, FRAMES)
    assert np.ptp(points, axis=0).max() < 1e-3
    assert points[0, -1, 1] > 0.95


def test_two_springs_collide_with_their_own_rigs_skin_but_not_with_themselves():
    left, right = chain(3, (-0.2, 0, 1), (-0.2, 1, 1)), chain(3, (0.2, 0, 1), (0.2, 1, 1), "Ear")
    rig = skeleton(left | right)
    key(rig.pose.bones["Root"], "location", {1: (0, 0, 0), 20: (0.1, 0, 0)})
    parts = [cube(scale=(2, 2, 0.2), location=(0, 0, 0.5))]
    parts.append(cube(scale=(0.1, 0.4, 0.1), location=(-0.2, 0.7, 1)))
    for part, bone in zip(parts, ["Root", "Tail.2"], strict=True):
        part.vertex_groups.new(name=bone).add(range(8), 1, "REPLACE")
    with bpy.context.temp_override(active_object=parts[0], selected_editable_objects=parts):
        bpy.ops.object.join()
    parts[0].modifiers.new("Armature", "ARMATURE").object = rig
    effects = [
        api.add_spring(rig, bones=list(b), colliders=parts[:1], **LIMP) for b in (left, right)
    ]
    assert (api.bake_all(), [e.is_stale for e in effects]) == ([], [False, False])
    assert_allclose(tails(rig, ["Tail.2"], [1, 30])[..., 2], 0.75, atol=3e-3)


@pytest.mark.parametrize("friction", [0, 0.2, 0.6])
@pytest.mark.parametrize("kind", ["floor", "box"])
def test_an_object_dragged_over_the_ground_feels_coulomb_friction(kind, friction):
    obj = key(empty(), "location", {1: (0, 0, 0.1), 49: (2, 0, 0.1)}, "LINEAR")
    settings = {"duration": 0.5, "bounce": 0, "gravity": 1, "radius": 0.1, "friction": friction}
    api.add_spring(obj, **settings, **grounds(kind, 0))
    omega = 4 * math.pi
    lag = 2 / omega + friction * 9.81 / omega**2
    assert_allclose(path(obj, [37])[0], (1.5 - lag, 0, 0.1), atol=3e-3)


def test_friction_holds_an_object_on_a_moving_belt():
    obj, belt = empty(location=(0, 0, 0.1)), plane(0)
    key(belt, "location", {5: (0, 0, 0), 25: (0.03, 0, 0)})
    effect = api.add_spring(obj, gravity=1, radius=0.1, friction=1, colliders=[belt])
    assert path(obj, [40])[0, 0] == pytest.approx(0.03, abs=2e-3)
    assert path(effect.update(friction=0).owner, [40])[0, 0] == pytest.approx(0, abs=1e-5)


def test_friction_holds_a_dragged_chain_back():
    rig, names = tailed(8, {1: 0, 49: 1}, "LINEAR")
    effect = api.add_spring(rig, bones=names, **LIMP, **grounds("floor", 0.7), friction=0)
    sliding = tails(rig, names, [40])[0, -1, 0]
    effect.update(friction=1)
    assert tails(rig, names, [40])[0, -1, 0] < sliding - 0.1


def test_an_overshooting_object_stops_at_the_floor():
    obj = key(cube(), "location", {1: (0, 0, 4), 5: (0, 0, 1)}, "CONSTANT")
    effect = api.add_spring(obj, bounce=0.7, use_floor=True)
    assert effect.settings.radius == 1
    assert path(obj, FRAMES)[:, 2].min() == pytest.approx(1, abs=0.03)


def test_an_object_sags_by_its_weight():
    obj = empty()
    api.add_spring(obj, duration=1, gravity=0.5)
    assert_allclose(path(obj, [1, 30])[:, 2], -0.5 * 9.81 / (2 * math.pi) ** 2, atol=1e-4)


def test_a_collider_that_is_scaled_to_nothing_does_nothing():
    rig, names = tailed(1)
    speck = cube(location=(0, 0.5, 1), scale=(0, 0, 0))
    api.add_spring(rig, bones=names, colliders=[speck])
    assert_allclose(tails(rig, names, FRAMES)[:, 0], [(0, 1, 1)] * len(FRAMES), atol=1e-6)


def test_a_collider_is_an_input():
    rig, names = tailed(2)
    box = cube("Box")
    effect = api.add_spring(rig, bones=names, colliders=[box])
    box.data.vertices[0].co.z -= 1
    assert effect.is_stale
    bpy.data.objects.remove(box)
    assert effect.missing_inputs == ["Box"]
    bpy.ops.motion.forget_missing(effect_id=effect.id)
    assert (effect.settings.colliders, effect.is_stale) == ((), False)


def test_a_collider_without_a_surface_is_refused():
    obj, lamp, bare = cube(), empty(), cube("Bare")
    bare.data.clear_geometry()
    before = snapshot()
    for collider, message in ((lamp, "no surface"), (bare, "no faces"), (obj, "itself")):
        with pytest.raises(api.MotionError, match=message):
            api.add_spring(obj, colliders=[collider])
    assert snapshot() == before


@pytest.mark.parametrize("friction", [0, 1])
def test_a_chain_that_is_dragged_through_a_solid_comes_out_whole(scene, friction):
    scene.frame_end = 96
    rig, names = tailed(8)
    key(rig, "location", {1: (0, 1.5, 0), 12: (0.1, -0.5, 0.1), 20: (0, -0.4, 0), 30: (0, -4, 0)})
    plain = tails(rig, names, [96])
    bpy.ops.mesh.primitive_uv_sphere_add(radius=0.6, location=(0, 0, 1))
    api.add_spring(rig, bones=names, colliders=[bpy.context.object], friction=friction)
    assert_allclose(lengths(rig, names, FRAMES), 1 / 8, atol=1e-5)
    assert_allclose(tails(rig, names, [96]), plain, atol=1e-3)
