"""What becomes of the user's actions when effects are baked and converted."""

import bpy
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scenery import (
    card,
    cube,
    curves_in,
    empty,
    joints,
    key,
    mover,
    path,
    play,
    reload,
    rig,
    snapshot,
    vertices,
)

from motion_addon import api
from motion_addon.blender import compat

pytestmark = pytest.mark.every_version

FRAMES = np.arange(1, 40, 1.5)
needs_slots = pytest.mark.skipif(not compat.HAS_SLOTS, reason="Slots came with Blender 4.4")


def names():
    return sorted(action.name for action in bpy.data.actions)


def walker():
    armature = rig(bones=("Root", "Tail", "Ear"))
    key(armature.pose.bones["Root"], "location", {1: (0, 0, 0), 9: (1, 0, 0)})
    armature.animation_data.action.name = "Walk"
    return armature


def convert_spring(armature, bone):
    api.add_spring(armature, bones=[bone]).to_keyframes()
    return armature.animation_data.action


def grouped(obj):
    """With its location and scale keyed in one group."""
    for name in ("location", "scale"):
        obj.keyframe_insert(name, frame=1, group="Mine")
    return obj


def add_strip(obj, start=1):
    animation = obj.animation_data
    track = animation.nla_tracks.new()
    return track, track.strips.new("Strip", start, animation.action)


@pytest.mark.parametrize("kept_by", ["fake user", "asset", "stash", None])
def test_the_finished_action_is_saved_as_its_source_would_be(kept_by, tmp_path):
    armature = walker()
    source, keys = armature.animation_data.action, snapshot()["action Walk"]
    source.use_fake_user = kept_by == "fake user"
    if kept_by == "asset":
        source.asset_mark()
    if kept_by == "stash":
        add_strip(armature)[0].mute = True
    convert_spring(armature, "Tail")
    assert not convert_spring(armature, "Ear").asset_data
    assert names() == ["Walk", "Walk Baked"]
    armature.animation_data.action = None
    reload(tmp_path)
    assert names() == (["Walk", "Walk Baked"] if kept_by else ["Walk"])
    assert snapshot()["action Walk"] == keys


def test_a_copy_is_known_as_unedited_after_reloading_and_renaming(tmp_path):
    convert_spring(walker(), "Tail").name = "Final"
    reload(tmp_path)
    convert_spring(bpy.data.objects["Rig"], "Ear")
    assert names() == ["Final", "Walk"]


@pytest.mark.parametrize("use", ["key", "modifier", "marker", "other object", "strip", "asset"])
def test_a_copy_that_the_user_has_edited_or_used_is_kept(use, tmp_path):
    armature = walker()
    copy = convert_spring(armature, "Tail")
    if use == "key":
        curves_in(copy)[0].keyframe_points[1].co.y += 0.1
    elif use == "modifier":
        curves_in(copy)[0].modifiers.new("LIMITS")
    elif use == "marker":
        copy.pose_markers.new("Step")
    elif use == "other object":
        empty().animation_data_create().action = copy
    elif use == "strip":
        add_strip(armature)[0].mute = True
    else:
        copy.asset_mark()
    keys = snapshot()["action Walk Baked"]
    convert_spring(armature, "Ear")
    reload(tmp_path)
    assert names() == ["Walk", "Walk Baked", "Walk Baked.001"]
    assert snapshot()["action Walk Baked"] == keys


def test_the_settings_markers_and_groups_of_an_action_carry_over():
    obj = key(grouped(cube()), "location", {10: (3, 1, 0)})
    source = obj.animation_data.action
    source.use_frame_range, source.frame_range, source.use_cyclic = True, (3, 8), True
    source.pose_markers.new("Step").frame = 4
    curves_in(source)[0].lock = True
    add_strip(obj, 5)
    effect = api.add_spring(obj)
    before = path(obj, FRAMES)
    effect.to_keyframes()
    action = obj.animation_data.action
    assert (action.use_frame_range, action.frame_range[:], action.use_cyclic) == (1, (3, 8), 1)
    assert [(marker.name, marker.frame) for marker in action.pose_markers] == [("Step", 4)]
    assert (curves_in(action)[0].lock, curves_in(action)[0].group.name) == (True, "Mine")
    assert_allclose(path(obj, FRAMES), before, atol=1e-3)


@pytest.mark.parametrize("has_nla", [False, True])
def test_new_keys_play_although_their_group_was_muted(has_nla):
    obj = key(grouped(cube()), "scale", {9: (2, 2, 2)})
    if has_nla:
        _, strip = add_strip(obj)
        strip.action = mover().animation_data.action
    curves_in(obj.animation_data.action)[0].group.mute = True
    effect = api.flip([obj])
    before = play(vertices, obj, FRAMES)
    effect.to_keyframes()
    assert_allclose(play(vertices, obj, FRAMES), before, atol=1e-3)


def sharing_an_action():
    cards = [
        key(card(name), "location", {1: (x, 0, 0), 9: (x, 1, 0)}) for x, name in enumerate("A")
    ]
    action = cards[0].animation_data.action
    action.name = "Shot"
    for x, name in enumerate("BC", 1):
        cards.append(card(name))
        cards[-1].animation_data_create().action = action
        cards[-1].animation_data.action_slot = action.slots.new("OBJECT", name)
        key(cards[-1], "location", {1: (x, 0, 0), 9: (x, 1, 0)})
    return cards


@needs_slots
@pytest.mark.parametrize("together", [False, True])
def test_objects_that_shared_an_action_share_the_finished_one(together):
    cards = sharing_an_action()
    effects = [api.flip(cards[:2])] if together else [api.flip([obj]) for obj in cards[:2]]
    effects.append(api.add_spring(cards[0]))
    before, keys = [path(obj, FRAMES) for obj in cards], snapshot()["action Shot"]
    for effect in effects:
        effect.to_keyframes()
    assert names() == ["Shot", "Shot Baked"]
    assert [obj.animation_data.action.name for obj in cards] == ["Shot Baked"] * 2 + ["Shot"]
    assert snapshot()["action Shot"] == keys
    assert_allclose([path(obj, FRAMES) for obj in cards], before, atol=1e-3)


def test_objects_that_played_the_same_keys_get_an_action_each():
    first = key(card("A"), "location", {1: (0, 0, 0), 9: (1, 0, 0)})
    second = first.copy()
    bpy.context.scene.collection.objects.link(second)
    effect = api.flip([first, second])
    before = [path(obj, FRAMES) for obj in (first, second)]
    effect.to_keyframes()
    assert names() == ["AAction", "AAction Baked", "AAction Baked.001"]
    assert_allclose([path(obj, FRAMES) for obj in (first, second)], before, atol=1e-3)


def test_springs_on_shape_keys_leave_one_finished_action():
    obj = cube()
    blocks = [obj.shape_key_add(name=name) for name in ("Basis", "A", "B")][1:]
    for block in blocks:
        key(block, "value", {1: 0.2, 9: 0.6})
    obj.data.shape_keys.animation_data.action.name = "Smile"
    obj.data.shape_keys.animation_data.action.use_fake_user = True
    for block in blocks:
        api.add_spring(
            obj, data_path=f"data.shape_keys.{block.path_from_id('value')}"
        ).to_keyframes()
    assert {a.name: a.use_fake_user for a in bpy.data.actions} == {"Smile": 1, "Smile Baked": 1}
    assert not obj.data.shape_keys.keys()


def test_the_action_of_a_curve_outlasts_its_conversion(tmp_path):
    effect = api.add_curve([empty(), mover()])
    key(effect.owner.data, "bevel_depth", {1: 0.1, 9: 0.2}).animation_data.action.name = "Swell"
    effect.to_keyframes()
    reload(tmp_path)
    assert names() == ["MoverAction", "Swell", "Swell Baked"]


def test_the_users_keys_among_baked_ones_outlast_a_conversion():
    owner = key(api.explode(card()).owner, "location", {1: (0, 0, 0), 9: (1, 0, 0)})
    source = owner.animation_data.action
    keys = snapshot()[f"action {source.name}"]
    api.add_spring(owner).to_keyframes()
    assert source.use_fake_user
    assert snapshot()[f"action {source.name}"] == keys


def rope():
    return api.add_hose((0, 0, 2), mover(), mode="ROPE", segments=4)


def test_a_bake_keeps_what_else_is_in_its_action():
    effect = rope()
    key(effect.owner, "color", {1: (1, 0, 0, 1), 9: (0, 1, 0, 1)})
    action = effect.owner.animation_data.action
    action.name, action.use_fake_user = "Mine", True
    action.pose_markers.new("Snap")
    baked, own = curves_in(action)[3], curves_in(action)[-1]
    baked.lock = baked.group.lock = own.lock = own.mute = True
    own.modifiers.new("NOISE")
    effect.update(gravity=3)
    action = effect.owner.animation_data.action
    assert names() == ["Mine", "MoverAction"]
    assert action.use_fake_user and len(action.pose_markers) == 1
    baked, own = curves_in(action)[3], curves_in(action)[-1]
    assert baked.lock and baked.group.lock and own.lock and own.mute
    assert [modifier.type for modifier in own.modifiers] == ["NOISE"]


@pytest.mark.parametrize("is_shared", [False, True])
def test_a_bake_leaves_an_assigned_or_shared_action_as_it_is(is_shared, tmp_path):
    effect, other = rope(), mover("Other")
    giver, taker = (effect.owner, other) if is_shared else (other, effect.owner)
    action = giver.animation_data.action
    action.name = "Mine"
    compat.assign_action(taker.animation_data, action, "OBOther")
    if not is_shared:
        other.animation_data_clear()
    keys = snapshot()["action Mine"]
    effect.update(gravity=3)
    assert any("Mine" in note for note in effect.notes) != is_shared
    reload(tmp_path)
    assert snapshot()["action Mine"] == keys


@pytest.mark.parametrize("blending", ["REPLACE", "COMBINE"])
def test_a_bake_that_was_pushed_down_stays_and_does_not_play_twice(blending):
    effect = rope()
    hose, expected = effect.owner, play(joints, effect.owner, FRAMES)
    effect.update(gravity=0.2)
    animation = hose.animation_data
    _, strip = add_strip(hose, 9)
    pushed, keys = strip.action, snapshot()[f"action {strip.action.name}"]
    animation.action, animation.action_blend_type = None, blending
    effect.update(gravity=1)
    assert_allclose(play(joints, hose, FRAMES), expected, atol=1e-3)
    assert (strip.action, snapshot()[f"action {pushed.name}"]) == (pushed, keys)
    assert not effect.is_stale
    assert any(strip.name in note for note in effect.notes)
    animation.action_blend_type = "COMBINE"
    with pytest.raises(api.MotionError, match=strip.name):
        effect.bake()


def test_converting_keeps_a_pushed_down_bake_where_the_user_put_it():
    effect = rope()
    hose = effect.owner
    add_strip(hose, 9)
    hose.animation_data.action = None
    before = play(joints, hose, FRAMES)
    effect.to_keyframes()
    assert_allclose(play(joints, hose, FRAMES), before)


def test_converting_keeps_the_users_edits_of_baked_keys():
    effect = rope()
    hose = effect.owner
    curves_in(hose.animation_data.action)[0].keyframe_points.insert(20, 0.5)
    before = play(joints, hose, FRAMES)
    effect.to_keyframes()
    assert_allclose(play(joints, hose, FRAMES), before)


def test_channels_that_only_a_pushed_down_bake_has_no_longer_play():
    effect = rope()
    add_strip(effect.owner)
    effect.owner.animation_data.action = None
    effect.update(mode="CHAIN", target=(1, 0, 0))
    assert np.ptp(play(joints, effect.owner, FRAMES), axis=0).max() < 1e-5
