"""Edit Source, and the way back from it."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.types import Object

from ....api import MotionError
from ....blender.data.objects import evaluate, select_only
from ....core.jobs import Job
from ....framework.base import AnyEffect
from ....framework.pieces import hiding
from ....framework.storage import record
from ....ui.edit_operators import EffectOperator, FinishEditingOperator, chosen_effect
from .. import muting


class MOTION_OT_edit_source(EffectOperator):
    """Show and select the hidden source, so that you can edit it. Renders still show the pieces"""

    bl_idname = "motion.edit_source"
    bl_label = "Edit Source"

    def job(self, context: Any) -> Job[None]:
        handle = chosen_effect(context, self.effect_id, "EXPLODE")
        effect = _load(handle.owner, context)
        in_layer = set(context.view_layer.objects)
        editable = [obj for obj in hiding.sources_of(effect) if obj in in_layer]
        if not editable:
            raise MotionError(
                f'The source of "{effect.host.name}" is deleted, or not in this view layer. '
                "Include its collection."
            )
        if not handle.muted:
            muting.begin_editing(effect)
        for obj in editable:
            obj.hide_set(False)
        evaluate(context.scene)
        select_only(context, editable)
        yield 1.0


class MOTION_OT_finish_source(FinishEditingOperator):
    """Hide the source again, and bake the explosion with your changes"""

    bl_idname = "motion.finish_source"
    bl_label = "Back to Pieces"

    def job(self, context: Any) -> Job[None]:
        handle = chosen_effect(context, self.effect_id, "EXPLODE")
        yield from self.bake_edits(context, handle)
        effect = _load(handle.owner, bpy.context)
        muting.end_editing(effect)
        if handle.owner in evaluate(effect.scene).objects[:]:
            select_only(bpy.context, [handle.owner])


def _load(host: Object, context: Any) -> AnyEffect:
    record.require_known_format(host)
    return record.load(host, context.scene)


def draw_tools(layout: Any, host: Object) -> None:
    if muting.is_editing(host):
        layout.label(text="Renders still show the pieces", icon="INFO")
        button = layout.operator(MOTION_OT_finish_source.bl_idname, icon="LOOP_BACK", depress=True)
    else:
        button = layout.operator(MOTION_OT_edit_source.bl_idname, icon="EDITMODE_HLT")
    button.effect_id = record.of(host).id


CLASSES = (MOTION_OT_edit_source, MOTION_OT_finish_source)
