"""Seeded random use of all effects at once. `MOTION_ABUSE_SEEDS` asks for more than the usual."""

import contextlib
import os
import random

import bpy
import numpy as np
import pytest
from examples import EXAMPLES, motion_of
from numpy.testing import assert_allclose
from scenery import ID_TYPES, curves_in, duplicate, go, reload, snapshot

import motion_addon
from motion_addon import api
from motion_addon.blender.transaction import Transaction
from motion_addon.ui import watch

SEEDS, STEPS = range(int(os.environ.get("MOTION_ABUSE_SEEDS", "4"))), 60
MARK = "made by the user"


def own_state(obj):
    """What no effect may change. It is kept on the object, so that undo and duplicates have it."""
    action = obj.animation_data and obj.animation_data.action
    keys = [[key.co[:] for key in c.keyframe_points] for c in curves_in(action)] if action else None
    points = [vertex.co[:] for vertex in obj.data.vertices] if obj.type == "MESH" else None
    return repr((keys, points, obj.rotation_mode, None if action else obj.matrix_basis[:]))


def remove_and_adopt(effect):
    """What Remove keeps, and says that it keeps, is the user's from then on."""
    made = {obj.session_uid for obj in effect.created}
    for obj in bpy.data.objects if effect.remove() else ():
        if obj.session_uid in made:
            obj["copied"] = True


class Abuser:
    def __init__(self, seed, folder):
        self.random, self.folder = random.Random(seed), folder
        self.undos = self.redos = 0
        bpy.ops.ed.undo_push()

    def act(self):
        edits = [self.add] * 3 + [self.update, self.rename, self.duplicate, self.delete, self.bake]
        others = [self.undo, self.undo, self.redo, self.reload, self.switch_off_and_on, self.scrub]
        action = self.random.choice([*edits, self.remove, *others])
        print(action.__name__)
        with contextlib.suppress(api.MotionError):
            action()
        if action not in others:
            bpy.context.view_layer.update()
            bpy.ops.ed.undo_push()
            self.undos, self.redos = min(self.undos + 1, 20), 0

    def some(self, items):
        items = list(items)
        return [self.random.choice(items)] if items else []

    def users_objects(self):
        return sorted((o for o in bpy.context.scene.objects if MARK in o), key=lambda o: o.name)

    def add(self):
        example, before = self.random.choice(EXAMPLES), set(bpy.data.objects)
        inputs = example.inputs()
        for obj in set(bpy.data.objects) - before:
            obj[MARK] = own_state(obj)
        # Half the time it goes on what other effects already use.
        for index, obj in enumerate(inputs):
            alike = [other for other in self.users_objects() if other.type == obj.type]
            inputs[index] = self.random.choice([obj, self.random.choice(alike)])
        print(example, inputs)
        example.add(inputs)

    def update(self):
        for effect in self.some(api.effects()):
            effect.update(**self.some(e for e in EXAMPLES if e.kind == effect.kind)[0].change)

    def rename(self):
        for obj in self.some(bpy.context.scene.objects):
            obj.name = self.random.choice(['"]', "中文", "a\\b", "Cube", "x" * 70])

    def duplicate(self):
        visible = [obj for obj in bpy.context.scene.objects if obj.visible_get()]
        chosen = [obj for obj in visible if self.random.random() < 0.3][:6]
        for copy in duplicate(*chosen, linked=self.random.random() < 0.3) if chosen else ():
            # A duplicate of a mere result is the user's to keep, with all that it uses.
            copy["copied"] = True

    def delete(self):
        for obj in self.some(self.users_objects()):
            bpy.data.objects.remove(obj)

    def bake(self):
        self.random.choice([api.bake_all, bpy.ops.motion.auto_update])()

    def remove(self):
        for effect in self.some(api.effects()):
            remove_and_adopt(effect)

    def undo(self):
        if self.undos:
            bpy.ops.ed.undo()
            self.undos, self.redos = self.undos - 1, self.redos + 1

    def redo(self):
        if self.redos:
            bpy.ops.ed.redo()
            self.undos, self.redos = self.undos + 1, self.redos - 1

    def reload(self):
        reload(self.folder)
        bpy.ops.ed.undo_push()
        self.undos = self.redos = 0

    def switch_off_and_on(self):
        motion_addon.unregister()
        try:
            self.random.choice([self.reload, self.scrub])()
        finally:
            motion_addon.register()

    def scrub(self):
        go(self.random.uniform(1, 20))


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
