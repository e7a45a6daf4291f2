"""Add Hose, Add Rope and Add Snake."""

from __future__ import annotations

import math
from typing import Any, ClassVar

import numpy as np
from bpy.types import Object

from .... import api
from ....blender.data.curves import centre_line
from ....blender.data.objects import longest_side, world_matrix
from ....ui.add_operator import AddOperator, selected_objects


class HoseOperator(AddOperator):
    effect = "HOSE"
    usual_mode: ClassVar[str] = "CHAIN"

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        chosen: Any = self.properties
        mode = chosen.mode if chosen.is_property_set("mode") else self.usual_mode
        ends, inputs = _picked_places(context), {"mode": mode}
        curves = [end for end in ends if getattr(end, "type", "") == "CURVE"]
        if curves and self.usual_mode != "CHAIN":
            inputs["shape"] = curves[0]
            ends.remove(curves[0])
        if len(ends) > 2:
            raise api.MotionError("Select two ends at most: the anchor, and then the target.")
        if mode == "TRAIL" and ends:
            return [inputs | {"anchor": [None, *ends][-2], "target": ends[-1]}]
        if "shape" in inputs:
            spare = _free_ends_of(centre_line(curves[0], context.evaluated_depsgraph_get()), ends)
        else:
            start = (
                world_matrix(ends[0])[:3, 3] if ends else np.array(context.scene.cursor.location)
            )
            size = longest_side(ends[0]) if ends and isinstance(ends[0], Object) else 0.0
            spare = [start, start + np.array([max(3.0, 2 * size), 0.0, 0.0])]
        anchor, target = ends + spare[len(ends) :]
        return [inputs | {"anchor": anchor, "target": target}]


class MOTION_OT_add_hose(HoseOperator):
    """Add a hose from the other selected object or bone to the active one. Missing ends are made"""

    bl_idname = "motion.add_hose"
    bl_label = "Add Hose"


class MOTION_OT_add_rope(HoseOperator):
    """Hang a rope between two selected objects or bones, or lay it along a selected curve"""

    bl_idname = "motion.add_rope"
    bl_label = "Add Rope"
    usual_mode = "ROPE"


class MOTION_OT_add_snake(HoseOperator):
    """Add a body that follows the active object or bone. It starts along any selected curve"""

    bl_idname = "motion.add_snake"
    bl_label = "Add Snake"
    usual_mode = "TRAIL"


def _picked_places(context: Any) -> list[Any]:
    """The selected bones or objects, with the active one last."""
    if context.mode != "POSE":
        return sorted(selected_objects(context), key=lambda obj: obj == context.active_object)
    bones = sorted(context.selected_pose_bones or (), key=lambda b: b == context.active_pose_bone)
    return [(bone.id_data, bone.name) for bone in bones]


def _free_ends_of(line: Any, picked: list[Any]) -> list[Any]:
    """A line's ends, with the one first that a picked anchor stands for."""
    ends = [line[0], line[-1]]
    if picked:
        ends.sort(key=lambda end: math.dist(end, world_matrix(picked[0])[:3, 3]))
    return ends


CLASSES = (MOTION_OT_add_hose, MOTION_OT_add_rope, MOTION_OT_add_snake)
