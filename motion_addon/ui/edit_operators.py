"""The operators that act on existing effects."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import StringProperty

from .. import api
from ..blender.data.objects import objects_in_scenes, select_only
from ..core.jobs import Job
from ..framework import lifecycle
from ..framework.libraries import inheriting
from . import summaries
from .job_operator import JobOperator


def effect_id_property() -> Any:
    return StringProperty(
        name="Effect",
        description="The effect's id. If empty, the newest effect on the active object",
        options={"HIDDEN", "SKIP_SAVE"},
    )


def active_object(context: Any) -> Any:
    """Even if muting has just hidden it, which takes it out of a 3D view's context."""
    return context.active_object or context.view_layer.objects.active


def chosen_effect(context: Any, effect_id: str, *kinds: str) -> api.Effect:
    """The effect with this id, or else the newest one that involves the active object."""
    active = active_object(context)
    found = [e for e in api.effects(scene=context.scene) if not kinds or e.kind in kinds]
    if effect_id:
        found = [effect for effect in found if effect.id == effect_id]
    else:
        # The panels' summaries are renewed in slices, and may not know a new effect yet.
        involved = {
            effect.id
            for effect in lifecycle.in_scene(context.scene)
            if active and active.session_uid in summaries.members_of(effect)
        }
        found = [effect for effect in found if effect.id in involved]
    if not found:
        raise api.MotionError("There is no such effect. Select an object that has one.")
    return found[-1]


class EffectOperator(JobOperator):
    bl_options = {"UNDO"}

    if TYPE_CHECKING:
        effect_id: str
    else:
        effect_id: effect_id_property()

    def effect(self, context: Any) -> api.Effect:
        return chosen_effect(context, self.effect_id)


class FinishEditingOperator(EffectOperator):
    """The way back from editing an effect's source, which is hidden otherwise."""

    @classmethod
    def poll(cls, context: Any) -> bool:
        # It leaves Edit Mode, or a paint mode, by itself.
        return True

    def bake_edits(self, context: Any, effect: api.Effect) -> Job[None]:
        """Do this first, so that the source stays in view to be repaired if the bake fails."""
        if context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        if effect.is_stale:
            yield from effect.update_in_steps()
            for note in effect.notes:
                self.report({"WARNING"}, note)


class MOTION_OT_mute(EffectOperator):
    """Switch the effect off or on, to compare the scene with and without it"""

    bl_idname = "motion.mute"
    bl_label = "Mute"

    def job(self, context: Any) -> Job[None]:
        yield 0.0
        effect = self.effect(bpy.context)
        effect.muted = not effect.muted


class MOTION_OT_bake(EffectOperator):
    """Bake the effect again from its settings and inputs"""

    bl_idname = "motion.bake"
    bl_label = "Bake"

    def job(self, context: Any) -> Job[None]:
        effect = self.effect(context)
        yield from effect.update_in_steps()
        summaries.problems.pop(effect.id, None)
        for note in effect.notes:
            self.report({"WARNING"}, note)


class MOTION_OT_to_keyframes(EffectOperator):
    """Replace the effect with ordinary keyframes, in a copy of the action"""

    bl_idname = "motion.to_keyframes"
    bl_label = "Convert to Keyframes"

    def job(self, context: Any) -> Job[None]:
        notes = yield from self.effect(context).to_keyframes_in_steps()
        for note in notes:
            self.report({"WARNING"}, note)


class MOTION_OT_remove(EffectOperator):
    """Remove the effect and everything it created, and restore the original state"""

    bl_idname = "motion.remove"
    bl_label = "Remove"

    def job(self, context: Any) -> Job[None]:
        yield 0.0
        for note in self.effect(bpy.context).remove():
            self.report({"INFO"}, note)


class MOTION_OT_clean_up(JobOperator):
    """Take out what deleted effects have left behind, and show the objects that they hid"""

    bl_idname = "motion.clean_up"
    bl_label = "Clean Up"
    bl_options = {"UNDO"}

    def job(self, context: Any) -> Job[None]:
        yield 0.0
        done = api.clean_up(scene=bpy.context.scene)
        self.report({"INFO"}, "Cleaned up" if done else "There is nothing to clean up")


class MOTION_OT_forget_missing(EffectOperator):
    """Take the deleted objects out of the effect, and bake it with the rest"""

    bl_idname = "motion.forget_missing"
    bl_label = "Go On Without"

    def job(self, context: Any) -> Job[None]:
        yield from self.effect(context).forget_missing_in_steps()


class MOTION_OT_reset_to_library(EffectOperator):
    """Drop the changes made in this file, so that every setting follows the library again"""

    bl_idname = "motion.reset_to_library"
    bl_label = "Reset to Library"

    def job(self, context: Any) -> Job[None]:
        yield 0.0
        self.effect(bpy.context).reset_to_library()


class MOTION_OT_restore_library_effects(JobOperator):
    """Bring back the effects of linked characters that were removed in this file"""

    bl_idname = "motion.restore_library_effects"
    bl_label = "Restore"
    bl_options = {"UNDO"}

    if TYPE_CHECKING:
        owner: str
    else:
        owner: StringProperty(
            name="Owner",
            description="The name of the override. If empty, all of the scene's",
            options={"HIDDEN", "SKIP_SAVE"},
        )

    def job(self, context: Any) -> Job[None]:
        yield 0.0
        scene: Any = bpy.context.scene
        removed = {entry.subject for entry in inheriting.removed_in_shot(scene) if entry.subject}
        for owner in (owner for owner in removed if self.owner in {"", owner.name}):
            api.restore_library_effects(owner, scene=scene)


class MOTION_OT_bake_all(JobOperator):
    """Bake every effect in the scene that is out of date"""

    bl_idname = "motion.bake_all"
    bl_label = "Bake All"
    bl_options = {"UNDO"}

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        is_needed = any(summary.is_stale for summary in summaries.in_scene(context.scene))
        return f"{cls.__doc__}" if is_needed else f"{cls.__doc__}. All are up to date now"

    def job(self, context: Any) -> Job[None]:
        try:
            baked = yield from api.bake_all_in_steps(scene=context.scene)
        except api.PartlyBaked as partly:
            if not partly.baked:
                raise
            # The operator must finish, or the effects that were baked would get no undo step.
            self.report({"WARNING"}, f"Effects baked: {len(partly.baked)}. {partly}")
            return
        self.report({"INFO"}, f"Effects baked: {len(baked)}")


class MOTION_OT_select(EffectOperator):
    """Select the object that owns this effect, to show its settings"""

    bl_idname = "motion.select"
    bl_label = "Select Effect"

    def job(self, context: Any) -> Job[None]:
        owner = self.effect(context).owner
        if owner not in objects_in_scenes():
            raise api.MotionError(f'"{owner.name}" has been deleted. Remove its effect.')
        if owner not in context.view_layer.objects[:]:
            raise api.MotionError(
                f'"{owner.name}" is not in this view layer. Include its collection.'
            )
        select_only(context, [owner])
        yield 1.0


CLASSES = (
    MOTION_OT_mute,
    MOTION_OT_bake,
    MOTION_OT_to_keyframes,
    MOTION_OT_remove,
    MOTION_OT_clean_up,
    MOTION_OT_forget_missing,
    MOTION_OT_reset_to_library,
    MOTION_OT_restore_library_effects,
    MOTION_OT_bake_all,
    MOTION_OT_select,
)
