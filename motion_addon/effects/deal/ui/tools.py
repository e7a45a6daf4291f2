"""The tools in a deal's panel."""

from __future__ import annotations

from typing import Any

from bpy.types import Object

from .... import api
from ....core.jobs import Job
from ....framework.storage import record
from ....ui.add_operator import selected_objects
from ....ui.edit_operators import EffectOperator, chosen_effect
from ....ui.move_operator import draw_retime


class MOTION_OT_deal_to_selected(EffectOperator):
    """Use the other selected objects as this deal's targets, in name order"""

    bl_idname = "motion.deal_to_selected"
    bl_label = "Targets from Selected"

    def job(self, context: Any) -> Job[None]:
        effect = chosen_effect(context, self.effect_id, "DEAL")
        own = {*effect.settings.objects, *effect.created}
        targets = [obj for obj in selected_objects(context) if obj not in own]
        if not targets:
            raise api.MotionError("Select the targets, and then the deal's empty.")
        yield from effect.update_in_steps(targets=targets)


def draw_tools(layout: Any, host: Object) -> None:
    stored = record.of(host)
    column = layout.column(align=True)
    draw_retime(column, host)
    if record.settings_group(host).layout == "TARGETS":
        column.operator(MOTION_OT_deal_to_selected.bl_idname).effect_id = stored.id


CLASSES = (MOTION_OT_deal_to_selected,)
