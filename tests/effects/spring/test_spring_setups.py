"""Copying a rig's springs and colliders to another rig, and to its other side."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from numpy.testing import assert_allclose
from rigs import chain, skeleton, tails
from scenery import cube, key, matrix, select, snapshot

from motion_addon import api
from motion_addon.blender.body import placing
from motion_addon.blender.physics.capsule_objects import sizes_of, world_capsules
from motion_addon.blender.transaction import Transaction

FRAMES = range(1, 17)
TAIL = list(chain(3))
LEFT, RIGHT = ([f"Ear.{side}.{index}" for index in range(2)] for side in "LR")
ARM_CAPSULE = np.array([[0.3, 0.02, 1, 0.1], [0.7, 0.02, 1, 0.06]])


@pytest.fixture(autouse=True)
def short_scene():
    bpy.context.scene.frame_end = FRAMES[-1]


def creature(name="Rig", size=1.0, hand=(0.7, 0, 1), prefix="", without=(), hops=True):
    bones = chain(3)
    for side, x in (("L", 1), ("R", -1)):
        bones |= chain(2, (0.2 * x, 0, 1.5), (0.8 * x, 0.1, 1.5), f"Ear.{side}")
        wrist = np.multiply(hand, (x, 1, 1))
        bones[f"Arm.{side}"] = (0.3 * x, 0, 1), wrist, "Root"
        bones[f"Hand.{side}"] = wrist, wrist + np.array([0, 0, 0.1]), f"Arm.{side}"
    rig = skeleton({n: bone for n, bone in bones.items() if n not in without}, name)
    rig.data.transform(Matrix.Scale(size, 4))
    if hops:
        key(rig, "location", {1: (0, 0, 0), 5: (0, 0.3 * size, 0.3 * size)})
    for bone in rig.data.bones:
        bone.name = prefix + bone.name
    return rig


def capsule_on(rig, bone, capsule=ARM_CAPSULE):
    with Transaction() as tx:
        return placing.new_collider(tx, bpy.context.scene, rig, rig.data.bones[bone], capsule)


def in_world(collider):
    return world_capsules(matrix(collider)[:3], np.array(sizes_of(collider)))


def test_a_larger_rig_gets_the_same_motion_and_larger_sizes():
    source, target = creature(), creature("Giant", 2.0, prefix="mixamorig:")
    floor = cube("Floor", location=(0, 0, -5))
    colliders = [capsule_on(source, "Arm.L"), floor]
    api.add_spring(
        source, bones=TAIL, bounce=0.7, radius=0.04, floor_height=-1, colliders=colliders
    )
    api.add_spring(source, bones=LEFT).muted = True
    copied = api.copy_springs(source, target)
    tail, ear = sorted(copied.effects, key=lambda effect: effect.muted)
    assert (copied.scale, copied.unmatched, copied.notes) == (pytest.approx(2), [], [])
    assert (tail.settings.radius, tail.settings.floor_height) == (pytest.approx(0.08), -1)
    assert (tail.settings.colliders, ear.muted) == ((*copied.colliders, floor), True)
    assert_allclose(in_world(copied.colliders[0]), 2 * ARM_CAPSULE, atol=1e-5)
    larger = tails(target, tail.settings.bones, FRAMES)
    assert_allclose(larger, 2 * tails(source, TAIL, FRAMES), atol=3e-3)
    assert api.bake_all() == []


def test_a_collider_follows_its_limb_into_another_rest_pose_and_object_scale():
    source = creature()
    target = creature("Other", hand=(0.3, 0, 0.6))
    # As an import leaves it: in centimetres, and with Y up.
    upright = Matrix.Rotation(np.pi / 2, 4, "X") @ Matrix.Scale(0.01, 4)
    target.data.transform(upright.inverted())
    target.matrix_basis = upright
    api.add_spring(source, bones=TAIL, colliders=[capsule_on(source, "Arm.L")])
    copied = api.copy_springs(source, target)
    assert copied.scale == pytest.approx(1)
    hanging = [[0.3, 0.02, 1, 0.1], [0.3, 0.02, 0.6, 0.06]]
    assert_allclose(in_world(copied.colliders[0]), hanging, atol=3e-3)


def test_copying_again_retunes_and_keeps_the_targets_own_colliders():
    source, target = creature(), creature("Other")
    own = capsule_on(target, "Arm.L", ARM_CAPSULE * 1.1)
    spring = api.add_spring(source, bones=TAIL, colliders=[capsule_on(source, "Arm.L")])
    (first,) = api.copy_springs(source, target).effects
    spring.update(bounce=0.1)
    copied = api.copy_springs(source, target)
    assert (copied.effects, copied.colliders) == ([first], [])
    assert (first.settings.bounce, first.settings.colliders) == (0.1, (own,))


def test_bones_that_do_not_match_are_named_or_can_be_paired():
    source, target = creature(), creature("Other", without=["Arm.L", "Hand.L"])
    target.data.bones["Tail.2"].name = "Tuft"
    api.add_spring(source, bones=TAIL, colliders=[capsule_on(source, "Arm.L")])
    copied = api.copy_springs(source, target)
    assert copied.unmatched == ["Tail.2", "Arm.L"]
    assert copied.notes == ['"Other" has no bone for "Tail.2", "Arm.L".']
    assert copied.effects[0].settings.bones == tuple(TAIL[:2])
    copied.effects[0].remove()
    (paired,) = api.copy_springs(source, target, bone_names={"Tail.2": "Tuft"}).effects
    assert paired.settings.bones == ("Tail.0", "Tail.1", "Tuft")


def test_a_spring_that_cannot_be_copied_is_named_and_leaves_no_collider():
    source, target = creature(), creature("Other")
    api.add_spring(source, bones=TAIL, colliders=[capsule_on(source, "Arm.L")])
    api.add_spring(target, bones=TAIL[1:])
    before = snapshot()
    with pytest.raises(api.MotionError, match="already has a spring"):
        api.copy_springs(source, target)
    assert snapshot() == before
    api.add_spring(source, bones=LEFT)
    copied = api.copy_springs(source, target)
    assert (len(copied.effects), copied.colliders) == (1, [])
    assert '"Rig Spring" was not copied' in copied.notes[0]


def test_bad_input_is_refused():
    rig, other, box = creature(), creature("Other", prefix="X"), cube()
    with pytest.raises(api.MotionError, match="has no springs"):
        api.copy_springs(rig, other)
    api.add_spring(rig, bones=TAIL)
    before = snapshot()
    for message, call in {
        "no armature": lambda: api.copy_springs(rig, box),
        "its own springs": lambda: api.copy_springs(rig, rig),
        "no bone name in common": lambda: api.copy_springs(rig, other),
        "no bone 'Horn'": lambda: api.copy_springs(rig, other, bone_names={"Root": "Horn"}),
        "bone_names must": lambda: api.copy_springs(rig, other, bone_names=["Root"]),
        "has a twin": lambda: api.mirror_springs(rig),
        "side must": lambda: api.mirror_springs(rig, side="UP"),
    }.items():
        with pytest.raises(api.MotionError, match=message):
            call()
    assert snapshot() == before


def test_a_mirrored_spring_moves_as_the_mirror_image():
    rig = creature()
    prop = np.array([[0.7, 0.1, 1.3, 0.1]] * 2)
    box = cube("Box", parent=rig, parent_type="BONE", parent_bone="Hand.L", scale=(0.02,) * 3)
    middle = capsule_on(rig, "Root", np.array([[0, 0, 0.5, 0.1]] * 2))
    colliders = [capsule_on(rig, "Arm.L"), capsule_on(rig, "Root", prop), middle, box]
    left = api.add_spring(rig, bones=LEFT, gravity=3, colliders=colliders, radius=0.02)
    api.add_spring(rig, bones=TAIL)
    copied = api.mirror_springs(rig)
    (right,) = copied.effects
    arm, under_ear, same, other_box = right.settings.colliders
    assert (arm.parent_bone, under_ear.parent_bone, same) == ("Arm.R", "Root", middle)
    assert_allclose(in_world(under_ear), prop * (-1, 1, 1, 1), atol=1e-5)
    assert_allclose(matrix(other_box), np.diag([-1, 1, 1, 1]) @ matrix(box), atol=1e-5)
    assert_allclose(tails(rig, RIGHT, FRAMES), tails(rig, LEFT, FRAMES) * (-1, 1, 1), atol=3e-3)
    with pytest.raises(api.MotionError, match="that side alone"):
        api.mirror_springs(rig)
    right.update(bounce=0.9)
    again = api.mirror_springs(rig, side="RIGHT")
    assert (again.effects, again.colliders, left.settings.bounce) == ([left], [], 0.9)
    assert left.settings.colliders == tuple(colliders)


@pytest.mark.parametrize("roll", [0, np.pi / 2, np.pi])
def test_a_one_way_hinge_is_mirrored_whatever_the_twins_roll(roll):
    rig = creature()
    bpy.ops.object.mode_set(mode="EDIT")
    for name in LEFT + RIGHT:
        rig.data.edit_bones[name].roll = roll * (name in RIGHT)
    bpy.ops.object.mode_set(mode="OBJECT")
    api.add_spring(rig, bones=LEFT, hinge="X", hinge_side="NEGATIVE", bounce=0.8)
    assert api.mirror_springs(rig).notes == []
    left = tails(rig, LEFT, FRAMES)
    assert np.ptp(left[:, 1, 2] - tails(rig, ["Root"], FRAMES)[:, 0, 2]) > 0.05
    assert_allclose(tails(rig, RIGHT, FRAMES), left * (-1, 1, 1), atol=3e-3)


def test_a_spring_that_has_middle_bones_takes_the_other_side_itself():
    rig = creature()
    spring = api.add_spring(rig, bones=TAIL + LEFT)
    assert api.mirror_springs(rig).effects == [spring]
    assert spring.settings.bones == (*TAIL, *LEFT, *RIGHT)


def test_the_buttons_copy_to_all_selected_rigs_and_mirror_the_active_bones_side():
    others, rig = [creature("A"), creature("B")], creature()
    left, right = (api.add_spring(rig, bones=ear, bounce=b) for ear, b in ((LEFT, 0), (RIGHT, 0.8)))
    with pytest.raises(RuntimeError, match="Select the rigs"):
        bpy.ops.motion.copy_springs()
    select(*others, rig)
    bpy.context.view_layer.objects.active = rig
    bpy.ops.motion.copy_springs()
    assert sorted(effect.owner.name for effect in api.effects()) == [*"AABB", "Rig", "Rig"]
    bpy.ops.object.mode_set(mode="POSE")
    rig.data.bones.active = rig.data.bones[RIGHT[0]]
    bpy.ops.motion.mirror_springs()
    assert left.settings.bounce == right.settings.bounce == 0.8
