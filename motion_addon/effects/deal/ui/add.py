"""Deal and Gather."""

from __future__ import annotations

from typing import Any

import numpy as np
from bpy.types import Object

from .... import api
from ....blender.animation import object_layers
from ....blender.data.objects import children_by_parent, world_matrix
from ....framework.moves.kind import next_free_frame, travels
from ....framework.moves.sampled_boxes import size_of
from ....ui.adding.click import Click
from ....ui.move_operator import MoveOperator

# A longer row would run out of the view.
_MAX_IN_ROW = 8
# How far a single object is dealt, as a multiple of its size.
_SINGLE_THROW = 2.0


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

    def choices(self, context: Any, click: Click, given: dict[str, Any]) -> dict[str, Any]:
        objects, chosen = given["objects"], super().choices(context, click, given)
        if len(objects) > _MAX_IN_ROW and "layout" not in given:
            chosen["layout"] = "GRID"
        if len(objects) == 1 and given.get("layout") != "TARGETS" and not given.get("in_place"):
            chosen["centre"] = _beside(objects[0])
        return chosen


class MOTION_OT_gather(MoveOperator):
    """Gather the selected objects into a stack, starting with the topmost"""

    bl_idname = "motion.gather"
    bl_label = "Gather"
    effect = "DEAL"

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        top_first = {"order": "POSITION", "order_axis": "Z", "reverse_order": True}
        inputs = self.timed_inputs(context, self.objects_to_move(context, "the objects to gather"))
        return [inputs | top_first | {"layout": "STACK"}]

    def choices(self, context: Any, click: Click, given: dict[str, Any]) -> dict[str, Any]:
        objects = given["objects"]
        if len(objects) == 1 and not any(map(travels, object_layers.moves_on(objects[0]))):
            raise api.MotionError(
                f'"{objects[0].name}" is alone. Select several objects, or deal it first.'
            )
        return super().choices(context, click, given)


def _beside(obj: Object) -> tuple[float, ...]:
    """A place level with the object's underside. A layout around it would leave it where it is."""
    corners = np.c_[obj.bound_box, np.ones(8)] @ world_matrix(obj)[:3].T
    x, y, _ = np.nan_to_num(corners.mean(axis=0)).tolist()
    throw = _SINGLE_THROW * (size_of([obj]) or 1.0)
    return x + throw, y, float(np.nan_to_num(corners[:, 2].min()))


CLASSES = (MOTION_OT_deal, MOTION_OT_gather)
