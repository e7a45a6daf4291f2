"""Follow Path."""

from __future__ import annotations

from typing import Any

from .... import api
from ....ui.move_operator import MoveOperator


class MOTION_OT_follow_path(MoveOperator):
    bl_idname = "motion.follow_path"
    bl_label = "Follow Path"
    bl_description = (
        "Move the selected objects along the selected curve. If several curves are selected, the "
        "active one is the path"
    )
    effect = "FOLLOW"

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        objects = self.objects_to_move(context, "some objects and a curve")
        curves = [obj for obj in objects if obj.type == "CURVE"]
        if not curves:
            raise api.MotionError("No curve is selected. Select the objects, and then a curve.")
        curve = context.active_object if context.active_object in curves else curves[0]
        followers = [obj for obj in objects if obj != curve]
        return [self.timed_inputs(context, followers) | {"curve": curve}]


CLASSES = (MOTION_OT_follow_path,)
