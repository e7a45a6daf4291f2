"""Seeded random use of all effects at once. `MOTION_ABUSE_SEEDS` asks for more than the usual."""

import os

import bpy
import numpy as np
import pytest
from abusers import MARK, Abuser, Vandal, own_state, remove_and_adopt
from examples import EXAMPLES, motion_of
from numpy.testing import assert_allclose
from scenery import ID_TYPES, snapshot

from motion_addon import api
from motion_addon.blender.animation import object_layers
from motion_addon.blender.transaction import Transaction
from motion_addon.framework.health import findings
from motion_addon.ui import watch

SEEDS, STEPS = range(int(os.environ.get("MOTION_ABUSE_SEEDS", "4"))), 60


@pytest.mark.parametrize("seed", SEEDS)
def test_random_use_never_crashes_leaks_or_harms(seed, scene, tmp_path):
    scene.frame_end = 20
    abuser = Abuser(seed, tmp_path)
    for _ in range(STEPS):
        abuser.act()
        assert len({effect.id for effect in api.effects()}) == len(api.effects())
        assert [obj.name for obj in abuser.users_objects() if own_state(obj) != obj[MARK]] == []
        assert len(bpy.data.scenes) == 1
    for effect in api.effects():
        remove_and_adopt(effect)
    for obj in abuser.users_objects():
        is_copy = "copied" in obj
        assert not obj.constraints and (is_copy or not obj.hide_render), obj.name
        assert is_copy or not (obj.animation_data and obj.animation_data.drivers), obj.name
        assert not (obj.pose and any(bone.constraints for bone in obj.pose.bones)), obj.name
    assert [obj.name for obj in bpy.data.objects if MARK not in obj and "copied" not in obj] == []
    everything = [data for name in ID_TYPES for data in getattr(bpy.data, name)]
    assert [data for data in everything if "motion_generated" in data and not data.users] == []
    assert not bpy.data.collections


@pytest.mark.parametrize("seed", SEEDS)
def test_under_blenders_operators_and_random_edits_up_to_date_is_true(seed, scene, tmp_path):
    scene.frame_end = 20
    vandal = Vandal(seed, tmp_path)
    for _ in range(STEPS):
        vandal.act()
        assert [obj.name for obj in vandal.users_objects() if own_state(obj) != obj[MARK]] == []
        assert len(bpy.data.scenes) == 1
    failures = []
    try:
        api.bake_all()
    except api.PartlyBaked as partly:
        failures = partly.failures
    for effect in api.effects():
        assert not effect.is_stale or f'"{effect.created[0].name}"' in " ".join(failures)
    vandal.check_up_to_date()
    while effects := api.effects():
        effects[0].remove()
        assert effects[0] not in api.effects()
    api.clean_up()
    assert findings(bpy.context.scene) == []
    assert not any(map(object_layers.is_helper, bpy.context.scene.objects))


@pytest.mark.parametrize("example", EXAMPLES, ids=str)
def test_an_error_in_mid_bake_leaves_the_previous_result(example, monkeypatch):
    """It is raised at one write after another, all through the bake."""
    effect = example.add(example.inputs())
    motion, before, note = motion_of(effect), snapshot(), Transaction.on_rollback
    for failing in np.unique(np.geomspace(1, 400, 16).round()):
        writes = iter(range(1, 10**6))

        def fail_once(tx, action, writes=writes, failing=failing):
            note(tx, action)
            if next(writes) == failing:
                raise MemoryError

        monkeypatch.setattr(Transaction, "on_rollback", fail_once)
        try:
            effect.update(**example.change)
        except MemoryError:
            assert snapshot() == before and not effect.is_stale
        else:
            break
        assert_allclose(motion_of(effect), motion, atol=1e-6)
    assert failing > 1


def test_without_effects_an_edit_searches_nothing(monkeypatch):
    bpy.ops.mesh.primitive_cube_add()
    obj, searched = bpy.context.object, []
    bpy.context.view_layer.update()
    has_record = watch.record.has_record
    monkeypatch.setattr(watch.record, "has_record", lambda o: searched.append(o) or has_record(o))
    for _ in range(3):
        obj.location.x += 1
        bpy.context.view_layer.update()
    assert searched == []
    api.add_hose((0, 0, 5), obj)
    assert searched
