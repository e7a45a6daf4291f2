import bpy
import numpy as np
import pytest
from hoses import lengths
from numpy.testing import assert_allclose
from scenery import assign, curves_in, empty, joints, key, path, play, rig, snapshot

from motion_addon import api
from motion_addon.blender.animation.steering import Steered
from motion_addon.blender.transaction import Transaction
from motion_addon.effects.hose.inputs import motion_trace
from motion_addon.effects.hose.live import Performance
from motion_addon.framework.storage import record

TAKE = np.array([(10, 0, 0, 0), (11, 1, 0, 0), (12, 1, 2, 3.0)])
TURNED = {"location": (1, 2, 3), "rotation_euler": (0.4, 0.5, 0.6), "scale": (2, 3, 0.5)}


def record_take(place):
    bpy.context.view_layer.update()
    with Transaction() as tx:
        Steered(place, bpy.context.scene).key(tx, TAKE)


@pytest.mark.parametrize("parent_type", ["OBJECT", "BONE"])
def test_a_take_moves_a_child_in_world_space(parent_type):
    obj = empty(parent=assign(rig(), **TURNED), parent_type=parent_type, **TURNED)
    obj.parent_bone = "Tip" if parent_type == "BONE" else ""
    home = path(obj, [1])[0]
    record_take(obj)
    assert_allclose(path(obj, TAKE[:, 0]), home + TAKE[:, 1:], atol=1e-5)


def test_a_take_moves_a_bone_in_world_space():
    armature = assign(rig(), **TURNED)
    armature.pose.bones["Root"].rotation_quaternion = (0.8, 0.6, 0, 0)
    home = joints(armature)[1]
    record_take((armature, "Tip"))
    assert_allclose(play(joints, armature, TAKE[:, 0])[:, 1], home + TAKE[:, 1:], atol=1e-5)


def test_a_take_replaces_only_its_own_frames_in_a_copy_of_the_action():
    obj = key(empty(), "location", {1: (0, 0, 0), 11: (9, 9, 9), 30: (5, 0, 0)})
    original = obj.animation_data.action
    record_take(obj)
    assert_allclose(path(obj, [1, 11, 30]), [(0, 0, 0), (1, 0, 0), (5, 0, 0)], atol=1e-5)
    assert original.use_fake_user
    assert [curve.evaluate(11) for curve in curves_in(original)] == [9, 9, 9]


def test_what_cannot_be_moved_is_refused():
    driven, flat = empty(), empty(parent=empty(scale=(0, 1, 1)))
    driven.driver_add("location", 0)
    for obj, message in ((driven, "A driver sets"), (flat, "cannot move freely")):
        with pytest.raises(api.MotionError, match=message):
            record_take(obj)


@pytest.mark.parametrize(
    "settings", [{}, {"anchor_axis": "Z"}, {"mode": "ROPE", "use_floor": True}, {"mode": "TRAIL"}]
)
def test_a_live_hose_keeps_up_for_hundreds_of_steps_and_is_restored(settings, scene):
    effect = api.add_hose((0, 0, 0.5), (2, 0, 0.5), length=3, segments=12, **settings)
    effect.auto_update, target = False, effect.settings.target
    before, stored = snapshot(), record.load(effect.owner, scene)
    performance = Performance(stored, motion_trace(stored), bpy.context.evaluated_depsgraph_get())
    for angle in np.linspace(0, 3, 200):
        target.location = 2 * np.cos(angle), 2 * np.sin(angle), 0.5
        performance.advance(bpy.context.evaluated_depsgraph_get(), (1, 1), 1 / 60)
    points = joints(effect.owner)
    assert_allclose(points[-1], target.location, atol=1e-3)
    assert_allclose(lengths(points), 0.25, rtol=1e-4)
    assert points[:, 2].min() > 0
    target.location = (2, 0, 0.5)
    performance.restore()
    assert (snapshot(), effect.is_stale) == (before, False)
