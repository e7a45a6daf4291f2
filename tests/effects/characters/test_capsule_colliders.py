"""Capsule objects as the colliders of effects."""

import subprocess
import sys

import bpy
import numpy as np
import pytest
from clips import gltf_of
from figures import distances, figure, resize
from numpy.testing import assert_allclose
from rigs import chain, tails
from scenery import assign, cube, duplicate, empty, go, joints, key, matrix, path, reload, vertices

from motion_addon import api
from motion_addon.blender.evaluation.dependencies import Trace
from motion_addon.blender.evaluation.sampling import Sampler
from motion_addon.blender.physics.capsule_objects import size_paths
from motion_addon.blender.physics.colliders import (
    current_collider,
    sample_colliders,
    trace_collider,
)
from motion_addon.core.jobs import finish
from motion_addon.core.physics.timesteps import Steps

TAIL = chain(4, (0.25, -0.3, 1), (0.25, -0.3, 0.2), parent="Hips")


def capsule(start_radius=0.5, end_radius=0.5, length=0.0, **properties):
    bpy.ops.motion.add_collider()
    obj = assign(bpy.context.object, **properties)
    resize(obj, start_radius=start_radius, end_radius=end_radius, length=length)
    return obj


def dropped_on(collider):
    """A ball of radius 0.1 on a soft spring, which would hang far below the origin."""
    ball = empty("Ball", (0, 0, 2))
    settings = {"gravity": 1, "duration": 5, "bounce": 0, "radius": 0.1, "friction": 5}
    return api.add_spring(ball, colliders=[collider], **settings)


def height(effect, frame=40):
    return path(effect.owner, [frame])[0, 2]


@pytest.mark.parametrize(
    ("scale", "top"),
    [((1, 1, 1), 1), ((2, 2, 2), 2), ((1, 1, 3), 2), ((2, 1, 1), 1.5), ((-1, 0.2, -1), 1)],
)
def test_what_is_drawn_is_what_collides_at_any_scale(scale, top):
    collider = capsule(length=1, scale=scale)
    assert_allclose(height(dropped_on(collider)), top + 0.1, atol=2e-3)
    radius = 0.5 * max(map(abs, scale[:2]))
    drawn = vertices(collider)
    axis = np.clip(drawn * (0, 0, 1), radius - top, top - radius)
    assert_allclose(np.linalg.norm(drawn - axis, axis=1), radius, atol=1e-5)


def test_the_drawing_of_a_tapered_one_lies_on_its_surface():
    collider = capsule(0.6, 0.1, 1, rotation_euler=(1, 2, 3))
    assert_allclose(distances([collider], vertices(collider)), 0, atol=1e-4)


def test_a_live_tool_meets_the_true_sphere():
    collider = current_collider(capsule(location=(1, 0, 0)), bpy.context.evaluated_depsgraph_get())
    contacts = collider.closest(np.array([[1.0, 0.6, 0.8]]), np.ones(1), 1.0, 1.0)
    assert_allclose(contacts.point, [[1, 0.3, 0.4]], atol=1e-4)


def test_its_sizes_and_its_place_make_an_effect_stale_but_its_look_does_not():
    collider = capsule()
    effect = dropped_on(collider)
    assign(collider, name='A "ball" \\', display_type="SOLID", hide_viewport=True)
    collider.modifiers[0].name = 'Its "shape"'
    assert not effect.is_stale
    resize(collider, start_radius=0.8)
    assert effect.is_stale and abs(height(effect.bake()) - 0.9) < 2e-3
    collider.location.z = 0.2
    assert effect.is_stale and abs(height(effect.bake()) - 1.1) < 2e-3


def test_a_radius_can_be_keyed():
    collider = capsule()
    for frame, radius in {10: 0.5, 30: 1.0}.items():
        resize(collider, start_radius=radius)
        collider.keyframe_insert(size_paths(collider)[0], frame=frame)
    effect = dropped_on(collider)
    assert_allclose([height(effect, 5), height(effect, 45)], [0.6, 1.1], atol=5e-3)
    go(20)
    assert not effect.is_stale


def test_with_a_further_modifier_it_collides_as_the_mesh_that_it_shows():
    collider = capsule()
    assign(collider.modifiers.new("Lift", "DISPLACE"), direction="Z", mid_level=0, strength=0.5)
    assert_allclose(height(dropped_on(collider)), 1.1, atol=0.02)


def test_a_rope_lies_over_one():
    bar = capsule(0.3, 0.3, 2, rotation_euler=(np.pi / 2, 0, 0))
    ends = (-1, 0, 0.5), (1, 0, 0.5)
    rope = api.add_hose(*ends, mode="ROPE", length=3, radius=0.05, colliders=[bar], frame_end=4)
    gaps = distances([bar], joints(rope.owner))
    assert -0.003 < gaps.min() - 0.05 < 0.01


def kicking():
    rig, _ = figure(TAIL, aim=(0, 0.1, 0))
    leg = assign(rig.pose.bones["Leg.L"], rotation_mode="AXIS_ANGLE")
    axis = -np.array(leg.bone.matrix_local)[0, :3]
    key(leg, "rotation_axis_angle", {4: (0, *axis), 12: (1.1, *axis)})
    return rig


def test_a_leg_pushes_a_chain_away_and_never_enters_it():
    rig = kicking()
    colliders = api.fit_colliders(rig)
    api.add_spring(rig, bones=TAIL, preset="HAIR", radius=0.03, colliders=colliders, frame_end=24)
    for frame in np.arange(4, 24, 0.5):
        go(frame)
        assert distances(colliders, tails(rig, list(TAIL), [frame])[0]).min() > 0.025
    assert tails(rig, list(TAIL), [23])[0, -1, 1] < -0.6


def test_the_solver_is_told_how_the_body_lies_at_rest_although_the_range_starts_in_a_kick(scene):
    rig = assign(kicking(), location=(3, 0, 0), scale=(2, 2, 2))
    objects = [*api.fit_colliders(rig, bones=["Leg.L"]), bpy.data.objects["Skin"], capsule()]
    trace = Trace(scene)
    for obj in objects:
        trace_collider(trace, obj)
    with Sampler(scene, trace) as sampler:
        steps = Steps.over(20, 22, 24, 1, 1, loop=False)
        *riders, loose = finish(sample_colliders(sampler, scene, objects, steps, rig, TAIL)).at_rest
    assert loose is None
    for rider in riders:
        contacts = rider.closest(np.array([[0.25, -0.2, 0.5]]), np.full(1, 0.2), 0.0, 0.0)
        assert_allclose(contacts.point, [[0.25, -0.095, 0.5]], atol=0.015)


def test_a_chain_never_fights_what_it_carries():
    rig, names, frames = kicking(), list(TAIL), range(1, 24, 3)
    key(rig, "location", {1: (0, 0, 0), 8: (1, 0, 0)})
    effect = api.add_spring(rig, bones=names, preset="HAIR", frame_end=24)
    free = tails(rig, names, frames)
    on_bone = {"parent": rig, "parent_type": "BONE", "parent_bone": "Tail.1"}
    bead, bow = capsule(0.2, 0.2, **on_bone), cube("Bow", scale=(0.1, 0.1, 0.1))
    bow.parent = empty("Knot", **on_bone)
    held = capsule(0.2, 0.2)
    assign(held.constraints.new("COPY_TRANSFORMS"), target=rig, subtarget="Tail.3")
    effect.update(colliders=[bead, bow, held])
    assert_allclose(tails(rig, names, frames), free, atol=1e-6)
    assert effect.notes == ['"Bow" moves with this effect, so it does not collide with it.']
    assert api.bake_all() == [] and not effect.is_stale


def test_a_duplicate_has_sizes_of_its_own():
    first = capsule()
    (second,) = duplicate(first)
    resize(second, start_radius=1, end_radius=1)
    assert_allclose([vertices(obj)[:, 2].max() for obj in (first, second)], [0.5, 1], atol=1e-5)


def test_they_are_not_exported_and_outlive_the_extension(tmp_path):
    rig = kicking()
    colliders = api.fit_colliders(rig)
    assert all(collider.hide_render for collider in colliders)
    api.export_clip(tmp_path / "clip.glb", frame_end=3)
    assert not [n for n in gltf_of(tmp_path / "clip.glb")["nodes"] if "Collider" in n["name"]]
    name, size = colliders[1].name, colliders[1].dimensions.z
    code = (
        "import bpy, os, sys; bpy.ops.wm.open_mainfile(filepath=sys.argv[1]); "
        "size = bpy.data.objects[sys.argv[2]].dimensions.z; bpy.ops.wm.save_mainfile(); "
        "os._exit(abs(size - float(sys.argv[3])) > 1e-5)"
    )
    saved = reload(tmp_path)
    subprocess.run([sys.executable, "-c", code, saved, name, str(size)], check=True)
    bpy.ops.wm.open_mainfile(filepath=saved)
    place = matrix(bpy.data.objects[name])
    assert api.fit_colliders(bpy.data.objects["Rig"])[1].name == name
    assert_allclose(matrix(bpy.data.objects[name]), place, atol=1e-5)
