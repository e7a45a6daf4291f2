"""After any of Blender's own operators, a hose is right, or stale and repaired by a bake."""

import bpy
import numpy as np
import pytest
from hose_edits import bent, chain_joints, editing, fail_after_baking
from hoses import skin_of
from numpy.testing import assert_allclose
from scenery import assign, cube, empty, go, key, matrix, play, rig, select, snapshot, vertices

from motion_addon import api

FRAMES = [1, 6]


def in_pose_mode(operator):
    def run(effect):
        select(effect.owner)
        bpy.ops.object.mode_set(mode="POSE")
        bpy.ops.pose.select_all(action="SELECT")
        operator()
        bpy.ops.object.mode_set(mode="OBJECT")

    return run


def on_bone(name, edit):
    def run(effect):
        with editing(effect.owner) as bones:
            bpy.ops.armature.select_all(action="DESELECT")
            bones.active = assign(bones[name], select=True, select_head=True, select_tail=True)
            assign(bones[name].parent or bones[name], select_tail=True)
            edit(bones[name])

    return run


def on_skin(operator):
    def run(effect):
        select(skin_of(effect))
        operator()

    return run


def delete_all_bones(effect):
    with editing(effect.owner) as bones:
        for bone in list(bones):
            bones.remove(bone)


def join_skin_into_a_cube(effect):
    select(skin_of(effect), cube())
    bpy.ops.object.join()


DAMAGE = {
    "pose as rest": in_pose_mode(lambda: bpy.ops.pose.armature_apply()),
    "delete the root": on_bone("Segment.001", lambda _: bpy.ops.armature.delete()),
    "delete a bone": on_bone("Segment.004", lambda _: bpy.ops.armature.delete()),
    "delete all bones": delete_all_bones,
    "move a joint": on_bone("Segment.004", lambda bone: assign(bone, tail=(1, 1, 1))),
    "roll a bone": on_bone("Segment.004", lambda bone: assign(bone, roll=1)),
    "subdivide a bone": on_bone("Segment.004", lambda _: bpy.ops.armature.subdivide()),
    "unparent a bone": on_bone("Segment.004", lambda _: bpy.ops.armature.parent_clear()),
    "flip a bone": on_bone("Segment.004", lambda _: bpy.ops.armature.switch_direction()),
    "euler": lambda effect: assign(effect.owner.pose.bones[2], rotation_mode="XYZ"),
    "clear modifiers": lambda effect: skin_of(effect).modifiers.clear(),
    "clear its object": lambda effect: assign(skin_of(effect).modifiers[0], object=None),
    "clear groups": lambda effect: skin_of(effect).vertex_groups.clear(),
    "clear geometry": lambda effect: skin_of(effect).data.clear_geometry(),
    "delete the skin": on_skin(lambda: bpy.ops.object.delete()),
    "join the skin": join_skin_into_a_cube,
}
TAKING_OVER = {
    "apply": lambda: bpy.ops.object.modifier_apply(modifier="Armature"),
    "convert": lambda: bpy.ops.object.convert(target="MESH"),
    "unparent": lambda: bpy.ops.object.parent_clear(type="CLEAR_KEEP_TRANSFORM"),
}


def shape(effect):
    return play(vertices, skin_of(effect), FRAMES)


def assert_repaired(effect, before, atol=1e-4):
    assert effect.is_stale
    assert api.bake_all() == [effect]
    assert_allclose(shape(effect), before, atol=atol)
    assert not effect.is_stale


@pytest.mark.parametrize("name", DAMAGE)
@pytest.mark.parametrize("is_keyed", [False, True])
def test_damage_is_stale_and_a_bake_repairs_it(name, is_keyed):
    effect = bent(segments=8) if is_keyed else api.add_hose((0, 0, 0), (2, 1, 0), segments=8)
    effect.auto_update = False
    before = shape(effect)
    DAMAGE[name](effect)
    go(1)
    damaged = snapshot()
    fail_after_baking(effect)
    assert snapshot() == damaged
    assert_repaired(effect, before)
    assert effect.notes == []


@pytest.mark.parametrize("mode", ["CHAIN", "ROPE"])
def test_a_cleared_pose_or_cleared_keys_are_stale(mode):
    still = api.add_hose((0, 0, 0), (2, 1, 0), mode=mode, segments=6)
    still.auto_update = False
    before = shape(still)
    in_pose_mode(lambda: bpy.ops.pose.transforms_clear())(still)
    assert_repaired(still, before)
    keyed = bent(mode=mode, segments=6)
    before = shape(keyed)
    keyed.owner.animation_data_clear()
    assert_repaired(keyed, before)


def test_a_drag_there_and_back_leaves_a_plain_chain_up_to_date():
    effect = api.add_hose((0, 0, 0), (2, 0, 0), length=3)
    for x in (1, 2):
        effect.settings.target.location.x = x
        assert chain_joints(effect.owner)[-1, 0] == pytest.approx(x, abs=1e-3)
    assert not effect.is_stale


@pytest.mark.parametrize("mode", ["CHAIN", "ROPE"])
@pytest.mark.parametrize("with_skin", [False, True])
@pytest.mark.parametrize("parts", [{}, {"rotation": False, "scale": False}, {"location": False}])
def test_applying_transforms_changes_nothing_that_shows(mode, with_skin, parts):
    effect = bent(mode=mode, segments=6)
    hose, skin = effect.owner, skin_of(effect)
    assign(hose, location=(1, 2, 3), rotation_euler=(0, 0, 1), scale=(1.5, 1.5, 1.5))
    skin.shape_key_add(name="Basis")
    for point in assign(skin.shape_key_add(name="Bulge"), value=1).data:
        point.co.z *= 2
    effect.bake()
    before = shape(effect)
    select(*[skin][:with_skin], hose)
    bpy.ops.object.transform_apply(**parts)
    assert_repaired(effect, before, atol=3e-3)
    assert effect.settings.length == pytest.approx(4.5 if parts.get("scale", True) else 3)


def test_applying_transforms_keeps_the_users_bones_and_children_on_the_tip():
    effect = bent()
    hose = assign(effect.owner, location=(1, 2, 3))
    with editing(hose) as bones:
        assign(bones.new("Mine"), head=(0, 3, 0), tail=(0, 3, 1), parent=bones["Segment.016"])
    nozzle = empty(parent=hose, parent_type="BONE", parent_bone="Segment.016")
    effect.bake()
    select(skin_of(effect), hose)
    bpy.ops.object.transform_apply()
    effect.bake()
    go(6)
    assert_allclose(
        [matrix(nozzle)[:3, 3], hose.pose.bones["Mine"].head], [(2, 1, 1)] * 2, atol=1e-3
    )


@pytest.mark.parametrize("name", TAKING_OVER)
def test_a_skin_that_the_user_has_taken_over_stays_theirs(name):
    effect = bent()
    prop, before = skin_of(effect), shape(effect)
    on_skin(TAKING_OVER[name])(effect)
    data = prop.data
    assert_repaired(effect, before)
    assert prop not in effect.created
    effect.remove()
    assert (prop.data, prop.name in bpy.context.scene.objects) == (data, True)


@pytest.mark.parametrize(
    "other", [rig, lambda: api.add_hose((0, 0, 5), (1, 0, 5), segments=12).owner]
)
def test_an_armature_that_is_joined_in_becomes_extra_bones(other):
    effect = bent(segments=8)
    joined = other()
    count, before = len(joined.data.bones), play(chain_joints, effect.owner, FRAMES)
    select(joined, effect.owner)
    bpy.ops.object.join()
    assert_allclose(play(chain_joints, effect.bake().owner, FRAMES), before, atol=1e-5)
    effect.update(segments=20)
    assert len(effect.owner.data.bones) == 20 + count
    assert_allclose(play(chain_joints, effect.owner, FRAMES)[:, -1], before[:, -1], atol=1e-3)


def test_a_duplicated_bone_is_the_users():
    effect = bent(segments=8)
    before = shape(effect)
    on_bone("Segment.004", lambda _: bpy.ops.armature.duplicate())(effect)
    assert not effect.is_stale
    assert_allclose(shape(effect.bake()), before, atol=1e-6)
    assert len(effect.update(segments=3).owner.data.bones) == 4


def test_separated_bones_grow_back():
    effect = bent(segments=8)
    before = shape(effect)
    on_bone("Segment.008", lambda _: bpy.ops.armature.separate())(effect)
    assert effect.is_stale
    api.bake_all()
    assert_allclose(shape(effect), before, atol=1e-4)


def test_the_users_keys_on_a_bones_scale_last_until_the_rope_stretches():
    effect = bent(mode="ROPE", segments=4)
    key(effect.owner.pose.bones[1], "scale", {1: (1, 1, 1), 6: (2, 1, 2)})
    assert not effect.is_stale
    assert effect.update(segments=8).notes == []
    scales = play(lambda obj: [bone.scale.x for bone in obj.pose.bones], effect.owner, [6])
    assert np.sort(scales[0]).tolist() == [1] * 7 + [2]
    assert any("now stretch" in note for note in effect.update(length=1).notes)
