import math

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scenery import assign, bone_matrices, empty, go, joints, key, path, play, rig, vertices

from motion_addon import api

FRAMES = np.arange(1, 48.1, 0.25)


def lengths(points):
    return np.linalg.norm(np.diff(points, axis=-2), axis=-1)


def orbiting(radius=2.0, axes=(0, 1)):
    def position(frame):
        point, angle = np.zeros(3), 2 * math.pi * (frame - 1) / 47
        point[list(axes)] = radius * math.cos(angle), radius * math.sin(angle)
        return point

    return key(empty("Target"), "location", {frame: position(frame) for frame in range(1, 49)})


@pytest.mark.parametrize(
    "target", [(10, 10, 10), (0, 20, 0.5), (0, -7, 0.5), (0, 0, 0.5), (0, 0, 39)]
)
def test_the_reference_chain_arrives(target):
    effect = api.add_hose(
        empty(location=(0, 0, 0.5)), empty(location=target), segments=8, length=40
    )
    points = joints(effect.owner)
    assert_allclose(points[[0, -1]], [(0, 0, 0.5), target], atol=1e-4)
    assert_allclose(lengths(points), 5, atol=1e-5)
    assert [bone.use_deform for bone in effect.owner.data.bones] == [True] * 8


def test_it_points_straight_at_a_target_out_of_reach():
    hose = api.add_hose(empty(), empty(location=(30, 0, 40)), segments=5, length=5).owner
    assert_allclose(joints(hose), np.arange(6)[:, None] * [0.6, 0, 0.8], atol=1e-5)


@pytest.mark.parametrize("axes", [(0, 1), (0, 2)])
@pytest.mark.parametrize("segments", [2, 16, 100])
def test_animated_ends_bake_to_keys_that_hold_on_subframes(axes, segments):
    anchor = key(empty("Anchor"), "location", {1: (0, 0, 0), 48: (0.5, 0.3, 0.2)})
    target = orbiting(axes=axes)
    hose = api.add_hose(anchor, target, segments=segments, length=3).owner
    frames = FRAMES[:-1] + 0.1
    points = play(joints, hose, frames)
    assert lengths(np.stack([points[:, -1], path(target, frames)], axis=1)).max() < 3e-4
    assert_allclose(points[:, 0], path(anchor, frames), atol=1e-4)
    assert_allclose(lengths(points), 3 / segments, rtol=1e-4)
    sides = play(bone_matrices, hose, frames)[..., :3, 0]
    assert np.sum(sides[1:] * sides[:-1], axis=-1).min() > 0.99


def test_the_ends_may_be_bones_and_the_armature_may_be_moved():
    armature = assign(rig(), location=(1, 0, 0), scale=(2, 2, 2))
    key(armature.pose.bones["Tip"], "location", {1: (0, 0, 0), 11: (1, 0, 0)}, "LINEAR")
    effect = api.add_hose((armature, "Root"), (armature, "Tip"))
    assign(effect.owner, location=(5, 5, 5), rotation_euler=(1, 2, 3))
    effect.bake()
    assert effect.settings.length == pytest.approx(1.2 * math.sqrt(8))
    assert_allclose(play(joints, effect.owner, [6])[0, [0, -1]], [(1, 0, 0), (2, 0, 2)], atol=3e-4)


def test_dragging_moves_the_hose_at_once_and_the_bake_does_not_jump():
    effect = api.add_hose((0, 0, 0), (2, 0, 0), length=3)
    hose, target = effect.owner, effect.settings.target
    sides = []
    for angle in np.linspace(0, 2 * math.pi, 40):
        target.location = 2 * math.cos(angle), 0.3, 2 * math.sin(angle)
        assert_allclose(joints(hose)[-1], target.location, atol=3e-4)
        sides.append(bone_matrices(hose)[:, :3, 0])
    assert np.sum(np.multiply(sides[1:], sides[:-1]), axis=-1).min() > 0.9
    effect.settings.anchor.location = (0, 1, 0)
    dragged = bone_matrices(hose)
    assert_allclose(dragged[0, :3, 3], (0, 1, 0), atol=1e-6)
    effect.bake()
    assert_allclose(bone_matrices(hose), dragged, atol=1e-5)


def test_an_unkeyed_drag_of_an_animated_end_is_a_preview():
    target = orbiting()
    effect = api.add_hose(empty(), target, length=3, roll=0.5)
    go(10)
    baked = bone_matrices(effect.owner)
    target.location = (0.5, 1, 1)
    previewed = bone_matrices(effect.owner)
    assert_allclose(joints(effect.owner)[-1], (0.5, 1, 1), atol=3e-4)
    assert not effect.is_stale
    go(10)
    assert_allclose(bone_matrices(effect.owner), baked, atol=1e-6)
    target.location = (0.5, 1, 1)
    target.keyframe_insert("location")
    assert effect.is_stale
    effect.bake()
    assert_allclose(bone_matrices(effect.owner), previewed, atol=1e-4)


def test_without_auto_update_a_drag_only_makes_it_stale():
    effect = api.add_hose((0, 0, 0), (2, 0, 0))
    effect.auto_update = False
    effect.settings.target.location = (0, 2, 0)
    assert_allclose(joints(effect.owner)[-1], (2, 0, 0), atol=1e-4)
    assert effect.is_stale


def test_slack_arches_up_or_sags():
    effect = api.add_hose((0, 0, 0), (math.sqrt(2), 0, 0), segments=2, length=2)
    assert joints(effect.owner)[1, 2] == pytest.approx(math.sqrt(0.5), abs=1e-5)
    effect.update(roll=math.pi)
    assert joints(effect.owner)[1, 2] == pytest.approx(-math.sqrt(0.5), abs=1e-5)


def test_the_tube_is_round_smooth_mapped_and_ends_on_both_ends():
    effect = api.add_hose((0, 0, 0), (2, 1, 0), radius=0.1, length=3)
    skin = next(obj for obj in effect.created if obj.type == "MESH")
    rings = vertices(skin).reshape(-1, 16, 3)
    centres = rings.mean(axis=1)
    assert_allclose(np.linalg.norm(rings - centres[:, None], axis=2), 0.1, atol=1e-4)
    assert_allclose(centres[[0, -1]], [(0, 0, 0), (2, 1, 0)], atol=1e-4)
    assert sum(not face.use_smooth for face in skin.data.polygons) == 2
    uvs = np.array([corner.uv for corner in skin.data.uv_layers.active.data])
    assert_allclose([uvs.min(axis=0), uvs.max(axis=0)], [(0, 0), (1, 1)], atol=1e-6)
    assert not skin.data.validate()


def test_balls_sit_on_the_joints():
    effect = api.add_hose((0, 0, 0), (2, 1, 0), segments=4, radius=0.1, style="BALLS")
    skin = next(obj for obj in effect.created if obj.type == "MESH")
    balls = vertices(skin)[: 5 * 128].reshape(5, 128, 3)
    assert_allclose(np.linalg.norm(balls - joints(effect.owner)[:, None], axis=2), 0.1, atol=1e-5)


def test_retuning_keeps_the_objects_the_material_and_the_users_keys():
    effect = api.add_hose(empty(), orbiting())
    hose, skin = effect.created
    skin.data.materials.append(bpy.data.materials.new("Rubber"))
    key(hose, "color", {1: (1, 0, 0, 1), 9: (0, 0, 1, 1)})
    effect.update(segments=5, length=4, style="BALLS")
    assert effect.created == [hose, skin]
    assert skin.data.materials[0].name == "Rubber"
    assert play(lambda obj: obj.color[:], hose, [9]).tolist() == [[0, 0, 1, 1]]
    assert_allclose(lengths(joints(hose)), [0.8] * 5, atol=1e-5)
    assert [len(data) for data in (bpy.data.armatures, bpy.data.meshes, bpy.data.actions)] == [
        1,
        1,
        2,
    ]


def test_renamed_bones_go_on_working():
    target = orbiting()
    effect = api.add_hose(empty(), target, segments=3)
    effect.owner.data.bones[1].name = 'Mitte "中"\\'
    effect.update(radius=0.2)
    assert_allclose(play(joints, effect.owner, [20])[0, -1], path(target, [20])[0], atol=3e-4)


def test_an_end_follows_its_bone_through_a_rename_but_not_a_deletion():
    armature = rig()
    effect = api.add_hose((3, 0, 0), (armature, "Tip"))
    armature.data.bones["Tip"].name = 'Hand "中"'
    assert (effect.settings.target, effect.is_stale) == ((armature, 'Hand "中"'), False)
    assert_allclose(joints(effect.update(segments=5).owner)[-1], (0, 0, 1), atol=1e-4)
    bpy.ops.object.mode_set(mode="EDIT")
    armature.data.edit_bones.remove(armature.data.edit_bones[1])
    bpy.ops.object.mode_set(mode="OBJECT")
    assert effect.missing_inputs == ['Rig: Hand "中"']


def test_an_end_that_hangs_on_the_hose_is_refused():
    effect = api.add_hose((0, 0, 0), (2, 0, 0))
    assign(
        effect.settings.target, parent=effect.owner, parent_type="BONE", parent_bone="Segment.002"
    )
    with pytest.raises(api.MotionError, match="cycle"):
        effect.bake()
