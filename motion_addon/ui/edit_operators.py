"""The operators that act on existing effects."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import StringProperty

from .. import api
from ..blender.data.objects import objects_in_scenes, select_only
from ..core.jobs import Job
from . import summaries
from .job_operator import JobOperator


def effect_id_property() -> Any:
    return StringProperty(
        name="Effect",
        description="The effect's id. If empty, the newest effect on the active object",
        options={"HIDDEN", "SKIP_SAVE"},
    )


def chosen_effect(context: Any, effect_id: str, *kinds: str) -> api.Effect:
    effects = {e.id: e for e in api.effects(scene=context.scene) if not kinds or e.kind in kinds}
    involved = summaries.involving(context.scene, context.active_object)
    wanted = [effect_id] if effect_id else [summary.id for summary in involved]
    if not (found := [effects[key] for key in wanted if key in effects]):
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


class MOTION_OT_mute(EffectOperator):
    """Compare the motion with and without the effect"""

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


class MOTION_OT_to_keyframes(EffectOperator):
    """End the effect, and leave its motion as plain keys in a copy of the action"""

    bl_idname = "motion.to_keyframes"
    bl_label = "Convert to Keyframes"

    def job(self, context: Any) -> Job[None]:
        yield from self.effect(context).to_keyframes_in_steps()


class MOTION_OT_remove(EffectOperator):
    """Remove the effect and all that it made, and restore what was there"""

    bl_idname = "motion.remove"
    bl_label = "Remove"

    def job(self, context: Any) -> Job[None]:
        yield 0.0
        self.effect(bpy.context).remove()


class MOTION_OT_forget_missing(EffectOperator):
    """Go on without the objects that have been deleted"""

    bl_idname = "motion.forget_missing"
    bl_label = "Go On Without"

    def job(self, context: Any) -> Job[None]:
        yield from self.effect(context).forget_missing_in_steps()


class MOTION_OT_bake_all(JobOperator):
    """Bake every stale effect in the scene, in dependency order"""

    bl_idname = "motion.bake_all"
    bl_label = "Bake All"
    bl_options = {"UNDO"}

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        is_needed = any(summary.is_stale for summary in summaries.summaries(context.scene))
        return f"{cls.__doc__}{'' if is_needed else '. None is stale now'}"

    def job(self, context: Any) -> Job[None]:
        baked = yield from api.bake_all_in_steps(scene=context.scene)
        self.report({"INFO"}, f"Effects baked: {len(baked)}")


class MOTION_OT_select(EffectOperator):
    """Select the effect's owner, to edit it"""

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
    MOTION_OT_forget_missing,
    MOTION_OT_bake_all,
    MOTION_OT_select,
)
