"""Deal and Gather."""

from __future__ import annotations

from typing import Any

from ....blender.data.objects import children_by_parent
from ....framework.moves.kind import next_free_frame
from ....ui.move_operator import MoveOperator


class MOTION_OT_deal(MoveOperator):
    bl_idname = "motion.deal"
    bl_label = "Deal"
    bl_description = (
        "Deal the selected objects into a layout. For the Targets layout, also select one empty "
        "for each object"
    )
    effect = "DEAL"

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        properties: Any = self.properties
        objects = self.objects_to_move(context, "the objects to deal")
        if properties.layout != "TARGETS":
            inputs = self.timed_inputs(context, objects)
            return [inputs | ({"layout": "FAN"} if "hand" in inputs else {})]
        children = children_by_parent()
        empties = [obj for obj in objects if obj.type == "EMPTY" and obj not in children]
        targets = [obj for obj in empties if obj.instance_type == "NONE"]
        cards = [obj for obj in objects if obj not in targets]
        start = next_free_frame(cards, context.scene.frame_current)
        return [{"objects": cards, "targets": targets, "frame_start": start}]


class MOTION_OT_gather(MoveOperator):
    """Gather the selected objects into a stack, starting with the topmost"""

    bl_idname = "motion.gather"
    bl_label = "Gather"
    effect = "DEAL"

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        top_first = {"order": "POSITION", "order_axis": "Z", "reverse_order": True}
        inputs = self.timed_inputs(context, self.objects_to_move(context, "the objects to gather"))
        return [inputs | top_first | {"layout": "STACK"}]


CLASSES = (MOTION_OT_deal, MOTION_OT_gather)
