"""Follow Path."""

from __future__ import annotations

from typing import Any

from .... import api
from ....ui.move_operator import MoveOperator


class MOTION_OT_follow_path(MoveOperator):
    """Send the selected objects along the selected curve, or along the active one of several"""

    bl_idname = "motion.follow_path"
    bl_label = "Follow Path"
    effect = "FOLLOW"

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        objects = self.objects(context, "some objects and a curve")
        curves = [obj for obj in objects if obj.type == "CURVE"]
        if not curves:
            raise api.MotionError("No curve is selected. Select the objects, and then a curve.")
        curve = context.active_object if context.active_object in curves else curves[0]
        return [{**self.timed(context, [obj for obj in objects if obj != curve]), "curve": curve}]


CLASSES = (MOTION_OT_follow_path,)
