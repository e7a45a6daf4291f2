"""A sprung control can still be posed, and the pose shows without a bake."""

import itertools

import bpy
import numpy as np
import pytest
from mathutils import Quaternion
from numpy.testing import assert_allclose
from rigs import chain, rigify_tail, skeleton, tails
from scenery import assign, bone_matrices, empty, evaluated, go, key, play

from motion_addon import api
from motion_addon.effects.spring.bones import layer_plans

NAMES = list(chain(4))
FRAMES = np.arange(1, 25, 0.75)
TURN = Quaternion((1, 0, 0), 0.5)


def constrain(bone, kind, **values):
    return assign(bone.constraints.new(kind), **values)


def plain():
    return skeleton(chain(4) | chain(4, prefix="Guide"))


def limited():
    rig = plain()
    for name in NAMES:
        limit = constrain(rig.pose.bones[name], "LIMIT_ROTATION", owner_space="LOCAL")
        assign(limit, use_limit_x=True, min_x=-1.5, max_x=1.5)
    return rig


def driven():
    rig = plain()
    rig.pose.bones["Tail.2"].driver_add("scale", 1).driver.expression = "1 + frame / 100"
    return rig


def hinged():
    rig = plain()
    rig.data.bones["Tail.2"].use_inherit_rotation = False
    return rig


def isolated():
    rig = plain()
    constrain(rig.pose.bones["Tail.2"], "COPY_ROTATION", target=empty())
    return rig


def curled(**options):
    rig = plain()
    for before, name in itertools.pairwise(NAMES):
        copy = constrain(rig.pose.bones[name], "COPY_ROTATION", target=rig, subtarget=before)
        assign(copy, target_space="LOCAL", owner_space="LOCAL", **options)
    return rig


RIGS = {
    "limited": (limited, "", {}),
    "driven": (driven, "", {}),
    "hinged": (hinged, "", {}),
    "isolated": (isolated, "", {}),
    "curled": (lambda: curled(mix_mode="AFTER", use_y=False, invert_z=True), "", {}),
    "curled in ZYX": (lambda: curled(mix_mode="BEFORE", use_x=False, euler_order="ZYX"), "", {}),
    "stretched": (plain, "", {"stretch": 0.7}),
    "Rigify's controls": (lambda: rigify_tail(4), "", {}),
    "Rigify's deforming bones": (lambda: rigify_tail(4), "DEF-", {"stretch": 0.3}),
}


def animated(build):
    rig = build()
    root = rig.pose.bones.get("root") or rig.pose.bones["Root"]
    key(root, "location", {1: (0, 0, 0), 6: (0.5, 0, 0.3)})
    turns = {1: (1, 0, 0, 0), 14: Quaternion((1, 0.2, 0.5), 0.3)}
    key(rig.pose.bones["Tail.1"], "rotation_quaternion", turns)
    return rig


@pytest.mark.parametrize("case", RIGS)
def test_offsets_give_the_simulated_motion_and_let_a_new_pose_show(monkeypatch, case):
    build, prefix, settings = RIGS[case]
    rig, sprung = animated(build), [prefix + name for name in NAMES]
    bpy.context.scene.frame_end = 24
    effect = api.add_spring(rig, bones=sprung, bounce=0.6, **settings)
    with_offsets = play(bone_matrices, rig, FRAMES)

    def turn_of_the_control():
        before = evaluated(rig).pose.bones[sprung[1]].matrix.to_quaternion()
        rig.pose.bones["Tail.1"].rotation_quaternion @= TURN
        after = evaluated(rig).pose.bones[sprung[1]].matrix.to_quaternion()
        return 2 * np.arccos(min(abs(before.dot(after)), 1))

    go(8)
    assert turn_of_the_control() == pytest.approx(TURN.angle, abs=0.05)
    unkeyed = tuple(rig.pose.bones["Tail.1"].rotation_quaternion)
    posed = bone_matrices(rig)
    assert not effect.is_stale
    effect.bake()
    assert tuple(rig.pose.bones["Tail.1"].rotation_quaternion) == unkeyed
    assert_allclose(bone_matrices(rig), posed, atol=1e-5)

    # Absolute layers hold the simulation's matrices as they are, whatever the rig does.
    monkeypatch.setattr(layer_plans.Rigging, "carriage", lambda *_: None)
    effect.bake()
    go(1)
    assert_allclose(with_offsets, play(bone_matrices, rig, FRAMES), atol=3e-3)
    assert turn_of_the_control() < 1e-2


def test_a_key_on_a_sprung_control_holds_the_pose_without_the_spring():
    rig = animated(lambda: rigify_tail(4))
    effect = api.add_spring(rig, bones=NAMES, bounce=0, duration=0.1)
    go(20)
    key(rig.pose.bones["Tail.1"], "rotation_quaternion", {20: TURN})
    assert api.bake_all() == [effect]
    settled = tails(rig, NAMES, [40])
    effect.muted = True
    assert_allclose(settled, tails(rig, NAMES, [40]), atol=2e-3)


@pytest.mark.parametrize("reader", ["constraint", "driver", "object"])
def test_a_bone_that_reads_a_sprung_one_in_another_way_keeps_its_simulated_motion(reader):
    free, rig = animated(plain), animated(plain)
    bone = rig.pose.bones["Tail.3"]
    local = {"owner_space": "LOCAL", "mix_mode": "AFTER"}
    if reader == "constraint":
        constrain(
            bone, "COPY_TRANSFORMS", target=rig, subtarget="Tail.0", target_space="LOCAL", **local
        )
    elif reader == "driver":
        driver = assign(bone.driver_add("rotation_quaternion", 3).driver, type="SUM")
        target = assign(driver.variables.new(), type="TRANSFORMS").targets[0]
        assign(target, id=rig, bone_target="Tail.0", transform_type="ROT_Z")
        target.transform_space = "LOCAL_SPACE"
    else:
        follower = empty()
        constrain(follower, "COPY_ROTATION", target=rig, subtarget="Tail.0", target_space="LOCAL")
        constrain(bone, "COPY_ROTATION", target=follower, **local)
    for each in (free, rig):
        api.add_spring(each, bones=NAMES)
    assert_allclose(tails(rig, NAMES, FRAMES), tails(free, NAMES, FRAMES), atol=2e-3)
