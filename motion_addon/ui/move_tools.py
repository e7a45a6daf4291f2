"""The tools in a move's panel."""

from __future__ import annotations

from typing import Any

from bpy.types import Object

from .. import api
from ..core.jobs import Job
from ..framework import record
from ..framework.moves.sequence import SPEED
from .add_operator import selected_objects
from .edit_operators import EffectOperator, chosen_effect, effect_id_property
from .job_operator import JobOperator


class MOTION_OT_retime(JobOperator):
    """Play this move, and all the moves that share objects with it, faster or slower"""

    bl_idname = "motion.retime"
    bl_label = "Retime Sequence"

    def invoke(self, context: Any, event: Any) -> set[Any]:
        return set(context.window_manager.invoke_props_dialog(self))

    def job(self, context: Any) -> Job[None]:
        chosen: Any = self.properties
        effect = chosen_effect(context, chosen.effect_id, "DEAL", "FLIP", "FOLLOW")
        moves = yield from effect.retime_in_steps(chosen.speed)
        self.report({"INFO"}, f"Moves retimed: {len(moves)}")


MOTION_OT_retime.__annotations__ = {
    "effect_id": effect_id_property(),
    "speed": SPEED.property(
        name=SPEED.label, description=SPEED.description, default=1.0, options={"SKIP_SAVE"}
    ),
}


class MOTION_OT_deal_to_selected(EffectOperator):
    """Make the other selected objects this deal's targets, in name order"""

    bl_idname = "motion.deal_to_selected"
    bl_label = "Targets from Selected"

    def job(self, context: Any) -> Job[None]:
        effect = chosen_effect(context, self.effect_id, "DEAL")
        own = {*effect.settings.objects, *effect.created}
        if not (targets := [obj for obj in selected_objects(context) if obj not in own]):
            raise api.MotionError("Select the targets, and then the deal's empty.")
        yield from effect.update_in_steps(targets=targets)


def draw_tools(layout: Any, host: Object) -> None:
    stored, column = record.of(host), layout.column(align=True)
    column.operator(MOTION_OT_retime.bl_idname, icon="MOD_TIME").effect_id = stored.id
    if stored.kind == "DEAL" and stored.deal.layout == "TARGETS":
        column.operator(MOTION_OT_deal_to_selected.bl_idname).effect_id = stored.id


CLASSES = (MOTION_OT_retime, MOTION_OT_deal_to_selected)
