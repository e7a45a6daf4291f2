"""Users who do things at random, from a seed."""

import contextlib
import random

import bpy
import fuzzing
import numpy as np
from examples import EXAMPLES
from numpy.testing import assert_allclose
from scenery import curves_in, duplicate, go, reload, select

import motion_addon
from motion_addon import api
from motion_addon.blender.data import bulk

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

    def edits(self):
        return [self.add] * 3 + [self.update, self.rename, self.duplicate, self.delete, self.bake]

    def act(self):
        others = [self.undo, self.undo, self.redo, self.reload, self.switch_off_and_on, self.scrub]
        action = self.random.choice([*self.edits(), self.remove, *others])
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


def rendered(frames=(3, 9.5, 17)):
    """By frame: the vertices, in the world, of all that is shown, and where each bone is."""
    current, result = bpy.context.scene.frame_current, []
    for frame in frames:
        go(frame)
        by_name = {}
        for item in bpy.context.evaluated_depsgraph_get().object_instances:
            obj, world = item.object, np.array(item.matrix_world)
            points = [(0, 0, 0), (0.1, 0, 0), (0, 0.1, 0)]
            if obj.type == "MESH":
                points = bulk.read(obj.data.vertices, "co", 3)
            elif obj.type == "ARMATURE":
                points = [end[:] for bone in obj.pose.bones for end in (bone.head, bone.tail)]
            elif obj.type == "CURVE":
                points = [p.co[:] for spline in obj.data.splines for p in spline.bezier_points]
            placed = np.reshape(points, (-1, 3)) @ world[:3, :3].T + world[:3, 3]
            by_name.setdefault((item.parent or obj).name, []).append(placed)
        result.append({name: np.concatenate(parts) for name, parts in by_name.items()})
    go(current)
    return result


class Vandal(Abuser):
    """Also uses Blender's own operators, and edits any property, on inputs and results alike."""

    def edits(self):
        own = [self.operate] * 3 + [self.edit_property] * 3 + [self.check_up_to_date] * 4
        return [*super().edits(), *own, self.clean_up, self.convert]

    def visible(self):
        return sorted(
            (o for o in bpy.context.scene.objects if o.visible_get()), key=lambda o: o.name
        )

    def claim(self):
        """The vandal's own changes to the user's objects are no harm by an effect."""
        for obj in self.users_objects():
            obj[MARK] = own_state(obj)

    def operate(self):
        for active in self.some(self.visible()):
            alike = [obj for obj in self.visible() if obj.type == active.type]
            name = self.random.choice(sorted(OPERATIONS))
            chosen = [*(self.some(alike) if name in {"join", "apply transforms"} else []), active]
            select(*chosen)
            print(name, chosen)
            with contextlib.suppress(RuntimeError):
                OPERATIONS[name]()
            self.claim()

    def edit_property(self):
        for obj in self.some(self.visible()):
            scene = bpy.context.scene if self.random.random() < 0.2 else None
            print(fuzzing.edit_at_random(self.random, [obj], scene))
            self.claim()

    def clean_up(self):
        api.clean_up()

    def convert(self):
        for effect in self.some(api.effects()):
            print(effect.kind, effect.owner.name)
            effect.to_keyframes()
            self.claim()

    def check_up_to_date(self):
        """The oracle: if an effect is not stale, a bake changes nothing."""
        for effect in self.some(e for e in api.effects() if not e.is_stale):
            print(effect.kind, effect.owner.name)
            before = rendered()
            try:
                effect.bake()
            except api.MotionError as error:
                raise AssertionError("It was up to date, yet cannot be baked") from error
            assert not effect.is_stale
            for old, new in zip(before, rendered(), strict=True):
                assert old.keys() == new.keys()
                for name in old:
                    assert_allclose(new[name], old[name], rtol=1e-4, atol=2e-3, err_msg=name)


def in_edit_mode(edit):
    if bpy.context.object.type not in {"MESH", "CURVE", "ARMATURE"}:
        return
    bpy.ops.object.mode_set(mode="EDIT")
    try:
        operators = getattr(bpy.ops, bpy.context.object.type.lower())
        operators.select_all(action="SELECT")
        edit(operators)
    finally:
        bpy.ops.object.mode_set(mode="OBJECT")


def separate(operators):
    operators.separate(**{"type": "LOOSE"} if bpy.context.object.type == "MESH" else {})


def delete_the_last_element(operators):
    obj = bpy.context.object
    if obj.type == "ARMATURE" and len(obj.data.edit_bones):
        obj.data.edit_bones.remove(obj.data.edit_bones[-1])
    elif obj.type != "ARMATURE":
        operators.select_random(ratio=0.7, action="DESELECT")
        operators.delete(type="VERT")


def apply_a_modifier():
    for modifier in bpy.context.object.modifiers[:1]:
        bpy.ops.object.modifier_apply(modifier=modifier.name)


OPERATIONS = {
    "delete": lambda: bpy.ops.object.delete(),
    "convert": lambda: bpy.ops.object.convert(target="MESH"),
    "convert a copy": lambda: bpy.ops.object.convert(target="MESH", keep_original=True),
    "join": lambda: bpy.ops.object.join(),
    "separate": lambda: in_edit_mode(separate),
    "apply transforms": lambda: bpy.ops.object.transform_apply(),
    "apply visual transform": lambda: bpy.ops.object.visual_transform_apply(),
    "apply a modifier": apply_a_modifier,
    "clear parent": lambda: bpy.ops.object.parent_clear(type="CLEAR"),
    "clear parent in place": lambda: bpy.ops.object.parent_clear(type="CLEAR_KEEP_TRANSFORM"),
    "clear keyframes": lambda: bpy.ops.anim.keyframe_clear_v3d(),
    "clear constraints": lambda: bpy.ops.object.constraints_clear(),
    "move in Edit Mode": lambda: in_edit_mode(
        lambda _: bpy.ops.transform.translate(value=(0.2, 0, 0.3))
    ),
    "delete in Edit Mode": lambda: in_edit_mode(delete_the_last_element),
}
