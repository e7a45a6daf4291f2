"""What else moves a spring's goal, or scales its result: following, pulling, influence, muting."""

import math

import bpy
import numpy as np
import oracles
import pytest
from examples import EXAMPLES, differs, motion_of
from numpy.testing import assert_allclose
from scenery import cube, empty, key, matrix, path, play, rig

from motion_addon import api
from motion_addon.effects.spring.presets import PRESETS

FRAMES = np.arange(1, 48.1, 0.25)
STEP = oracles.step_response((FRAMES - 5) / 24, 0.5, 0.6)
FEEL = {"duration": 0.5, "bounce": 0.6}


def leader():
    return key(empty("Leader"), "location", {1: (1, 0, 0), 5: (2, 0, 0)}, "CONSTANT")


@pytest.mark.parametrize(("keep_offset", "start"), [(True, (0, -3, 2)), (False, (1, 0, 0))])
def test_an_object_springs_after_another(keep_offset, start):
    obj = cube(location=(0, -3, 2))
    api.add_spring(obj, follow=leader(), keep_offset=keep_offset, **FEEL)
    assert_allclose(path(obj, FRAMES), start + STEP[:, None] * (1, 0, 0), atol=3e-4)
    assert_allclose(path(obj, [90])[0], np.add(start, (1, 0, 0)), atol=1e-3)


@pytest.mark.parametrize("use_rotation", [True, False])
def test_an_object_swings_round_with_a_bone(use_rotation):
    armature, obj = rig(), cube(location=(2, 0, 1), scale=(1, 2, 3))
    bone = armature.pose.bones["Tip"]
    bone.rotation_mode = "XYZ"
    key(bone, "rotation_euler", {1: (0, 0, 0), 20: (0, 2.5 * math.pi, 0)})
    api.add_spring(obj, follow=(armature, "Tip"), use_rotation=use_rotation, bounce=0)
    turn = oracles.rotation((0, 0, 1), math.pi / 2 * use_rotation)
    last = play(matrix, obj, [48])[0]
    assert_allclose(last[:3], np.column_stack([turn * (1, 2, 3), turn @ (2, 0, 1)]), atol=1e-3)


def test_a_target_can_be_cleared_and_a_deleted_one_is_named():
    obj, target = cube(), leader()
    effect = api.add_spring(obj, follow=target)
    with pytest.raises(api.MotionError, match="itself"):
        effect.update(follow=obj)
    entry = next(e for e in effect.created[0].motion_effect.inputs if e.setting == "follow")
    entry.object = None
    assert (effect.is_stale, effect.missing_inputs) == (True, [])
    effect.update(follow=target)
    bpy.data.objects.remove(target)
    assert effect.missing_inputs == ["Leader"]
    effect.update(follow=None)
    assert (effect.is_stale, path(obj, FRAMES).any()) == (False, False)


def test_a_pull_moves_the_rest_position_until_it_is_released():
    obj = cube(location=(0, 0, 3))
    effect = api.add_spring(obj, pull=[(5, 0, 2, 0), (20, 0, 2, 0)])
    effect.update(**FEEL)
    expected = 2 * (STEP - oracles.step_response((FRAMES - 20) / 24, 0.5, 0.6))
    assert_allclose(path(obj, FRAMES), (0, 0, 3) + expected[:, None] * (0, 1, 0), atol=5e-4)
    for bad in ([(1, 2)], [(2, 0, 0, 0), (1, 0, 0, 0)], [(1, math.nan, 0, 0)], [("a",) * 4]):
        with pytest.raises(api.MotionError, match="rows of"):
            effect.update(pull=bad)


@pytest.mark.parametrize("data_path", [None, "location[0]"])
def test_influence_scales_the_spring_and_can_be_keyed(data_path):
    obj, plain = leader(), 1.0 + (FRAMES >= 5)
    effect = api.add_spring(obj, data_path=data_path, influence=0.25, **FEEL)
    assert_allclose(path(obj, FRAMES)[:, 0], plain + 0.25 * (1 + STEP - plain), atol=3e-4)
    key(effect.created[0].motion_effect.spring, "influence", {1: 1, 13: 0}, "LINEAR")
    assert api.bake_all() == [effect]
    share = np.clip((13 - FRAMES) / 12, 0, 1)
    assert_allclose(path(obj, FRAMES)[:, 0], plain + share * (1 + STEP - plain), atol=5e-4)


@pytest.mark.parametrize("example", [e for e in EXAMPLES if e.kind == "SPRING"], ids=str)
def test_muting_compares_without_a_bake(example):
    inputs = example.inputs()
    effect = example.add(inputs)
    sprung = motion_of(effect)
    effect.muted = True
    plain = motion_of(effect)
    assert differs(plain, sprung)
    assert (effect.muted, effect.is_stale, effect.bake().muted) == (True, False, True)
    with pytest.raises(api.MotionError, match="muted"):
        effect.to_keyframes()
    effect.muted = False
    assert_allclose(motion_of(effect), sprung, atol=1e-6)
    assert_allclose(motion_of(effect.update(influence=0)), plain, atol=1e-3)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_gives_settings_that_others_override(preset):
    effect = api.add_spring(leader(), k=0.3, stretch=0.1)
    effect.update(preset=preset, bounce=0.11)
    wanted = PRESETS[preset] | {"bounce": 0.11}
    assert {name: effect.settings[name] for name in wanted} == pytest.approx(wanted)
