"""The Character panel, and its buttons for colliders."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, EnumProperty
from bpy.types import Object, Scene

from ....blender.body import fitting, placing
from ....blender.body.skins import rigs_of
from ....blender.data.objects import delete_objects, evaluate, require_editable
from ....blender.physics.capsule_objects import is_capsule, size_fields
from ....blender.transaction import Transaction
from ....core.errors import MotionError
from ....core.jobs import Job, nth_of, subrange
from ....framework import lifecycle, ordering
from ....framework.storage import record
from ....ui.add_operator import select_visible
from ....ui.job_operator import JobOperator
from ....ui.panels import MotionPanel
from ....ui.settings_layout import use_form_layout
from ..settings import SpringSettings

PARTS = {"SKIRT": "MOD_CLOTH", "HAIR": "STRANDS", "FLESH": "MOD_SOFT"}
"""The presets that have a button, with their icons."""

_PER_CALL: Any = {"SKIP_SAVE"}


def active_rig(context: Any) -> Any:
    """The active object if it is a rig, or else the rig that moves it."""
    obj = context.active_object
    return next(iter([obj] if obj.pose else rigs_of(obj)), None) if obj else None


def require_rig(context: Any) -> Any:
    if rig := active_rig(context):
        return rig
    raise MotionError("No character is selected. Select its rig or its skin first.")


def selected_bones(context: Any, rig: Object) -> list[Any]:
    bones = context.selected_pose_bones if context.mode == "POSE" else None
    return [bone for bone in bones or () if bone.id_data == rig]


def wants_colliders(settings: Any) -> bool:
    """Flesh lies within the body, so the body's colliders would only hold it still."""
    return bool(settings.get("bones")) and not settings.get("use_flesh")


def _selected_colliders(context: Any) -> list[Object]:
    return list(filter(is_capsule, context.selected_objects)) if context.mode == "OBJECT" else []


def _counted(count: int, noun: str = "collider") -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


class _ColliderOperator(JobOperator):
    def give(
        self, tx: Transaction, scene: Scene, rig: Object, new: Collection[Object]
    ) -> Job[None]:
        """The rig's springs get the new colliders. One that has none of the rig's gets them all."""
        on_rig = placing.colliders_on(scene, rig)
        springs = [
            effect
            for effect in lifecycle.in_scene(scene)
            if isinstance(effect.settings, SpringSettings) and effect.settings.obj == rig
            if wants_colliders(dict(effect.settings.items()))
        ]
        for index, spring in enumerate(ordering.in_dependency_order(springs).effects):
            old = spring.settings.colliders
            added = [c for c in (on_rig if set(on_rig).isdisjoint(old) else new) if c not in old]
            if not added:
                continue
            try:
                with tx.savepoint():
                    baking = lifecycle.rebake(tx, spring, {"colliders": [*old, *added]})
                    yield from nth_of(baking, index, len(springs))
            except MotionError as error:
                self.report({"WARNING"}, f'"{spring.host.name}" did not get them. {error}')


class MOTION_OT_fit_colliders(_ColliderOperator):
    """Put spheres and capsules round the character's body, and let its springs collide with them"""

    bl_idname = "motion.fit_colliders"
    bl_label = "Fit Colliders"

    if TYPE_CHECKING:
        only_selected: bool
        replace_edited: bool
    else:
        only_selected: BoolProperty(
            name="Only Selected Bones",
            description="Fit them to the selected bones, instead of to the whole body",
            options=_PER_CALL,
        )
        replace_edited: BoolProperty(
            name="Replace Edited",
            description="Also fit again the colliders that you have moved or resized",
            options=_PER_CALL,
        )

    def job(self, context: Any) -> Job[None]:
        scene, rig = context.scene, require_rig(context)
        names = [bone.name for bone in selected_bones(context, rig)] if self.only_selected else None
        if names == []:
            raise MotionError("No bones are selected. Select some in Pose Mode first.")
        lifecycle.prepare(scene)
        before = placing.colliders_on(scene, rig)
        with Transaction() as tx:
            job = fitting.fit(tx, scene, rig, names, replace_edited=self.replace_edited)
            fit = yield from subrange(job, 0.0, 0.4)
            new = [collider for collider in fit.colliders if collider not in before]
            yield from subrange(self.give(tx, scene, rig, new), 0.4, 1.0)
        evaluate(scene)
        self.report({"INFO"}, f"Fitted {_counted(len(fit.colliders) - len(fit.kept))}")
        for note in fit.notes:
            self.report({"WARNING"}, note)


class MOTION_OT_add_collider(_ColliderOperator):
    """Put a collider on each selected bone, or else at the 3D cursor"""

    bl_idname = "motion.add_collider"
    bl_label = "Add Collider"

    if TYPE_CHECKING:
        shape: str
    else:
        shape: EnumProperty(
            name="Shape",
            description="The collider's shape",
            items=[
                ("CAPSULE", "Capsule", "A tube with round ends, each with its own radius"),
                ("SPHERE", "Sphere", "A ball"),
            ],
        )

    def job(self, context: Any) -> Job[None]:
        scene, is_sphere = context.scene, self.shape == "SPHERE"
        rig = require_rig(context) if context.mode == "POSE" else None
        bones = selected_bones(context, rig) if rig else []
        if rig and not bones:
            raise MotionError("No bones are selected. Select the bone for the collider first.")
        lifecycle.prepare(scene)
        with Transaction() as tx:
            if rig:
                new = [placing.add_on_bone(tx, scene, b, is_sphere=is_sphere) for b in bones]
                yield from self.give(tx, scene, rig, new)
            else:
                new = [placing.add_at_cursor(tx, scene, is_sphere=is_sphere)]
        evaluate(scene)
        select_visible(bpy.context, new)


class MOTION_OT_mirror_colliders(_ColliderOperator):
    """Copy the selected colliders to the other side. With none selected, copy left to right"""

    bl_idname = "motion.mirror_colliders"
    bl_label = "Mirror Colliders"

    def job(self, context: Any) -> Job[None]:
        scene, rig = context.scene, require_rig(context)
        lifecycle.prepare(scene)
        before = placing.colliders_on(scene, rig)
        chosen = [c for c in _selected_colliders(context) if c in before]
        chosen = chosen or list(filter(placing.is_on_left_bone, before))
        with Transaction() as tx:
            copies = placing.mirror(tx, scene, chosen)
            if not copies:
                raise MotionError("There is nothing to mirror. Select a collider on one side.")
            yield from self.give(tx, scene, rig, [c for c in copies if c not in before])
        evaluate(scene)
        self.report({"INFO"}, f"Mirrored {_counted(len(copies))}")


class MOTION_OT_use_colliders(_ColliderOperator):
    """Let the character's springs collide with the selected colliders, such as a duplicate"""

    bl_idname = "motion.use_colliders"
    bl_label = "Use in Springs"

    def job(self, context: Any) -> Job[None]:
        scene, rig, chosen = context.scene, require_rig(context), _selected_colliders(context)
        lifecycle.prepare(scene)
        with Transaction() as tx:
            yield from self.give(tx, scene, rig, chosen)
        evaluate(scene)


class MOTION_OT_delete_colliders(JobOperator):
    """Delete the selected colliders, and take them out of the effects that use them"""

    bl_idname = "motion.delete_colliders"
    bl_label = "Delete Colliders"

    def job(self, context: Any) -> Job[None]:
        yield 0.0
        scene: Any = bpy.context.scene
        chosen = _selected_colliders(bpy.context)
        if not chosen:
            raise MotionError("No colliders are selected. Select some first.")
        for collider in chosen:
            require_editable(collider)
        lifecycle.prepare(scene)
        for effect in lifecycle.in_scene(scene):
            old = getattr(effect.settings, "colliders", ())
            if not (set(chosen).isdisjoint(old) or record.is_newer(effect.host)):
                left = tuple(collider for collider in old if collider not in chosen)
                record.save(replace(effect, settings=replace(effect.settings, colliders=left)))
        delete_objects(chosen)


class MOTION_PT_character(MotionPanel):
    bl_label = "Character"
    # Above the effects' settings, so that its buttons stay in place as springs are added.
    bl_order = 0

    @classmethod
    def poll(cls, context: Any) -> bool:
        obj, rig = context.active_object, active_rig(context)
        return bool(obj and (is_capsule(obj) or (rig and not record.is_host(rig))))

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        obj = context.active_object
        if is_capsule(obj):
            sizes = layout.column(align=True)
            use_form_layout(sizes)
            for label, (struct, path) in size_fields(obj).items():
                sizes.prop(struct, path, text=label)
        column = layout.column(align=True)
        if is_capsule(obj):
            row = column.row(align=True)
            if active_rig(context):
                row.operator(MOTION_OT_use_colliders.bl_idname)
            row.operator(MOTION_OT_delete_colliders.bl_idname, text="Delete", icon="X")
        else:
            row = column.row(align=True)
            for part in PARTS:
                button = row.operator("motion.spring_part", text=part.title(), icon=PARTS[part])
                button.part = part
        if active_rig(context):
            row = column.row(align=True)
            row.operator(MOTION_OT_fit_colliders.bl_idname, icon="MESH_CAPSULE")
            row.operator(MOTION_OT_add_collider.bl_idname, text="", icon="ADD")
            row.operator(MOTION_OT_mirror_colliders.bl_idname, text="", icon="MOD_MIRROR")


CLASSES = (
    MOTION_OT_fit_colliders,
    MOTION_OT_add_collider,
    MOTION_OT_mirror_colliders,
    MOTION_OT_use_colliders,
    MOTION_OT_delete_colliders,
    MOTION_PT_character,
)
