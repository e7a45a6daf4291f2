"""Springs after Blender's own operators, and after edits of what they baked."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose
from rigs import chain, skeleton, tailed, tails
from scenery import assign, cube, curves_in, empty, go, key, play, select, snapshot

from motion_addon import api
from motion_addon.blender.animation.bone_layers import layered_bones

FRAMES = np.arange(1, 21, 1.5)


@pytest.fixture(autouse=True)
def short_scene(scene):
    scene.frame_end = 20


def sprung_tail(**settings):
    rig, names = tailed(3, {3: 0, 9: 0.4})
    return rig, names, api.add_spring(rig, bones=names, **settings)


def sprung_number():
    obj = key(empty(), "location", {1: (0, 0, 0), 6: (0, 0, 1)})
    return obj, api.add_spring(obj, data_path="location[2]")


def heights(obj):
    return play(lambda o: o.location.z, obj, FRAMES)


def in_mode(mode, obj, operator, bones=None):
    select(obj)
    bpy.ops.object.mode_set(mode=mode)
    if mode == "POSE":
        bpy.ops.pose.select_all(action="SELECT")
    for bone in obj.data.edit_bones if mode == "EDIT" else ():
        bone.select = bone.select_head = bone.select_tail = False
    for name in bones or ():
        bone = assign(obj.data.edit_bones[name], select=True, select_head=True, select_tail=True)
        if bone.use_connect:
            bone.parent.select_tail = True
    assert operator() == {"FINISHED"}
    bpy.ops.object.mode_set(mode="OBJECT")


def constraints_left():
    return [
        c for obj in bpy.data.objects if obj.pose for b in obj.pose.bones for c in b.constraints
    ]


def layer_of(rig):
    return rig.pose.bones["Tail.1"].constraints[0]


def first_key(helper):
    return curves_in(helper.animation_data.action)[0].keyframe_points[0]


DAMAGE = {
    "clear constraints": lambda rig, helper: in_mode("POSE", rig, bpy.ops.pose.constraints_clear),
    "clear the helper's keys": lambda rig, helper: helper.animation_data_clear(),
    "move a key": lambda rig, helper: assign(first_key(helper), co=(2, 0.3)),
    "mix mode": lambda rig, helper: assign(layer_of(rig), mix_mode="BEFORE"),
    "space": lambda rig, helper: assign(layer_of(rig), owner_space="LOCAL"),
    "slot": lambda rig, helper: assign(layer_of(rig), subtarget="Layer.001"),
    "rest position": lambda rig, helper: assign(helper.data, pose_position="REST"),
    "rename a slot": lambda rig, helper: assign(helper.data.bones[0], name="Mine"),
    "second constraint": lambda rig, _: rig.pose.bones["Tail.1"].constraints.copy(layer_of(rig)),
}


@pytest.mark.parametrize("stretch", [0, 0.2])
@pytest.mark.parametrize("name", DAMAGE)
def test_damage_to_a_bone_spring_is_stale_and_repaired(name, stretch):
    rig, names, effect = sprung_tail(stretch=stretch)
    before = tails(rig, names, FRAMES)
    DAMAGE[name](rig, effect.created[0])
    assert effect.is_stale
    assert not effect.bake().is_stale
    assert_allclose(tails(rig, names, FRAMES), before, atol=1e-6)
    assert ("edits" in "".join(effect.notes)) == (name == "move a key")


def test_a_posed_slot_is_stale_and_repaired():
    rig, names, effect = sprung_tail()
    before = tails(rig, names, FRAMES)
    effect.created[0].pose.bones[1].scale.y = 2
    assert effect.is_stale
    effect.bake()
    assert_allclose(tails(rig, names, FRAMES), before, atol=1e-6)


def test_renames_muted_bones_and_keys_on_influence_are_the_users():
    rig, _, effect = sprung_tail(stretch=0.2)
    helper = effect.created[0]
    layer_of(rig).enabled = False
    rig.data.bones["Root"].name = "Hips"
    rig.data.bones["Tail.0"].name = "Base"
    go(7)
    assert not effect.is_stale
    key(helper.motion_effect.spring, "influence", {1: 1, 10: 0})
    assert not effect.bake().notes
    assert not layer_of(rig).enabled
    assert any("influence" in curve.data_path for curve in curves_in(helper.animation_data.action))


def apply_transforms(rig):
    select(assign(rig, scale=(2, 2, 2), rotation_euler=(0.5, 0, 0)))
    bpy.ops.object.transform_apply()


OPERATORS = {
    "apply transforms": apply_transforms,
    "apply pose": lambda rig: (go(8), in_mode("POSE", rig, bpy.ops.pose.armature_apply)),
    "clear keyframes": lambda rig: rig.animation_data_clear(),
    "subdivide": lambda rig: in_mode("EDIT", rig, bpy.ops.armature.subdivide, ["Tail.1"]),
    "duplicate bones": lambda rig: in_mode("EDIT", rig, bpy.ops.armature.duplicate, ["Tail.2"]),
}


@pytest.mark.parametrize("name", OPERATORS)
def test_after_an_operator_a_bake_gives_what_a_new_spring_would(name):
    rig, names, effect = sprung_tail(gravity=1)
    OPERATORS[name](rig)
    assert effect.is_stale
    assert not effect.bake().is_stale
    everything = rig.pose.bones.keys()
    repaired = tails(rig, everything, FRAMES)
    effect.remove()
    assert not constraints_left()
    api.add_spring(rig, bones=names, gravity=1)
    assert_allclose(tails(rig, everything, FRAMES), repaired, atol=1e-5)


def test_deleted_bones_are_named_and_remove_works():
    rig, _, effect = sprung_tail()
    in_mode("EDIT", rig, bpy.ops.armature.delete, ["Tail.2"])
    assert effect.missing_inputs == ["Rig: Tail.2"]
    effect.remove()
    assert not constraints_left()


def join(into, other):
    select(other, into)
    bpy.ops.object.join()


@pytest.mark.parametrize("stretch", [0, 0.2])
@pytest.mark.parametrize("is_active", [False, True])
def test_a_spring_follows_its_bones_through_join(is_active, stretch):
    rig, names = tailed(3)
    effect = api.add_spring(rig, bones=names, gravity=1, stretch=stretch)
    before = tails(rig, names, FRAMES)
    # Its bones have the same names, so Join renames some.
    body = skeleton(chain(1), "Body")
    joined, other = (rig, body) if is_active else (body, rig)
    join(joined, other)
    assert api.effects() == [effect]
    assert effect.owner == joined
    api.bake_all()
    assert not effect.is_stale
    assert_allclose(tails(joined, effect.settings.bones, FRAMES), before, atol=1e-5)
    effect.remove()
    assert not constraints_left()
    assert not api.clean_up()


def test_remove_straight_after_join():
    rig, _, effect = sprung_tail()
    join(skeleton({}, "Body"), rig)
    effect.remove()
    assert not constraints_left()
    assert not api.effects()


def test_separating_all_its_bones_takes_the_spring_along():
    rig, names, effect = sprung_tail()
    in_mode("EDIT", rig, bpy.ops.armature.separate, names)
    assert api.effects() == [effect]
    assert effect.owner != rig
    assert effect.settings.bones == tuple(names)
    assert not effect.bake().is_stale


def test_separating_some_bones_gives_them_a_spring_of_their_own():
    rig, names, effect = sprung_tail()
    in_mode("EDIT", rig, bpy.ops.armature.separate, names[1:])
    (other,) = set(api.effects()) - {effect}
    assert other.bake().settings.bones == tuple(names[1:])
    assert effect.missing_inputs == ["Rig: Tail.1", "Rig: Tail.2"]
    effect.remove()
    assert len(layered_bones(other.owner)) == len(constraints_left()) == 2


def test_keyed_ik_is_judged_over_the_range_and_not_at_the_playhead():
    rig, names = tailed(3)
    ik = assign(rig.pose.bones[names[-1]].constraints.new("IK"), target=empty(), chain_count=2)
    key(ik, "influence", {1: 0, 15: 1}, "CONSTANT")
    go(18)
    effect = api.add_spring(rig, bones=names)
    assert "6 of the frames" in effect.notes[0]
    go(1)
    with pytest.raises(api.MotionError, match="IK moves"):
        effect.update(use_scene_range=False, frame_start=15, frame_end=20)


def test_keyed_inheritance_is_read_over_time():
    rig, names = tailed(2)
    rig.pose.bones["Root"].rotation_quaternion = (0.9, 0.3, 0, 0)
    key(rig.data.bones[names[1]], "use_inherit_rotation", {1: True, 5: False}, "CONSTANT")
    unsprung = tails(rig, names, [2, 20])
    api.add_spring(rig, bones=names, duration=0.1, bounce=0)
    assert_allclose(tails(rig, names, [2, 20]), unsprung, atol=1e-3)
    assert np.abs(np.diff(tails(rig, names, [5, 5.5]), axis=0)).max() > 0.01


def driver_of(obj):
    return obj.animation_data.drivers[0]


NUMBER_DAMAGE = {
    "remove the driver": lambda obj, helper: obj.driver_remove("location", 2),
    "mute the driver": lambda obj, helper: assign(driver_of(obj), mute=True),
    "edit the driver": lambda obj, helper: assign(driver_of(obj).driver, expression="2 * value"),
    "edit its curve": lambda obj, helper: driver_of(obj).modifiers.new("NOISE"),
    "edit a key": lambda obj, helper: assign(first_key(helper), co=(0, 0.3)),
    "clear the helper's keys": lambda obj, helper: helper.animation_data_clear(),
}


@pytest.mark.parametrize("name", NUMBER_DAMAGE)
def test_damage_to_a_number_spring_is_stale_and_repaired(name):
    obj, effect = sprung_number()
    before = heights(obj)
    NUMBER_DAMAGE[name](obj, effect.created[0])
    assert effect.is_stale
    assert not effect.bake().is_stale
    assert_allclose(heights(obj), before, atol=1e-6)
    assert bool(effect.notes) == name.startswith("edit")
    assert len(bpy.data.objects) == 2


def test_a_cancelled_bake_keeps_an_edited_driver():
    obj, effect = sprung_number()
    driver_of(obj).driver.expression = "2 * value"
    before, edited = snapshot(), heights(obj)
    job = effect.update_in_steps(bounce=0.1)
    next(job)
    job.close()
    assert snapshot() == before
    assert_allclose(heights(obj), edited)


def test_without_keys_a_number_spring_says_so_and_can_be_removed():
    obj, effect = sprung_number()
    obj.animation_data.action = None
    assert "no keys" in effect.problem
    effect.remove()
    assert not obj.animation_data


def sprung_shape_key():
    obj = cube()
    obj.shape_key_add()
    block = key(obj.shape_key_add(name="Smile"), "value", {1: 0, 6: 0.5})
    return obj, block, api.add_spring(obj, data_path='data.shape_keys.key_blocks["Smile"].value')


@pytest.mark.parametrize("name", ["remove", "convert", "join"])
def test_a_spring_whose_shape_key_is_gone_is_broken_and_can_be_removed(name):
    obj, block, effect = sprung_shape_key()
    select(obj)
    if name == "remove":
        obj.shape_key_remove(block)
    elif name == "convert":
        bpy.ops.object.convert(target="MESH")
    else:
        join(cube("Other"), obj)
    assert effect.missing_inputs
    effect.remove()
    assert not api.effects()
    assert not any(k.animation_data and k.animation_data.drivers for k in bpy.data.shape_keys)


def test_clean_up_takes_off_the_drivers_of_deleted_helpers(scene):
    obj, effect = sprung_number()
    _, block, other = sprung_shape_key()
    scene.world = bpy.data.worlds.new("World")
    key(scene.world, "color", {1: (0, 0, 0), 6: (1, 1, 1)})
    third = api.add_spring(scene.world, data_path="color")
    go(10)
    assert not api.clean_up()
    bpy.data.batch_remove([each.created[0] for each in (effect, other, third)])
    with pytest.raises(api.MotionError, match="Clean Up"):
        api.add_spring(obj, data_path="location[2]")
    assert len(api.clean_up()) == 3
    assert (obj.location.z, block.value, scene.world.color.r) == (1, 0.5, 1)
    assert not obj.animation_data.drivers
    assert not api.clean_up()


def test_dropping_bones_leaves_it_up_to_date():
    _, names, effect = sprung_tail()
    assert not effect.update(bones=names[:2]).is_stale
    assert len(constraints_left()) == 2


def test_a_failure_after_the_keys_are_written_changes_nothing(monkeypatch):
    def fail(*_):
        raise api.MotionError("Failed.")

    rig, names = tailed(3, {3: 0, 9: 0.4})
    before = snapshot()
    monkeypatch.setattr("motion_addon.framework.results.sealing.after_bake", fail)
    with pytest.raises(api.MotionError):
        api.add_spring(rig, bones=names)
    assert snapshot() == before
