"""A damaged result is stale and a bake repairs it. Auto Update never discards an edit unasked."""

import bpy
import pytest
from examples import EXAMPLES, differs, motion_of
from numpy.testing import assert_allclose
from scenery import curves_in, mover, reload, snapshot

from motion_addon import api
from motion_addon.framework.storage import record
from motion_addon.ui import summaries

KEYED = [
    e
    for e in EXAMPLES
    if e.kind not in {"CURVE", "EXPLODE", "SPLIT_TEXT"} and "single" not in e.variant
]


def keyed_result(effect):
    return [o for o in effect.created if o.animation_data and o.animation_data.action][-1]


def edit_keys(effect):
    for curve in curves_in(keyed_result(effect).animation_data.action):
        for point in curve.keyframe_points:
            point.co.y += 0.25
        curve.update()


@pytest.mark.parametrize("example", KEYED, ids=str)
def test_auto_update_waits_for_edited_keys_and_a_bake_says_that_it_replaced_them(example, scene):
    effect = example.add(example.inputs())
    motion, name = motion_of(effect), keyed_result(effect).name
    edit_keys(effect)
    assert effect.is_stale and differs(motion_of(effect), motion)
    before = snapshot()
    bpy.ops.motion.auto_update()
    assert snapshot() == before
    assert summaries.in_scene(scene)[0].state[0] == "Waiting"
    assert f'your edits of the baked keys of "{name}"' in summaries.problems[effect.id]
    assert api.bake_all() == [effect]
    assert f'The last bake discarded your edits of the baked keys of "{name}".' in effect.notes
    assert_allclose(motion_of(effect), motion, atol=1e-5)
    assert not any("discarded" in note for note in effect.bake().notes)


@pytest.mark.parametrize("example", KEYED, ids=str)
def test_auto_update_repairs_cleared_keys_without_asking(example):
    effect = example.add(example.inputs())
    motion = motion_of(effect)
    keyed_result(effect).animation_data_clear()
    assert effect.is_stale
    bpy.ops.motion.auto_update()
    assert not effect.is_stale and not any("discarded" in note for note in effect.notes)
    assert_allclose(motion_of(effect), motion, atol=1e-5)


@pytest.mark.parametrize("example", EXAMPLES, ids=str)
def test_renaming_selecting_and_reloading_the_result_is_no_damage(example, tmp_path):
    effect = example.add(example.inputs())
    for index, obj in enumerate(effect.created):
        obj.name = f'Mine "{index}"'
        for bone in obj.data.bones[:2] if obj.type == "ARMATURE" and obj.visible_get() else ():
            bone.name += " of mine"
        for curve in (
            curves_in(obj.animation_data.action)
            if obj.animation_data and obj.animation_data.action
            else ()
        ):
            curve.select = curve.keyframe_points[0].select_control_point = False
    reload(tmp_path)
    assert not effect.is_stale


def test_keys_without_a_seal_are_only_replaced_unasked_if_they_come_out_the_same():
    """Format 1 has no seal."""
    untouched, edited = api.add_spring(mover("Untouched")), api.add_spring(mover("Edited"))
    edit_keys(edited)
    for effect in (untouched, edited):
        stored = record.of(effect.created[0])
        stored.seal = stored.fingerprint = ""
        del effect.created[0]["motion_part"]
    bpy.ops.motion.auto_update()
    assert (untouched.is_stale, edited.is_stale) == (False, True)
    assert "earlier Motion Toolkit" in summaries.problems[edited.id]
